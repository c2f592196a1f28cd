"""The coarsened data: all that is kept of a sample, a published figure or a contrast."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np

from coarsened._array_utils import BatchRecord
from coarsened._validation.sample import Design, Sample
from coarsened.typing import Array, BoolOrMask, FloatOrArray, IndexArray


class Estimand(StrEnum):
    """What θ is. The values are printed."""

    MEAN = "Mean"
    MEDIAN = "Median"
    GEOMETRIC_MEAN = "Geometric mean"
    DIFFERENCE = "Difference"
    RATIO = "Ratio"
    ODDS_RATIO = "Odds ratio"
    UNSPECIFIED = "Estimate"


@dataclass(frozen=True)
class SampleCounts(BatchRecord):
    """How many rows and primary sampling units (PSUs) an estimate used, and how many it omitted."""

    # Shape (groups, k); None if the sample size is unknown.
    group_sizes: Any = None
    group_psu_counts: Any = None

    shared_psu_count: FloatOrArray = 0  # in both groups of a contrast
    missing_count: IndexArray | int = 0
    zero_weight_count: IndexArray | int = 0
    unlabelled_count: int = 0

    batched_fields = (
        "group_sizes",
        "group_psu_counts",
        "shared_psu_count",
        "missing_count",
        "zero_weight_count",
    )


@dataclass(frozen=True)
class Estimate(BatchRecord):
    """An estimate of θ whose standard error, at any θ from `low` to `high`, is

        se(θ) = se + slope (θ − value).

    On the short side, where se(θ) decreases, the slope is multiplied by `short_side_factor`.
    `se` is itself estimated, on `df` degrees of freedom. See chapters/default.ipynb.
    """

    estimand: Estimand
    value: Array
    se: Any = np.nan  # NaN if the likelihood has no single standard error
    df: FloatOrArray = np.inf
    slope: FloatOrArray = 0.0
    short_side_factor: FloatOrArray = 1.0
    low: FloatOrArray = -np.inf
    high: FloatOrArray = np.inf

    # The skewness of the estimate, G / √n; NaN unless `slope` was estimated from raw values.
    skewness: FloatOrArray = np.nan
    psu_count: FloatOrArray = np.nan  # independent units: clusters, or else rows
    is_constant: BoolOrMask = False  # whether the observations are all equal

    # For binary outcomes.
    is_proportion: BoolOrMask = False
    effective_sample_size: FloatOrArray = np.nan
    se_per_event: FloatOrArray = 0.0  # what one more event would add to `se`, in quadrature

    # Whether a contrast should use the estimate's own limits, which `slope` does not describe.
    has_own_limits: bool = False
    has_dependent_groups: BoolOrMask = False  # of a contrast: whether a PSU influences both
    table_id: int | None = None  # shared by the medians of one table's columns

    design: tuple[Design, ...] = ()
    counts: SampleCounts = SampleCounts()
    # An object array of `InfluenceValues`, if the estimate can share units with another.
    influence: Any = None

    batched_fields = (
        "value",
        "se",
        "df",
        "slope",
        "short_side_factor",
        "low",
        "high",
        "skewness",
        "psu_count",
        "is_constant",
        "is_proportion",
        "effective_sample_size",
        "se_per_event",
        "has_dependent_groups",
        "counts",
        "influence",
    )

    @classmethod
    def from_sample(
        cls, estimand: Estimand, value: Array, sample: Sample, psu_count: Array, **fields: Any
    ) -> Self:
        """Return an estimate with the design and counts of `sample`, and any other `fields`."""
        counts = SampleCounts(
            group_sizes=sample.n[None],
            group_psu_counts=psu_count[None],
            missing_count=sample.missing_count,
            zero_weight_count=sample.zero_weight_count,
            unlabelled_count=sample.unlabelled_count,
        )
        return cls(
            estimand, value, psu_count=psu_count, design=sample.design, counts=counts, **fields
        )
