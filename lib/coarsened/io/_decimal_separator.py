"""Inference of the one decimal separator that a table's numeric columns share."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from coarsened.io._cells import CellColumn
from coarsened.io._numbers import parse_numbers
from coarsened.io._row_errors import build_cell_error
from coarsened.io._table import SAMPLE_ROW_COUNT, Table
from coarsened.typing import Mask

# A comma before one or two digits, which cannot separate thousands.
_DECIMAL_COMMA_PATTERN = re.compile(r"\d,\d\d?\b")
# Dollars or pounds with a comma, which by convention separates thousands.
_ENGLISH_AMOUNT_PATTERN = re.compile(r"[$£].*,")


def infer_decimal_separator(table: Table) -> str:
    """Return "." or ",", whichever makes more cells of `table` numbers.

    A tie is an error if it affects a value, unless a convention makes 1,200 twelve hundred.
    """
    cells = _sample_cells_with_separator(table)
    is_valid_with_point = is_number(cells, ".")
    is_valid_with_comma = is_number(cells, ",")
    if is_valid_with_comma.sum() > is_valid_with_point.sum():
        return ","
    is_tie = is_valid_with_comma.sum() == is_valid_with_point.sum()
    ambiguous_cells = cells[is_valid_with_point & is_valid_with_comma]
    if is_tie and len(ambiguous_cells) and not _has_thousands_commas(table, ambiguous_cells):
        explanation = ", which may have a decimal or a thousands separator."
        settings = [{"decimal": "."}, {"decimal": ","}]
        raise build_cell_error(ambiguous_cells, "decimal_mark", explanation, settings)
    return "."


def is_number(cells: CellColumn, decimal: str) -> Mask:
    """Return whether each of `cells` is a number if its decimal separator is `decimal`."""
    return ~np.isnan(parse_numbers(cells.to_numpy(), decimal).values)


def _sample_cells_with_separator(table: Table) -> CellColumn:
    """Return the first cells of the numeric columns of `table` that have a point or a comma."""
    missing_codes = table.options.missing_codes
    samples = []
    for name in table.options.numbers:
        cells = table.get_column(name)
        indices = (
            index
            for index, cell in enumerate(cells.to_numpy())
            if ("." in cell or "," in cell) and cell not in missing_codes
        )
        samples.append(cells.take(list(islice(indices, SAMPLE_ROW_COUNT))))
    return pd.concat(samples).sort_index(kind="stable").head(SAMPLE_ROW_COUNT)


def _has_thousands_commas(table: Table, ambiguous_cells: CellColumn) -> bool:
    """Return whether a convention shows that commas separate thousands in `ambiguous_cells`.

    They do in dollars and pounds, and in a comma-separated `table` with no decimal comma.
    """
    if any(map(_ENGLISH_AMOUNT_PATTERN.search, ambiguous_cells)):
        return True
    if table.sheet.delimiter != "," or any("." in cell for cell in ambiguous_cells):
        return False
    sample = table.read_full_rows(table.rows[:SAMPLE_ROW_COUNT])
    return not any(_DECIMAL_COMMA_PATTERN.search(" ".join(row)) for row in sample.values())
