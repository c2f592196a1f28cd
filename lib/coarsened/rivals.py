"""The comparator methods that more than one chapter uses.

Functions of raw data take one data set per column, as `coarsened.simulation.simulate` supplies.
"""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from coarsened._exceptions import ErrorCode, Problem
from coarsened._posterior import Interval, Posterior
from coarsened._summaries import from_likelihood
from coarsened._validation.numeric import (
    SD_UNDEFINED,
    to_tail_probability,
    validate_finite,
    validate_positive,
    validate_sample_size,
)
from coarsened._validation.sample import read_complete_array
from coarsened.typing import Array, Distribution, IndexArray

type Target = Literal["mean", "median"]

_BOOTSTRAP_CHUNK_SIZE = 128  # data sets: few enough that their resamples stay in the cache
_CONSTANT_SAMPLE = Problem(
    ErrorCode.CONSTANT,
    "y",
    "`y` must have at least 2 distinct values; got a constant",
    "Its variance cannot be estimated.",
)
_NONPOSITIVE_VALUES = Problem(
    ErrorCode.NOT_POSITIVE,
    "y",
    "The minimum of `y` must be positive",
    "This model gives zero probability to other values.",
)


def wald_interval(
    estimate: ArrayLike, n: ArrayLike, *, c: ArrayLike = 1, confidence_level: float = 0.95
) -> Interval:
    """The Wald interval, with the variance function c θ² / n evaluated at the estimate."""
    center = validate_positive(estimate, "estimate")
    margin = _compute_normal_margin(n, c, confidence_level)
    return Interval(center * (1 - margin), center * (1 + margin))


def score_interval(
    estimate: ArrayLike, n: ArrayLike, *, c: ArrayLike = 1, confidence_level: float = 0.95
) -> Interval:
    """The score interval for the variance function c θ² / n; unbounded above if n ≤ c z²."""
    center = validate_positive(estimate, "estimate")
    margin = _compute_normal_margin(n, c, confidence_level)
    with np.errstate(divide="ignore"):
        return Interval(center / (1 + margin), center / np.maximum(1 - margin, 0))


def exact_interval(
    estimate: ArrayLike, n: ArrayLike, *, confidence_level: float = 0.95
) -> Interval:
    """The exact interval for an Exponential mean: n × estimate / θ is Gamma(n)."""
    size = validate_sample_size(n)
    tail = to_tail_probability(confidence_level)
    total = size * validate_positive(estimate, "estimate")
    return Interval(
        total / special.gammainccinv(size, tail), total / special.gammaincinv(size, tail)
    )


def cox_interval(
    log_mean: ArrayLike, log_sd: ArrayLike, n: ArrayLike, *, confidence_level: float = 0.95
) -> Interval:
    """Cox's interval for a Lognormal mean, from the mean and SD of the logs."""
    variance = validate_positive(log_sd, "log_sd") ** 2
    size = validate_sample_size(n)
    SD_UNDEFINED.raise_if(size < 2, size)
    center = validate_finite(log_mean, "log_mean") + variance / 2
    unit_variance = variance + variance**2 * size / (2 * (size - 1))
    margin = _compute_normal_margin(size, unit_variance, confidence_level)
    return Interval(np.exp(center - margin), np.exp(center + margin))


def t_interval(y: ArrayLike, *, confidence_level: float = 0.95) -> Interval:
    """Student's t interval for a mean."""
    level = 1 - 2 * to_tail_probability(confidence_level)
    test = stats.ttest_1samp(_read_nonconstant_values(y), 0, axis=-1)
    return Interval(*test.confidence_interval(level))


def bootstrap_t_interval(
    y: ArrayLike, *, resamples: int = 999, confidence_level: float = 0.95, rng: Any = None
) -> Interval:
    """The bootstrap-t (studentised bootstrap) interval for a mean.

    The columns of one call share their resampling counts, for speed. A limit is infinite if too
    many resamples have zero variance.
    """
    tail = to_tail_probability(confidence_level)
    rank = int((resamples + 1) * tail + 1e-9)
    if rank < 1:
        raise ValueError(
            f"`resamples` must be at least {np.ceil(1 / tail - 1):.0f} at a confidence level of "
            f"{confidence_level:g}; got {resamples}."
        )
    values = _read_nonconstant_values(y)
    n = values.shape[-1]
    mean = values.mean(-1)
    se = stats.sem(values, axis=-1)
    weights = np.random.default_rng(rng).multinomial(n, np.full(n, 1 / n), resamples).T / n
    deviations = ((values - mean[..., None]) / se[..., None]).reshape(-1, n)
    chunks = np.array_split(deviations, math.ceil(len(deviations) / _BOOTSTRAP_CHUNK_SIZE))
    quantiles = [_compute_sorted_t(chunk, weights)[:, [rank - 1, -rank]] for chunk in chunks]
    lower_t, upper_t = np.concatenate(quantiles).T.reshape(2, *mean.shape)
    return Interval(mean - upper_t * se, mean - lower_t * se)


def _compute_sorted_t(deviations: Array, weights: Array) -> Array:
    """Return the sorted t statistics of each data set's resamples, shape (data sets, resamples).

    `deviations`, shape (data sets, n), are from each data set's mean. `weights`, shape
    (n, resamples), are the resampling counts divided by n.
    """
    n = len(weights)
    first_moment = deviations @ weights
    second_moment = deviations**2 @ weights
    variance = second_moment - first_moment**2
    variance[variance < 1e-12 * second_moment] = 0  # constant resamples, up to rounding
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sort(np.where(first_moment == 0, 0, first_moment / np.sqrt(variance / (n - 1))))


def exponential_posterior(
    y: ArrayLike, *, prior: Distribution, target: Target = "mean"
) -> Posterior:
    """The posterior of the mean or median, assuming that the data are Exponential."""
    values = _read_positive_values(y, target)
    n = values.shape[-1]
    mle = values.mean(-1) * (1 if target == "mean" else np.log(2))

    def compute_log_likelihood(batch_indices: IndexArray, theta: Array) -> Array:
        ratio = mle.ravel()[batch_indices] / theta
        return n * (np.log(ratio) - ratio + 1)

    return from_likelihood(compute_log_likelihood, mle, mle / np.sqrt(n), prior=prior)


def lognormal_posterior(
    y: ArrayLike, *, prior: Distribution, sigma: float, target: Target = "mean"
) -> Posterior:
    """The posterior of the mean or median, assuming Lognormal data whose logs have SD `sigma`."""
    values = _read_positive_values(y, target)
    variance = validate_positive(sigma, "sigma") ** 2
    n = values.shape[-1]
    mle = np.exp(np.log(values).mean(-1) + (variance / 2 if target == "mean" else 0))

    def compute_log_likelihood(batch_indices: IndexArray, theta: Array) -> Array:
        return -n / (2 * variance) * np.log(theta / mle.ravel()[batch_indices]) ** 2

    return from_likelihood(compute_log_likelihood, mle, mle * np.sqrt(variance / n), prior=prior)


def _compute_normal_margin(n: ArrayLike, c: ArrayLike, confidence_level: float) -> Array:
    """Return z √(`c` / `n`), where z is the Normal quantile for `confidence_level`."""
    z = -special.ndtri(to_tail_probability(confidence_level))
    return z * np.sqrt(validate_positive(c, "c") / validate_sample_size(n))


def _read_nonconstant_values(y: ArrayLike) -> Array:
    """Return `y` with its observations on the last axis; raise if a data set is constant."""
    return read_complete_array(
        y, lambda sample: _CONSTANT_SAMPLE.raise_if(sample.minimum == sample.maximum)
    )


def _read_positive_values(y: ArrayLike, target: Target) -> Array:
    """Validate `target`, and return the positive `y` with its observations on the last axis."""
    if target not in ("mean", "median"):
        raise ValueError(f"`target` must be 'mean' or 'median'; got {target!r}.")
    return read_complete_array(
        y, lambda sample: _NONPOSITIVE_VALUES.raise_if(sample.minimum <= 0, sample.minimum)
    )
