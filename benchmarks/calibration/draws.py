"""Data generators that several studies share.

Throughout this package, a function named `draw_*` ends with the parameters `(rng, n, reps)`.
Binding the others with `functools.partial` makes it a `draw` for `simulate`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from coarsened.simulation import Draw
from coarsened.typing import Array, Distribution

# The true θ, then the arguments of each interval method, with one data set in each column.
type DrawResult = tuple[Any, ...]


def draw_rescaled(draw: Draw, prior: Distribution, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return `reps` values of θ from `prior`, and data from `draw` rescaled to have each θ."""
    population_theta, y = draw(rng, n, reps)
    theta = prior.rvs(reps, random_state=rng)
    # Dividing first maps a value that equals population_theta to exactly theta.
    return theta, theta * (y / population_theta)


def draw_two_groups(
    population: Array,
    scale_factor: float,
    second_size: int,
    contrast: np.ufunc,
    statistic: Callable[[Array], Any],
    rng: Generator,
    n: int,
    reps: int,
) -> DrawResult:
    """Return θ and two samples from `population`, of shapes (n, reps) and (second_size, reps).

    The first sample is multiplied by `scale_factor`. θ is `contrast`, `np.subtract` or
    `np.divide`, of the `statistic` of the two groups' populations, such as `np.mean`.
    """
    population_value = statistic(population)
    theta = contrast(scale_factor * population_value, population_value)
    first_group = scale_factor * rng.choice(population, (reps, n)).T
    second_group = rng.choice(population, (reps, second_size)).T
    return theta, first_group, second_group
