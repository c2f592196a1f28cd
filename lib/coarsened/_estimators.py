"""The public estimators for one group, from its observations."""

from types import EllipsisType
from typing import Literal

from numpy.typing import ArrayLike

from coarsened._inference.selection import (
    build_geometric_mean_model,
    build_mean_model,
    build_median_model,
)
from coarsened._posterior import Posterior, build_posterior
from coarsened._priors import broadcast_with_prior, read_prior
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.sample import has_boolean_type, read_sample
from coarsened._validation.variance_options import resolve_power
from coarsened.typing import Distribution, VarianceConstant

type NanPolicy = Literal["raise", "omit"]


def mean(
    y: ArrayLike,
    *,
    prior: Distribution | None = None,
    c: VarianceConstant = None,
    power: float | None = None,
    weights: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    by: ArrayLike | None = None,
    adjust: ArrayLike | None = None,
    axis: int | EllipsisType = ...,
    nan_policy: NanPolicy = "raise",
) -> Posterior:
    """The posterior of a population mean θ, by the coarsened t method.

    The posterior conditions on the sample mean m, not on the full data. The approximate likelihood
    treats (m − θ) / se(θ) as Student's t, where se(θ) is linear in θ on each side of m.

    Parameters
    ----------
    y : array_like
        The observations: any real numbers, or True and False. Two or more dimensions give a batch
        of posteriors. A DataFrame's columns can later be compared as pairs, unless `c` is a number.
    prior : SciPy distribution, optional
        The prior on θ, frozen or new-style. It is truncated to the values that θ can take. By
        default it is noninformative (improper), 1 / se(θ).
    c : None, "plugin", float, array_like or SciPy distribution
        The nuisance parameter in the paper's variance function, c θ^power / n. None estimates it
        and allows for its uncertainty; "plugin" estimates it and treats it as known; a number is
        its known value; a distribution is a prior on it.
    power : float, optional
        The variance-function exponent, from 0 (constant variance, θ of either sign) through 1
        (Poisson-like) to 2 (the paper's constant coefficient of variation). By default it is 2 if
        `c` is given; otherwise the slope of se(θ) is estimated from the data.
    weights : array_like, optional
        Sampling weights, on any scale. They are not frequencies. Rows of weight zero are left out.
    cluster : array_like, optional
        Each row's cluster, or primary sampling unit (PSU). Each group needs at least four. Without
        `cluster`, each row is a PSU.
    strata : array_like, optional
        Each row's stratum, for stratified sampling. Cluster ids are nested in strata, and a stratum
        needs two PSUs. For a subgroup, pass the whole survey and use `by`. The strata of a
        randomisation belong in `adjust`, and matched pairs in `cluster`.
    by : array_like or DataFrame, optional
        Each row's group. The result is a batch, with one labelled element for each group. A group
        whose values are all equal has no interval of its own, but can be passed to `difference`.
    adjust : array_like or DataFrame, optional
        Covariates, for covariate adjustment (ANCOVA) of the groups in `by`. Each group's θ is then
        its mean at the population's mean covariates. The groups have separate slopes if each has 10
        PSUs per covariate and covariates of full rank, and common slopes otherwise;
        ``method.slopes`` says which. Text and categories become indicator variables. The limit is
        1,000 columns and 100 million entries.
    axis : int
        The axis along which the observations lie, by default 0. Required for a list of arrays.
    nan_policy : {"raise", "omit"}
        Whether a missing value, weight, label or covariate is an error, or its row is left out.

    Returns
    -------
    Posterior

    See Also
    --------
    difference : Compares two means, as does `ratio`.
    from_summary : The same from a published mean, SD and n.

    Notes
    -----
    With s the usual standard error and G the bias-corrected sample skewness:

    .. code-block:: text

        se(θ) = s + b (θ − m)
        |b| = min(max(s / r, |g| / 3), |g|)
        g = G / √n
        r = |m − e| + |e|

    The slope b has the sign of G, and e is the sample extreme in the shorter tail. On that side of
    m, ``|b| ≤ s |m| / r²``. For non-negative, right-skewed values r = m, so that s / r is the
    paper's slope. :doc:`default` explains these rules.

    The degrees of freedom are ν = 2 / (2 / (n − 1) + max(κ, 0) / n), where κ is the bias-corrected
    excess kurtosis. This needs n ≥ 4.

    If the values all have one sign, the posterior is truncated at zero. Under the noninformative
    prior, the probability beyond zero becomes a point mass at zero. That mass is at least
    min(2⁻ⁿ, P), where P is the p-value of the one-sided t test of θ = 0. If `prior` has at least a
    quarter of its probability on each side of zero, there is no truncation, and the likelihood is a
    split Normal, as for `difference`.

    A binary outcome (all values 0 or 1) gets the Binomial likelihood, unless `c` or `power` is
    given. Numeric 0s and 1s are not treated as binary if `prior` lies mostly above 1. Under a
    design (`weights`, `cluster`, `strata` or `adjust`), n is replaced by an effective sample size,
    after Korn and Graubard (1998). With no events the lower limit is 0.

    Under a design, G and ν are computed from one influence value per PSU; see :doc:`designs`. If
    one PSU has over a quarter of the weight, its residual understates its error, so G is ignored.
    The slope is then s / m if the values have one sign, and 0 otherwise; and ν ≤ max(K − 1, ½),
    where K is Kish's effective number of PSUs.

    Each group stores an influence value for every PSU in its strata, or with `adjust` for every PSU
    in the sample. The limit is 100 million values per call.

    References
    ----------
    Koprowicz, Emerson and Hoff (2005), UW Biostatistics Working Paper 251.

    Examples
    --------
    >>> bills = [120, 340, 95, 1800, 410, 0, 260, 75, 930, 150, 620, 215]
    >>> low, high = cb.mean(bills).interval(0.90)
    >>> print(f"{low:.0f} to {high:.0f}")
    232 to 1172
    >>> wards = cb.mean([3, 5, 4, 9, 6, 2, 4, 3, 3, 7], by=["east"] * 5 + ["west"] * 5)
    >>> print(f"{wards['east'].estimate:.1f} days, from {wards['east'].n} stays")
    5.4 days, from 5 stays
    """
    power = resolve_power(power, c)
    sample, data_batch = read_sample(
        y, axis, nan_policy, by=by, weights=weights, cluster=cluster, strata=strata, adjust=adjust
    )
    batch, prior, (c,) = broadcast_with_prior(data_batch, prior, c=c)
    with batch.add_error_context():
        model = build_mean_model(
            sample.select_elements(batch.get_source_indices(data_batch)),
            prior,
            c,
            power,
            is_table=_is_multicolumn_table(y, data_batch, by),
            has_boolean_type=lambda: batch.broadcast_and_flatten(has_boolean_type(y, axis)),
        )
        return build_posterior(model, prior, batch)


def median(
    y: ArrayLike,
    *,
    prior: Distribution | None = None,
    c: VarianceConstant = None,
    power: float | None = None,
    by: ArrayLike | None = None,
    axis: int | EllipsisType = ...,
    nan_policy: NanPolicy = "raise",
) -> Posterior:
    """The posterior of a population median θ.

    The parameters are those of `mean`, with c θ^power / n the variance of the sample median.

    Returns
    -------
    Posterior

    See Also
    --------
    mean : The estimand for total costs. :doc:`evidence-median` tests the methods below.

    Notes
    -----
    The method depends on the arguments.

    - Neither `prior` nor `c`: the quantiles are Hettmansperger and Sheather's interpolated order
      statistics. The values may have any sign, and `power` is ignored. The minimum n depends on the
      level: 4 up to 87.5%, 5 for 90%, 6 for 95% and 8 for 99%. Ties give point masses, and then
      `pdf` and `hpd` raise an error. Even without ties prefer `interval`: `hpd` selects values that
      lie close together by chance, so its coverage is below the nominal level.
    - A prior, and no `c`: the coarsened t on √n degrees of freedom, with the exact bootstrap
      variance of the sample median. By default `power` is 2 if no value is negative and the median
      is positive, and 0 otherwise.
    - The same with heavy ties, and no `power`: the prior reweights the order statistics'
      distribution, which keeps its point masses and its minimum n. Ties are heavy if they have at
      least 25% of that distribution's probability. For ties at zero the threshold is 1%, if the
      prior allows θ = 0.
    - ``c="plugin"``: the paper's method, a Normal likelihood with the bootstrap variance of the
      median of log y, here exact rather than resampled. All values must be positive.
    - A number or a distribution for `c`: as for `mean`.

    References
    ----------
    Hettmansperger and Sheather (1986), Statistics & Probability Letters 4, 75-79.

    Examples
    --------
    >>> bills = [120, 340, 95, 1800, 410, 0, 260, 75, 930, 150, 620, 215]
    >>> cb.median(bills)
    Median 238 (95% credible interval 102 to 565); n = 12; interpolated order statistics; no prior
    """
    power = resolve_power(power, c)
    sample, data_batch = read_sample(y, axis, nan_policy, by=by)
    batch, prior, (c,) = broadcast_with_prior(data_batch, prior, c=c)
    sample = sample.select_elements(batch.get_source_indices(data_batch))
    with batch.add_error_context():
        is_table = _is_multicolumn_table(y, data_batch, by)
        model = build_median_model(sample, prior, c, power, is_table=is_table)
        return build_posterior(model, prior, batch)


def geometric_mean(
    y: ArrayLike,
    *,
    prior: Distribution | None = None,
    weights: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    by: ArrayLike | None = None,
    adjust: ArrayLike | None = None,
    axis: int | EllipsisType = ...,
    nan_policy: NanPolicy = "raise",
) -> Posterior:
    """The posterior of a population geometric mean θ, the exponential of the mean of log y.

    The parameters are those of `mean`. Every value must be positive. `prior` is on θ itself, not
    on its log; by default it is noninformative, 1/θ.

    Returns
    -------
    Posterior

    See Also
    --------
    ratio : For two geometric means, the exponential of Welch's interval on the logs.
    mean : The estimand for total costs. A geometric mean is smaller, often by far.

    Notes
    -----
    The likelihood is Student's t for the mean of the logs, with a constant standard error and the
    degrees of freedom of `mean`. So a change of units changes every result by the same factor.

    Examples
    --------
    >>> bills = [120, 340, 95, 1800, 410, 260, 75, 930, 150, 620, 215]
    >>> low, high = cb.geometric_mean(bills).interval()
    >>> print(f"{low:.0f} to {high:.0f}")
    147 to 556
    """
    sample, data_batch = read_sample(
        y, axis, nan_policy, by=by, weights=weights, cluster=cluster, strata=strata, adjust=adjust
    )
    prior, batch = read_prior(prior, data_batch)
    sample = sample.select_elements(batch.get_source_indices(data_batch))
    with batch.add_error_context():
        is_table = _is_multicolumn_table(y, data_batch, by)
        return build_posterior(build_geometric_mean_model(sample, is_table=is_table), prior, batch)


def _is_multicolumn_table(y: ArrayLike, batch: BatchIndex, by: ArrayLike | None) -> bool:
    """Return whether the elements of `batch` are the columns of a table `y`, not groups of `by`."""
    return hasattr(y, "columns") and batch.size > 1 and by is None
