"""Batches of rows as flat arrays, so that a long file takes little Python code for each row.

Rows may differ in length. Only one batch at a time holds the columns that were not requested.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd

from coarsened.io._cells import Row

_BATCH_CELL_COUNT = 100_000


class RowBatch:
    """Consecutive rows from the number `first_row`. Its DataFrames are indexed by row number.

    `cells` has the cells of each row in turn, and `cell_counts` has the length of each row.
    """

    def __init__(self, cells: list[str], cell_counts: list[int], first_row: int) -> None:
        self._untrimmed_cells = cells
        # The last element, "", stands for every cell beyond the end of a short row.
        self._cells = np.fromiter(chain(map(str.strip, cells), [""]), object, len(cells) + 1)
        self._cell_counts = np.array(cell_counts, dtype=np.intp)
        self._row_stops = self._cell_counts.cumsum()
        self._row_starts = self._row_stops - self._cell_counts
        self._rows = pd.RangeIndex(first_row, first_row + len(cell_counts), name="row")

    def select_columns(self, columns: list[int]) -> pd.DataFrame:
        """Return the trimmed cells at the indices `columns`, with "" where a row is too short."""
        indices = self._row_starts[:, np.newaxis] + columns
        indices[indices >= self._row_stops[:, np.newaxis]] = -1
        return pd.DataFrame(self._cells[indices], self._rows, columns, dtype=object, copy=False)

    def count_cells(self) -> pd.DataFrame:
        """Return each row's number of cells, ``all``, and of those that are ``filled``."""
        filled_before = np.concatenate([[0], (self._cells != "").cumsum()])
        filled_counts = filled_before[self._row_stops] - filled_before[self._row_starts]
        return pd.DataFrame({"all": self._cell_counts, "filled": filled_counts}, self._rows)

    def find_cells_containing(self, keywords: Sequence[str]) -> pd.DataFrame:
        """Return the ``column`` and untrimmed ``text`` of cells with any lowercase `keywords`."""
        cells = self._untrimmed_cells
        lowercase_text = " ".join(cells).lower()
        is_match = np.zeros(len(cells), dtype=bool)
        for keyword in keywords:
            if keyword in lowercase_text:  # far faster than a search of each cell
                is_match |= [keyword in cell.lower() for cell in cells]
        indices = np.flatnonzero(is_match)
        row_indices = self._row_stops.searchsorted(indices, side="right")
        rows = self._rows[row_indices]
        matches = {
            "column": indices - self._row_starts[row_indices],
            "text": pd.Series([cells[index] for index in indices], rows, dtype=object),
        }
        return pd.DataFrame(matches, rows)


def iterate_batches(
    rows: Iterator[Row], *, first_row: int, column_count: int
) -> Iterator[RowBatch]:
    """Yield `rows` of about `column_count` cells in one or more batches; the last may be empty.

    `first_row` is the number of the first of `rows`.
    """
    batch_row_count = max(_BATCH_CELL_COUNT // column_count, 1)
    while True:
        cells: list[str] = []
        cell_counts = []
        for row in islice(rows, batch_row_count):
            cells += row
            cell_counts.append(len(row))
        yield RowBatch(cells, cell_counts, first_row)
        if len(cell_counts) < batch_row_count:
            return
        first_row += batch_row_count
