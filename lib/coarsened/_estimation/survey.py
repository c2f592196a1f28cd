"""The `Estimate` of a mean under weights, clusters, strata or covariates, by linearization.

1. The primary sampling units (PSUs) are the clusters, or else the rows (sampling_units.py).
2. A PSU's influence value is the sum over its rows of  weight × (y − mean) / Σ weight,  times
   √(n / (n − 1)) for n PSUs. Covariates add to it (covariates.py), and strata center it.
3. Their moments give se, ν and the slope, as for a simple random sample (mean.py).
4. They are stored, so that contrast.py can subtract one group's from another's.

chapters/designs.ipynb derives these rules.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from coarsened._estimation.covariates import Adjustment, compute_adjustments
from coarsened._estimation.estimate import Estimate
from coarsened._estimation.influence import check_influence_size
from coarsened._estimation.mean import build_mean_estimate
from coarsened._estimation.moments import Moments
from coarsened._estimation.proportion import convert_to_proportion
from coarsened._estimation.sampling_units import Group, SamplingUnits
from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.design_columns import DesignColumn
from coarsened._validation.sample import Design, Sample
from coarsened.typing import Array, IndexArray, Mask

_MIN_CLUSTERS = 4
_MAX_PSU_WEIGHT = 0.25  # above this fraction of the weight, a PSU's residual understates its error
_MIN_DF = 0.5
_PRIOR_INTRACLASS_CORRELATION = 0.25  # of a binary outcome
_PRIOR_EVENT_COUNT = 2  # the weight of that prior correlation, in events
_MAX_PRIOR_DESIGN_EFFECT = 8  # without a cap, large clusters would leave no power
_ROUNDING_RTOL = 1e-12
_TOO_FEW_CLUSTERS = Problem(
    ErrorCode.TOO_FEW_CLUSTERS,
    "cluster",
    f"`cluster` must have at least {_MIN_CLUSTERS} distinct values per group",
    "Fewer clusters cannot give a standard error and its degrees of freedom.",
)
_NO_RESIDUAL_VARIATION = Problem(
    ErrorCode.CONSTANT,
    "y",
    "`y` must vary between sampling units; got the same mean in every cluster, or strata that "
    "explain it exactly",
    "No variation is left from which to estimate the standard error.",
)


class _GroupStatistics(NamedTuple):
    """The statistics of a group's mean. Each field has an entry per data set."""

    mean: Array
    se: Array
    df: Array
    skewness: Array
    design_df: Array  # the most degrees of freedom that the design allows
    has_dominant_psu: Mask
    # The variance of the mean at the prior intraclass correlation, if one row has variance 1.
    prior_variance: Array


def estimate_survey_mean(sample: Sample, is_binary: Mask, is_table: bool) -> Estimate:
    """Return the mean of each element of `sample`, as a proportion where `is_binary`.

    `is_table` says that the elements are columns of one table, which may later be paired by row.
    """
    units = SamplingUnits.from_sample(sample)
    weights = sample.columns.get("weights", DesignColumn(np.ones(sample.row_count))).values
    weights = weights / np.nanmax(weights)
    groups = [units.build_group(block, weights) for block in sample.blocks]
    psu_count = sample.concatenate_blocks(
        [np.full(len(group.block.values), group.psu_indices.size, float) for group in groups]
    )
    _TOO_FEW_CLUSTERS.raise_if(units.are_clusters & (psu_count < _MIN_CLUSTERS), psu_count)

    design = sample.design
    adjustments: list[Any] = [None] * len(groups)
    if covariates := sample.columns.get("adjust"):  # every PSU influences the slopes
        check_influence_size(len(groups) * len(units.keys))
        adjustments, slope_design = compute_adjustments(groups, covariates.values, len(units.keys))
        design += (slope_design,)
        group_strata = [units.list_strata()] * len(groups)
    else:
        group_strata = [units.expand_to_strata(group) for group in groups]
        if units.stratum_index is not None:
            check_influence_size(sum(len(psus) for strata in group_strata for psus in strata))

    # Under weights alone, the groups are independent of each other and of any other result.
    store_influence = is_table or sample.design != (Design.WEIGHTED,)
    results = [
        _summarize_group(group, adjustment, strata, units, store_influence)
        for group, adjustment, strata in zip(groups, adjustments, group_strata, strict=True)
    ]
    block_statistics, block_influence = zip(*results, strict=True)
    statistics: _GroupStatistics = sample.concatenate_records(block_statistics)
    estimate = _build_survey_estimate(sample, statistics, psu_count, is_binary)
    influence = sample.concatenate_blocks(block_influence) if store_influence else None
    estimate = replace(estimate, design=design, influence=influence)
    if not is_binary.any():
        return estimate
    effective_sample_size = _compute_effective_sample_size(estimate, sample.n, statistics)
    return convert_to_proportion(estimate, is_binary, effective_sample_size)


def _summarize_group(
    group: Group,
    adjustment: Adjustment | None,
    strata: list[IndexArray],
    units: SamplingUnits,
    store_influence: bool,
) -> tuple[_GroupStatistics, Any]:
    """Return the statistics of `group`, and its labelled influence values if they are to be stored.

    `strata` lists the PSU indices of each stratum that influences the group's mean.
    """
    psu_count = np.float64(group.psu_indices.size)
    mean = group.block.compute_mean(group.normalized_weights)
    influence_values = group.bias_correction * group.sum_by_psu(group.block.values - mean[:, None])
    skewness = Moments.from_influence_values(influence_values).compute_skewness(psu_count)

    psu_indices = np.concatenate(strata)
    design_df: float = psu_indices.size - len(strata)
    if adjustment:
        mean = mean + adjustment.shift
        adjusted_values = adjustment.influence_values[None, psu_indices]
        influence_values = units.center_in_strata(adjusted_values, strata)
        design_df = min(design_df, adjustment.residual_df)
    elif units.stratum_index is not None:  # the strata's other PSUs count, with values of zero
        padded_values = units.pad_to_strata(influence_values, group)
        influence_values = units.center_in_strata(padded_values, strata)

    psu_weights = group.compute_psu_weights()
    design_df = min(design_df, units.compute_stratified_df(group, psu_weights))
    effective_psu_count = 1 / (psu_weights @ psu_weights)  # Kish's formula
    has_dominant_psu = psu_weights.max() > _MAX_PSU_WEIGHT + _ROUNDING_RTOL
    if has_dominant_psu:  # which also reverses the sign of the estimated skewness
        design_df = min(design_df, max(float(effective_psu_count) - 1, _MIN_DF))
        skewness = np.zeros_like(mean)
    independent_variance = group.normalized_weights @ group.normalized_weights
    cluster_variance = 1 / effective_psu_count - independent_variance
    prior_variance = independent_variance + _PRIOR_INTRACLASS_CORRELATION * cluster_variance

    moments = Moments.from_influence_values(influence_values)
    statistics = _GroupStatistics(
        mean=mean,
        se=moments.norm,
        df=np.minimum(moments.compute_df(psu_count), design_df),
        skewness=skewness,
        design_df=np.full(mean.size, design_df, float),
        has_dominant_psu=np.full(mean.size, has_dominant_psu),
        prior_variance=np.full(mean.size, prior_variance),
    )
    if not store_influence:
        return statistics, None
    return statistics, units.label_influence_values(influence_values, psu_indices, group, design_df)


def _build_survey_estimate(
    sample: Sample, statistics: _GroupStatistics, psu_count: Array, is_binary: Mask
) -> Estimate:
    """Return the estimate that `statistics` give; raise if the design leaves no variation."""
    sample_range = sample.maximum - sample.minimum
    has_variation = statistics.se > _ROUNDING_RTOL * sample_range
    _NO_RESIDUAL_VARIATION.raise_if((sample_range > 0) & ~has_variation & ~is_binary)
    estimate = build_mean_estimate(
        sample,
        mean=statistics.mean,
        se=statistics.se,
        df=statistics.df,
        skewness=statistics.skewness,
        psu_count=psu_count,
    )
    # A dominant PSU leaves no usable skewness, so values of one sign get the paper's slope.
    has_one_sign = ((estimate.low == 0) | (estimate.high == 0)) & (estimate.value != 0)
    uses_paper_slope = has_one_sign & statistics.has_dominant_psu
    slope = np.where(uses_paper_slope, estimate.se / estimate.value, estimate.slope)
    return replace(estimate, slope=slope)


def _compute_effective_sample_size(
    estimate: Estimate, n: Array, statistics: _GroupStatistics
) -> Array:
    """Return the effective sample size of a proportion from `n` rows (Korn and Graubard 1998).

    Few events give a poor estimate of the design effect, so it is shrunk to the prior one.
    """
    proportion = estimate.value.clip(0, 1)
    prior_weight = _PRIOR_EVENT_COUNT / n**2
    prior_design_effect = np.minimum(n * statistics.prior_variance, _MAX_PRIOR_DESIGN_EFFECT)
    design_variance = estimate.se**2 + prior_weight * prior_design_effect
    binomial_variance = proportion * (1 - proportion) / (n - 1) + prior_weight
    design_effect = design_variance / binomial_variance
    df = np.minimum(estimate.psu_count - 1, statistics.design_df)
    quantile_ratio = special.stdtrit(n - 1, 0.975) / special.stdtrit(df, 0.975)
    size = np.nan_to_num(n / design_effect * quantile_ratio**2, nan=1)  # NaN if there is one row
    return size if Design.ADJUSTED in estimate.design else np.minimum(size, n)
