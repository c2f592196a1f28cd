"""Text files: decoding, the choice of a delimiter, and splitting into rows."""

import csv
import io
from collections.abc import Iterator
from functools import partial

from bs4 import UnicodeDammit

from coarsened.io._cells import Row, Sheet
from coarsened.io._errors import MAX_TEXT_CELLS, FileError, check_size
from coarsened.io._header import find_header_row
from coarsened.io._options import ReadOptions

DEFAULT_ENCODINGS = ("utf-8", "cp1252")
# In order of priority: the later ones are more likely to occur within a cell.
_DELIMITERS = "\t;|, "
# Splits nothing, because a file that contains it is rejected.
_NO_DELIMITER = "\0"


def open_text_file(content: bytes, options: ReadOptions) -> Sheet:
    """Return the rows of the text file `content`, split by the delimiter that its header has."""
    encodings = [options.encoding] if options.encoding else list(DEFAULT_ENCODINGS)
    decoded = UnicodeDammit(content or b"\n", user_encodings=encodings)
    text = str(decoded.unicode_markup)
    if len(decoded.tried_encodings) > len(encodings) or _NO_DELIMITER in text:
        raise FileError(
            f"The file is neither a workbook nor text in {' or '.join(map(repr, encodings))}. "
            "Save it as CSV UTF-8, or pass Python's name for its `encoding`, such as 'cp1250'.",
            "encoding",
        )

    delimiter = _detect_delimiter(text[: csv.field_size_limit()], options)
    line_count = max(text.count("\n"), text.count("\r"))
    cell_count = line_count + text.count(delimiter or _NO_DELIMITER)
    check_size(cell_count, MAX_TEXT_CELLS, "cells in the file")
    return Sheet(
        iterate_rows=partial(_split_rows, text.encode(), delimiter, strict=True),
        encoding=decoded.original_encoding,
        delimiter=delimiter,
        # R quotes its header. Otherwise an extra cell in each row may come from 1,5 or 1,200.
        may_have_row_names=delimiter != "," or text.startswith('"'),
    )


def _detect_delimiter(sample: str, options: ReadOptions) -> str | None:
    """Return the first delimiter that splits both a header and the rows below it in `sample`.

    Return None for a single column, and the most frequent delimiter if there is no header.
    """
    encoded_sample = sample.encode()
    for delimiter in _DELIMITERS:
        rows = list(_split_rows(encoded_sample, delimiter))
        header_row = find_header_row(rows, options)
        if header_row is None:
            continue
        splits_header = len(rows[header_row - 1]) > 1
        splits_records = any(len(row) > 1 for row in rows[header_row:])
        has_r_row_names = f'\n"1"{delimiter}' in sample
        if splits_records and (splits_header or has_r_row_names):
            return delimiter
    if find_header_row(_split_rows(encoded_sample, None), options):
        return None
    return max(",;\t|", key=sample.count)


def _split_rows(content: bytes, delimiter: str | None, *, strict: bool = False) -> Iterator[Row]:
    """Yield the rows of the UTF-8 `content`. If `strict`, malformed quoting is a FileError.

    pandas' parser is no substitute: it pads short rows and accepts stray quotation marks.
    """
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")  # a quarter of a StringIO's memory
    rows = csv.reader(
        lines, delimiter=delimiter or _NO_DELIMITER, skipinitialspace=True, strict=strict
    )
    row_number = 1
    try:
        for row in rows:
            yield row
            row_number += 1
    except csv.Error as error:
        message = f"Row {row_number} has a stray quotation mark ({error}). Correct the file."
        raise FileError(message, "quotation_mark", [row_number]) from error
