"""Root finding for a batch of increasing functions, by the method of Chandrupatla (1997).

`scipy.optimize.elementwise.find_root` has the same method. But it stops at any zero, whereas a
posterior with point masses needs the last one, and its fixed cost is several times as high.
"""

import math
from collections.abc import Callable

import numpy as np

from coarsened.typing import Array, Shape


def make_search_grid(limit: float, shape: Shape) -> Array:
    """Return a grid from −`limit` to `limit` for `find_root`, in shape (points, *`shape`)."""
    # For a few functions, a call costs nearly the same at any number of points.
    point_count = 129 if math.prod(shape) < 8 else 3
    return np.multiply.outer(np.linspace(-limit, limit, point_count), np.ones(shape))


def find_root(function: Callable[[Array], Array], grid: Array, atol: float) -> Array:
    """Return the x at which `function(x)` turns positive, to within `atol`, in `grid[0]`'s shape.

    `grid` increases along its first axis. `function` acts elementwise on `grid` and on arrays like
    `grid[0]`, and may be discontinuous. The result is exactly `grid[0]` if the function is positive
    there, and `grid[-1]` if it is positive nowhere on `grid`.
    """
    values = function(grid)
    first_positive = np.logical_and.accumulate(~(values > 0)).sum(0)
    neighbors = np.add.outer([-1, 0, 1], first_positive).clip(0, len(grid) - 1)
    # A point stacks x and function(x). The root lies between `latest` and `opposite`.
    points = [np.take_along_axis(coordinate, neighbors, axis=0) for coordinate in (grid, values)]
    opposite, latest, dropped = np.stack(points, axis=1)

    fraction = _interpolate_root(latest, opposite, dropped)
    while (abs(width := opposite[0] - latest[0]) > atol).any():
        # A step of at least atol / 2 closes the bracket, once `latest` is that near the root.
        min_fraction = np.minimum(atol / abs(width), 1) / 2
        x = latest[0] + width * np.minimum(np.maximum(fraction, min_fraction), 1 - min_fraction)
        point = np.array([x, function(x)])
        is_same_side = (point[1] > 0) == (latest[1] > 0)
        dropped = np.where(is_same_side, latest, opposite)
        opposite = np.where(is_same_side, opposite, latest)
        latest = point
        fraction = _interpolate_root(latest, opposite, dropped)
    return latest[0] + width * fraction.clip(0, 1)


def _interpolate_root(latest: Array, opposite: Array, dropped: Array) -> Array:
    """Return the estimated position of the root, as a fraction from `latest` to `opposite`.

    It comes from the inverse quadratic through the three points if that is monotone, and is
    otherwise ½, which bisects.
    """
    # On these scales, `opposite` is at (0, 0), `dropped` at (1, 1), and the root at height `zero`.
    span = dropped - opposite
    x, y = (latest - opposite) / span
    zero = -opposite[1] / span[1]
    curvature = (x - y) / (y * (y - 1))
    root = zero + curvature * zero * (zero - 1)
    return np.where(abs(curvature) < 1, 1 - root / x, 0.5)
