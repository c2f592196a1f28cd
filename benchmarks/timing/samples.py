"""Time the estimators on one sample, at several sample sizes."""

import numpy as np
import pandas as pd

import coarsened as cb
from benchmarks.timing.timer import Job, Record, time_at_sizes
from benchmarks.timing.workloads import (
    NORMAL_PRIOR,
    SEED,
    draw_sample_pair,
    make_difference_job,
    make_interval_job,
)

SAMPLE_SIZES = (40, 10**6, 10**7)


def time_sample_sizes() -> list[Record]:
    """Return the seconds for each call on a single sample, at each of SAMPLE_SIZES."""
    return time_at_sizes(make_sample_jobs, SAMPLE_SIZES)


def make_sample_jobs(n: int) -> dict[str, Job]:
    """Return a job for each input type and design, on one sample of `n` Gamma values."""
    # `auxiliary` serves as the weights, the covariate, and the second value of each pair.
    y, auxiliary = draw_sample_pair(n)
    groups = np.random.default_rng(SEED).permutation(n) % max(n // 100, 5)
    arms = np.arange(n) % 2
    return {
        "mean of an array": make_interval_job(cb.mean, y),
        "mean of a list": make_interval_job(cb.mean, y.tolist()),
        "mean of a DataFrame": make_interval_job(cb.mean, pd.DataFrame(y)),
        "mean, weights": make_interval_job(cb.mean, y, weights=auxiliary),
        "mean, clusters": make_interval_job(cb.mean, y, cluster=groups),
        "mean by group": make_interval_job(cb.mean, y, by=groups),
        "mean, strata and clusters": make_interval_job(cb.mean, y, cluster=groups, strata=arms),
        "difference, shared clusters": make_difference_job(y, by=arms, cluster=groups, paired=True),
        "difference, paired": make_difference_job(pd.DataFrame({0: y, 1: auxiliary}), paired=True),
        "difference, adjusted": make_difference_job(y, by=arms, adjust=auxiliary),
        "median by group": make_interval_job(cb.median, y, by=groups),
        "median": make_interval_job(cb.median, y),
        "median, Normal prior": make_interval_job(cb.median, y, prior=NORMAL_PRIOR),
        "median, c plugged in": make_interval_job(cb.median, y, c="plugin"),
    }
