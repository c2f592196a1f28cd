"""One result of a report, with or without an interval, formatted for sentences and tables."""

from typing import Any, NamedTuple

import numpy as np

import coarsened as cb
from coarsened import text
from coarsened_book.display.text import typeset
from coarsened_book.report.phrases import MethodDescription, get_method_description

TABLE_COLUMNS = ["n", "Pairs", "Estimate", "Posterior median", "95% interval"]


class Result(NamedTuple):
    """A posterior that has an interval, as `Report.add` records it.

    ``str(result)`` is the estimate and its 95% interval, with units.

    Attributes
    ----------
    posterior : Posterior
        A single posterior, not a batch.
    prior : distribution, str or None
        The prior that it was given, or a description of it.
    units : str
        The units of its values, or ``""``.
    label : str
        Its name in tables and figures.
    scale : str
        Results with the same scale have the same number of decimals in a table.
    """

    posterior: cb.Posterior
    prior: Any
    units: str
    label: str
    scale: str

    @property
    def center(self) -> float:
        """The point estimate to report: the posterior median under a prior, or the raw estimate."""
        return self.posterior.estimate if self.prior is None else self.posterior.median()

    @property
    def method_description(self) -> MethodDescription:
        """The text for the posterior's method in a Methods paragraph."""
        return get_method_description(self.posterior, has_prior=self.prior is not None)

    def __str__(self) -> str:
        remark = ""
        if self.prior is not None:
            raw_estimate = self.format_value(self.posterior.estimate)
            remark = f"a posterior median, from a raw estimate of {raw_estimate}"
        low, high = self.posterior.interval()
        summary = text.result(self.center, low, high, units=self.units, remark=remark)
        return typeset(summary, self.units)

    def format_value(self, value: float, decimals: int | None = None) -> str:
        """Return `value` with `decimals` decimals, or by default with the interval's precision."""
        low, high = self.posterior.interval()
        formatter = text.rounding(self.center, low, high, units=self.units, decimals=decimals)
        return formatter(value)

    def count_decimals(self) -> int:
        """Return the number of decimals of the largest finite value among the center and limits.

        A smaller value is not used, because one near zero is formatted with extra decimals.
        """
        magnitudes = np.abs([self.center, *self.posterior.interval()])
        max_magnitude = magnitudes[np.isfinite(magnitudes)].max(initial=0)
        formatted = self.format_value(max_magnitude).rstrip("%")
        _, _, fractional_digits = formatted.partition(".")
        return len(fractional_digits)

    def build_table_row(self, decimals: int, *, is_paired: bool = False) -> dict[str, str | None]:
        """Return the cells by column title, with `decimals` decimals; None where none applies.

        The sample size is a count of pairs if `is_paired`, and otherwise of values.
        """

        def format_cell(value: float) -> str:
            return typeset(self.format_value(value, decimals))

        posterior = self.posterior
        low, high = posterior.interval()
        return {
            **_build_size_cell(posterior, is_paired),
            "Estimate": format_cell(posterior.estimate),
            "Posterior median": None if self.prior is None else format_cell(self.center),
            "95% interval": f"{format_cell(low)} to {format_cell(high)}",
        }


class PointEstimate(NamedTuple):
    """A single posterior that has an estimate but no interval, as for a constant group.

    ``str(estimate)`` is its value, with units. The attributes are as in `Result`.
    """

    posterior: cb.Posterior
    units: str
    label: str

    def __str__(self) -> str:
        return typeset(text.amount(self.posterior.estimate, self.units), self.units)

    def build_table_row(self, *, is_paired: bool) -> dict[str, str | None]:
        """Return the sample size and estimate by column title, as `Result.build_table_row` does."""
        value = self.posterior.estimate
        format_value = text.rounding(value, 0, abs(value), units=self.units)
        size_cell = _build_size_cell(self.posterior, is_paired)
        return {**size_cell, "Estimate": typeset(format_value(value))}


def is_from_proportions(posterior: cb.Posterior) -> bool:
    """Return whether `posterior` is that of a proportion, or of a contrast of two."""
    return posterior.method.kind in ("binomial", "score")


def _build_size_cell(posterior: cb.Posterior, is_paired: bool) -> dict[str, str | None]:
    """Return the sample size of `posterior` under its column title; empty if it is unknown."""
    group_sizes = posterior._model.estimate.counts.group_sizes
    if group_sizes is None:
        return {}
    if is_paired:  # `posterior.n` of a contrast counts both values of each pair
        return {"Pairs": f"{group_sizes.max():,.0f}"}
    return {"n": f"{posterior.n:,}"}
