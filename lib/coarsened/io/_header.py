"""The search for the header: the row that has every requested column name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from coarsened.io._cells import BINARY_VALUE_BY_WORD, Row, Sheet, normalize_name, normalize_text
from coarsened.io._errors import MAX_LISTED_ITEMS, FileError
from coarsened.io._options import ReadOptions
from coarsened.text import listed

MAX_HEADER_ROW = 1000

# A number with any symbols before it and any unit after it, such as $1,200 or 12kg.
_NUMBER_LIKE_PATTERN = re.compile(r"\W*\d[\d.,']*\D*")


def find_header_row(rows: Iterable[Row], options: ReadOptions) -> int | None:
    """Return the number of the header among `rows`, or None if no row has all `options.names`.

    A title may also have the names, so the header is the last such row above the first values.
    """
    required_keys = set(map(normalize_name, options.names))
    skipped_rows = set(options.skip)
    header_row = None
    for row_number, row in enumerate(islice(rows, MAX_HEADER_ROW), start=1):
        if row_number in skipped_rows:
            continue
        keys = set(map(normalize_name, set(row)))
        if header_row and any(map(_is_value, keys)):
            break
        if required_keys <= keys:
            header_row = row_number
    return header_row


def _is_value(key: str) -> bool:
    """Return whether the normalized cell `key` resembles a number, or is a word for yes or no."""
    return key in BINARY_VALUE_BY_WORD or bool(_NUMBER_LIKE_PATTERN.fullmatch(key))


def find_column_indices(header: Row, names: list[str]) -> dict[str, int]:
    """Return the index in `header` of each of `names`. An exact match has priority."""
    indices_by_key = defaultdict(list)
    for index, cell in enumerate(header):
        indices_by_key[normalize_name(cell)].append(index)
    index_by_name = {}
    for name in names:
        matches = indices_by_key[normalize_name(name)]
        exact_matches = [index for index in matches if header[index] == name]
        matches = exact_matches or matches
        if len(matches) > 1:
            message = f"{len(matches)} columns are named {name!r}. Rename all but one."
            raise FileError(message, "repeated_column", column=name)
        index_by_name[name] = matches[0]
    return index_by_name


def build_no_column_error(sheets: Iterable[Sheet], options: ReadOptions) -> FileError:
    """Return the error for `sheets` with no header, which describes the nearest row to one.

    That row has the most of `options.names`, and then the most cells.
    """

    def find_absent_names(row: Row) -> list[str]:
        keys = set(map(normalize_name, row))
        return [name for name in options.names if normalize_name(name) not in keys]

    skipped_rows = set(options.skip)
    candidates: list[Row] = []
    for sheet in sheets:
        for row_number, row in enumerate(islice(sheet.iterate_rows(), MAX_HEADER_ROW), start=1):
            if row_number not in skipped_rows:
                candidates.append([normalize_text(cell) for cell in row if cell.strip()])
    nearest_row = min(
        candidates, key=lambda row: (len(find_absent_names(row)), -len(row)), default=[]
    )
    absent_names = find_absent_names(nearest_row)
    present_cells = listed(map(repr, nearest_row), MAX_LISTED_ITEMS) or "no cells"
    message = (
        f"No row has every column name. The closest match lacks {absent_names}, and has "
        f"{present_cells}."
    )
    return FileError(message, "no_column", column=absent_names[0])
