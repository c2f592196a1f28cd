"""Studies of a rare binary outcome in simulated clusters of equal size. n counts the clusters."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.adapters import make_block_labels
from benchmarks.calibration.comparators import (
    compute_korn_graubard_interval,
    compute_welch_interval,
)
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.runner import StudySpec
from coarsened.typing import Array

SMALL_CLUSTER_SIZE = 30
LARGE_CLUSTER_SIZE = 1000
ARM_RISKS = (0.005, 0.01)


def specify_clustered_event_studies() -> dict[str, StudySpec]:
    """Return the studies of binary outcomes in clusters, by name."""
    return {
        "Rare events": specify_rare_event_study(),
        "Large clusters": specify_large_cluster_study(correlations=(0,)),
        "Large, correlated": specify_large_cluster_study(correlations=(0.001, 0.01)),
    }


def specify_rare_event_study() -> StudySpec:
    """Return the study of one proportion in small clusters."""

    def estimate_proportion(y: Array) -> cb.Posterior:
        return cb.mean(y, cluster=make_block_labels(len(y), SMALL_CLUSTER_SIZE))

    def compute_comparator_interval(y: Array) -> Array:
        return compute_korn_graubard_interval(y, len(y) // SMALL_CLUSTER_SIZE)

    draws = {}
    for proportion, correlation in product((0.01, 0.02, 0.05), (0.02, 0.1, 0.3)):
        name = f"a risk of {proportion:.0%} and a correlation of {correlation}"
        draws[name] = partial(draw_clustered_events, proportion, correlation, SMALL_CLUSTER_SIZE)
    methods = {"Binomial": estimate_proportion, "Korn and Graubard": compute_comparator_interval}
    return StudySpec(draws, methods, (10, 20, 60))


def specify_large_cluster_study(correlations: Sequence[float]) -> StudySpec:
    """Return a study of a risk difference in large clusters, at these intraclass `correlations`."""

    def estimate_risk_difference(a: Array, b: Array) -> cb.Posterior:
        labels_a, labels_b = np.split(make_block_labels(2 * len(a), LARGE_CLUSTER_SIZE), 2)
        return cb.difference(cb.mean(a, cluster=labels_a), cb.mean(b, cluster=labels_b))

    def compute_cluster_proportions(y: Array) -> Array:
        return y.reshape(-1, LARGE_CLUSTER_SIZE, y.shape[1]).mean(axis=1)

    def compute_cluster_t_interval(a: Array, b: Array) -> Array:
        return compute_welch_interval(
            compute_cluster_proportions(a), compute_cluster_proportions(b)
        )

    draws = {
        f"a correlation of {correlation}": partial(draw_clustered_arms, correlation)
        for correlation in correlations
    }
    methods = {
        "Score": estimate_risk_difference,
        "Cluster-level t": compute_cluster_t_interval,
    }
    return StudySpec(draws, methods, (10,), null_value=0)


def draw_clustered_arms(correlation: float, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return the difference θ of ARM_RISKS, and each arm's `n` large clusters, (1000 n, reps)."""
    risk_a, risk_b = ARM_RISKS
    _, a = draw_clustered_events(risk_a, correlation, LARGE_CLUSTER_SIZE, rng, n, reps)
    _, b = draw_clustered_events(risk_b, correlation, LARGE_CLUSTER_SIZE, rng, n, reps)
    return risk_a - risk_b, a, b


def draw_clustered_events(
    proportion: float, correlation: float, cluster_size: int, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ = `proportion`, and `n` Beta-Binomial clusters, (`cluster_size` × n, reps).

    `correlation` is the intraclass correlation. At 0, the outcomes are independent.
    """
    if correlation == 0:
        cluster_probabilities = np.full((n, reps), proportion)
    else:
        concentration = 1 / correlation - 1
        cluster_probabilities = rng.beta(
            proportion * concentration, (1 - proportion) * concentration, (n, reps)
        )
    row_probabilities = cluster_probabilities.repeat(cluster_size, axis=0)
    return proportion, rng.random(row_probabilities.shape) < row_probabilities
