"""A scan of a workbook's raw content, for what calamine does not report.

calamine allocates every cell up to a sheet's last row and column, so that size is checked before
it runs. It also has no API for formulas, and reads an error in an ods file as 0.
"""

import io
import re
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from coarsened.io._cells import FORMULA_ERRORS, UNCALCULATED_FORMULA
from coarsened.io._errors import MAX_BYTES, MAX_WORKBOOK_CELLS, check_size

ZIP_SIGNATURE = b"PK\x03\x04"  # xlsx and ods
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # xls

# The DIMENSIONS record of a sheet in an xls file ([MS-XLS], section 2.4.90).
_XLS_DIMENSIONS_PATTERN = re.compile(
    rb"""
    \x00\x02 \x0e\x00       # the record's type and length
    ..\x00\x00              # first row
    (..[\x00\x01]\x00)      # row count, at most 65,536
    .\x00                   # first column
    (.[\x00\x01])           # column count, at most 256
    \x00\x00                # reserved
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass
class SheetScan:
    """The extent of a sheet's filled cells, and the text of those that calamine would misread.

    `corrections` is keyed by row number and column number, which start at 1.
    """

    row_count: int = 0
    column_count: int = 0
    corrections: dict[tuple[int, int], str] = field(default_factory=dict)

    def add_cell(self, row: int, column: int, correction: str | None) -> None:
        """Record a filled cell with any `correction`. Raise as soon as the sheet is too large."""
        if correction:
            self.corrections[row, column] = correction
        if row > self.row_count or column > self.column_count:
            self.row_count = max(row, self.row_count)
            self.column_count = max(column, self.column_count)
            _check_cell_count([self])


def scan_workbook(content: bytes, sheet_name: str | None) -> dict[str, SheetScan]:
    """Return scans, by sheet name, of the sheets that calamine may load from `content`.

    Those are all the sheets, except that from an xlsx file it loads only `sheet_name`, if given.
    """
    if content.startswith(OLE_SIGNATURE):
        _check_cell_count(list(_scan_xls(content)))
        return {}  # an xls file needs no corrections
    archive = ZipFile(io.BytesIO(content))
    unpacked_size = sum(member.file_size for member in archive.infolist())
    check_size(unpacked_size, MAX_BYTES, "bytes, unpacked")
    is_ods = "content.xml" in archive.namelist()
    scans = _scan_ods(archive) if is_ods else _scan_xlsx(archive, sheet_name)
    _check_cell_count(scans.values())
    return scans


def _check_cell_count(scans: Collection[SheetScan]) -> None:
    """Raise a FileError if the sheets of `scans` together span too many cells."""
    cell_count = sum(scan.row_count * scan.column_count for scan in scans)
    hint = "Delete any stray cell far from the table."
    check_size(cell_count, MAX_WORKBOOK_CELLS, "cells in the sheets' spans", hint)


def _scan_xls(content: bytes) -> Iterator[SheetScan]:
    """Yield the extent of each sheet of the xls file `content`."""
    for row_count_bytes, column_count_bytes in _XLS_DIMENSIONS_PATTERN.findall(content):
        row_count, column_count = struct.unpack("<IH", row_count_bytes + column_count_bytes)
        yield SheetScan(row_count, column_count)


def _scan_xlsx(archive: ZipFile, sheet_name: str | None) -> dict[str, SheetScan]:
    """Return scans, by name, of the sheet `sheet_name` of the xlsx `archive`, or of every sheet."""
    workbook = ElementTree.parse(archive.open("xl/workbook.xml"))
    relationships = ElementTree.parse(archive.open("xl/_rels/workbook.xml.rels")).getroot()
    target_by_id = {element.get("Id"): element.attrib["Target"] for element in relationships}
    # A program that cannot calculate stores no result, or stores 0 and requests a calculation.
    is_zero_placeholder = workbook.find("{*}calcPr[@fullCalcOnLoad]") is not None
    scans = {}
    for sheet in workbook.iterfind(".//{*}sheet"):
        attributes = _get_local_attributes(sheet)
        if sheet_name in (None, attributes["name"]):
            target = target_by_id[attributes["id"]].removeprefix("/xl/")
            with archive.open(f"xl/{target}") as file:
                scans[attributes["name"]] = _scan_xlsx_sheet(file, is_zero_placeholder)
    return scans


def _scan_xlsx_sheet(file: IO[bytes], is_zero_placeholder: bool) -> SheetScan:
    """Return the scan of the sheet whose XML is in `file`, marking uncalculated formulas."""
    scan = SheetScan()
    for _, element in ElementTree.iterparse(file):
        if not element.tag.endswith("}row"):
            continue
        for cell in element:
            reference = cell.get("r")  # such as "AB12"
            if reference is None or len(cell) == 0:  # a cell with no child has only a format
                continue
            letters = reference.rstrip("0123456789")
            row = int(reference.removeprefix(letters))
            is_uncalculated = _is_uncalculated_formula(cell, is_zero_placeholder)
            correction = UNCALCULATED_FORMULA if is_uncalculated else None
            scan.add_cell(row, _parse_column_letters(letters), correction)
        element.clear()
    return scan


def _is_uncalculated_formula(cell: ElementTree.Element, is_zero_placeholder: bool) -> bool:
    """Return whether the xlsx `cell` is a formula with no result.

    If `is_zero_placeholder`, a stored 0 is not a result.
    """
    if not cell[0].tag.endswith("}f"):
        return False
    result = cell.findtext("{*}v")
    if result == "":
        return cell.get("t") != "str"  # a formula of type string may return ""
    return result is None or (result == "0" and is_zero_placeholder)


@cache
def _parse_column_letters(letters: str) -> int:
    """Return the number of the column `letters`: 1 for "A", and 27 for "AA"."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _scan_ods(archive: ZipFile) -> dict[str, SheetScan]:
    """Return scans, by name, of every sheet of the ods `archive`, marking formula errors."""
    scans = {}
    scan = SheetScan()
    row = 0
    column = 0
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag.endswith("}table"):
            scan = SheetScan()
            scans[_get_local_attributes(element)["name"]] = scan
            row = 0
        elif event == "start" and element.tag.endswith("}table-row"):
            row += int(_get_local_attributes(element).get("number-rows-repeated", 1))
            column = 0
        elif event == "end" and element.tag.endswith("table-cell"):
            attributes = _get_local_attributes(element)
            column += int(attributes.get("number-columns-repeated", 1))
            if "value-type" in attributes:
                text = element.findtext("{*}p", "")
                is_error = text in FORMULA_ERRORS or text.startswith("Err:")
                scan.add_cell(row, column, text if is_error else None)
            element.clear()
    return scans


def _get_local_attributes(element: ElementTree.Element) -> dict[str, str]:
    """Return the attributes of `element`, keyed by their names without a namespace."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}
