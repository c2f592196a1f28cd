"""Cells, which are text in every format: their special values and their normalization."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

type Row = list[str]
# Both are indexed by row number, which starts at 1 as in a spreadsheet.
type CellColumn = pd.Series[str]
type NumberColumn = pd.Series[float]
type RowNumbers = pd.Index[int]

# The decimal point of a number that a workbook stores as a number. Unlike a point in text, it
# cannot be a thousands separator.
STORED_POINT = "⎖"
# Replaces a formula that has no stored result.
UNCALCULATED_FORMULA = "#UNCALCULATED!"
FORMULA_ERRORS = {"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!", "#N/A"}
BINARY_VALUE_BY_WORD = {
    **dict.fromkeys(["true", "yes", "t", "y", "wahr", "ja", "vrai", "oui"], 1),
    **dict.fromkeys(["false", "no", "f", "n", "falsch", "nein", "faux", "non"], 0),
}


@dataclass(frozen=True)
class Sheet:
    """The rows of a text file or of one sheet of a workbook. Fields that do not apply are None.

    Each call of `iterate_rows` starts again at row 1. No cell contains a null character.
    """

    iterate_rows: Callable[[], Iterator[Row]]
    name: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    may_have_row_names: bool = False


def normalize_text(cell: str) -> str:
    """Return `cell` as it is displayed: trimmed, with single spaces, in Unicode's form NFC."""
    single_spaced = " ".join(cell.split())
    return unicodedata.normalize("NFC", single_spaced).replace(STORED_POINT, ".")


def normalize_name(name: str) -> str:
    """Return a key for the column `name` that ignores case, spaces and a byte-order mark."""
    compatible = unicodedata.normalize("NFKC", normalize_text(name))
    return compatible.casefold().replace(" ", "").strip("\ufeff")
