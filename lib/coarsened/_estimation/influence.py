"""Influence values labelled by sampling unit, which give the covariance of two estimates."""

from dataclasses import dataclass, replace
from typing import Any, Self

_MAX_INFLUENCE_VALUES = 10**8


@dataclass(frozen=True)
class InfluenceValues:
    """One estimate's influence values. They are centered in their strata, and their norm is se."""

    values: Any  # a pandas Series, indexed by a key for each primary sampling unit (PSU)
    # The keys of the PSUs in which the estimate has rows. Strata and covariates add others.
    observed_keys: Any
    design_df: float  # the most degrees of freedom that the design allows

    def __mul__(self, factor: float) -> Self:
        return replace(self, values=self.values * factor)

    def __sub__(self, other: Self) -> Self:
        """Subtract by PSU, so that the variation that the two estimates share cancels."""
        values = self.values.sub(other.values, fill_value=0)
        # Degrees of freedom add, but those of the PSUs in both estimates count once.
        distinct_fraction = len(values) / (len(self.values) + len(other.values))
        design_df = distinct_fraction * (self.design_df + other.design_df)
        return type(self)(values, self.observed_keys.union(other.observed_keys), design_df)


def check_influence_size(value_count: int) -> None:
    """Raise if `value_count`, the number of influence values to be stored, is over the limit."""
    if value_count > _MAX_INFLUENCE_VALUES:
        raise ValueError(
            f"A call must store at most {_MAX_INFLUENCE_VALUES:,} influence values, one for each "
            f"result and each sampling unit that affects it; got {value_count:,}. Use fewer "
            "groups in one call."
        )
