"""Time the estimators at several batch sizes. A job's name starts with its function's."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import coarsened as cb
from benchmarks.timing.timer import Job, Record, time_at_sizes
from benchmarks.timing.workloads import (
    BATCH_SAMPLE_SIZE,
    BATCH_SIZES,
    NORMAL_PRIOR,
    SEED,
    draw_sample_pair,
    make_interval_job,
)
from coarsened.typing import Array, Rows

PRIORS = {
    "noninformative prior": None,
    "Normal prior": NORMAL_PRIOR,
    "Gamma prior": stats.gamma(4, scale=3),
    "half-Cauchy prior": stats.halfcauchy(scale=10),
    "vague prior": stats.norm(0, 1e6),
}


def time_batch_sizes() -> list[Record]:
    """Return the seconds for each estimator, at each of BATCH_SIZES."""
    return time_at_sizes(make_batch_jobs, BATCH_SIZES)


def make_batch_jobs(batch_size: int) -> dict[str, Job]:
    """Return a job for each estimator, on `batch_size` samples of 40 Gamma values."""
    y, second_y = draw_sample_pair(BATCH_SAMPLE_SIZE, batch_size)
    return (
        make_mean_jobs(y)
        | make_design_jobs(y)
        | make_median_jobs(y)
        | make_summary_and_contrast_jobs(y, second_y)
    )


def make_design_jobs(y: Array) -> dict[str, Job]:
    """Return jobs that take the samples of `y` as groups, or as columns paired with one more."""
    values = y.ravel(order="F")
    row_indices = np.arange(values.size)
    groups = row_indices // len(y)
    strata = row_indices // (len(y) // 2)
    _, baseline = draw_sample_pair(len(y))
    table = pd.DataFrame(np.column_stack([baseline, y]))
    follow_up_labels = table.columns[1:].tolist()

    def compute_paired_interval() -> cb.Interval:
        means = cb.mean(table)
        return cb.difference(means[follow_up_labels], means[0], paired=True).interval()

    return {
        "mean, by group": make_interval_job(cb.mean, values, by=groups),
        "mean, by group, in strata": make_interval_job(cb.mean, values, by=groups, strata=strata),
        "difference, paired": compute_paired_interval,
    }


def make_mean_jobs(y: Array) -> dict[str, Job]:
    """Return jobs that call `cb.mean` on `y`, (40,) or (40, batch_size), with each option."""
    rng = np.random.default_rng(SEED)

    # New parameters on each call prevent the library from reusing a cached prior.
    def compute_with_uncached_c_prior() -> cb.Interval:
        return cb.mean(y, c=stats.lognorm(rng.uniform(0.4, 0.6))).interval()

    def compute_with_uncached_prior() -> cb.Interval:
        return cb.mean(y, prior=stats.weibull_min(rng.uniform(2, 3), scale=12)).interval()

    prior_jobs = {
        f"mean, {name}": make_interval_job(cb.mean, y, prior=prior)
        for name, prior in PRIORS.items()
    }
    return prior_jobs | {
        "mean, c known": make_interval_job(cb.mean, y, c=0.7),
        "mean, c plugged in": make_interval_job(cb.mean, y, c="plugin"),
        "mean, prior on c": make_interval_job(cb.mean, y, c=stats.lognorm(0.5)),
        "mean, new prior on c": compute_with_uncached_c_prior,
        "mean, new prior": compute_with_uncached_prior,
        "mean, both signs": make_interval_job(cb.mean, y - 10),
        "mean, binary outcome": make_interval_job(cb.mean, y > 10),
        "mean, weights": make_interval_job(cb.mean, y, weights=np.linspace(1, 3, len(y))),
        "mean, power 1": make_interval_job(cb.mean, y, power=1),
    }


def make_median_jobs(y: Array) -> dict[str, Job]:
    """Return jobs that call `cb.median` on `y`, (40,) or (40, batch_size), with each option."""
    return {
        "median": make_interval_job(cb.median, y),
        "median, Normal prior": make_interval_job(cb.median, y, prior=NORMAL_PRIOR),
        "median, ties, Normal prior": make_interval_job(cb.median, y.round(-1), prior=NORMAL_PRIOR),
        "median, c plugged in": make_interval_job(cb.median, y, c="plugin"),
    }


def make_summary_and_contrast_jobs(y: Array, second_y: Array) -> dict[str, Job]:
    """Return jobs that start from summaries of `y`, or compare it with `second_y`."""
    estimate = y.mean(axis=0)
    sd = y.std(axis=0, ddof=1)
    se = sd / np.sqrt(len(y))
    means = cb.mean(y), cb.mean(second_y)
    proportions = cb.mean(y > 9), cb.mean(second_y > 9)
    medians = cb.median(y), cb.median(second_y)
    known_variances = cb.mean(y, c=0.7), cb.mean(second_y, c=0.7)

    def compute_log_likelihood(batch_indices: Rows, theta: Array) -> Array:
        return -len(y) * (np.ravel(estimate)[batch_indices] / theta + np.log(theta))

    return {
        "geometric_mean": make_interval_job(cb.geometric_mean, y),
        "from_interval, Normal prior": make_interval_job(
            cb.from_interval, estimate, estimate - 2, estimate + 3, prior=NORMAL_PRIOR
        ),
        "from_summary": make_interval_job(cb.from_summary, estimate, len(y), sd=sd, power=2),
        "from_estimate, Normal prior": make_interval_job(
            cb.from_estimate, estimate, se=1, prior=NORMAL_PRIOR
        ),
        "from_likelihood, Normal prior": make_interval_job(
            cb.from_likelihood, compute_log_likelihood, estimate, se, prior=NORMAL_PRIOR
        ),
        "difference": make_interval_job(cb.difference, *means),
        "difference, proportions": make_interval_job(cb.difference, *proportions),
        "difference, medians": make_interval_job(cb.difference, *medians),
        "odds_ratio": make_interval_job(cb.odds_ratio, *proportions),
        "ratio": make_interval_job(cb.ratio, *means),
        "ratio, proportions": make_interval_job(cb.ratio, *proportions),
        "ratio, c known": make_interval_job(cb.ratio, *known_variances),
        "ratio, Lognormal prior": make_interval_job(cb.ratio, *means, prior=stats.lognorm(0.4)),
        "prior_from_interval": partial(cb.prior_from_interval, estimate, 2 * estimate),
    }
