"""The table below a header: the columns that the reader needs, and the length of each row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import pandas as pd

from coarsened.io._batches import iterate_batches
from coarsened.io._cells import CellColumn, Row, RowNumbers, Sheet, normalize_text
from coarsened.io._header import build_no_column_error, find_column_indices, find_header_row
from coarsened.io._options import ReadOptions
from coarsened.io._summary_labels import SUMMARY_KEYWORDS

SAMPLE_ROW_COUNT = 1000  # the rows from which a file's conventions are inferred
MAX_LABEL_COLUMNS = 3
# A cell that contains one of these is recorded, whichever column it is in.
_KEYWORDS = ("\n", *SUMMARY_KEYWORDS)


@dataclass(frozen=True)
class Table:
    """The rows of `sheet` below its header. Every DataFrame is indexed by row number.

    Attributes
    ----------
    header : list of str
        The name of each column. That of R's row names, if `has_row_names`, is "".
    column_by_name : dict
        The index of each requested column.
    cells : DataFrame
        The trimmed cells of the requested columns and `label_columns`, by column index.
    label_columns : list of int
        The indices of the first columns outside `options.numbers`, which identify a row.
    cell_counts : DataFrame
        Each row's number of cells, ``all``, and of those that are ``filled``.
    keyword_cells : DataFrame
        The ``column`` index and ``text`` of each cell with a line break or a summary keyword.
    """

    sheet: Sheet
    options: ReadOptions
    header_row: int
    header: Row
    has_row_names: bool
    column_by_name: dict[str, int]
    label_columns: list[int]
    cells: pd.DataFrame
    cell_counts: pd.DataFrame
    keyword_cells: pd.DataFrame

    @property
    def rows(self) -> RowNumbers:
        """The row numbers, in ascending order."""
        return self.cells.index

    @property
    def named_columns(self) -> list[int]:
        """The indices of the columns that have a name in the header."""
        return _find_named_columns(self.header)

    def get_column(self, name: str) -> CellColumn:
        """Return the cells of the requested column `name`."""
        return self.cells[self.column_by_name[name]].rename(name)

    def drop_rows(self, rows: Iterable[int]) -> Self:
        """Return the table without `rows`, which need not all be in it."""
        rows = list(rows)
        if not rows:
            return self
        is_kept = ~self.rows.isin(rows)
        return replace(
            self,
            cells=self.cells[is_kept],
            cell_counts=self.cell_counts[is_kept],
            keyword_cells=self.keyword_cells[~self.keyword_cells.index.isin(rows)],
        )

    def read_full_rows(self, rows: Iterable[int]) -> dict[int, Row]:
        """Return every cell of `rows`, by row number. It reads the sheet up to the last of them."""
        requested_rows = set(rows)
        leading_rows = islice(self.sheet.iterate_rows(), max(requested_rows, default=0))
        numbered_rows = enumerate(leading_rows, start=1)
        return {number: row for number, row in numbered_rows if number in requested_rows}


def build_table(sheet: Sheet, options: ReadOptions) -> Table:
    """Return every row of `sheet` below the header, including blank and skipped rows."""
    header_row = find_header_row(sheet.iterate_rows(), options)
    if header_row is None:
        raise build_no_column_error([sheet], options)
    rows = islice(sheet.iterate_rows(), header_row - 1, None)
    header = list(map(normalize_text, next(rows)))
    has_row_names = _detect_row_names(sheet, header_row, len(header), options)
    if has_row_names:
        header.insert(0, "")

    column_by_name = find_column_indices(header, options.names)
    number_columns = [column_by_name[name] for name in options.numbers]
    label_columns = _select_label_columns(header, number_columns)
    columns = sorted({*column_by_name.values(), *label_columns})

    cell_frames = []
    count_frames = []
    keyword_frames = []
    for batch in iterate_batches(rows, first_row=header_row + 1, column_count=len(header)):
        cell_frames.append(batch.select_columns(columns))
        count_frames.append(batch.count_cells())
        keyword_frames.append(batch.find_cells_containing(_KEYWORDS))
    return Table(
        sheet=sheet,
        options=options,
        header_row=header_row,
        header=header,
        has_row_names=has_row_names,
        column_by_name=column_by_name,
        label_columns=label_columns,
        cells=pd.concat(cell_frames),
        cell_counts=pd.concat(count_frames),
        keyword_cells=pd.concat(keyword_frames),
    )


def _detect_row_names(
    sheet: Sheet, header_row: int, column_count: int, options: ReadOptions
) -> bool:
    """Return whether each row starts with a name that the header lacks, as R writes a table.

    The header is row `header_row` of `sheet`, and has `column_count` cells.
    """
    if not sheet.may_have_row_names:
        return False
    skipped_rows = set(options.skip)
    sample = islice(sheet.iterate_rows(), header_row, header_row + SAMPLE_ROW_COUNT)
    records = [
        row
        for row_number, row in enumerate(sample, start=header_row + 1)
        if "".join(row).strip() and row_number not in skipped_rows
    ]
    has_extra_cell = all(len(row) == column_count + 1 for row in records)
    has_trailing_delimiter = all(row[-1] == "" for row in records)
    return has_extra_cell and not has_trailing_delimiter


def _find_named_columns(header: Row) -> list[int]:
    """Return the indices of the cells of `header` that are not empty."""
    return [index for index, name in enumerate(header) if name]


def _select_label_columns(header: Row, number_columns: list[int]) -> list[int]:
    """Return the indices of the first columns under `header` that are not `number_columns`."""
    named_columns = _find_named_columns(header)
    first_column = max(named_columns[0] - 1, 0)  # a column of row labels often has no name
    columns = range(first_column, named_columns[-1] + 1)
    return [index for index in columns if index not in number_columns][:MAX_LABEL_COLUMNS]
