"""Studies of two arms with covariate adjustment (ANCOVA).

Each draw returns θ, outcomes and a covariate. The last two have shape (2 n, reps), with the first
arm in the first n rows.
"""

from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.adapters import (
    estimate_difference,
    estimate_ratio,
    make_block_labels,
    vectorize_method,
)
from benchmarks.calibration.comparators import compute_hc3_interval
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.rand import SKEWED_OUTCOME_NAMES, PairedOutcome, select_first_two_years
from benchmarks.calibration.runner import StudySpec
from coarsened.simulation import Methods
from coarsened.typing import Array

ARM_SIZES = (15, 50, 200)
REPS = 200  # half the usual number, because `adjust` takes one data set at a time
RISK_RATIO = 0.3
CONTROL_RISKS = np.array([0.1, 0.5])  # where the covariate is 0, and where it is 1


def specify_adjusted_studies() -> dict[str, StudySpec]:
    """Return the studies of covariate adjustment, by name."""
    return {
        "Adjusted": specify_skewed_study(scale_factor=1),
        "Adjusted, doubled": specify_skewed_study(scale_factor=2),
        "Adjusted, yes/no": specify_binary_study(),
        "Adjusted, one arm": specify_one_arm_study(),
        "Adjusted, unbalanced": specify_unbalanced_study(),
    }


def estimate_adjusted_means(y: Array, covariate: Array) -> cb.Posterior:
    """Return the two arms' means, adjusted for `covariate`, from one data set `y`, (2 n,)."""
    return cb.mean(y, by=make_block_labels(len(y), len(y) // 2), adjust=covariate)


def estimate_adjusted_difference(y: Array, covariate: Array) -> cb.Posterior:
    """Return the first arm's adjusted mean minus the second's, from one data set `y`, (2 n,)."""
    means = estimate_adjusted_means(y, covariate)
    return cb.difference(means[0], means[1])


def estimate_unadjusted_difference(y: Array, covariate: Array) -> cb.Posterior:
    """Return the first arm's mean minus the second's for `y`, (2 n, reps), without `covariate`."""
    first_arm, second_arm = np.split(y, 2)
    return estimate_difference(first_arm, second_arm)


def specify_skewed_study(scale_factor: float) -> StudySpec:
    """Return a study of RAND's second year, times `scale_factor` in one arm, given the first."""
    draws = {
        name: partial(draw_skewed_arms, select_first_two_years(name), scale_factor)
        for name in SKEWED_OUTCOME_NAMES
    }
    methods: Methods = {
        "Coarsened t": vectorize_method(estimate_adjusted_difference),
        "HC3": compute_hc3_interval,
        "Unadjusted": estimate_unadjusted_difference,
    }
    return StudySpec(draws, methods, ARM_SIZES, REPS, null_value=0)


def draw_skewed_arms(
    population: PairedOutcome, scale_factor: float, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ, follow-up values and baselines. The first arm's follow-up is × `scale_factor`."""
    indices = rng.integers(population.baseline.size, size=(2 * n, reps))
    row_factors = np.repeat([[scale_factor], [1]], n, axis=0)
    theta = (scale_factor - 1) * population.follow_up.mean()
    return theta, population.follow_up[indices] * row_factors, population.baseline[indices]


def specify_binary_study() -> StudySpec:
    """Return the study of a risk difference, adjusted for a binary covariate."""
    draws = {}
    for risks, odds_ratio in product([(0.02, 0.08), (0.1, 0.1), (0.2, 0.4)], (1, 8)):
        name = f"risks of {risks[0]:.0%} and {risks[1]:.0%}, and an odds ratio of {odds_ratio}"
        draws[name] = partial(draw_binary_arms, risks, odds_ratio)
    methods: Methods = {
        "Score": vectorize_method(estimate_adjusted_difference),
        "Unadjusted": estimate_unadjusted_difference,
    }
    return StudySpec(draws, methods, (30, 100), REPS, null_value=0)


def draw_binary_arms(
    risks: tuple[float, float], odds_ratio: float, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return the risk difference θ, binary outcomes, and a Bernoulli(1/2) covariate.

    The arms have `risks` where the covariate is 0. Where it is 1, the odds are × `odds_ratio`.
    """
    covariate = rng.integers(2, size=(2 * n, reps))
    reference_odds = np.divide(risks, np.subtract(1, risks))
    odds = np.outer(reference_odds, [1, odds_ratio])  # by arm and covariate
    probabilities = odds / (1 + odds)
    arm_indices = make_block_labels(2 * n, n)[:, None]
    y = rng.random(covariate.shape) < probabilities[arm_indices, covariate]
    marginal_risks = probabilities.mean(axis=1)
    return marginal_risks[0] - marginal_risks[1], y, covariate


def specify_one_arm_study() -> StudySpec:
    """Return the study of the first arm's own adjusted mean."""
    draws = {
        f"a correlation of {correlation}": partial(draw_normal_arms, correlation)
        for correlation in (0.5, 0.95)
    }
    methods: Methods = {
        "Coarsened t": vectorize_method(
            lambda y, covariate: estimate_adjusted_means(y, covariate)[0]
        ),
        "Unadjusted": lambda y, covariate: cb.mean(y[: len(y) // 2]),
    }
    return StudySpec(draws, methods, ARM_SIZES, REPS)


def draw_normal_arms(correlation: float, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ = 0, and standard Normal outcomes and baselines with this `correlation`."""
    baseline, noise = rng.normal(size=(2, 2 * n, reps))
    y = correlation * baseline + np.sqrt(1 - correlation**2) * noise
    return 0.0, y, baseline


def specify_unbalanced_study() -> StudySpec:
    """Return the study of a risk ratio, adjusted for a covariate that differs between the arms."""

    def estimate_adjusted_ratio(y: Array, covariate: Array) -> cb.Posterior:
        means = estimate_adjusted_means(y, covariate)
        return cb.ratio(means[0], means[1])

    draws = {}
    for prevalences in (0.2, 0.8), (0.8, 0.2):
        name = f"prevalences of {prevalences[0]:.0%} and {prevalences[1]:.0%}"
        draws[name] = partial(draw_unbalanced_arms, prevalences)
    methods: Methods = {
        "Score": vectorize_method(estimate_adjusted_ratio),
        "Unadjusted": lambda y, covariate: estimate_ratio(*np.split(y, 2)),
    }
    return StudySpec(draws, methods, (200, 700, 2000), REPS, null_value=1)


def draw_unbalanced_arms(
    prevalences: tuple[float, float], rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ = RISK_RATIO, binary outcomes, and a binary covariate with the arms' `prevalences`.

    At each value of the covariate, the first arm's risk is RISK_RATIO times the second's.
    """
    row_prevalences = np.repeat(prevalences, n)[:, None]
    covariate = rng.binomial(1, row_prevalences, (2 * n, reps))
    row_factors = np.repeat([RISK_RATIO, 1], n)[:, None]
    y = rng.random(covariate.shape) < row_factors * CONTROL_RISKS[covariate]
    return RISK_RATIO, y, covariate
