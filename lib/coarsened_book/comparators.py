"""The 95% intervals for a mean that the book compares, with a batched BCa bootstrap."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

import coarsened as cb
from coarsened import rivals
from coarsened.typing import Array

_RESAMPLE_COUNT = 999
# A bootstrap mean ties with the estimate if they differ by this fraction of the largest |y|.
_TIE_RTOL = 1e-12


def compute_bca_interval(y: Array, rng: np.random.Generator) -> Array:
    """Return the 95% BCa limits, of shape (2, reps), for the column means of `y`, (n, reps).

    All columns share one set of 999 resamples. A constant column gets NaN limits.
    """
    n = len(y)
    resample_indices = rng.integers(n, size=(_RESAMPLE_COUNT, n))
    # With an offset for each resample, one bincount gives the multiplicities in all of them.
    flat_indices = (resample_indices + n * np.arange(_RESAMPLE_COUNT)[:, None]).ravel()
    counts = np.bincount(flat_indices, minlength=flat_indices.size).reshape(_RESAMPLE_COUNT, n)
    bootstrap_means = y.T @ (counts.T / n)
    return compute_bca_limits(y, bootstrap_means)


def compute_bca_limits(y: Array, bootstrap_means: Array) -> Array:
    """Return the 95% BCa limits, of shape (2, reps), as `scipy.stats.bootstrap` computes them.

    `y` has shape (n, reps), and `bootstrap_means` (reps, resample_count). The formulas are those
    of Efron (1987).
    """
    estimate = y.mean(axis=0)
    sorted_means = np.sort(bootstrap_means)
    last_rank = bootstrap_means.shape[1] - 1

    # Averaging over the two bounds counts a tie with the estimate as half below it.
    tie_bounds = estimate + np.array([[-_TIE_RTOL], [_TIE_RTOL]]) * abs(y).max(axis=0)
    fraction_below = np.mean(sorted_means < tie_bounds[..., None], axis=(0, 2))
    bias_correction = special.ndtri(fraction_below)

    residuals = y - estimate
    squares = residuals**2
    with np.errstate(invalid="ignore"):
        acceleration = (squares * residuals).sum(axis=0) / (6 * squares.sum(axis=0) ** 1.5)
        z = bias_correction + stats.norm.ppf([[0.025], [0.975]])
        probabilities = special.ndtr(bias_correction + z / (1 - acceleration * z))

    # The quantiles of each row, by linear interpolation between order statistics.
    fractional_rank = probabilities * last_rank
    rank = np.nan_to_num(fractional_rank).astype(int).clip(max=last_rank - 1)
    batch_indices = np.arange(len(bootstrap_means))
    below = sorted_means[batch_indices, rank]
    above = sorted_means[batch_indices, rank + 1]
    limits = below + (fractional_rank - rank) * (above - below)
    return np.where(y.min(axis=0) < y.max(axis=0), limits, np.nan)


MEAN_METHODS: dict[str, Callable[..., Any]] = {
    "Coarsened t": cb.mean,
    "Bootstrap-t": rivals.bootstrap_t_interval,
    "BCa": compute_bca_interval,
    "Student's t": rivals.t_interval,
}
