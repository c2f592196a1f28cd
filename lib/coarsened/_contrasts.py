"""The public contrasts of two groups: difference, ratio and odds ratio."""

from collections.abc import Callable
from typing import Any

from coarsened._estimation.estimate import Estimand
from coarsened._inference.contrast_selection import (
    build_difference_model,
    build_odds_ratio_model,
    build_ratio_model,
)
from coarsened._inference.model import Model
from coarsened._posterior import Posterior, build_posterior
from coarsened._priors import Prior, read_prior
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.labels import fit_labels_to_shape
from coarsened._validation.numeric import broadcast_shapes
from coarsened.text import listed
from coarsened.typing import Distribution


def difference(
    a: Posterior, b: Posterior, *, prior: Distribution | None = None, paired: bool = False
) -> Posterior:
    """The posterior of a difference: θ of `a` minus θ of `b`.

    Parameters
    ----------
    a, b : Posterior
        Results of any estimator or of `difference`, without priors of their own. They may be two
        elements of one batch. Two batches must have the same labels, unless one has one element.
    prior : SciPy distribution, optional
        The prior on the difference. By default it is noninformative.
    paired : bool
        Whether the groups share primary sampling units: the rows of one DataFrame, or clusters with
        the same ids, in one call of `mean` or in two. It must be True if they share any, and False
        otherwise. A DataFrame's pairs must be complete. Medians cannot be paired.

    Returns
    -------
    Posterior

    See Also
    --------
    ratio : The relative effect. :doc:`designs` derives both, and measures their coverage.

    Notes
    -----
    For paired data, compare two elements of ``mean(frame[["before", "after"]].dropna())``.

    Groups are dependent if they share sampling units, or come from one call with `strata` or
    `adjust`. The standard error then includes their covariance, and ν comes from the differences of
    their influence values. Other groups are treated as independent, with Satterthwaite's ν.

    **Two means** get the coarsened t. The standard error se(θ) increases in the direction of the
    skewness, and is never less than its value at the estimate. So under the noninformative prior,
    the interval for independent groups contains Welch's interval, at any level from 90%. The
    standard error is constant if either group comes from `from_summary`. An independent group whose
    values are all equal is given the other group's SD.

    **The method of variance estimates recovery (MOVER)** combines the limits of two independent
    groups, and so keeps the asymmetry of each. It applies if either group is a median or a
    geometric mean, comes from `from_estimate` or `from_interval`, or was given `c` or `power`. If
    both standard errors are constant, Welch's interval is used instead. Medians of tied data give
    point masses, so ``cdf(0)`` includes the probability that the medians are equal.

    **With** `prior`, both methods are replaced by a split Normal likelihood that reproduces their
    95% limits. Unlike Student's t, it does not treat an estimate far from the prior as an outlier.

    **Two proportions** get the score statistic of Miettinen and Nurminen, under any design. The
    risk difference, risk ratio and odds ratio then give the same probability of a lower risk. With
    `prior`, the likelihood is the Binomial profile likelihood, evaluated at the constrained maximum
    likelihood estimates of the two risks. The correlation of dependent groups is held constant in
    θ. It is estimated with one event added to each group, so that perfectly concordant pairs do not
    give a variance of zero.

    If a proportion is compared with a non-binary mean, 1 / n² is added to its variance, which is
    about what one more event would add. Here n is its effective sample size. The same applies to
    each proportion in a risk difference that enters a further contrast.

    References
    ----------
    Miettinen and Nurminen (1985), Statistics in Medicine 4, 213-226.
    Zou and Donner (2008), Statistics in Medicine 27, 1693-1702.

    Examples
    --------
    >>> a, b = cb.from_summary(820, 60, sd=900), cb.from_summary(1150, 55, sd=1400)
    >>> cb.difference(a, b)  # doctest: +NORMALIZE_WHITESPACE
    Difference -330 (95% credible interval -770 to 110); n = 60 and 55; ν = 90.7;
    coarsened t, constant standard error; prior flat
    """
    return _build_contrast(build_difference_model, a, b, prior, paired)


def ratio(
    a: Posterior, b: Posterior, *, prior: Distribution | None = None, paired: bool = False
) -> Posterior:
    """The posterior of a ratio: θ of `a` divided by θ of `b`.

    For a binary outcome this is the risk ratio (relative risk).


    Parameters
    ----------
    a, b : Posterior
        Single groups, as for `difference`. Each θ must be positive. A mean qualifies if its data or
        model exclude negative values; any other group needs a 95% interval above zero.
    prior : SciPy distribution, optional
        The prior on the ratio itself, not on its log. Less than a quarter of its probability may
        lie at or below zero.
    paired : bool
        As for `difference`.

    Returns
    -------
    Posterior

    See Also
    --------
    difference : Its notes apply here too, on the log scale.

    Notes
    -----
    For two means, each slope b of se(θ) is computed as for a difference, on the log scale. The log
    transformation already corrects for some skewness, so b is reduced by

    (k₁⁴ − k₂⁴) / (2 (k₁² + k₂²)^(3/2)),  where k is each group's se / estimate.

    It is then clipped to ``|b| ≤ 1 / (3t)``, where t is the 0.975 quantile of Student's t. On the
    log scale, a 95% limit is thus at most 1.5 times as far from the estimate as with b = 0.

    With constant standard errors, MOVER gives Fieller's interval. Two geometric means get Welch's
    interval for their logs.

    For two proportions under the noninformative prior, no events in `a` gives a point mass of ½ at
    zero, and a lower limit of 0. No events in `b` gives the same at infinity, and an infinite upper
    limit. With no events in either group, the posterior median is NaN.

    Examples
    --------
    >>> a, b = cb.from_summary(820, 60, sd=900), cb.from_summary(1150, 55, sd=1400)
    >>> cb.ratio(a, b)  # doctest: +NORMALIZE_WHITESPACE
    Ratio 0.713 (95% credible interval 0.464 to 1.096); n = 60 and 55; ν = 109.0;
    coarsened t, constant standard error on the log scale; prior 1/θ; θ ≥ 0
    """
    return _build_contrast(build_ratio_model, a, b, prior, paired)


def odds_ratio(
    a: Posterior, b: Posterior, *, prior: Distribution | None = None, paired: bool = False
) -> Posterior:
    """The posterior of an odds ratio: the odds in `a` divided by the odds in `b`.

    Parameters
    ----------
    a, b : Posterior
        Results of `mean` on a binary outcome, under any design, without priors of their own.
    prior : SciPy distribution, optional
        The prior on the odds ratio itself, not on its log.
    paired : bool
        As for `difference`.

    Returns
    -------
    Posterior

    See Also
    --------
    ratio : The risk ratio. Without `prior`, it gives the same probability of a lower risk.
    from_interval : For an odds ratio from a logistic regression.

    Notes
    -----
    The method is that of `difference` for two proportions: the score statistic of Miettinen and
    Nurminen, or under a prior the Binomial profile likelihood. This is the marginal odds ratio,
    of the two groups' overall risks. With `adjust`, or for pairs, it is therefore usually closer to
    1 than the conditional odds ratio of a logistic regression or of McNemar's test.

    Examples
    --------
    >>> treated = cb.mean([True] * 7 + [False] * 33)
    >>> control = cb.mean([True] * 16 + [False] * 26)
    >>> low, high = cb.odds_ratio(treated, control).interval()
    >>> print(f"{low:.3f} to {high:.3f}")
    0.126 to 0.950
    """
    return _build_contrast(build_odds_ratio_model, a, b, prior, paired)


def _build_contrast(
    build_model: Callable[[Model, Model, Prior | None, bool], Model],
    a: Posterior,
    b: Posterior,
    distribution: Distribution | None,
    paired: bool,
) -> Posterior:
    """Return the posterior of `build_model`'s contrast of `a` and `b`, under `distribution`."""
    model_a = _get_group_model(a, "a")
    model_b = _get_group_model(b, "b")
    prior, batch = read_prior(distribution, _broadcast_batches(a._batch, b._batch))
    model_a = model_a.select_elements(batch.get_source_indices(a._batch))
    model_b = model_b.select_elements(batch.get_source_indices(b._batch))
    with batch.add_error_context():
        return build_posterior(build_model(model_a, model_b, prior, paired), prior, batch)


def _broadcast_batches(a: BatchIndex, b: BatchIndex) -> BatchIndex:
    """Return the batch that pairs `a` and `b`; raise if their labels differ.

    An axis of length 1, such as a control group, is paired with every label of the other batch.
    """
    shape = broadcast_shapes(a=a.shape, b=b.shape)
    for axis_a, axis_b in zip(a.labels[::-1], b.labels[::-1], strict=False):
        if axis_a is None or axis_b is None or 1 in (len(axis_a), len(axis_b)):
            continue
        if not axis_a.equals(axis_b):
            raise ValueError(
                "`a` and `b` must have the same labels in the same order; got "
                f"{listed(map(repr, axis_a))} against {listed(map(repr, axis_b))}. Give them the "
                "same labels in one order, or compare their elements one pair at a time."
            )
    larger = max(a, b, key=lambda batch: (batch.size, len(batch.labels)))
    labels = larger.labels or a.labels or b.labels
    return BatchIndex(shape, fit_labels_to_shape(labels, shape))


def _get_group_model(result: Any, name: str) -> Model:
    """Return the model in `result`, the argument `name`; raise if it cannot enter a contrast.

    It cannot if it is a ratio, or has a prior on θ or on c.
    """
    if not isinstance(result, Posterior):
        raise TypeError(
            f"`{name}` must be a Posterior, such as coarsened.mean(y); "
            f"got an object of type {type(result).__name__}."
        )
    model = result._model
    if model.estimate.estimand in (Estimand.RATIO, Estimand.ODDS_RATIO):
        raise ValueError(
            f"`{name}` must be a group or a difference; got a ratio. Pass the single groups."
        )
    if model.prior is not None:
        raise ValueError(
            f"`{name}` must have no prior of its own; got {model.prior.label}. Put the prior on "
            "the effect instead."
        )
    if any(getattr(likelihood, "mixture", None) for likelihood in model.likelihoods):
        raise ValueError(
            f"`{name}` must have no prior on c; got {model.note}. Estimate c with c=None, or give "
            "its value."
        )
    return model
