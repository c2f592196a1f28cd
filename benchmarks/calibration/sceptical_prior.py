"""Studies of a ratio of means under a sceptical prior, on RAND's populations."""

from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats

import coarsened as cb
from benchmarks.calibration.comparators import compute_conjugate_ratio_interval
from benchmarks.calibration.draws import DrawResult, draw_two_groups
from benchmarks.calibration.rand import POPULATIONS
from benchmarks.calibration.runner import StudySpec
from coarsened.simulation import Methods
from coarsened.typing import Array

PRIOR_LOG_SD = np.log(2) / stats.norm.isf(0.025)  # the prior's 95% interval is 0.5 to 2
PRIOR = stats.lognorm(PRIOR_LOG_SD)
LARGE_EFFECT = 0.1
GROUP_SIZES = {25: 25, 30: 270, 100: 100}  # the first group's size, and the second's


def specify_prior_studies() -> dict[str, StudySpec]:
    """Return the studies with the ratio drawn from the prior, and fixed far from it, by name."""
    methods: Methods = {
        "Split Normal": lambda a, b: cb.ratio(cb.mean(a), cb.mean(b), prior=PRIOR),
        "Delta": partial(compute_conjugate_ratio_interval, prior_log_sd=PRIOR_LOG_SD),
    }
    fixed_ratios = {"Ratio from the prior": None, f"Ratio of {LARGE_EFFECT}": LARGE_EFFECT}
    specs = {}
    for study_name, fixed_ratio in fixed_ratios.items():
        draws = {
            name: partial(draw_scaled_groups, population, fixed_ratio)
            for name, population in POPULATIONS.items()
        }
        specs[study_name] = StudySpec(draws, methods, tuple(GROUP_SIZES), null_value=1)
    return specs


def draw_scaled_groups(
    population: Array, fixed_ratio: float | None, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ and two samples from `population`, of which the first is multiplied by θ.

    θ is `fixed_ratio`, or if that is None, a draw from PRIOR for each data set.
    """
    _, a, b = draw_two_groups(population, 1, GROUP_SIZES[n], np.divide, np.mean, rng, n, reps)
    theta = PRIOR.rvs(reps, random_state=rng) if fixed_ratio is None else fixed_ratio
    return theta, theta * a, b
