"""Coverage under weights, clusters and strata.

The studies that are specified here resample the RAND experiment. The imported ones are simulated.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.adapters import (
    estimate_weighted_mean,
    make_block_labels,
    vectorize_method,
)
from benchmarks.calibration.clustered_events import specify_clustered_event_studies
from benchmarks.calibration.comparators import (
    compute_design_t_interval,
    compute_weighted_t_interval,
    linearize_mean,
)
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.rand import OUTCOMES, PERSON_YEARS
from benchmarks.calibration.runner import StudySpec, Tables, run_studies
from benchmarks.calibration.symmetric_data import specify_symmetric_studies
from coarsened.simulation import Draw, Methods
from coarsened.typing import Array

HEALTH_CODES = {"excellent": 0, "good": 1, "fair": 2, "poor": 3}
HEALTH = PERSON_YEARS["health"].map(HEALTH_CODES).to_numpy()
STRATUM_COUNT = len(HEALTH_CODES)
YEAR_COUNT = 5


def calibrate_designs() -> Tables:
    """Return the table "designs", with a row for each study and method."""
    specs = specify_cluster_studies() | specify_weight_studies()
    specs["Strata"] = specify_stratified_study()
    specs |= specify_symmetric_studies() | specify_clustered_event_studies()
    return {"designs": run_studies(specs)}


def make_outcome_draws(draw: Callable[..., DrawResult]) -> dict[str, Draw]:
    """Return `draw` for each of RAND's outcomes, with that outcome's values as first argument."""
    return {name: partial(draw, OUTCOMES[name].to_numpy()) for name in OUTCOMES.columns}


def specify_cluster_studies() -> dict[str, StudySpec]:
    """Return the studies in which each cluster is one person's years."""

    def estimate_clustered_mean(y: Array, weights: Array) -> cb.Posterior:
        return cb.mean(y, weights=weights, cluster=make_block_labels(len(y), YEAR_COUNT))

    def compute_t_interval(y: Array, weights: Array) -> Array:
        linearized = linearize_mean(y, weights, psu_count=len(y) // YEAR_COUNT)
        return compute_design_t_interval(linearized)

    draws = make_outcome_draws(draw_people)
    methods = {
        "Coarsened t": vectorize_method(estimate_clustered_mean),
        "Design-based t": compute_t_interval,
        "Design ignored": vectorize_method(estimate_weighted_mean),
    }
    return {
        "10 to 100 people": StudySpec(draws, methods, (10, 25, 50, 100)),
        "5 people": StudySpec(draws, methods, (5,)),
    }


def draw_people(population: Array, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ, and the values and weights, (5 n, reps), of `n` people's five years.

    `population` has a value for each of RAND's person-years. An unobserved year has weight 0.
    """
    person_indices, people = pd.factorize(PERSON_YEARS["person"])
    row_indices_by_person = np.full((len(people), YEAR_COUNT), -1)
    row_indices_by_person[person_indices, PERSON_YEARS["year"] - 1] = PERSON_YEARS.index
    row_indices = rng.choice(row_indices_by_person, (reps, n)).reshape(reps, -1).T
    weights = np.where(row_indices < 0, 0.0, 1.0)
    return population.mean(), population[row_indices], weights


def specify_weight_studies() -> dict[str, StudySpec]:
    """Return the studies in which the sampling probability depends on health."""
    methods: Methods = {
        "Coarsened t": vectorize_method(estimate_weighted_mean),
        "Design-based t": compute_weighted_t_interval,
        "Design ignored": lambda y, weights: cb.mean(y),
    }
    sampling_ratios = {"Sick oversampled": 2.0, "Sick undersampled": 0.5}
    specs = {}
    for name, sampling_ratio in sampling_ratios.items():
        draws = make_outcome_draws(partial(draw_weighted_sample, sampling_ratio))
        specs[name] = StudySpec(draws, methods, (25, 50, 100, 400))
    return specs


def draw_weighted_sample(
    sampling_ratio: float, population: Array, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ, and values of `population` with their inverse-probability weights, (n, reps).

    Each step towards poor health multiplies a row's sampling probability by `sampling_ratio`.
    """
    relative_probabilities = sampling_ratio**HEALTH
    probabilities = relative_probabilities / relative_probabilities.sum()
    row_indices = rng.choice(population.size, (reps, n), p=probabilities).T
    weights = 1 / relative_probabilities[row_indices]
    return population.mean(), population[row_indices], weights


def specify_stratified_study() -> StudySpec:
    """Return the study of samples that are stratified by health."""

    def estimate_stratified_mean(y: Array, weights: Array) -> cb.Posterior:
        strata = make_block_labels(len(y), len(y) // STRATUM_COUNT)
        # Every data set has the same weights, so they form one batch.
        return cb.mean(y, weights=weights[:, 0], strata=strata)

    def compute_t_interval(y: Array, weights: Array) -> Array:
        linearized = linearize_mean(y, weights, psu_count=len(y))
        return compute_design_t_interval(linearized, STRATUM_COUNT)

    methods = {"Coarsened t": estimate_stratified_mean, "Design-based t": compute_t_interval}
    return StudySpec(make_outcome_draws(draw_stratified_sample), methods, (24, 48, 100, 400))


def draw_stratified_sample(population: Array, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ, and values of `population` with their weights, (n, reps).

    Each state of health supplies n / 4 consecutive rows, weighted by its population count.
    """
    stratum_shape = (n // STRATUM_COUNT, reps)
    indices_by_stratum = [
        rng.choice(np.flatnonzero(code == HEALTH), stratum_shape) for code in HEALTH_CODES.values()
    ]
    row_indices = np.vstack(indices_by_stratum)
    weights = np.bincount(HEALTH)[HEALTH[row_indices]]
    return population.mean(), population[row_indices], weights
