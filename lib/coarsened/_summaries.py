"""The public estimators that take published summaries, or a likelihood, in place of data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from coarsened._estimation.estimate import Estimand, Estimate, SampleCounts
from coarsened._exceptions import ErrorCode, Problem
from coarsened._inference.model import Model
from coarsened._inference.selection import (
    build_interval_model,
    build_summary_model,
)
from coarsened._likelihoods.base import CustomLikelihood
from coarsened._posterior import Posterior, build_posterior
from coarsened._priors import broadcast_with_prior, check_prior_on_ratio, read_prior
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.numeric import (
    SD_UNDEFINED,
    to_tail_probability,
    validate_finite,
    validate_positive,
    validate_sample_size,
)
from coarsened._validation.variance_options import is_estimated, resolve_power
from coarsened.typing import Array, Distribution, Rows, VarianceConstant

_DF_TOO_SMALL = Problem(
    ErrorCode.TOO_FEW_VALUES, "df", "`df` must be at least 1", "Use df=None for a known se."
)
_ESTIMATE_OUTSIDE_LIMITS = Problem(
    ErrorCode.OUT_OF_ORDER,
    "estimate",
    "`estimate` must lie strictly between `low` and `high`",
    "The order is estimate, low, high. If rounding has made two equal, give more digits.",
)


def from_summary(
    estimate: ArrayLike,
    n: ArrayLike,
    *,
    c: VarianceConstant = None,
    sd: ArrayLike | None = None,
    prior: Distribution | None = None,
    power: float | None = None,
) -> Posterior:
    """The posterior of θ from an estimate, its sample size, and either c or the sample SD.

    Parameters
    ----------
    estimate, n : float or array_like
        The estimate and its sample size. Arrays give a batch. For a rate, with ``c=1, power=1``, n
        is the exposure, and need not be an integer.
    c : float, array_like, SciPy distribution or "plugin", optional
        The nuisance parameter in the variance function c θ^power / n, or a prior on it. "plugin"
        requires `sd`, estimates c from it, and treats that estimate as known.
    sd : float or array_like, optional
        The sample standard deviation, if the estimate is a mean. The method is then the coarsened t
        on n − 1 degrees of freedom. A summary has no skewness or kurtosis, so prefer `mean` if you
        have the data.
    prior, power
        As for `mean`.

    Returns
    -------
    Posterior

    See Also
    --------
    from_estimate : For an estimate with a standard error. :doc:`published-figures` uses both.

    Notes
    -----
    A summary may not show whether θ can be negative, so give `power` if you know. Without `power`
    or `c`, the first of these rules that applies sets it, where t = estimate / standard error.

    - `prior` has at least a quarter of its probability on each side of zero: power 0. The
      likelihood is then the Normal with the same 95% limits as Student's t.
    - t ≤ 1: power 0, since non-negative data cannot give a smaller t.
    - t > 6: power 2, which then does little harm even if the data are Normal.
    - `prior` excludes negative θ: power 2.
    - Otherwise, evaluating the posterior raises an error that asks for `power`. The result can
      still be passed to `difference`.

    Examples
    --------
    >>> cb.from_summary(9620.8, 355, sd=3455.3)  # doctest: +NORMALIZE_WHITESPACE
    Mean 9,621 (95% credible interval 9,273 to 9,996); n = 355; ν = 354.0;
    coarsened t, standard error proportional to θ; prior 1/θ; θ ≥ 0
    """
    power = resolve_power(power, c)
    if is_estimated(c) == (sd is None):
        raise ValueError(
            f"Give exactly one of `c` and `sd`; got {'neither' if sd is None else 'both'}. Give c "
            "if the variance c θ^power / n is known or has a prior, and sd if the estimate is a "
            "mean with a sample standard deviation."
        )
    batch, prior, (estimate, n, sd, c) = broadcast_with_prior(
        BatchIndex(), prior, estimate=estimate, n=n, sd=sd, c=c
    )
    with batch.add_error_context():
        is_exposure = sd is None and power == 1
        size = validate_positive(n, "n") if is_exposure else validate_sample_size(n)
        summary = Estimate(
            Estimand.UNSPECIFIED,
            validate_finite(estimate, "estimate"),
            psu_count=size,
            counts=SampleCounts(group_sizes=size[None], group_psu_counts=size[None]),
        )
        if sd is not None:
            se = validate_positive(sd, "sd") / np.sqrt(size)
            SD_UNDEFINED.raise_if(size < 2, size)
            summary = replace(summary, estimand=Estimand.MEAN, se=se, df=size - 1)
        return build_posterior(build_summary_model(summary, prior, c, power), prior, batch)


def from_estimate(
    estimate: ArrayLike,
    *,
    se: ArrayLike,
    df: ArrayLike | None = None,
    prior: Distribution | None = None,
    power: float = 0,
) -> Posterior:
    """The posterior of θ from an approximately Normal estimate and its standard error.

    Parameters
    ----------
    estimate : float or array_like
        A published or adjusted estimate, such as a regression coefficient or a log ratio.
    se : float or array_like
        Its standard error at θ = estimate. At other θ it is se (θ / estimate)^(power / 2).
    df : float or array_like, optional
        The degrees of freedom of `se`. By default `se` is treated as known. Under a prior that
        spans zero (the first rule of `from_summary`), the Normal with the same 95% limits replaces
        Student's t.
    prior, power
        As for `mean`, but `power` defaults to 0.

    Returns
    -------
    Posterior

    See Also
    --------
    mean : Uses the skewness, which a standard error omits. :doc:`designs` applies it to another
        estimator's jackknife pseudo-values.

    Examples
    --------
    >>> from scipy import stats
    >>> log_ratio = cb.from_estimate(-0.30, se=0.15, prior=stats.norm(0, 0.2))
    >>> round(log_ratio.cdf(0), 3)
    0.945
    """
    batch, prior, (value, se, df_values) = broadcast_with_prior(
        BatchIndex(), prior, estimate=estimate, se=se, df=df
    )
    with batch.add_error_context():
        summary = Estimate(
            Estimand.UNSPECIFIED, validate_finite(value, "estimate"), validate_positive(se, "se")
        )
        if df is not None:
            _DF_TOO_SMALL.raise_if(~(df_values >= 1), df_values)
            summary = replace(summary, df=df_values)
        model = build_summary_model(summary, prior, None, resolve_power(power) or 0)
        return build_posterior(model, prior, batch)


def from_interval(
    estimate: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    confidence_level: float = 0.95,
    log: bool = False,
    *,
    prior: Distribution | None = None,
) -> Posterior:
    """The posterior of θ from a published estimate and its confidence interval.

    Parameters
    ----------
    estimate, low, high : float or array_like
        The estimate and its limits, as published: a hazard ratio itself, not its log.
    confidence_level : float
        The level of that interval.
    log : bool
        Whether the interval was computed on the log scale, as for a hazard ratio, an odds ratio or
        a risk ratio. θ is then positive.
    prior : SciPy distribution, optional
        The prior on θ itself, even if `log`. By default the result has the given interval.

    Returns
    -------
    Posterior

    See Also
    --------
    from_estimate : For an estimate with a standard error. :doc:`published-figures` uses both.

    Notes
    -----
    The likelihood is a split Normal: each side of the estimate has the standard error that its
    limit implies. If the interval is symmetric, a Normal prior (or with `log`, a Lognormal one)
    gives the conjugate result.

    Examples
    --------
    >>> sceptical = cb.prior_from_interval(0.5, 2, log=True)
    >>> hazard_ratio = cb.from_interval(1.016, 0.713, 1.448, log=True, prior=sceptical)
    >>> low, high = hazard_ratio.interval()
    >>> print(f"{hazard_ratio.median():.2f} ({low:.2f} to {high:.2f})")
    1.01 (0.74 to 1.39)
    """
    tail = to_tail_probability(confidence_level)
    validate = validate_positive if log else validate_finite
    batch, prior, (value, low, high) = broadcast_with_prior(
        BatchIndex(), prior, estimate=estimate, low=low, high=high
    )
    with batch.add_error_context():
        value = validate(value, "estimate")
        limits = np.array([validate(low, "low"), validate(high, "high")])
        _ESTIMATE_OUTSIDE_LIMITS.raise_if((value <= limits[0]) | (value >= limits[1]), value)
        if log:
            check_prior_on_ratio(prior)
        return build_posterior(build_interval_model(value, limits, tail, log), prior, batch)


def from_likelihood(
    log_likelihood: Callable[[Rows, Array], Array],
    estimate: ArrayLike,
    se: ArrayLike,
    *,
    prior: Distribution,
    positive_theta: bool = True,
) -> Posterior:
    """The posterior under any likelihood, by the quadrature that the coarsened posterior uses.

    Parameters
    ----------
    log_likelihood : callable
        ``log_likelihood(rows, theta)``, which may return -inf. The integer array `rows` has the
        batch index of each position on the last axis of `theta`, so that ``statistic[rows]``
        broadcasts against `theta`.
    estimate, se : float or array_like
        The approximate mode and standard deviation of the likelihood.
    prior : SciPy distribution
        The prior on θ.
    positive_theta : bool
        Whether θ is restricted to positive values.

    Returns
    -------
    Posterior

    See Also
    --------
    coarsened.rivals.exponential_posterior : One such likelihood. :doc:`numerics` has the method.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy import stats
    >>> def seven_events(rows, rate):
    ...     return 7 * np.log(rate) - 41.5 * rate
    ...
    >>> rate = cb.from_likelihood(seven_events, 7 / 41.5, 0.06, prior=stats.expon(scale=0.5))
    >>> print(f"{rate.median():.3f}")
    0.176
    """
    if prior is None:
        raise TypeError(
            "`prior` must be a continuous SciPy distribution; got None. A custom likelihood has "
            "no noninformative prior."
        )
    data_batch, (estimate, se) = BatchIndex().broadcast_arguments(estimate=estimate, se=se)
    prior, batch = read_prior(prior, data_batch)
    with batch.add_error_context():
        likelihood = CustomLikelihood(
            estimate=validate_finite(batch.broadcast_and_flatten(estimate), "estimate"),
            se=validate_positive(batch.broadcast_and_flatten(se), "se"),
            low=0.0 if positive_theta else -np.inf,
            function=log_likelihood,
            batch_indices=batch.get_source_indices(data_batch),
        )
        summary = Estimate(Estimand.UNSPECIFIED, likelihood.estimate)
        return build_posterior(Model.from_likelihood(summary, likelihood), prior, batch)
