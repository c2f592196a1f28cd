"""Detection of a density's jumps, gaps and spikes, which quadrature nodes could step over.

See "Quadrature" in chapters/numerics.md.
"""

from typing import Any, NamedTuple

import numpy as np

from coarsened._integration import chebyshev
from coarsened.typing import Array, IndexArray, Mask

_TAIL_PROBABILITIES = np.array([1e-6, 1e-4, 0.003, 0.04, 0.25, 0.5])[:, None]
_MASS_ATOL = 1e-7  # mass that may go undetected: some of SciPy's CDFs are hardly more accurate
_FIT_ATOL = 1e-11
_MAX_INTERVALS = 200_000


class _TransformedDensity(NamedTuple):
    """A batch of densities on the axis t, where x = origin + unit × sinh(t).

    That axis is logarithmic in the tails. `family` is a SciPy distribution, and `shapes` holds an
    array of shape (k,) for each of its shape parameters.
    """

    family: Any
    shapes: list[Array]
    origin: Array
    unit: Array

    def to_x(self, batch_indices: IndexArray, t: Array) -> Array:
        """Return x at `t`, whose columns belong to the elements at `batch_indices`."""
        return self.origin[batch_indices] + self.unit[batch_indices] * np.sinh(t)

    def assess_smoothness(self, batch_indices: IndexArray, endpoints: Array) -> tuple[Mask, Array]:
        """Return whether each interval of t is smooth, and the density at its nodes.

        `endpoints` has shape (2, intervals). An interval is smooth if a polynomial fits the
        density and has the area that the CDF gives, since a CDF cannot miss a spike.
        """
        if batch_indices.size > _MAX_INTERVALS:
            raise ValueError(
                f"`prior` cannot be integrated: it must be smooth on at most {_MAX_INTERVALS:,} "
                f"intervals; got {batch_indices.size:,}. Use one with fewer spikes or jumps."
            )
        shapes = [values[batch_indices] for values in self.shapes]
        t = chebyshev.compute_nodes(endpoints)
        x = self.to_x(batch_indices, t)
        density = self.family.pdf(x, *shapes)
        area, error = chebyshev.compute_area_and_error(
            density * self.unit[batch_indices] * np.cosh(t)
        )
        half_width = (endpoints[1] - endpoints[0]) / 2
        mass = np.diff(self.family.cdf(x[[0, -1]], *shapes), axis=0)[0]

        is_indivisible = x[-1] - x[0] <= 1e-14 * abs(x[0])
        is_indivisible |= half_width <= 1e-15 * abs(endpoints[0])
        if (is_spike := is_indivisible & (mass > _MASS_ATOL)).any():
            raise ValueError(
                "`prior` cannot be integrated: its spikes must be wide enough for floating point; "
                f"got one that is too sharp, with probability {mass[is_spike][0]:.3g}. Widen it."
            )
        is_fitted = (half_width * error < _FIT_ATOL) & (abs(half_width * area - mass) < _MASS_ATOL)
        return is_indivisible | is_fitted, density


def find_breakpoints(family: Any, shapes: list[Array]) -> Array | None:
    """Return points, shape (points, k), between which each density of `family` is smooth.

    `shapes` holds an array of shape (k,) per shape parameter. The result is None if every density
    is smooth and unimodal. A column with fewer points than the others is padded with its median.
    """
    lower_quantiles = family.ppf(_TAIL_PROBABILITIES, *shapes)
    upper_quantiles = family.isf(_TAIL_PROBABILITIES[-2::-1], *shapes)
    quantiles = np.concatenate([lower_quantiles, upper_quantiles])
    density, grid = _build_initial_grid(family, shapes, quantiles)

    batch_size = grid.shape[1]
    batch_indices = np.arange(batch_size).repeat(len(grid) - 1)
    endpoints = np.array([grid[:-1].T.ravel(), grid[1:].T.ravel()])
    is_smooth, node_values = density.assess_smoothness(batch_indices, endpoints)
    if is_smooth.all() and _is_unimodal(node_values.T.reshape(batch_size, -1)):
        return None

    batch_indices, t = _bisect_until_smooth(density, batch_indices, endpoints, is_smooth)
    batch_indices, t = _drop_redundant_points(density, batch_indices, t)
    rank = np.arange(batch_indices.size) - batch_indices.searchsorted(batch_indices)
    median = lower_quantiles[-1]
    breakpoints = np.tile(median, (int(rank.max()) + 1, 1))
    breakpoints[rank, batch_indices] = density.to_x(batch_indices, t)
    return breakpoints


def _build_initial_grid(
    family: Any, shapes: list[Array], quantiles: Array
) -> tuple[_TransformedDensity, Array]:
    """Return `family` on the axis t, and its `quantiles` on that axis.

    The grid stops short of the ends of the support, where a density may be infinite.
    """
    low, high = family.support(*shapes)
    lower_quartile, median, upper_quartile = quantiles[4:7]
    is_bounded_below = np.isfinite(low)
    origin = np.where(is_bounded_below, low, median)
    inset = np.fmax(quantiles[0] - low, 1e-9 * abs(low))
    unit = np.fmax(np.where(is_bounded_below, inset, upper_quartile - lower_quartile), 1e-200)
    max_x = np.fmin(high - 1e-6 * (high - quantiles[0]), 1e100)
    grid = np.arcsinh((np.minimum(quantiles, max_x) - origin) / unit)
    grid = np.maximum(grid, np.where(is_bounded_below, np.arcsinh(1), -np.inf))
    return _TransformedDensity(family, shapes, origin, unit), grid


def _is_unimodal(curves: Array) -> bool:
    """Return whether no row of `curves` dips by over 0.1% and then rises again."""
    has_fallen = curves < 0.999 * np.maximum.accumulate(curves, axis=1)
    will_rise = curves < 0.999 * np.maximum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]
    return not (has_fallen & will_rise).any()


def _bisect_until_smooth(
    density: _TransformedDensity, batch_indices: IndexArray, endpoints: Array, is_smooth: Mask
) -> tuple[IndexArray, Array]:
    """Bisect the intervals that are not smooth; return the batch index and t of each breakpoint.

    The breakpoints are the initial `endpoints`, and those of every rough interval whose halves
    are both smooth, since it encloses a feature. They are unique, and sorted by element and t.
    """
    kept_indices = [batch_indices]
    kept_endpoints = [endpoints]
    while not is_smooth.all():
        parent_indices = batch_indices[~is_smooth]
        parent_endpoints = endpoints[:, ~is_smooth]
        left, right = parent_endpoints
        middle = (left + right) / 2
        batch_indices = np.tile(parent_indices, 2)
        endpoints = np.hstack([[left, middle], [middle, right]])
        is_smooth, _ = density.assess_smoothness(batch_indices, endpoints)
        encloses_feature = is_smooth.reshape(2, -1).all(0)
        kept_indices.append(parent_indices[encloses_feature])
        kept_endpoints.append(parent_endpoints[:, encloses_feature])

    points = np.array([np.tile(np.concatenate(kept_indices), 2), np.hstack(kept_endpoints).ravel()])
    unique_indices, t = np.unique(points, axis=1)
    return unique_indices.astype(np.intp), t


def _drop_redundant_points(
    density: _TransformedDensity, batch_indices: IndexArray, t: Array
) -> tuple[IndexArray, Array]:
    """Return the breakpoints `t`, less those whose two adjoining intervals are smooth together.

    Each pass tests every other point. With fewer panels, a batch is about a third faster.
    """
    for start in 1, 2, 1, 2:
        candidates = np.arange(start, t.size - 1, 2)
        candidates = candidates[batch_indices[candidates - 1] == batch_indices[candidates + 1]]
        endpoints = np.array([t[candidates - 1], t[candidates + 1]])
        is_redundant, _ = density.assess_smoothness(batch_indices[candidates], endpoints)
        batch_indices = np.delete(batch_indices, candidates[is_redundant])
        t = np.delete(t, candidates[is_redundant])
    return batch_indices, t
