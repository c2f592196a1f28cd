"""The `Estimate` of a contrast between two groups, a and b.

The error of a difference is a's error minus b's. That of a log ratio is the same, once each error
is divided by its group's estimate. chapters/designs.ipynb derives these rules.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from coarsened._estimation.estimate import Estimand, Estimate, SampleCounts
from coarsened._estimation.influence import InfluenceValues, check_influence_size
from coarsened._estimation.moments import Moments
from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.sample import Design
from coarsened.typing import Array, BoolOrMask, FloatOrArray, Mask

_MAX_SLOPE = 1  # as for one mean: a steeper slope truncates so much that the interval shortens
_CANCELLATION_RTOL = 1e-10  # of a standard error, or of a variance
_NO_VARIATION = Problem(
    ErrorCode.CONSTANT,
    "a",
    "The contrast of `a` and `b` must have a positive standard error; got 0",
    "Both are constant, or they are perfectly correlated. If one group is in both, as a control "
    "may be, select the others from the batch by a list of their labels.",
)
_SHARED_ROWS = Problem(
    ErrorCode.SHARED_UNITS,
    "paired",
    "`paired` must be True when `a` and `b` come from the same rows of one table; got False",
    "If the rows are pairs, pass paired=True, and first drop any incomplete ones with dropna(). If "
    "they are two separate lists, take the mean of each on its own.",
)
_SHARED_CLUSTERS = _SHARED_ROWS._replace(
    message="`paired` must be True when `a` and `b` have cluster ids in common; got False",
    hint="If they are the same clusters, pass paired=True. If not, give them different ids.",
)
_MEDIANS_OF_ONE_TABLE = Problem(
    ErrorCode.SHARED_UNITS,
    "a",
    "The medians `a` and `b` must be independent; got columns of one table",
    "If the rows are pairs, take the median of their differences, as in median(after - before). "
    "If they are two separate lists, take the median of each on its own.",
)
_NOTHING_SHARED = Problem(
    ErrorCode.NOTHING_SHARED,
    "paired",
    "`paired` must be False when `a` and `b` have no row or cluster in common; got True",
    "Put the two columns in one DataFrame, and compare two elements of its mean; or give the "
    "pairs' ids as cluster=. A mean whose c is given keeps no rows to pair.",
)
_INCOMPLETE_PAIRS = Problem(
    ErrorCode.INCOMPLETE_PAIRS,
    "paired",
    "With paired=True, the number of rows that have a value for only one of `a` and `b` must be 0",
    "Such a row would count for one mean alone. Keep the complete pairs, with dropna().",
)


class _ContrastError(NamedTuple):
    """The sampling error of a − b: scalars for one batch element, or arrays for all."""

    se: Any
    df: Any
    skewness: Any
    shared_psu_count: Any
    is_dependent: Any  # whether any PSU influences both a and b


def subtract_estimates(
    a: Estimate, b: Estimate, are_proportions: BoolOrMask, paired: bool
) -> Estimate:
    """Return the estimate of a − b; raise if `paired` contradicts the units that they share.

    Elements under `are_proportions` may have a standard error of 0, since the score statistic
    has a variance of its own.
    """
    influence = _subtract_influence(a, b)
    error = _compute_welch_error(a, b)
    if a.influence is not None and b.influence is not None:
        error = _account_for_dependence(error, a, b, influence)
    _check_pairing(a, b, error.shared_psu_count, paired)
    has_no_variation = error.se <= _CANCELLATION_RTOL * np.hypot(a.se, b.se)
    _NO_VARIATION.raise_if(has_no_variation & np.logical_not(are_proportions))

    # A constant group gives no estimate of its variance, so it takes the other group's SD.
    se = error.se
    for group, other in (a, b), (b, a):
        borrows_sd = group.is_constant & (error.shared_psu_count == 0) & (other.psu_count > 0)
        borrowed_se = other.se * np.sqrt(other.psu_count / group.psu_count)
        se = np.where(borrows_sd, np.hypot(se, borrowed_se), se)

    return Estimate(
        Estimand.DIFFERENCE,
        value=a.value - b.value,
        se=se,
        df=np.where(are_proportions | np.isnan(se), np.inf, error.df),
        skewness=error.skewness,
        psu_count=a.psu_count + b.psu_count - error.shared_psu_count,
        has_own_limits=a.has_own_limits or b.has_own_limits,
        has_dependent_groups=error.is_dependent,
        design=tuple(dict.fromkeys(a.design + b.design)),
        counts=_combine_counts(a.counts, b.counts, error.shared_psu_count),
        influence=influence,
    )


def estimate_contrast_slopes(a: Estimate, b: Estimate, contrast: Estimate) -> Array:
    """Return two estimates of the slope of se(θ) for `contrast`, a − b, in shape (2, k).

    The first assumes that the groups have one distribution, so that their skewness cancels if
    their sizes are equal. It still holds when a small group has no value from the long tail. The
    second uses the observed skewness. Both are noisy, so each is halved: the second is half of
    Johnson's (1978) skewness / 3. They are NaN unless both groups come from raw values.
    """
    n_a = a.psu_count
    n_b = b.psu_count
    # The mean of slope × √n, weighted by n, is the slope for a single unit.
    unit_slope = (a.slope * n_a**1.5 + b.slope * n_b**1.5) / (n_a + n_b)
    pooled_slope = unit_slope / 2 * (1 / n_a**2 - 1 / n_b**2) / (1 / n_a + 1 / n_b) ** 1.5
    pooled_slope = np.where(np.isnan(contrast.skewness), np.nan, pooled_slope)
    return np.clip([pooled_slope, contrast.skewness / 6], -_MAX_SLOPE, _MAX_SLOPE)


def approximate_proportion_as_mean(group: Estimate, are_proportions: Mask) -> Estimate:
    """Return `group` with the `se` and `df` that a proportion needs in a Student t likelihood.

    Few events underestimate their own variance, so `se` gains that of one more event, except
    under `are_proportions`, where the score statistic is used.
    """
    se = np.hypot(group.se, np.where(are_proportions, 0, group.se_per_event))
    df = np.where(group.is_proportion, np.maximum(group.psu_count - 1, 1), group.df)
    return replace(group, se=se, df=df)


def _subtract_influence(a: Estimate, b: Estimate) -> Any:
    """Return the influence values of a − b, from whichever of them has any; None if neither has."""
    if b.influence is None:
        return a.influence
    if a.influence is None:
        return b.influence * -1
    check_influence_size(sum(len(each.values) for each in [*a.influence, *b.influence]) // 2)
    return a.influence - b.influence  # elementwise, by `InfluenceValues.__sub__`


def _compute_welch_error(a: Estimate, b: Estimate) -> _ContrastError:
    """Return the error of a − b if they are independent."""
    se = np.hypot(a.se, b.se)
    return _ContrastError(
        se=se,
        df=_compute_satterthwaite_df(a.se, a.df, b.se, b.df),
        skewness=a.skewness * (a.se / se) ** 3 - b.skewness * (b.se / se) ** 3,
        shared_psu_count=np.zeros_like(se),
        is_dependent=False,
    )


def _account_for_dependence(
    welch: _ContrastError, a: Estimate, b: Estimate, influence: Any
) -> _ContrastError:
    """Return `welch`, with the error from `influence` in its place where a and b are dependent."""
    min_df = np.minimum(a.df, b.df) + np.zeros_like(welch.se)
    elements = zip(influence, a.influence, b.influence, a.se, b.se, min_df, strict=True)
    errors = [_compute_dependent_error(*element) for element in elements]
    dependent = _ContrastError(*map(np.array, zip(*errors, strict=True)))
    uses_skewness = dependent.is_dependent & ~np.isnan(welch.skewness)
    return dependent._replace(
        se=np.where(dependent.is_dependent, dependent.se, welch.se),
        df=np.where(dependent.is_dependent, dependent.df, welch.df),
        skewness=np.where(uses_skewness, dependent.skewness, welch.skewness),
    )


def _compute_dependent_error(
    contrast: InfluenceValues,
    a: InfluenceValues,
    b: InfluenceValues,
    se_a: float,
    se_b: float,
    min_df: float,
) -> _ContrastError:
    """Return the error of one element's `contrast`, a − b, treating it as a single mean.

    Strata and covariates make groups dependent even if no PSU has rows in both. `min_df` is the
    smaller of the groups' degrees of freedom.
    """
    psu_count = np.float64(len(contrast.observed_keys))
    moments = Moments.from_influence_values(contrast.values.to_numpy())
    # However many rows there are, a small group may contribute most of the variance.
    df_a = min(len(a.observed_keys) - 1, a.design_df)
    df_b = min(len(b.observed_keys) - 1, b.design_df)
    welch_df = _compute_satterthwaite_df(se_a, df_a, se_b, df_b)
    df = min(float(moments.compute_df(psu_count)), contrast.design_df, float(welch_df))

    external_se = np.hypot(_compute_external_se(se_a, a), _compute_external_se(se_b, b))
    return _ContrastError(
        se=np.hypot(moments.norm, external_se),
        df=_compute_satterthwaite_df(moments.norm, df, external_se, min_df),
        skewness=moments.compute_skewness(psu_count),
        shared_psu_count=len(a.observed_keys) + len(b.observed_keys) - psu_count,
        is_dependent=len(contrast.values) < len(a.values) + len(b.values),
    )


def _compute_external_se(se: float, influence: InfluenceValues) -> float:
    """Return the part of `se` that `influence` does not explain, such as a published figure's."""
    values = influence.values.to_numpy()
    variance = se**2 - values @ values
    return np.sqrt(variance) if variance > _CANCELLATION_RTOL * se**2 else 0.0


def _compute_satterthwaite_df(
    se_a: FloatOrArray, df_a: FloatOrArray, se_b: FloatOrArray, df_b: FloatOrArray
) -> Array:
    """Return Satterthwaite's degrees of freedom for se_a² + se_b², which are independent."""
    fraction_a = (se_a / np.hypot(se_a, se_b)) ** 2
    return 1 / (fraction_a**2 / df_a + (1 - fraction_a) ** 2 / df_b)


def _check_pairing(a: Estimate, b: Estimate, shared_psu_count: Array, paired: bool) -> None:
    """Raise unless `paired` is True exactly when a and b share PSUs, and a table's pairs are whole.

    Adjacent columns, or recurring ids, may or may not be the same units, so the user must say.
    Also raises if both have clusters but only one has strata, which are part of a cluster's key.
    """
    _check_unpaired_medians(a, b, paired)
    are_clustered = Design.CLUSTERED in a.design and Design.CLUSTERED in b.design
    if are_clustered and (Design.STRATIFIED in a.design) != (Design.STRATIFIED in b.design):
        stratified = "a" if Design.STRATIFIED in a.design else "b"
        raise ValueError(
            "`a` and `b` must both have strata, or neither, for their cluster ids to be matched; "
            f"got strata in only one, `{stratified}`. Give both their strata; an unstratified "
            "sample is a single stratum."
        )
    if not paired:
        (_SHARED_CLUSTERS if are_clustered else _SHARED_ROWS).raise_if(shared_psu_count.any())
        return
    _NOTHING_SHARED.raise_if(not shared_psu_count.any())
    if Estimand.DIFFERENCE not in (a.estimand, b.estimand) and not are_clustered:
        unpaired_count = a.psu_count + b.psu_count - 2 * shared_psu_count
        _INCOMPLETE_PAIRS.raise_if((shared_psu_count > 0) & (unpaired_count > 0), unpaired_count)


def _check_unpaired_medians(a: Estimate, b: Estimate, paired: bool) -> None:
    """Raise if a or b is a median, and they are `paired` or are columns of one table."""
    if paired and Estimand.MEDIAN in (a.estimand, b.estimand):
        raise ValueError(
            "`paired` must be False for a median; got True. For paired data, take the median of "
            "the pairs' differences, as in median(after - before)."
        )
    _MEDIANS_OF_ONE_TABLE.raise_if(a.table_id is not None and a.table_id == b.table_id)


def _combine_counts(a: SampleCounts, b: SampleCounts, shared_psu_count: Array) -> SampleCounts:
    """Return the counts of a contrast. It has group sizes only if both `a` and `b` have them."""
    has_sizes = a.group_sizes is not None and b.group_sizes is not None
    return SampleCounts(
        group_sizes=np.vstack([a.group_sizes, b.group_sizes]) if has_sizes else None,
        group_psu_counts=np.vstack([a.group_psu_counts, b.group_psu_counts]) if has_sizes else None,
        shared_psu_count=shared_psu_count,
        missing_count=a.missing_count + b.missing_count,
        zero_weight_count=a.zero_weight_count + b.zero_weight_count,
        unlabelled_count=max(a.unlabelled_count, b.unlabelled_count),
    )
