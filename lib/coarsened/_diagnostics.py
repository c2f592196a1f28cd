"""Warnings for posteriors that are correct, but determined more by the prior than by the data.

"Warnings" in chapters/numerics.md states the rules.
"""

import os
import warnings
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from coarsened._exceptions import DataError, ErrorCode, PriorWarning, Problem
from coarsened._inference.model import DEFAULT_TAIL, Model
from coarsened._likelihoods.base import DeferredError, Likelihood
from coarsened._priors import Prior
from coarsened._validation.batch_index import BatchIndex
from coarsened.typing import Array, BoolOrMask, Mask

# Unlike a warnings filter, this is local to a thread.
suppress_prior_warnings = ContextVar("suppress_prior_warnings", default=False)

_SE_OUT_OF_RANGE = Problem(
    ErrorCode.OUT_OF_RANGE,
    "y",
    "The standard error must be below 1e150, and above 1e-15 of the estimate, for floating point",
    "Rescale the data, or subtract a constant.",
)
_UNBOUNDED = Problem(
    ErrorCode.UNBOUNDED,
    "prior",
    "The prior, not the data, sets the {side} limit",
    "The estimate is within two standard errors of 0, so the data do not bound |θ|. Use more "
    "data or an informative prior; or, if θ may have either sign, power=0.",
)
_CONFLICT = Problem(
    ErrorCode.CONFLICT,
    "prior",
    "The prior and the data conflict",
    "Their 95% intervals do not overlap. Check the prior's units, and compare with prior=None.",
)
_EXCLUDED_SIGN = Problem(
    ErrorCode.EXCLUDED_SIGN,
    "prior",
    "The prior excludes one sign of θ, which the data's 95% interval includes",
    "So the prior alone determines the sign. For a signed θ, such as a difference or a log ratio, "
    "use a prior that spans zero, such as prior_from_interval(low, high) with low < 0.",
)
_PRIOR_UNDERFLOW = Problem(
    ErrorCode.RULED_OUT,
    "prior",
    "`prior` and the data conflict: the estimate must lie where the prior's density has not "
    "underflowed to zero",
    "Check the prior's units.",
)
_DIFFUSE_PRIOR = Problem(
    ErrorCode.VAGUE_PRIOR,
    "prior",
    _UNBOUNDED.message,
    "The prior puts much of its mass on extreme values that these data cannot rule out. If that is "
    "unintended, use prior=None or a realistic prior.",
)
_NO_MEAN = Problem(
    ErrorCode.NO_MEAN,
    "prior",
    "Under the noninformative prior these draws have no mean",
    "Their quantiles are valid, but their average does not converge. For a decision model, give a "
    "proper prior, such as prior_from_interval(low, high, log=True).",
)

# Warnings point at the first frame outside these: NumPy's `errstate` wraps some functions.
_INTERNAL_PATHS = tuple(f"{Path(file).parent}{os.sep}" for file in (__file__, np.__file__))
_MAX_SE_RATIO = 5  # of se(limit) to se(estimate): above it, the prior may determine the limit
_CONFLICT_PRIOR_RATIO = 20
# Some of SciPy's densities underflow near e^−700, where strong data would concentrate.
_LOG_UNDERFLOW_THRESHOLD = 600
_TAIL_OFFSETS = np.array([[0], [-1000], [1000]])  # standard errors from the estimate


def check_model(model: Model, batch: BatchIndex) -> None:
    """Raise if floating point cannot represent `model`; warn if its prior overrules the data."""
    is_out_of_range = np.zeros(batch.size, dtype=bool)
    has_underflow = np.zeros(batch.size, dtype=bool)
    se = np.empty(batch.size)
    for indices, likelihood, prior in model.chunks:
        se[indices] = likelihood.se
        is_too_small = likelihood.se <= abs(likelihood.estimate) * 1e-15
        is_out_of_range[indices] = is_too_small | (likelihood.se > 1e150)
        if prior:
            has_underflow[indices] = _detect_underflow(likelihood, prior)
    _SE_OUT_OF_RANGE.raise_if(is_out_of_range, se)
    _PRIOR_UNDERFLOW.raise_if(has_underflow, model.estimate.value)
    if suppress_prior_warnings.get():
        return
    if model.prior:
        _warn_of_given_prior(model, batch)
    else:
        _warn_of_default_prior(model, batch)


@np.errstate(all="ignore")
def check_finite_mean(model: Model, batch: BatchIndex) -> None:
    """Warn if a posterior under the default prior has so heavy a tail that draws have no mean.

    The test is whether the density 1,000 standard errors from the estimate is over 1e-9 of that at
    the estimate, so that such values add about 0.001 standard errors to the mean.
    """
    has_heavy_tail = np.zeros(batch.size, dtype=bool)
    for indices, likelihood, prior in model.chunks:
        if prior is None and not np.isnan(likelihood.se).any():
            theta = likelihood.estimate + _TAIL_OFFSETS * likelihood.se
            log_density = likelihood.compute_log_default_posterior(theta)
            is_in_support = (likelihood.low < theta) & (theta < likelihood.high)
            is_heavy = is_in_support & (log_density - log_density[0] > np.log(1e-9))
            has_heavy_tail[indices] = is_heavy[1:].any(0)
    _warn_if(_NO_MEAN, batch, has_heavy_tail)


def _warn_of_default_prior(model: Model, batch: BatchIndex) -> None:
    """Warn where the likelihood of `model` is unbounded, so that the default prior sets a limit."""
    is_unbounded = model.map_likelihoods(lambda likelihood: likelihood.is_unbounded())
    if np.count_nonzero(is_unbounded):
        is_positive = model.estimate.value > 0
        _warn_per_limit(_UNBOUNDED, batch, is_unbounded & np.array([~is_positive, is_positive]))


def _warn_of_given_prior(model: Model, batch: BatchIndex) -> None:
    """Warn where the prior of `model` conflicts with the data, excludes a sign, or sets a limit."""
    has_conflict, excludes_sign, is_diffuse = np.zeros((3, batch.size), dtype=bool)
    for indices, likelihood, prior in model.chunks:
        if prior is None or isinstance(likelihood, DeferredError):
            continue
        has_conflict[indices] = _detect_conflict(likelihood, prior)
        excludes_sign[indices] = _detect_excluded_sign(likelihood, prior)
        lower_se_ratio = likelihood.compute_se_ratio(prior.lower_tail_quantile)
        upper_se_ratio = likelihood.compute_se_ratio(prior.upper_tail_quantile)
        is_diffuse[indices] = np.fmax(lower_se_ratio, upper_se_ratio) > _MAX_SE_RATIO
    _warn_if(_EXCLUDED_SIGN, batch, excludes_sign)
    _warn_if(_CONFLICT, batch, has_conflict & ~excludes_sign)
    if np.count_nonzero(is_diffuse):
        with suppress(DataError):  # it is raised again when the posterior is evaluated
            is_dominated = _is_prior_dominated(model, is_diffuse & ~has_conflict)
            _warn_per_limit(_DIFFUSE_PRIOR, batch, is_dominated)


def _detect_underflow(likelihood: Likelihood, prior: Prior) -> BoolOrMask:
    """Return where the density of `prior` underflows at an estimate with a dominant likelihood."""
    estimate = likelihood.estimate
    nearest = estimate.clip(prior.lower_tail_quantile, prior.upper_tail_quantile)
    if not np.count_nonzero(nearest != estimate):
        return False
    is_in_support = (prior.low < estimate) & (estimate < prior.high)
    is_zero = is_in_support & np.isneginf(prior.compute_logpdf_limit(estimate))
    return is_zero & (_compute_log_likelihood_ratio(likelihood, nearest) > _LOG_UNDERFLOW_THRESHOLD)


def _detect_conflict(likelihood: Likelihood, prior: Prior) -> BoolOrMask:
    """Return where `prior` disfavors the estimate, and its 95% interval misses the data's."""
    estimate = likelihood.estimate
    nearest = estimate.clip(prior.lower_limit, prior.upper_limit)
    is_outside = nearest != estimate
    if not np.count_nonzero(is_outside):
        return False
    # A diffuse prior leaves small estimates outside its central mass without disfavoring them.
    log_prior_ratio = prior.logpdf(prior.median) - prior.compute_logpdf_limit(estimate)
    is_disfavored = is_outside & (log_prior_ratio > np.log(_CONFLICT_PRIOR_RATIO))
    return _is_rejected_by_data(likelihood, nearest, is_disfavored)


def _detect_excluded_sign(likelihood: Likelihood, prior: Prior) -> BoolOrMask:
    """Return where `prior` allows one sign of θ, and the data's 95% interval includes the other."""
    is_signed = (likelihood.low < 0) & (likelihood.high > 0)
    is_one_sided = is_signed & ((prior.low >= 0) | (prior.high <= 0))
    if not np.count_nonzero(is_one_sided):
        return False
    estimate = likelihood.estimate
    is_one_sided = np.broadcast_to(is_one_sided, estimate.shape)
    tiny = np.finfo(float).tiny
    # The value of the excluded sign that is nearest to the estimate.
    nearest = np.where(prior.low >= 0, np.minimum(estimate, -tiny), np.maximum(estimate, tiny))
    return is_one_sided & ~_is_rejected_by_data(likelihood, nearest, is_one_sided)


def _is_rejected_by_data(likelihood: Likelihood, theta: Array, candidate_mask: Mask) -> Mask:
    """Return where, under `candidate_mask`, `theta` is outside the default prior's 95% interval.

    If that interval has no closed form, the likelihood-ratio interval takes its place.
    """
    is_rejected = np.zeros(candidate_mask.size, dtype=bool)
    indices = np.flatnonzero(candidate_mask)
    if not indices.size:
        return is_rejected
    likelihood = likelihood.select_elements(indices)
    theta = theta[indices]
    if posterior := likelihood.get_closed_form_posterior(None):
        q = np.array([[DEFAULT_TAIL], [1 - DEFAULT_TAIL]]).repeat(indices.size, axis=1)
        low, high = posterior.compute_limits(q, DEFAULT_TAIL)
        is_rejected[indices] = (theta < low) | (theta > high)
    else:
        critical_value = special.ndtri(DEFAULT_TAIL) ** 2 / 2
        is_rejected[indices] = _compute_log_likelihood_ratio(likelihood, theta) > critical_value
    return is_rejected


def _compute_log_likelihood_ratio(likelihood: Likelihood, theta: Array) -> Array:
    """Return the log likelihood at the estimate less that at `theta`; ∞ outside the support."""
    peak = likelihood.compute_log_likelihood(likelihood.estimate)
    is_outside = (theta < likelihood.low) | (theta > likelihood.high)
    return np.where(is_outside, np.inf, peak - likelihood.compute_log_likelihood(theta))


def _is_prior_dominated(model: Model, candidate_mask: Mask) -> Mask:
    """Return whether the prior determines each 95% limit under `candidate_mask`, in shape (2, k).

    It does if se(limit) is over `_MAX_SE_RATIO` times se(estimate), and the limit is twice as far
    from the estimate as under the default prior. If the likelihood is unbounded, the default
    prior's limit is no reference, and the one test is twice that ratio.
    """
    # If most elements are candidates, all are computed, so that `model` caches them for the user.
    limits = model.compute_interval_where(candidate_mask | (candidate_mask.mean() > 0.5))
    se_ratio = np.ones_like(limits)
    for indices, likelihood, _ in model.chunks:
        se_ratio[:, indices] = likelihood.compute_se_ratio(limits[:, indices])
    is_unbounded = model.map_likelihoods(lambda likelihood: likelihood.is_unbounded())
    is_distant = se_ratio > _MAX_SE_RATIO
    default_limits = replace(model, prior=None).compute_interval_where(is_distant.any(0))
    estimate = model.estimate.value
    is_twice_as_far = abs(limits - estimate) > 2 * abs(default_limits - estimate)
    is_dominated = np.where(
        is_unbounded, se_ratio > 2 * _MAX_SE_RATIO, is_twice_as_far & is_distant
    )
    return candidate_mask & is_dominated


def _warn_per_limit(problem: Problem, batch: BatchIndex, limit_masks: Mask) -> None:
    """Warn of `problem` for the lower and the upper limit, by the two rows of `limit_masks`."""
    for side, mask in zip(("lower", "upper"), limit_masks, strict=True):
        _warn_if(problem._replace(message=problem.message.format(side=side)), batch, mask)


def _warn_if(problem: Problem, batch: BatchIndex, mask: Mask) -> None:
    """Issue a `PriorWarning` of `problem` at the user's line, if `mask` selects any element."""
    if suppress_prior_warnings.get() or not np.count_nonzero(mask):
        return
    message = problem.format_message(batch.format_location(mask))
    warning = PriorWarning(message, mask.reshape(batch.shape), problem)
    warnings.warn(warning, skip_file_prefixes=_INTERNAL_PATHS)
