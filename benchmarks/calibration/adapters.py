"""Adapt the library's calls to the arrays that `simulate` passes to an interval method."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import coarsened as cb
from coarsened.typing import Array


def make_block_labels(row_count: int, block_size: int) -> NDArray[np.intp]:
    """Return `row_count` labels 0, 0, ..., 1, 1, ..., in consecutive blocks of `block_size`."""
    return np.arange(row_count) // block_size


def vectorize_method(method: Callable[..., cb.Posterior]) -> Callable[..., Array]:
    """Return an interval method that calls `method` separately on each data set.

    The returned function takes arrays of shape (n, reps), and returns limits of shape (2, reps).
    It is for data sets that each have their own design, since a batch shares one design.
    """

    def compute_limits(*arrays: Array) -> Array:
        data_sets = zip(*(array.T for array in arrays), strict=True)
        return np.transpose([method(*data_set).interval() for data_set in data_sets])

    return compute_limits


def estimate_difference(a: Array, b: Array) -> cb.Posterior:
    """Return the posterior for mean(a) − mean(b), for independent samples."""
    return cb.difference(cb.mean(a), cb.mean(b))


def estimate_ratio(a: Array, b: Array) -> cb.Posterior:
    """Return the posterior for mean(a) / mean(b), for independent samples."""
    return cb.ratio(cb.mean(a), cb.mean(b))


def estimate_weighted_mean(y: Array, weights: Array) -> cb.Posterior:
    """Return the posterior for the mean of `y`, (n,), with each row sampled independently."""
    return cb.mean(y, weights=weights)
