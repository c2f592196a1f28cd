"""Rows that their layout shows not to be records: notes, repeated headers and malformed rows."""

import re

import numpy as np
import pandas as pd

from coarsened.io._cells import RowNumbers
from coarsened.io._row_errors import build_row_error, offer_keep
from coarsened.io._table import Table
from coarsened.typing import Mask

# A label column is required if at least this fraction of the rows fill it.
MIN_REQUIRED_FILL_RATE = 2 / 3

# One word with a digit or #, such as P3 or #12, which may identify a record with no values.
_IDENTIFIER_PATTERN = re.compile(r"\S*[\d#]\S*")


def find_missing_labels(table: Table) -> Mask:
    """Return whether each row leaves each required label column empty; shape (rows, columns).

    Only rows with a cell in a numeric column count toward whether a label column is required.
    """
    is_filled = table.cells[table.label_columns].to_numpy() != ""
    has_number_cell = _has_number_cell(table)
    filled_counts = (is_filled & has_number_cell[:, np.newaxis]).sum(axis=0)
    is_required = filled_counts >= MIN_REQUIRED_FILL_RATE * max(int(has_number_cell.sum()), 1)
    return ~is_filled[:, is_required]


def _has_number_cell(table: Table) -> Mask:
    """Return whether each row of `table` fills any of the numeric columns."""
    columns = [table.get_column(name).to_numpy() for name in table.options.numbers]
    return np.any([column != "" for column in columns], axis=0)


def find_notes(table: Table, blank_rows: RowNumbers) -> RowNumbers:
    """Return the rows of `table` that are headings or footnotes: text alone in a row.

    Such text may also be the label of a record whose value is missing. So a note must lack another
    required label, be too short for a record, or follow one of `blank_rows` below every number.
    """
    has_number_cell = _has_number_cell(table)
    candidates = table.cell_counts[(table.cell_counts["filled"] == 1) & ~has_number_cell]
    if candidates.empty:
        return candidates.index

    full_rows = table.read_full_rows(candidates.index)
    texts = pd.Series({row: "".join(cells).strip() for row, cells in full_rows.items()})
    record_labels = table.cells.loc[has_number_cell, table.label_columns].to_numpy().ravel()
    is_label = texts.isin(record_labels) | texts.isin(table.options.missing_codes)
    is_identifier = texts.str.fullmatch(_IDENTIFIER_PATTERN)

    has_several_labels = find_missing_labels(table).shape[1] > 1
    is_short = candidates["all"] <= table.named_columns[-1]
    closing_blank_rows = blank_rows[blank_rows > table.rows[has_number_cell].max()]
    is_below_table = candidates.index > closing_blank_rows.min()
    is_note = ~is_label & ~is_identifier & (is_short | is_below_table | has_several_labels)
    return candidates.index[is_note]


def find_repeated_headers(table: Table) -> RowNumbers:
    """Return the rows of `table` that repeat its header in the requested and label columns."""
    names = [table.header[int(column)] for column in table.cells.columns]
    if "".join(names).isdigit():  # a record may equal a header such as 2020
        return table.rows[:0]
    is_equal = table.cells.to_numpy() == np.array(names, dtype=object)
    return table.rows[is_equal.all(axis=1)]


def check_row_shapes(table: Table) -> None:
    """Raise a FileError if quotation marks or delimiters seem to have merged or split cells."""
    delimiter = table.sheet.delimiter
    if delimiter is None:
        return
    unchecked_table = table.drop_rows(table.options.kept_rows)
    min_cell_count = table.named_columns[-1] + 1

    # Two stray quotation marks enclose the line break and the delimiters between them.
    texts = unchecked_table.keyword_cells["text"]
    is_merged = [("\n" in text) and text.count(delimiter) + 1 >= min_cell_count for text in texts]
    merged_rows = texts.index[is_merged].unique()
    if len(merged_rows):
        explanation = ", which may be several rows between stray quotation marks."
        settings = offer_keep(table, merged_rows)
        raise build_row_error(table, merged_rows, "quotation_mark", explanation, settings)

    cell_counts = unchecked_table.cell_counts["all"]
    ragged_rows = cell_counts.index[~cell_counts.between(min_cell_count, len(table.header))]
    if len(ragged_rows):
        explanation = (
            f", but the header has {min_cell_count} cells. Correct the file, unless each cell is "
            "in its column."
        )
        settings = offer_keep(table, ragged_rows)
        raise build_row_error(table, ragged_rows, "ragged_rows", explanation, settings)
