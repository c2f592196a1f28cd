"""The result's `attrs`, which record how a file was read."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from coarsened.io._cells import normalize_text
from coarsened.io._columns import ParsedColumn
from coarsened.io._numbers import CURRENCY_PATTERN
from coarsened.io._table import Table
from coarsened.text import counted, listed

type Metadata = dict[str, Any]

_MAX_QUOTED_CHARACTERS = 40
_MAX_REPORTED_ROWS = 10
# A unit that ends a column's name: "Cost (EUR)", "Stay in days" or "cost_£", but not
# "Cost (thousand $)" or "Visits per 100 days".
_HEADER_UNIT_PATTERN = re.compile(
    rf"""
    (?: [(\[] | \ in\  | ^\w+[\ _] )     # a bracket, " in ", or a name of one word
    (?: in\  )?
    (?P<unit>
        {CURRENCY_PATTERN.pattern}
      | %
      | (?:second|minute|hour|day|night|week|month|year)s
      | [km]?g | [cm]m | ml
    )
    [)\]]? $
    """,
    re.VERBOSE,
)


def describe_excluded_rows(table: Table, reason_by_row: Mapping[int, str]) -> dict[int, str]:
    """Return `reason_by_row` with the start of each row of `table` quoted after its reason."""
    descriptions = {}
    for row, cells in table.read_full_rows(reason_by_row).items():
        text = normalize_text(" ".join(cells))[:_MAX_QUOTED_CHARACTERS]
        descriptions[row] = f"{reason_by_row[row]}, “{text}”"
    return descriptions


def build_metadata(
    frame: pd.DataFrame,
    table: Table,
    parsed_columns: Mapping[str, ParsedColumn],
    excluded_rows: Mapping[int, str],
    file_name: str,
) -> Metadata:
    """Return the `attrs` of `frame`, which was read from `table` in the file `file_name`.

    `parsed_columns` has the numeric columns by name, and `excluded_rows` has descriptions by row.
    """
    columns: dict[str, Metadata] = {name: {} for name in frame.columns}
    for name, column in parsed_columns.items():
        columns[name] = {
            "decimal": column.decimal,
            "unit": column.unit or _find_header_unit(table, name),
            "divided_by_100": column.unit == "%",
            # Any other text in a numeric column has raised an error.
            "yes_no": bool(column.is_text.loc[table.rows].any()),
        }
    for name in frame.columns:
        columns[name]["missing"] = int(frame[name].isna().sum())
    metadata = {
        "file": file_name,
        "sheet": table.sheet.name,
        "encoding": table.sheet.encoding,
        "separator": table.sheet.delimiter,
        "header_row": table.header_row,
        "row_names": table.has_row_names,
        "columns": columns,
        "left_out": dict(sorted(excluded_rows.items())),
    }
    return metadata | {"report": list(_write_report(frame, metadata))}


def _find_header_unit(table: Table, name: str) -> str:
    """Return the unit in the header of the column `name` of `table`, or ""."""
    header_cell = table.header[table.column_by_name[name]]
    match = _HEADER_UNIT_PATTERN.search(header_cell)
    return match["unit"] if match else ""


def _write_report(frame: pd.DataFrame, metadata: Metadata) -> Iterator[str]:
    """Yield sentences on how `frame` was read, from `metadata`. Excluded rows are in the last."""
    source = metadata["file"]
    if metadata["sheet"]:
        source = f"sheet “{metadata['sheet']}” of {source}"
    row_range = f"rows {frame.index[0]} to {frame.index[-1]}"
    yield f"We read {counted(len(frame), 'row')} of {source} ({row_range})."
    if metadata["encoding"] not in (None, "utf-8"):
        yield f"We took its encoding to be {metadata['encoding']}."
    for name, column in metadata["columns"].items():
        if column.get("yes_no"):
            yield f"In “{name}”, yes or true counts as 1, and no or false as 0."
        if column.get("decimal") == ",":
            yield f"In “{name}”, the decimal mark is a comma."
        if column.get("divided_by_100"):
            yield f"In “{name}”, percentages were divided by 100."
        if column["missing"]:
            yield f"“{name}” is missing in {counted(column['missing'], 'row')}."
    if metadata["left_out"]:
        rows = [f"row {row} ({reason})" for row, reason in metadata["left_out"].items()]
        yield f"We left out {listed(rows, _MAX_REPORTED_ROWS)}."
