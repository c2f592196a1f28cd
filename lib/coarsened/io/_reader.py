"""`read_table`, which runs the reader's stages in order."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from coarsened.io._cells import RowNumbers, Sheet
from coarsened.io._columns import (
    ParsedColumn,
    convert_label_column,
    convert_number_column,
    parse_column,
)
from coarsened.io._decimal_separator import infer_decimal_separator
from coarsened.io._errors import MAX_BYTES, FileError, FileWarning, check_size
from coarsened.io._layout import check_row_shapes, find_notes, find_repeated_headers
from coarsened.io._metadata import build_metadata, describe_excluded_rows
from coarsened.io._options import ReadOptions, convert_to_list
from coarsened.io._row_errors import build_row_error, offer_keep, offer_skip
from coarsened.io._summary_rows import find_summary_rows
from coarsened.io._table import Table, build_table
from coarsened.io._text_files import open_text_file
from coarsened.io._workbooks import is_workbook, open_workbook

_PANDAS_READER_BY_SUFFIX = {".sav": "read_spss", ".dta": "read_stata", ".sas7bdat": "read_sas"}


def read_table(
    path: str | os.PathLike[str],
    *,
    numbers: str | Iterable[str],
    labels: str | Iterable[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    missing: str | float | Iterable[str | float] = (),
    skip: int | Iterable[int] = (),
    keep: int | str | Iterable[int | str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read the named columns of a text file or a workbook, leaving out totals and notes.

    Parameters
    ----------
    path : str or path
        A delimited text file, such as CSV, or an xlsx, xls or ods workbook, of up to 500 MB.
    numbers, labels : str or iterable of str
        Columns to read as floats, and as text. Case and spacing do not matter.
    sheet, decimal, encoding : str, optional
        The sheet, the decimal separator and the encoding, if an error asks for them.
    missing : str, float or iterable of them, optional
        Codes for a missing value, besides an empty cell, ``NA``, ``N/A`` and the like.
    skip, keep : int or iterable of int, optional
        Numbers of the rows to exclude, and of the rows to read as data. `keep` also takes labels
        that would otherwise be read as missing, such as ``"NA"``.

    Returns
    -------
    pandas.DataFrame
        The columns under the names given, indexed by the spreadsheet's row numbers.
        :doc:`/chapters/files` has an example, and describes the ``attrs``, errors and warnings.
    """
    options = ReadOptions(
        numbers=convert_to_list(numbers),
        labels=convert_to_list(labels),
        sheet=sheet,
        decimal=decimal,
        missing=convert_to_list(missing),
        skip=convert_to_list(skip),
        keep=convert_to_list(keep),
        encoding=encoding,
    )
    path = Path(path).expanduser()
    table = build_table(_open_sheet(path, options), options)

    is_blank = table.cell_counts["filled"].to_numpy() == 0
    is_skipped = table.rows.isin(options.skip)
    blank_rows = table.rows[is_blank & ~is_skipped]
    skipped_rows = table.rows[is_skipped & ~is_blank]
    table = table.drop_rows(table.rows[is_blank | is_skipped])

    decimal = options.decimal or infer_decimal_separator(table)
    parsed_columns = {name: parse_column(table, name, decimal) for name in options.numbers}
    values = pd.DataFrame({name: column.values for name, column in parsed_columns.items()})
    reason_by_row = _find_non_data_rows(table, values, blank_rows)
    table = table.drop_rows(reason_by_row)
    check_row_shapes(table)

    frame = _build_frame(table, parsed_columns, blank_rows)
    excluded_rows = describe_excluded_rows(table, reason_by_row)
    excluded_rows |= dict.fromkeys(skipped_rows, "by choice")
    metadata = build_metadata(frame, table, parsed_columns, excluded_rows, path.name)
    frame.attrs.update(metadata.items())
    if reason_by_row:
        message = f"{metadata['report'][-1]} Use `keep` to include them, or `skip` to confirm."
        warnings.warn(message, FileWarning, stacklevel=2)
    return frame


def _open_sheet(path: Path, options: ReadOptions) -> Sheet:
    """Return the rows of the text file at `path`, or of the workbook's sheet with the columns."""
    if pandas_reader := _PANDAS_READER_BY_SUFFIX.get(path.suffix.lower()):
        raise FileError(f"Read a {path.suffix} file with pandas.{pandas_reader}.", "format")
    check_size(path.stat().st_size, MAX_BYTES, "bytes in the file")
    content = path.read_bytes()
    if is_workbook(content):
        return open_workbook(content, options)
    if options.sheet is not None:
        raise ValueError(
            f"`sheet` must be None, because {path.name} is not a workbook; got {options.sheet!r}."
        )
    return open_text_file(content, options)


def _find_non_data_rows(
    table: Table, values: pd.DataFrame, blank_rows: RowNumbers
) -> dict[int, str]:
    """Return the reason for excluding each row of `table` that is not data, by row number.

    `values` has the numeric columns. Raise a FileError for ambiguous rows that are not in `keep`.
    """
    reason_by_row = dict.fromkeys(find_notes(table, blank_rows), "a note")
    reason_by_row |= dict.fromkeys(find_repeated_headers(table), "the header again")
    table = table.drop_rows(reason_by_row)
    summary_rows = find_summary_rows(table, values.loc[table.rows])
    reason_by_row |= dict.fromkeys(summary_rows.certain, "a summary")

    ambiguous_rows = summary_rows.ambiguous.difference(table.options.kept_rows)
    if len(ambiguous_rows):
        table = table.drop_rows(summary_rows.certain)
        raise _build_ambiguity_error(table, ambiguous_rows, summary_rows.explanation)
    for row in table.options.kept_rows:
        reason_by_row.pop(row, None)
    return reason_by_row


def _build_ambiguity_error(table: Table, rows: RowNumbers, explanation: str) -> FileError:
    """Return the error for `rows` of `table` that may be summaries, followed by `explanation`."""
    skip_settings = offer_skip(table, rows)
    if not skip_settings:
        explanation += " Delete any summary from the file."
    settings = skip_settings + offer_keep(table, rows)
    return build_row_error(table, rows, "doubtful_rows", explanation, settings)


def _build_frame(
    table: Table, parsed_columns: dict[str, ParsedColumn], blank_rows: RowNumbers
) -> pd.DataFrame:
    """Return the requested columns of `table`, of which the numeric ones are `parsed_columns`.

    If the file has a single column, each of `blank_rows` above the last record is a missing value.
    """
    numbers = {
        name: convert_number_column(table, name, parsed_columns[name])
        for name in table.options.numbers
    }
    labels = {name: convert_label_column(table, name) for name in table.options.labels}
    frame = pd.DataFrame(numbers | labels)
    if len(table.named_columns) > 1:
        return frame
    missing_rows = blank_rows[blank_rows < frame.index[-1]]
    return frame.reindex(frame.index.union(missing_rows))
