"""The choice of an estimator and a likelihood for one group: a mean, a median or a summary.

`c` and `power` are the arguments of `coarsened.mean`, after `resolve_power`: a `power` of None
means that neither was given. chapters/default.ipynb derives the rules.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from coarsened._estimation.estimate import Estimand, Estimate
from coarsened._estimation.mean import estimate_mean, estimate_mean_without_se
from coarsened._estimation.median import (
    compute_bootstrap_se,
    compute_tied_probability,
    estimate_median,
    sort_sample,
)
from coarsened._estimation.proportion import convert_to_proportion, detect_binary
from coarsened._estimation.survey import estimate_survey_mean
from coarsened._estimation.transforms import transform_to_exp
from coarsened._exceptions import ErrorCode, Problem
from coarsened._inference.log_concave import use_split_normal_where
from coarsened._inference.marginalization import marginalize_variance_constant
from coarsened._inference.model import Model
from coarsened._likelihoods.binomial import BinomialLikelihood
from coarsened._likelihoods.log_scale import LogScaleLikelihood
from coarsened._likelihoods.order_statistics import OrderStatisticLikelihood
from coarsened._likelihoods.power_variance import PowerVarianceLikelihood
from coarsened._likelihoods.split_normal import SplitNormalLikelihood
from coarsened._likelihoods.student_t import StudentTLikelihood
from coarsened._priors import Prior
from coarsened._validation.numeric import validate_positive
from coarsened._validation.sample import Sample
from coarsened._validation.sample_checks import (
    NO_EVENTS_HINT,
    check_min_size,
    check_nonnegative,
    find_constant,
)
from coarsened._validation.variance_options import is_distribution, is_estimated
from coarsened.typing import Array, BoolOrMask, Mask

_MIN_SIZE = 4  # for a kurtosis, or for the order statistics' interval at any level
_MIN_SIZE_FOR_95_PERCENT_RANKS = 6
# Above these probabilities of ties and of zeros, the sample median is far from Normal.
_MAX_TIED_PROBABILITY = 0.25
_MAX_ZERO_PROBABILITY = 0.01
# Standard errors above zero, beyond which power 2 does little harm even to a signed parameter.
_MIN_T_FOR_POWER_2 = 6

_TOO_FEW_FOR_MEDIAN = Problem(
    ErrorCode.TOO_FEW_VALUES,
    "y",
    f"`y` must have at least {_MIN_SIZE} values for a median",
    f"A 95% interval needs at least {_MIN_SIZE_FOR_95_PERCENT_RANKS}.",
)
_LOG_UNDEFINED = Problem(
    ErrorCode.NOT_POSITIVE,
    "y",
    "The minimum of `y` must be positive for a median with c='plugin'",
    "That rule takes logs; use c=None, which does not.",
)
_GEOMETRIC_MEAN_UNDEFINED = Problem(
    ErrorCode.NOT_POSITIVE,
    "y",
    "The minimum of `y` must be positive for a geometric mean",
    "Use mean or median. Adding a constant before taking logs would make the answer depend on it.",
)
_POWER_REQUIRED = Problem(
    ErrorCode.POWER_NEEDED,
    "power",
    f"`power` is required when `estimate` is 1 to {_MIN_T_FOR_POWER_2} standard errors above zero",
    "A summary does not show whether θ can be negative. Pass power=0 if it can, as a change can, "
    "or power=2 if it cannot, as a cost cannot.",
)


def _build_power_variance_model(estimate: Estimate, c: Any, power: float) -> Model:
    """Return the paper's model, in which the variance of `estimate` is `c` θ^`power` / n."""
    if power > 0:
        _check_positive_estimate(estimate, power)

    se = estimate.se
    df = estimate.df
    mixture = None
    if c is None:  # the standard error implies c, which is undefined if n is unknown
        note = "" if estimate.counts.group_sizes is None else "c estimated"
    elif isinstance(c, str):
        note = "c plugged in"
        df = np.inf
    elif is_distribution(c):
        mixture = marginalize_variance_constant(c)
        note = f"c ~ {mixture.label}"
        se = np.sqrt(mixture.reference_c * estimate.value**power / estimate.psu_count)
    else:
        c = validate_positive(c, "c")
        note = f"c = {c[0]:.4g}" if (c == c[0]).all() else "c known"
        se = np.sqrt(c * estimate.value**power / estimate.psu_count)

    # At power 0 the likelihood allows either sign, but a ratio still needs the data's own range.
    low = 0.0 if power else estimate.low
    estimate = replace(
        estimate, se=se, df=df, slope=0.0, skewness=np.nan, low=low, has_own_limits=True
    )
    likelihood = PowerVarianceLikelihood.from_estimate(estimate, power, mixture)
    if mixture:
        estimate = replace(estimate, se=np.nan)
    return Model.from_likelihood(estimate, likelihood, note)


def build_mean_model(
    sample: Sample,
    prior: Prior | None,
    c: Any,
    power: float | None,
    *,
    is_table: bool,
    has_boolean_type: Callable[[], Mask],
) -> Model:
    """Return the model for the mean of `sample`.

    `is_table` is as in `estimate_survey_mean`, and `has_boolean_type` as in `detect_binary`.
    """
    if power is None:
        is_binary = detect_binary(sample, prior, has_boolean_type)
    else:
        check_nonnegative(sample, power)
        if not is_estimated(c):  # the paper's own case, which uses no sample variance
            return _build_power_variance_model(estimate_mean_without_se(sample), c, power)
        is_binary = np.zeros(sample.n.size, dtype=bool)

    check_min_size(sample, _MIN_SIZE if c is None else 2, exempt_mask=is_binary)
    is_constant, constant_problem = _find_constant_groups(sample, exempt_mask=is_binary)
    estimate = _estimate_mean_by_design(sample, is_binary, is_table)
    if power is None:
        model = _build_default_mean_model(estimate, prior)
    else:
        model = _build_power_variance_model(estimate, c, power)
    if not power:
        model = _adapt_to_signed_prior(model, prior)
    return model.defer_error(is_constant, constant_problem)


def build_geometric_mean_model(sample: Sample, *, is_table: bool) -> Model:
    """Return the model for the geometric mean of `sample`: Student's t for the mean of its logs."""
    _GEOMETRIC_MEAN_UNDEFINED.raise_if(sample.minimum <= 0, sample.minimum)
    check_min_size(sample, _MIN_SIZE)
    is_constant, constant_problem = _find_constant_groups(sample)
    is_binary = np.zeros(sample.n.size, dtype=bool)
    log_mean = _estimate_mean_by_design(sample.transform_values(np.log), is_binary, is_table)
    likelihood = LogScaleLikelihood.from_inner(PowerVarianceLikelihood.from_estimate(log_mean, 0))
    estimate = replace(
        transform_to_exp(log_mean),
        estimand=Estimand.GEOMETRIC_MEAN,
        slope=0.0,
        skewness=np.nan,
        low=0.0,
        high=np.inf,
        has_own_limits=True,
    )
    return Model.from_likelihood(estimate, likelihood).defer_error(is_constant, constant_problem)


def build_interval_model(value: Array, limits: Array, tail: float, log: bool) -> Model:
    """Return the model for a published estimate, `value`, whose `limits` leave `tail` on each side.

    `limits` has shape (2, k). The likelihood is the split Normal, on the log scale if `log`.
    """
    transform = np.log if log else np.positive
    center = transform(value)
    likelihood = SplitNormalLikelihood.from_margins(center, abs(transform(limits) - center), tail)
    se = (likelihood.lower_se + likelihood.upper_se) / 2
    estimate = Estimate(Estimand.UNSPECIFIED, value, se, has_own_limits=True)
    if not log:
        return Model.from_likelihood(estimate, likelihood)
    estimate = replace(estimate, se=value * se, low=0.0)
    return Model.from_likelihood(estimate, LogScaleLikelihood.from_inner(likelihood))


def build_median_model(
    sample: Sample, prior: Prior | None, c: Any, power: float | None, *, is_table: bool
) -> Model:
    """Return the model for the median of `sample`, by the rules in `coarsened.median`."""
    sample = sort_sample(sample)
    estimate = estimate_median(sample, is_table)
    if prior is None and c is None:
        _TOO_FEW_FOR_MEDIAN.raise_if(sample.n < _MIN_SIZE, sample.n)
        likelihood = OrderStatisticLikelihood.from_sample(sample, estimate)
        return Model.from_likelihood(estimate, likelihood)

    if power is None:
        order_statistics = OrderStatisticLikelihood.from_sample(sample, estimate)
        is_tied = _has_heavy_ties(sample, order_statistics, prior)
        is_positive = (sample.minimum >= 0) & (estimate.value > 0)
        estimate = _add_bootstrap_se(estimate, sample, exempt_mask=is_tied)
        model = _build_power_0_or_2_model(estimate, is_positive)
        return model.replace_likelihood_where(is_tied, lambda _: order_statistics)

    check_nonnegative(sample, power)
    if c is None:
        estimate = _add_bootstrap_se(estimate, sample)
    elif is_estimated(c):  # the paper's rule
        _check_bootstrap_sample(sample)
        _LOG_UNDEFINED.raise_if(sample.minimum <= 0, sample.minimum)
        log_se = sample.map_blocks(lambda block: compute_bootstrap_se(np.log(block.values)))
        estimate = replace(estimate, se=estimate.value * log_se)
    return _build_power_variance_model(estimate, c, power)


def build_summary_model(
    summary: Estimate, prior: Prior | None, c: Any, power: float | None
) -> Model:
    """Return the model for a published estimate.

    If `power` is None it is 0 or 2, or else an error asks which.
    """
    if power is not None:
        model = _build_power_variance_model(summary, c, power)
        return model if power else _adapt_to_signed_prior(model, prior)

    t = summary.value / summary.se
    may_be_nonnegative = t > 1  # nonnegative observations cannot give a smaller t
    is_positive = t > _MIN_T_FOR_POWER_2
    if prior:
        may_be_nonnegative &= np.logical_not(prior.spans_zero)
        is_positive = may_be_nonnegative & (is_positive | (prior.low >= 0))
    model = _adapt_to_signed_prior(_build_power_0_or_2_model(summary, is_positive), prior)
    return model.defer_error(may_be_nonnegative & ~is_positive, _POWER_REQUIRED, received=t)


def _adapt_to_signed_prior(model: Model, prior: Prior | None) -> Model:
    """Return `model` with the split Normal in place of Student's t, wherever `prior` spans zero.

    θ is then an effect, such as a change, and the probability of its sign is of interest.
    """
    if prior is None:
        return model
    return use_split_normal_where(model, prior.spans_zero & np.isfinite(model.estimate.df))


def _find_constant_groups(sample: Sample, exempt_mask: BoolOrMask = False) -> tuple[Mask, Problem]:
    """Return `find_constant` for the groups of `by`, which can still enter a contrast.

    Any other constant element of `sample` outside `exempt_mask` raises at once.
    """
    is_constant, problem = find_constant(sample, exempt_mask)
    if "by" not in sample.columns:
        problem.raise_if(is_constant)
    return is_constant, problem


def _estimate_mean_by_design(sample: Sample, is_binary: Mask, is_table: bool) -> Estimate:
    """Return `estimate_survey_mean`, or the faster `estimate_mean` if `sample` has no design."""
    if sample.design or is_table:
        return estimate_survey_mean(sample, is_binary, is_table)
    return convert_to_proportion(estimate_mean(sample), is_binary, sample.n)


def _build_default_mean_model(estimate: Estimate, prior: Prior | None) -> Model:
    """Return the model for a mean whose slope was estimated, or for a proportion."""
    model = Model.from_estimate(estimate)
    is_mean = np.logical_not(estimate.is_proportion)
    if prior is None:
        model = model.replace_likelihood_where(is_mean, _build_t_with_point_mass)
    else:
        model = model.replace_likelihood_where(is_mean, StudentTLikelihood.from_linear_se)
        model = model.replace_likelihood_where(
            prior.spans_zero,
            lambda _: StudentTLikelihood.from_nondecreasing_se(estimate, estimate.slope),
        )
    return model.replace_likelihood_where(estimate.is_proportion, BinomialLikelihood.from_estimate)


def _build_t_with_point_mass(estimate: Estimate) -> StudentTLikelihood:
    """Return the coarsened t, with a point mass at zero where the observations have one sign.

    They do not prove that θ has that sign. The mass is at least the probability that n symmetric
    values all have it, 2⁻ⁿ, or Student's tail probability if that is less.
    """
    likelihood = StudentTLikelihood.from_linear_se(estimate)
    n = estimate.psu_count
    student_tail = special.stdtr(n - 1, -abs(estimate.value) / estimate.se)
    sign_error_probability = np.minimum(0.5**n, student_tail)
    is_nonnegative = estimate.low == 0
    is_nonpositive = estimate.high == 0
    return replace(
        likelihood,
        low=np.where(is_nonnegative, 0, likelihood.low),
        high=np.where(is_nonpositive, 0, likelihood.high),
        lower_point_mass=sign_error_probability * is_nonnegative,
        upper_point_mass=sign_error_probability * is_nonpositive,
    )


def _build_power_0_or_2_model(estimate: Estimate, is_positive: Mask) -> Model:
    """Return the model with power 2 for the elements under `is_positive`, and 0 for the others."""
    estimate = replace(estimate, low=np.where(is_positive, 0, -np.inf))
    model = Model.from_likelihood(estimate, PowerVarianceLikelihood.from_estimate(estimate, 0))
    return model.replace_likelihood_where(
        is_positive, lambda _: PowerVarianceLikelihood.from_estimate(estimate, 2)
    )


def _check_positive_estimate(estimate: Estimate, power: float) -> None:
    """Raise unless `estimate` is positive, as a `power` above 0 requires."""
    is_zero_rate = power == 1 and estimate.value.min() == 0
    hint = NO_EVENTS_HINT if is_zero_rate else "Use power=0 if θ can be negative."
    message = f"The {estimate.estimand.lower()} must be positive when power={power:g}"
    problem = Problem(ErrorCode.NOT_POSITIVE, "power", message, hint)
    problem.raise_if(estimate.value <= 0, estimate.value)


def _check_bootstrap_sample(sample: Sample, exempt_mask: BoolOrMask = False) -> None:
    """Raise if an element of `sample` outside `exempt_mask` is too small or constant."""
    check_min_size(sample, _MIN_SIZE, exempt_mask)
    is_constant, problem = find_constant(sample, exempt_mask)
    problem.raise_if(is_constant)


def _add_bootstrap_se(
    median: Estimate, sorted_sample: Sample, exempt_mask: BoolOrMask = False
) -> Estimate:
    """Return `median` with its bootstrap `se` on √n degrees of freedom, outside `exempt_mask`."""
    _check_bootstrap_sample(sorted_sample, exempt_mask)
    se = sorted_sample.map_blocks(lambda block: compute_bootstrap_se(block.values))
    return replace(
        median,
        se=np.where(exempt_mask, np.nan, se),
        df=np.where(exempt_mask, np.inf, np.sqrt(sorted_sample.n)),
    )


def _has_heavy_ties(
    sorted_sample: Sample, order_statistics: OrderStatisticLikelihood, prior: Prior | None
) -> Mask:
    """Return whether ties, or zeros that `prior` allows, are too probable for a t likelihood."""
    tied = sorted_sample.map_blocks(lambda block: compute_tied_probability(block.values))
    is_tied = tied >= _MAX_TIED_PROBABILITY
    starts_at_zero = sorted_sample.minimum == 0
    if prior and starts_at_zero.any():
        nonpositive_count = order_statistics.count_at_most(np.zeros_like(sorted_sample.n))
        zero_count = np.where(starts_at_zero, nonpositive_count, 0)
        is_probable = order_statistics.compute_mass_before(zero_count) >= _MAX_ZERO_PROBABILITY
        is_tied |= (zero_count > 1) & is_probable & (prior.logpdf(0.0) > -np.inf)
    return is_tied & (sorted_sample.n >= _MIN_SIZE_FOR_95_PERCENT_RANKS)
