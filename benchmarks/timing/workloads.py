"""The simulated inputs and the job factories that several sections share."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import coarsened as cb
from benchmarks.timing.timer import Job
from coarsened.typing import Array

# Each section starts its own generator, so that its inputs do not depend on the other sections.
SEED = 0
BATCH_SIZES = (1, 1000, 100_000)
BATCH_SAMPLE_SIZE = 40
NORMAL_PRIOR = stats.norm(10, 3)


def draw_sample_pair(*shape: int) -> Array:
    """Return two arrays of Gamma values in `shape`, without any axis of length 1."""
    return np.random.default_rng(SEED).gamma(1.5, 7, (2, *shape)).squeeze()


def make_interval_job(estimator: Callable[..., cb.Posterior], *args: Any, **kwargs: Any) -> Job:
    """Return a job that computes `estimator(*args, **kwargs).interval()`."""
    return lambda: estimator(*args, **kwargs).interval()


def make_difference_job(y: Any, *, paired: bool = False, **design: Any) -> Job:
    """Return a job that computes the interval for group 1 − group 0 of `cb.mean(y, **design)`."""

    def compute_interval() -> cb.Interval:
        means = cb.mean(y, **design)
        return cb.difference(means[1], means[0], paired=paired).interval()

    return compute_interval


def make_histogram_prior_job() -> Job:
    """Return a job that computes 1,000 intervals under a histogram prior with 100 bins.

    Each call copies the prior, so that the search for its discontinuities is never cached.
    """
    y, _ = draw_sample_pair(BATCH_SAMPLE_SIZE, 1000)
    counts = np.random.default_rng(SEED).integers(9, size=100)
    prior = stats.rv_histogram((counts, np.linspace(1, 30, 101)), density=False)
    return lambda: cb.mean(y, prior=copy.deepcopy(prior)).interval()
