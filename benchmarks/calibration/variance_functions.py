"""Studies of a difference between simulated groups whose variance function is given."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.comparators import compute_variance_function_interval
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.runner import StudySpec
from coarsened.simulation import Methods

# A method of Generator that takes a mean and a shape, such as `Generator.poisson`.
type Sampler = Callable[..., Any]


def specify_variance_function_studies() -> dict[str, StudySpec]:
    """Return the studies of Exponential means and of Poisson rates, by name."""
    return {
        "Exponential means": specify_study(Generator.exponential, 2, (10, 30), second_size=100),
        "Poisson rates": specify_study(Generator.poisson, 1, (5, 15), second_size=50),
    }


def specify_study(
    sampler: Sampler, power: float, first_sizes: Sequence[int], second_size: int
) -> StudySpec:
    """Return a study of two groups from `sampler`, whose values have variance mean^`power`."""
    estimate_mean = partial(cb.mean, c=1, power=power)
    methods: Methods = {
        "MOVER": lambda a, b: cb.difference(estimate_mean(a), estimate_mean(b)),
        "Wald": partial(compute_variance_function_interval, power=power),
    }
    draws = {
        f"means of {first_mean} and 1": partial(draw_groups, sampler, first_mean, second_size)
        for first_mean in (1, 2)
    }
    return StudySpec(draws, methods, first_sizes, null_value=0)


def draw_groups(
    sampler: Sampler, first_mean: float, second_size: int, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ, `n` values with mean `first_mean`, and `second_size` values with mean 1."""
    first_group = sampler(rng, first_mean, (n, reps))
    second_group = sampler(rng, 1, (second_size, reps))
    return first_mean - 1, first_group, second_group
