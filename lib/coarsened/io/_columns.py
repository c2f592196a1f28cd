"""Conversion of a table's requested columns to floats and to labels."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from coarsened.io._cells import (
    BINARY_VALUE_BY_WORD,
    FORMULA_ERRORS,
    UNCALCULATED_FORMULA,
    CellColumn,
    NumberColumn,
    normalize_text,
)
from coarsened.io._decimal_separator import is_number
from coarsened.io._errors import FileError, Setting
from coarsened.io._numbers import (
    CURRENCY_PATTERN,
    THOUSANDS_SEPARATOR_BY_DECIMAL,
    ParsedNumbers,
    parse_numbers,
)
from coarsened.io._row_errors import build_cell_error, offer_missing, offer_skip
from coarsened.io._table import Table
from coarsened.typing import Array

# A missing-value code that is one number under either decimal separator, unlike 1.000.
_NUMERIC_CODE_PATTERN = re.compile(r"-?[\d,]+(\.\d\d?)?")
# A comma before the last one or two digits.
_FINAL_DECIMAL_COMMA_PATTERN = re.compile(r",(?=\d\d?$)")
# A cell that states a value, although not as a number: "<5", "12 to 15" or "2 million".
_INEXACT_VALUE_PATTERN = re.compile(
    r"""
    (?! \# )                                # not a formula's error, such as #DIV/0!
    (?! .* [^\W\d]{2} \W .* [^\W\d]{2} )    # not a phrase of two or more words
    .* \d
    """,
    re.VERBOSE,
)


class ParsedColumn(NamedTuple):
    """The numbers of a column, with the `unit` that its cells show and their `decimal` separator.

    `values` is NaN where a cell is missing, and where `is_text`: the cell is neither missing nor
    a number in `unit`. Percentages are already divided by 100.
    """

    values: NumberColumn
    is_text: pd.Series[bool]
    unit: str
    decimal: str


def parse_column(table: Table, name: str, decimal: str) -> ParsedColumn:
    """Return the numbers in the column `name` of `table`, whose separator is `decimal`."""
    cells = table.get_column(name)
    is_missing = cells.isin(table.options.missing_codes).to_numpy()
    numbers = parse_numbers(np.where(is_missing, "", cells.to_numpy()), decimal)
    unit = _select_unit(numbers)

    # Any amount may omit a currency sign, but 12 beside 15% could be 12% or 1,200%.
    may_omit_unit = bool(CURRENCY_PATTERN.fullmatch(unit)) | (numbers.values == 0)
    has_valid_unit = (numbers.units == unit) | ((numbers.units == "") & may_omit_unit)
    values = np.where(has_valid_unit, numbers.values, np.nan)
    if unit == "%":
        values /= 100
    is_text = np.isnan(values) & ~is_missing
    values[np.isin(values, _parse_numeric_codes(table.options.missing_codes))] = np.nan
    return ParsedColumn(
        pd.Series(values, cells.index, name=name), pd.Series(is_text, cells.index), unit, decimal
    )


def _select_unit(numbers: ParsedNumbers) -> str:
    """Return the most frequent currency of `numbers`, or else their most frequent unit.

    That may be "". A bare zero, which fits any unit, is not counted.
    """
    is_counted = (numbers.units != "") | (np.abs(numbers.values) > 0)
    counts = pd.Series(numbers.units[is_counted]).value_counts()
    units = counts.index[counts > 0].tolist()
    currencies = [unit for unit in units if CURRENCY_PATTERN.fullmatch(unit)]
    return next(iter(currencies + units), "")


def _parse_numeric_codes(missing_codes: set[str]) -> Array:
    """Return the values of the numeric `missing_codes`, so that -99 also matches -99.00."""
    codes = filter(_NUMERIC_CODE_PATTERN.fullmatch, missing_codes)
    english_codes = [_FINAL_DECIMAL_COMMA_PATTERN.sub(".", code) for code in codes]
    return parse_numbers(np.array(english_codes, dtype=object), ".").values


def convert_number_column(table: Table, name: str, column: ParsedColumn) -> NumberColumn:
    """Return the values of `column` in the rows of `table`, with yes and no as 1 and 0.

    Raise a FileError if the column, `name`, has other text or no value.
    """
    values = column.values.loc[table.rows]
    text_cells = table.get_column(name)[column.is_text.loc[table.rows]]
    _check_formulas(text_cells)
    if len(text_cells) and values.dropna().isin([0, 1]).all():  # among amounts, "no" is not 0
        binary_values = text_cells.str.lower().map(BINARY_VALUE_BY_WORD).astype(float)
        values = values.combine_first(binary_values)
        text_cells = text_cells[binary_values.isna()]
    if len(text_cells):
        raise _build_text_error(table, text_cells, values, column.decimal)
    if values.count() == 0:
        raise FileError(f"The column {name!r} has no numbers.", "no_data", column=name)
    return values


def _build_text_error(
    table: Table, text_cells: CellColumn, values: NumberColumn, decimal: str
) -> FileError:
    """Return the error for `text_cells`, in a column of `table` whose other cells gave `values`."""
    name = str(text_cells.name)
    other_decimal = THOUSANDS_SEPARATOR_BY_DECIMAL[decimal]
    if (is_number(text_cells, other_decimal) & ~is_number(text_cells, decimal)).all():
        explanation = (
            f" under {name!r}, with the decimal separator {other_decimal!r}, but the numbers are "
            f"being read with {decimal!r}."
        )
        if is_number(table.get_column(name)[values.notna()], other_decimal).all():
            explanation += (
                f" Read that column in a call of its own, with decimal={other_decimal!r}."
            )
            return build_cell_error(text_cells, "decimal_mark", explanation)
        return build_cell_error(text_cells, "not_a_number", f"{explanation} Correct the file.")

    explanation = f" under {name!r}, which is not a number in the column's unit, nor yes or no."
    is_encoding_assumed = table.options.encoding is None and table.sheet.encoding == "cp1252"
    if is_encoding_assumed and not all(map(str.isascii, text_cells)):
        explanation += (
            " The file was decoded as cp1252. If those characters are wrong, pass its `encoding`, "
            "as in encoding='cp1250'."
        )
    settings = _offer_settings_for_text(table, text_cells, values)
    return build_cell_error(text_cells, "not_a_number", explanation, settings)


def _offer_settings_for_text(
    table: Table, text_cells: CellColumn, values: NumberColumn
) -> list[Setting]:
    """Return settings that omit `text_cells`, or none if that would bias a mean of `values`."""
    has_inexact_values = any(map(_INEXACT_VALUE_PATTERN.match, text_cells))
    is_mostly_text = len(text_cells) > values.count()
    may_be_binary = values.nunique() < 2  # such as "M" beside "F", which was read as false
    if has_inexact_values or is_mostly_text or may_be_binary:
        return []
    missing_settings = offer_missing(table, text_cells)
    skip_settings = offer_skip(table, text_cells.index)
    may_be_header = text_cells.index[-1] < values.dropna().index[0]
    return skip_settings + missing_settings if may_be_header else missing_settings + skip_settings


def convert_label_column(table: Table, name: str) -> CellColumn:
    """Return the column `name` of `table` as normalized text, with NaN for a missing value."""
    cells = table.get_column(name)
    label_indices, distinct_cells = pd.factorize(cells.to_numpy())
    labels = pd.Series(map(normalize_text, distinct_cells), dtype=object, name=name)
    if (labels == UNCALCULATED_FORMULA).any():
        _check_formulas(cells)

    kept_labels = set(table.options.keep)
    is_missing = labels.isin(table.options.missing_codes - kept_labels)
    is_error = labels.isin(FORMULA_ERRORS - kept_labels) & ~is_missing
    if is_error.any():
        error_cells = cells[is_error.to_numpy()[label_indices]]
        explanation = ", a formula's error. Correct it, unless the label is unknown."
        settings = offer_missing(table, error_cells)
        raise build_cell_error(error_cells, "error_label", explanation, settings)
    return labels.mask(is_missing).take(label_indices).set_axis(cells.index)


def _check_formulas(cells: CellColumn) -> None:
    """Raise a FileError if any of `cells` is a formula with no stored result."""
    formula_cells = cells[cells == UNCALCULATED_FORMULA]
    if len(formula_cells):
        explanation = ", a formula with no result. Recalculate the workbook and save it."
        raise build_cell_error(formula_cells, "formulas", explanation)
