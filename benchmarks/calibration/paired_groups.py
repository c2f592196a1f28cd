"""Studies of a difference between groups that share sampling units: pairs, or whole clusters."""

from functools import partial

import numpy as np
from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.adapters import make_block_labels, vectorize_method
from benchmarks.calibration.comparators import (
    LinearizedEstimate,
    compute_design_t_interval,
    linearize_mean,
)
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.rand import (
    OUTCOMES,
    PERSON_YEARS,
    SKEWED_OUTCOME_NAMES,
    PairedOutcome,
    select_first_two_years,
)
from benchmarks.calibration.runner import StudySpec
from coarsened.simulation import Draw, Methods
from coarsened.typing import Array

PAIR_COUNTS = (15, 50, 200)
CLUSTER_SIZE = 10
CHANGE_LOG_SD = 1.2


def specify_paired_studies() -> dict[str, StudySpec]:
    """Return the studies of shared clusters and of pairs, by name."""
    change_methods: Methods = {
        "Coarsened t": estimate_paired_difference,
        "Paired t": compute_paired_t_interval,
        "Mean of changes": lambda a, b: cb.mean(a - b),
    }
    binary_methods = {"Score": estimate_paired_difference, "Paired t": compute_paired_t_interval}
    skewed_change_draws = {
        f"a baseline SD of {baseline_sd}": partial(draw_skewed_changes, baseline_sd)
        for baseline_sd in (0.3, 3, 30)
    }
    binary_draws = {"Any spending": partial(draw_pairs, select_first_two_years("Any spending"))}
    specify_pair_study = partial(StudySpec, sample_sizes=PAIR_COUNTS, null_value=0)
    return {
        "Shared clusters": specify_shared_cluster_study(),
        "Pairs": specify_pair_study(make_pair_draws(scale_factor=1), change_methods),
        "Pairs, doubled": specify_pair_study(make_pair_draws(scale_factor=2), change_methods),
        "Pairs, skewed rise": specify_pair_study(skewed_change_draws, change_methods),
        "Pairs, yes/no": specify_pair_study(binary_draws, binary_methods),
    }


def make_pair_draws(scale_factor: float) -> dict[str, Draw]:
    """Return `draw_pairs` for each skewed outcome, with its second year times `scale_factor`."""
    draws: dict[str, Draw] = {}
    for name in SKEWED_OUTCOME_NAMES:
        outcome = select_first_two_years(name)
        scaled_outcome = PairedOutcome(outcome.baseline, scale_factor * outcome.follow_up)
        draws[name] = partial(draw_pairs, scaled_outcome)
    return draws


def draw_pairs(population: PairedOutcome, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return the mean change θ, and the follow-up and baseline of `n` people, each (n, reps)."""
    indices = rng.integers(population.baseline.size, size=(n, reps))
    theta = population.follow_up.mean() - population.baseline.mean()
    return theta, population.follow_up[indices], population.baseline[indices]


def draw_skewed_changes(baseline_sd: float, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return the mean change θ, and simulated follow-up and baseline values, each (n, reps).

    The baseline is Normal with standard deviation `baseline_sd`, and the change is Lognormal.
    """
    baseline = rng.normal(50, baseline_sd, (n, reps))
    follow_up = baseline + rng.lognormal(0, CHANGE_LOG_SD, (n, reps))
    return np.exp(CHANGE_LOG_SD**2 / 2), follow_up, baseline


def estimate_paired_difference(a: Array, b: Array) -> cb.Posterior:
    """Return the posterior for mean(a) − mean(b), where each row is one pair."""
    pair_labels = np.arange(len(a))
    mean_a = cb.mean(a, cluster=pair_labels)
    mean_b = cb.mean(b, cluster=pair_labels)
    return cb.difference(mean_a, mean_b, paired=True)


def compute_paired_t_interval(a: Array, b: Array) -> Array:
    """Return the paired t limits, (2, reps), for mean(a) − mean(b), each of shape (n, reps)."""
    changes = a.astype(float) - b
    return compute_design_t_interval(linearize_mean(changes, np.ones(a.shape), psu_count=len(a)))


def specify_shared_cluster_study() -> StudySpec:
    """Return the study of women's mean minus men's, in clusters that contain both."""
    draws = {
        name: partial(draw_shared_clusters, OUTCOMES[name].to_numpy()) for name in OUTCOMES.columns
    }
    methods = {
        "Coarsened t": vectorize_method(estimate_clustered_difference),
        "Design-based t": compute_clustered_t_interval,
    }
    return StudySpec(draws, methods, (12, 30, 100), null_value=0)


def draw_shared_clusters(population: Array, rng: Generator, n: int, reps: int) -> DrawResult:
    """Return θ, and values of `population` with a 0/1 indicator of women, each (10 n, reps).

    A cluster is one plan at one site. `n` clusters are drawn with probability proportional to
    size, and then ten person-years from each. θ is the women's mean minus the men's.
    """
    cluster_labels = PERSON_YEARS.groupby(["site", "plan"]).ngroup().to_numpy()
    row_indices_by_cluster = np.argsort(cluster_labels, kind="stable")
    cluster_sizes = np.bincount(cluster_labels)
    cluster_starts = cluster_sizes.cumsum() - cluster_sizes

    sampled_clusters = rng.choice(cluster_labels, (n, reps)).repeat(CLUSTER_SIZE, axis=0)
    offsets = rng.integers(cluster_sizes[sampled_clusters])
    row_indices = row_indices_by_cluster[cluster_starts[sampled_clusters] + offsets]

    is_female = (PERSON_YEARS["sex"] == "female").to_numpy()
    theta = population[is_female].mean() - population[~is_female].mean()
    return theta, population[row_indices], is_female[row_indices].astype(float)


def estimate_clustered_difference(y: Array, is_female: Array) -> cb.Posterior:
    """Return the posterior for women's mean minus men's, from one data set `y`, (10 n,)."""
    means = cb.mean(y, by=is_female, cluster=make_block_labels(len(y), CLUSTER_SIZE))
    return cb.difference(means[1], means[0], paired=True)


def compute_clustered_t_interval(y: Array, is_female: Array) -> Array:
    """Return design-based t limits, (2, reps), for women's mean minus men's in `y`."""
    cluster_count = len(y) // CLUSTER_SIZE
    women = linearize_mean(y, is_female, cluster_count)
    men = linearize_mean(y, 1 - is_female, cluster_count)
    difference = LinearizedEstimate(
        estimate=women.estimate - men.estimate,
        influence_values=women.influence_values - men.influence_values,
    )
    return compute_design_t_interval(difference)
