"""Validation of the arguments of `read_table`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coarsened.io._cells import STORED_POINT, normalize_text

DEFAULT_MISSING_CODES = {
    *("", ".", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "NaN", "nan", "<NA>"),
    *("#N/A", "#NULL!", "NULL", "null", r"\N"),
}


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table` after `path`. Creating one validates them."""

    numbers: list[str]
    labels: list[str]
    sheet: str | None
    decimal: str | None
    missing: list[str | float]
    skip: list[int]
    keep: list[int | str]
    encoding: str | None

    def __post_init__(self) -> None:
        valid_names = {name for name in self.names if isinstance(name, str) and name.strip()}
        if not self.numbers or len(valid_names) < len(self.names):
            raise ValueError(
                "`numbers` and `labels` must name each column once, as text, with at least one in "
                f"`numbers`; got {self.numbers} and {self.labels}."
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"`decimal` must be '.' or ','; got {self.decimal!r}.")
        if not all(isinstance(row, int | np.integer) for row in self.skip):
            raise TypeError(
                "`skip` must be row numbers, as in skip=[32] or skip=range(32, 40); "
                f"got {self.skip}."
            )

    @property
    def names(self) -> list[str]:
        """The requested columns, in the order of the result."""
        return self.numbers + self.labels

    @cached_property
    def kept_rows(self) -> list[int]:
        """The row numbers in `keep`, without its labels."""
        return [item for item in self.keep if not isinstance(item, str)]

    @cached_property
    def missing_codes(self) -> set[str]:
        """The cells that mean a missing value: the default codes and those in `missing`."""
        codes = {normalize_text(str(code)) for code in self.missing}
        stored_codes = {code.replace(".", STORED_POINT) for code in codes}
        return DEFAULT_MISSING_CODES | codes | stored_codes


def convert_to_list(argument: Any) -> list[Any]:
    """Return the items of an iterable `argument`. A string or scalar is one item; None is none."""
    if argument is None:
        return []
    if isinstance(argument, Iterable) and not isinstance(argument, str):
        return list(argument)
    return [argument]
