"""The choice of a likelihood for a contrast of two groups, a and b.

1. Two proportions get the score likelihood.
2. Independent groups are combined by MOVER, if either one's interval is its own: that of a
   median, a geometric mean, a published result, or a given variance function.
3. Any other contrast gets Student's t, with a standard error that never decreases away from the
   estimate, so that the interval for a difference contains Welch's at any level from 90%.

Under a prior, the split Normal through the 95% limits of 2 or 3 takes their place. `a` and `b` are
models with no prior, and `paired` is as in `coarsened.difference`. chapters/designs.ipynb derives
the rules.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from coarsened._estimation.contrast import (
    approximate_proportion_as_mean,
    estimate_contrast_slopes,
    subtract_estimates,
)
from coarsened._estimation.estimate import Estimand, Estimate
from coarsened._estimation.transforms import transform_to_log, transform_to_log_odds
from coarsened._exceptions import ErrorCode, Problem
from coarsened._inference.log_concave import use_split_normal_where
from coarsened._inference.model import DEFAULT_TAIL, Model
from coarsened._inference.mover import MoverDifference, MoverRatio
from coarsened._likelihoods.base import DeferredError
from coarsened._likelihoods.log_scale import LogScaleLikelihood
from coarsened._likelihoods.student_t import StudentTLikelihood
from coarsened._likelihoods.two_proportions import (
    OddsRatioLikelihood,
    RiskDifferenceLikelihood,
    RiskRatioLikelihood,
)
from coarsened._priors import Prior, check_prior_on_ratio
from coarsened._validation.sample import Design
from coarsened.typing import Array, Mask


def build_difference_model(a: Model, b: Model, prior: Prior | None, paired: bool) -> Model:
    """Return the model for a − b."""
    are_proportions = np.asarray(a.estimate.is_proportion & b.estimate.is_proportion)
    mean_a = approximate_proportion_as_mean(a.estimate, are_proportions)
    mean_b = approximate_proportion_as_mean(b.estimate, are_proportions)
    difference = subtract_estimates(mean_a, mean_b, are_proportions, paired)
    slopes = estimate_contrast_slopes(mean_a, mean_b, difference)
    likelihood = StudentTLikelihood.from_nondecreasing_se(difference, *slopes)

    # These two fields serve a further contrast of this difference.
    se_per_event = np.hypot(a.estimate.se_per_event, b.estimate.se_per_event)
    difference = replace(
        difference,
        slope=np.where(are_proportions, 0, likelihood.lower_slope + likelihood.upper_slope),
        se_per_event=np.where(are_proportions, se_per_event, 0),
    )
    model = Model.from_likelihood(difference, likelihood)
    if difference.has_own_limits:
        # With two constant standard errors, Welch's interval is already the right one.
        uses_mover = _can_use_mover(a, b, difference) & ~(_has_constant_se(a) & _has_constant_se(b))
        model = model.replace_likelihood_where(
            uses_mover,
            lambda _: MoverDifference(estimate=difference.value, se=difference.se, a=a, b=b),
        )
    if prior:
        model = use_split_normal_where(model, ~are_proportions)
    return model.replace_likelihood_where(
        are_proportions,
        lambda _: RiskDifferenceLikelihood.from_estimates(a.estimate, b.estimate, difference.se),
    )


def build_ratio_model(a: Model, b: Model, prior: Prior | None, paired: bool) -> Model:
    """Return the model for a / b."""
    estimands = {a.estimate.estimand, b.estimate.estimand}
    if Estimand.DIFFERENCE in estimands:
        raise ValueError(
            "`a` and `b` must be single groups; got a difference. A ratio of differences, such as "
            "a cost per QALY, has no useful interval: its denominator may be zero, and both parts "
            "come from the same people. Use net benefit, the difference of the groups' means of "
            "willingness_to_pay * effect - cost."
        )
    check_prior_on_ratio(prior)
    are_proportions = np.asarray(a.estimate.is_proportion & b.estimate.is_proportion)
    mean_a = approximate_proportion_as_mean(a.estimate, are_proportions)
    mean_b = approximate_proportion_as_mean(b.estimate, are_proportions)
    _check_positive_theta(mean_b, "b", are_proportions)
    _check_positive_theta(mean_a, "a", are_proportions)
    log_a = transform_to_log(mean_a)
    log_b = transform_to_log(mean_b)
    log_ratio = subtract_estimates(log_a, log_b, are_proportions, paired)

    def build_t_likelihood(_: Estimate) -> LogScaleLikelihood:
        slopes = _estimate_log_ratio_slopes(log_a, log_b, log_ratio)
        likelihood = StudentTLikelihood.from_nondecreasing_se(log_ratio, *slopes)
        return LogScaleLikelihood.from_inner(likelihood)

    value = a.estimate.value / b.estimate.value
    ratio = _build_ratio_estimate(Estimand.RATIO, value, log_ratio)
    model = Model.from_estimate(ratio).replace_likelihood_where(
        ~are_proportions, build_t_likelihood
    )
    # Two geometric means have constant standard errors on the log scale, so Welch's applies.
    if ratio.has_own_limits and estimands != {Estimand.GEOMETRIC_MEAN}:
        uses_mover = _can_use_mover(a, b, ratio)
        _check_positive_limits(a, b, uses_mover)
        model = model.replace_likelihood_where(
            uses_mover, lambda _: MoverRatio(estimate=value, se=ratio.se, low=0.0, a=a, b=b)
        )
    if prior:
        model = use_split_normal_where(model, ~are_proportions)

    def build_score_likelihood(_: Estimate) -> RiskRatioLikelihood:
        difference = subtract_estimates(a.estimate, b.estimate, True, paired)
        return RiskRatioLikelihood.from_estimates(a.estimate, b.estimate, difference.se)

    return model.replace_likelihood_where(are_proportions, build_score_likelihood)


def build_odds_ratio_model(a: Model, b: Model, prior: Prior | None, paired: bool) -> Model:
    """Return the model for the odds of a divided by the odds of b."""
    for name, group in ("a", a.estimate), ("b", b.estimate):
        message = f"`{name}` must be a proportion; got the {group.estimand.lower()} of other data"
        hint = "Pass mean(y) of a binary outcome, as True and False, with no c or power."
        is_other = np.broadcast_to(np.logical_not(group.is_proportion), group.value.shape)
        Problem(ErrorCode.NOT_BINARY, name, message, hint).raise_if(is_other)
    check_prior_on_ratio(prior)
    difference = subtract_estimates(a.estimate, b.estimate, True, paired)
    log_odds_a = transform_to_log_odds(a.estimate)
    log_odds_b = transform_to_log_odds(b.estimate)
    log_ratio = subtract_estimates(log_odds_a, log_odds_b, True, paired)
    odds_ratio = _build_ratio_estimate(Estimand.ODDS_RATIO, np.exp(log_ratio.value), log_ratio)
    likelihood = OddsRatioLikelihood.from_estimates(a.estimate, b.estimate, difference.se)
    return Model.from_likelihood(odds_ratio, likelihood)


def _build_ratio_estimate(estimand: Estimand, value: Array, log_ratio: Estimate) -> Estimate:
    """Return the estimate of a ratio at `value`, with its `se` from `log_ratio`'s."""
    return replace(
        log_ratio, estimand=estimand, value=value, se=value * log_ratio.se, influence=None
    )


def _can_use_mover(a: Model, b: Model, contrast: Estimate) -> Mask:
    """Return where a and b are independent, and MOVER is possible or else the only method.

    It is not possible if a group's interval is a deferred error. That error is raised only if
    `contrast` has no standard error either.
    """
    is_deferred = np.zeros(a.size, dtype=bool)
    for group in a, b:
        is_deferred |= group.map_likelihoods(lambda each: isinstance(each, DeferredError))
    return np.logical_not(contrast.has_dependent_groups) & (~is_deferred | np.isnan(contrast.se))


def _has_constant_se(group: Model) -> Mask:
    """Return where the likelihood of `group` is Student's t with a constant standard error."""
    return group.map_likelihoods(
        lambda each: (
            isinstance(each, StudentTLikelihood)
            and np.equal(each.lower_slope, 0) & np.equal(each.upper_slope, 0)
        )
    )


def _estimate_log_ratio_slopes(log_a: Estimate, log_b: Estimate, log_ratio: Estimate) -> Array:
    """Return `estimate_contrast_slopes` for `log_ratio`, less the slope that taking logs supplies.

    The limits are later exponentiated, so each slope is clipped to where it puts a 95% limit 1.5
    times as far from the estimate.
    """
    supplied_slope = (log_a.se**4 - log_b.se**4) / np.hypot(log_a.se, log_b.se) ** 3 / 2
    max_slope = 1 / (3 * special.stdtrit(log_ratio.df, 1 - DEFAULT_TAIL))
    slopes = estimate_contrast_slopes(log_a, log_b, log_ratio) - supplied_slope
    return slopes.clip(-max_slope, max_slope)


def _check_positive_theta(group: Estimate, name: str, exempt_mask: Mask) -> None:
    """Raise if the θ of `group`, the argument `name`, may not be positive outside `exempt_mask`."""
    message = f"The estimate of `{name}` must be positive"
    problem = Problem(ErrorCode.NOT_POSITIVE, name, message, "Use difference, not ratio.")
    problem.raise_if((group.value <= 0) & ~exempt_mask, group.value)

    # Covariate adjustment can give positive observations a negative mean.
    is_adjusted_mean = Design.ADJUSTED in group.design and group.estimand is Estimand.MEAN
    may_be_negative = ((group.low < 0) | is_adjusted_mean) & ~exempt_mask
    if may_be_negative.any():
        likelihood = StudentTLikelihood.from_linear_se(group)
        reaches_zero = may_be_negative & (likelihood.cdf(np.zeros(1)) >= DEFAULT_TAIL)
        if reaches_zero.any():
            lower_limit = likelihood.ppf(np.full(1, DEFAULT_TAIL), DEFAULT_TAIL)
            _build_may_be_zero_problem(name).raise_if(reaches_zero, lower_limit)


def _check_positive_limits(a: Model, b: Model, mask: Mask) -> None:
    """Raise where, under `mask`, the 95% interval of `b` reaches zero or that of `a` passes it.

    A mean of nonnegative values is exempt, since it is positive. The ratio's limit is then 0 or ∞.
    """
    lower_b = b.compute_interval_where(mask & (b.estimate.low < 0))[0]
    _build_may_be_zero_problem("b").raise_if(lower_b <= 0, lower_b)
    lower_a = a.compute_interval_where(mask & (a.estimate.low < 0))[0]
    _build_may_be_zero_problem("a").raise_if(lower_a < 0, lower_a)


def _build_may_be_zero_problem(name: str) -> Problem:
    """Return the problem that the argument `name` of a ratio, "a" or "b", may not be positive."""
    role = "numerator" if name == "a" else "denominator"
    message = f"The lower 95% limit of the {role}, `{name}`, must be positive"
    hint = (
        "Use difference, or net benefit for a cost per unit of effect. If it cannot be negative, "
        "estimate it with power=2."
    )
    return Problem(ErrorCode.MAY_BE_ZERO, name, message, hint)
