"""CSV files and workbooks for the tests of `coarsened.io`."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from coarsened.io import FileError, read_table
from tests.helpers.paths import DATA_DIRECTORY

_RAW_COSTS = pd.read_csv(DATA_DIRECTORY / "rand_inpatient.csv")["inpdol"].head(30)
COSTS = _RAW_COSTS.round(2).tolist()
COSTS_ROUNDED = _RAW_COSTS.round().tolist()


def read_content(content, numbers="cost", **settings):
    """Write `content`, bytes or text, to a temporary file and return `read_table` of it."""
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "bills")
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(file, numbers=numbers, **settings)


def capture_file_error(content, numbers="cost", **settings):
    """Return the FileError that `read_content` must raise with these arguments."""
    with pytest.raises(FileError) as exc_info:
        read_content(content, numbers, **settings)
    return exc_info.value


def format_csv(rows, sep=",", **options):
    """Return `rows` as CSV text with delimiter `sep`. `options` go to `csv.writer`."""
    file = io.StringIO()
    csv.writer(file, delimiter=sep, lineterminator="\n", **options).writerows(rows)
    return file.getvalue()


def make_xlsx(**sheets):
    """Return the bytes of an .xlsx file with the rows of `sheets`. A sheet "hidden" is hidden."""
    book = openpyxl.Workbook()
    file = io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def make_cost_csv(
    values=COSTS, template="{:.2f}", *, sep=",", separators=",.", single_column=False, name="cost"
):
    """Return CSV text with `values`, formatted by `template`, in the column `name`.

    `separators` holds the thousands and decimal separators, and `sep` is the delimiter. Unless
    `single_column`, the file also has the columns "id" and "ward".
    """
    cells = [template.format(value).translate(str.maketrans(",.", separators)) for value in values]
    if single_column:
        return "\n".join([name, *cells, ""])
    return format_csv(
        [["id", name, "ward"], *([i, cell, "Süd"] for i, cell in enumerate(cells, 1))], sep
    )


def insert_row(content, index, row):
    """Return the text `content` with the line `row` inserted at the zero-based `index`."""
    rows = content.splitlines()
    return "\n".join([*rows[:index], row, *rows[index:], ""])


CSV = make_cost_csv()
SINGLE_COLUMN_CSV = make_cost_csv(single_column=True)
GERMAN_CSV = make_cost_csv(template="{:,.2f} €", sep=";", separators=".,")
TOTAL_TEXT = f"{sum(COSTS):.2f}"
MEAN_TEXT = f"{np.mean(COSTS):.2f}"
ROWS = [["id", "cost", "ward"], *([i, cost, "Süd"] for i, cost in enumerate(COSTS, 1))]
PROCEDURE_CSV = format_csv(
    [["procedure", "cost"], *([f"Repair {i}", cost] for i, cost in enumerate(COSTS))]
)
