"""Compare the time of jobs that start from raw data with the standard tool for each."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

import coarsened as cb
from benchmarks.timing import baselines
from benchmarks.timing.files import make_file_comparisons
from benchmarks.timing.timer import Comparison, Record, measure_comparisons
from benchmarks.timing.workloads import SEED, make_difference_job, make_interval_job
from coarsened.typing import Array

ROW_COUNT = 10**6
CLUSTER_COUNT = 10_000
CLUSTERS_PER_STRATUM = 20
GROUPED_ROW_COUNT = 10**5
GROUP_SIZE = 100
ROUND_COUNT = 5

type Labels = NDArray[np.int64]


def compare_data_jobs() -> list[Record]:
    """Return the seconds for each job, by the library and by its baseline."""
    rng = np.random.default_rng(SEED)
    small_sample = rng.lognormal(9, 0.33, 355)
    costs = rng.lognormal(7, 1, ROW_COUNT).round(2)
    clusters = rng.integers(CLUSTER_COUNT, size=ROW_COUNT)
    arms = clusters % 2
    with tempfile.TemporaryDirectory() as directory:
        comparisons = [
            make_bootstrap_comparison(small_sample),
            *make_group_comparisons(costs, clusters),
            *make_cluster_comparisons(costs, clusters),
            make_adjustment_comparison(costs, arms),
            make_proportion_comparison(),
            *make_file_comparisons(costs, arms, Path(directory)),
        ]
        seconds = measure_comparisons(comparisons, ROUND_COUNT)
    return [
        {
            "job": comparison.job_name,
            "baseline": comparison.baseline_name,
            "seconds": seconds[comparison.library_job],
            "baseline_seconds": seconds[comparison.baseline_job],
        }
        for comparison in comparisons
    ]


def make_bootstrap_comparison(y: Array) -> Comparison:
    """Return the comparison with SciPy's bootstrap, for the mean of `y`."""
    return Comparison(
        f"Mean of {y.size} values",
        "scipy.stats.bootstrap",
        make_interval_job(cb.mean, y),
        lambda: stats.bootstrap((y,), np.mean),
    )


def make_group_comparisons(costs: Array, clusters: Labels) -> list[Comparison]:
    """Return comparisons with pandas for the means of `costs`, by random groups and `clusters`."""
    cost_series = pd.Series(costs)
    grouped_costs = pd.Series(costs[:GROUPED_ROW_COUNT])
    groups = pd.Series(np.random.default_rng(SEED).permutation(GROUPED_ROW_COUNT) // GROUP_SIZE)
    return [
        Comparison(
            "1,000 groups of 100",
            "pandas and SciPy's t interval",
            lambda: cb.mean(grouped_costs, by=groups).to_frame(),
            partial(baselines.compute_group_t_intervals, grouped_costs, groups),
        ),
        Comparison(
            "10,000 groups, a million rows",
            "pandas, count, mean and SD",
            lambda: cb.mean(costs, by=clusters).to_frame(),
            lambda: cost_series.groupby(clusters).agg(["count", "mean", "std"]),
        ),
    ]


def make_cluster_comparisons(costs: Array, clusters: Labels) -> list[Comparison]:
    """Return comparisons with statsmodels for the mean of `costs`, sampled in `clusters`."""
    strata = clusters // CLUSTERS_PER_STRATUM
    baseline_job = partial(baselines.compute_clustered_se, costs, clusters)
    return [
        Comparison(
            "10,000 clusters, a million rows",
            "statsmodels' standard error",
            make_interval_job(cb.mean, costs, cluster=clusters),
            baseline_job,
        ),
        Comparison(
            "The same in 500 strata",
            "statsmodels' standard error, without strata",
            make_interval_job(cb.mean, costs, cluster=clusters, strata=strata),
            baseline_job,
        ),
    ]


def make_adjustment_comparison(costs: Array, arms: Labels) -> Comparison:
    """Return the comparison with statsmodels for an adjusted difference between the 0/1 `arms`."""
    covariates = np.random.default_rng(1).normal(size=(costs.size, 3))
    design_matrix = np.column_stack([np.ones(costs.size), arms, covariates])
    return Comparison(
        "Two arms and three covariates, a million rows",
        "statsmodels' regression, HC3",
        make_difference_job(costs, by=arms, adjust=covariates),
        partial(baselines.compute_adjusted_se, costs, design_matrix),
    )


def make_proportion_comparison() -> Comparison:
    """Return the comparison with statsmodels for the risk ratio of 12 in 60 to 30 in 70."""
    a = np.arange(60) < 12
    b = np.arange(70) < 30
    return Comparison(
        "A risk ratio, from 130 binary outcomes",
        "statsmodels' score interval",
        lambda: cb.ratio(cb.mean(a), cb.mean(b)).interval(),
        lambda: baselines.compute_score_interval(int(a.sum()), a.size, int(b.sum()), b.size),
    )
