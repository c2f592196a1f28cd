"""Workbooks (xlsx, xls and ods): loading with calamine, and the choice of a sheet."""

import io
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile

import python_calamine as calamine

from coarsened.io._cells import STORED_POINT, Row, Sheet
from coarsened.io._errors import FileError
from coarsened.io._header import build_no_column_error, find_header_row
from coarsened.io._options import ReadOptions
from coarsened.io._workbook_scan import OLE_SIGNATURE, ZIP_SIGNATURE, SheetScan, scan_workbook
from coarsened.text import listed

# A KeyError means that a member of the archive is absent.
_DAMAGE_ERRORS = calamine.CalamineError, BadZipFile, zlib.error, ElementTree.ParseError, KeyError


def is_workbook(content: bytes) -> bool:
    """Return whether `content` starts as an xlsx, xls or ods file does."""
    return content.startswith((ZIP_SIGNATURE, OLE_SIGNATURE))


def open_workbook(content: bytes, options: ReadOptions) -> Sheet:
    """Return the sheet of `content` that `options` names, or else the only one with the columns."""
    sheets = _load_sheets(content, options.sheet)
    matches = _select_sheets_with_header(sheets, options)
    if len(matches) == 1:
        return matches[0]

    if options.sheet is not None:  # the error lists the other sheets that have the columns
        sheets += _load_sheets(content, None)
        matches = _select_sheets_with_header(sheets, options)
    if not matches:
        raise build_no_column_error(sheets, options)
    names = [sheet.name for sheet in matches]
    raise FileError(
        f"`sheet` must name one of the sheets with the columns, {listed(map(repr, names))}; "
        f"got {options.sheet!r}.",
        "sheet",
        settings=[{"sheet": name} for name in names],
    )


def _select_sheets_with_header(sheets: list[Sheet], options: ReadOptions) -> list[Sheet]:
    """Return those of `sheets` in which a row has all `options.names`."""
    return [sheet for sheet in sheets if find_header_row(sheet.iterate_rows(), options)]


def _load_sheets(content: bytes, sheet_name: str | None) -> list[Sheet]:
    """Return the sheet `sheet_name` of `content`, if it exists; for None, every visible sheet."""
    try:
        scans = scan_workbook(content, sheet_name)
        workbook = calamine.load_workbook(io.BytesIO(content))
        sheets = []
        for metadata in workbook.sheets_metadata:
            is_visible = metadata.visible == calamine.SheetVisibleEnum.Visible
            if metadata.name == sheet_name or (sheet_name is None and is_visible):
                scan = scans.get(metadata.name, SheetScan())
                sheets.append(_load_sheet(workbook, metadata.name, scan))
    except _DAMAGE_ERRORS as error:
        raise FileError(f"The workbook is damaged or locked: {error}", "damaged") from error
    return sheets


def _load_sheet(workbook: calamine.CalamineWorkbook, name: str, scan: SheetScan) -> Sheet:
    """Return the sheet `name` of `workbook`, with the corrections in `scan`."""
    worksheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows = worksheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (row_number, column_number), text in scan.corrections.items():
        # calamine takes a formula with no result as empty, so it may lie beyond the last value.
        rows.extend([] for _ in range(row_number - len(rows)))
        row = rows[row_number - 1]
        row.extend([""] * (column_number - len(row)))
        row[column_number - 1] = text
    return Sheet(partial(_format_rows, rows), name=name)


def _format_rows(rows: list[list[Any]]) -> Iterator[Row]:
    """Yield each of calamine's `rows` as text."""
    for row in rows:
        yield list(map(_format_cell, row))


def _format_cell(value: object) -> str:
    """Return a cell's `value` as a CSV file would have it, but with STORED_POINT in a number."""
    match value:
        case str():
            return value.replace("\0", " ")
        case float():
            return repr(value).removesuffix(".0").replace(".", STORED_POINT)
        case calamine.CellError():
            return value.value
        case _:  # an integer, a boolean, a date or a time
            return str(value).upper()
