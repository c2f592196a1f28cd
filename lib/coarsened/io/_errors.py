"""The reader's exception and warning, and its size limits."""

from collections.abc import Iterable
from typing import Any

type Setting = dict[str, Any]

MAX_BYTES = 500_000_000
MAX_TEXT_CELLS = 100_000_000
MAX_WORKBOOK_CELLS = 20_000_000
MAX_LISTED_ITEMS = 50  # in the message of an error


class FileWarning(UserWarning):
    """`read_table` left out rows of a file that are not data."""


class FileError(ValueError):
    """A file is ambiguous, damaged or too large, or lacks a column.

    ``cause`` is a code, which :doc:`/chapters/files` lists. ``rows`` and ``column`` locate the
    error. ``settings`` has alternative arguments of `read_table` that would resolve it, such as
    ``[{"skip": [51]}, {"keep": [51]}]``.
    """

    def __init__(
        self,
        message: str,
        cause: str = "",
        rows: Iterable[int] = (),
        settings: Iterable[Setting] = (),
        column: str | None = None,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.rows = list(rows)
        self.settings = list(settings)
        self.column = column


def check_size(size: int, limit: int, unit: str, hint: str = "Save fewer columns.") -> None:
    """Raise a FileError that ends with `hint` if `size` exceeds `limit`. Both count `unit`."""
    if size > limit:
        raise FileError(f"There are {size:,} {unit}; the limit is {limit:,}. {hint}", "too_large")
