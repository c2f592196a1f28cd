"""Errors that name rows of a table, and the settings that they offer."""

from collections.abc import Sequence

from coarsened.io._cells import BINARY_VALUE_BY_WORD, CellColumn, RowNumbers, normalize_text
from coarsened.io._errors import MAX_LISTED_ITEMS, FileError, Setting
from coarsened.io._table import Table
from coarsened.text import listed

_MAX_QUOTED_CHARACTERS = 80
_MAX_QUOTED_ROWS = 4
_BINARY_CELLS = {"0", "1", *BINARY_VALUE_BY_WORD}


def build_cell_error(
    cells: CellColumn, cause: str, explanation: str, settings: Sequence[Setting] = ()
) -> FileError:
    """Return an error that quotes `cells`, continues with `explanation`, and offers `settings`."""
    rows = cells.index.unique().tolist()
    message = _format_message(rows, cells.unique().tolist(), explanation, settings)
    column = None if cells.name is None else str(cells.name)
    return FileError(message, cause, rows, settings, column)


def build_row_error(
    table: Table, rows: RowNumbers, cause: str, explanation: str, settings: Sequence[Setting]
) -> FileError:
    """Return an error that quotes the first `rows` of `table` in full, as `build_cell_error`."""
    quoted_rows = table.read_full_rows(rows[:_MAX_QUOTED_ROWS])
    texts = [" | ".join(row) for row in quoted_rows.values()]
    if len(rows) > _MAX_QUOTED_ROWS:
        explanation = f", among others{explanation}"
    message = _format_message(rows.tolist(), texts, explanation, settings)
    return FileError(message, cause, rows.tolist(), settings)


def offer_keep(table: Table, rows: RowNumbers) -> list[Setting]:
    """Return the setting that adds `rows` to the `keep` with which `table` was read."""
    return [{"keep": table.options.keep + rows.tolist()}]


def offer_missing(table: Table, cells: CellColumn) -> list[Setting]:
    """Return the setting that adds `cells` to the `missing` with which `table` was read."""
    return [{"missing": [*table.options.missing, *sorted(set(cells))]}]


def offer_skip(table: Table, rows: RowNumbers) -> list[Setting]:
    """Return the setting that adds `rows` to the `skip` with which `table` was read.

    Return no setting if that would remove one of the two values of a requested binary column.
    """
    remaining_table = table.drop_rows(rows)
    for name in table.options.names:
        values = _get_distinct_values(table, name)
        is_categorical = name in table.options.labels or values <= _BINARY_CELLS
        is_binary = is_categorical and len(values) == 2
        if is_binary and _get_distinct_values(remaining_table, name) != values:
            return []
    return [{"skip": table.options.skip + rows.tolist()}]


def _get_distinct_values(table: Table, name: str) -> set[str]:
    """Return the distinct cells of the column `name`, in lowercase and without missing codes."""
    cells = set(table.get_column(name).unique()) - table.options.missing_codes
    return {cell.lower() for cell in cells}


def _format_message(
    rows: list[int], texts: list[str], explanation: str, settings: Sequence[Setting]
) -> str:
    """Return "Rows 2 and 3 have 'a' and 'b'" for `rows` and `texts`, then the other arguments."""
    if len(rows) == 1:
        subject = f"Row {rows[0]} has"
    else:
        subject = f"Rows {listed(rows, MAX_LISTED_ITEMS)} have"
    quotations = listed(repr(normalize_text(text)[:_MAX_QUOTED_CHARACTERS]) for text in texts)
    message = f"{subject} {quotations}{explanation}"
    if not settings:
        return message
    arguments = [f"{key}={value!r}" for setting in settings for key, value in setting.items()]
    alternatives = " or ".join(arguments)
    if alternatives.count(",") >= MAX_LISTED_ITEMS:
        alternatives = "one of this error's `settings`"
    return f"{message} Pass {alternatives}."
