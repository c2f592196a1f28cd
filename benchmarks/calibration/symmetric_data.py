"""Studies of one mean of simulated, symmetric data, whose samples can look skewed. θ is 0."""

import numpy as np
from numpy.random import Generator
from scipy import stats

import coarsened as cb
from benchmarks.calibration.adapters import estimate_weighted_mean, vectorize_method
from benchmarks.calibration.comparators import (
    compute_symmetric_interval,
    compute_weighted_t_interval,
)
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.runner import StudySpec
from coarsened import rivals
from coarsened.simulation import Methods
from coarsened.typing import Array

LARGE_STRATUM_SIZE = 60


def specify_symmetric_studies() -> dict[str, StudySpec]:
    """Return the studies of a small stratum, of unequal weights and of changes, by name."""
    stratum_methods = {
        "Coarsened t": estimate_two_strata_mean,
        "Design-based t": compute_two_strata_t_interval,
    }
    weight_methods: Methods = {
        "Coarsened t": vectorize_method(estimate_weighted_mean),
        "Design-based t": compute_weighted_t_interval,
    }
    change_methods: Methods = {"Coarsened t": cb.mean, "Student's t": rivals.t_interval}
    specs = {
        "Small stratum": StudySpec({"Normal": draw_two_strata}, stratum_methods, (3, 4, 6)),
        "Lognormal weights": StudySpec({"Normal": draw_lognormal_weights}, weight_methods, (100,)),
    }
    for n in 6, 10, 20:
        draws = {"Lognormal costs": draw_cost_changes}
        specs[f"Cost changes, n = {n}"] = StudySpec(draws, change_methods, (n,))
    return specs


def draw_two_strata(rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ = 0, and standard Normal strata of shapes (n, reps) and (60, reps)."""
    return 0.0, rng.normal(size=(n, reps)), rng.normal(size=(LARGE_STRATUM_SIZE, reps))


def estimate_two_strata_mean(small: Array, large: Array) -> cb.Posterior:
    """Return the posterior for the mean, if `small` and `large` have equal total weight."""
    sizes = np.array([len(small), len(large)])
    strata = np.repeat([0, 1], sizes)
    return cb.mean(np.vstack([small, large]), weights=1 / sizes[strata], strata=strata)


def compute_two_strata_t_interval(small: Array, large: Array) -> Array:
    """Return design-based t limits for the mean, if `small` and `large` have equal total weight."""
    estimate = (small.mean(axis=0) + large.mean(axis=0)) / 2
    se = np.hypot(stats.sem(small), stats.sem(large)) / 2
    return compute_symmetric_interval(estimate, se, df=len(small) + len(large) - 2)


def draw_lognormal_weights(rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ = 0, standard Normal values, and independent Lognormal(0, 1) weights, (n, reps)."""
    return 0.0, rng.normal(size=(n, reps)), rng.lognormal(size=(n, reps))


def draw_cost_changes(rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ = 0, and differences of two independent Lognormal(0, 1) costs, (n, reps)."""
    before, after = rng.lognormal(size=(2, n, reps))
    return 0.0, after - before
