"""The conversion of the book's tables to LaTeX. Only a release builds the PDF itself."""

import re
from typing import NamedTuple

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sphinx.util import texescape

from coarsened_book.display.tables import build_table_html
from tests.helpers.paths import CHAPTERS_DIRECTORY
from tools.sphinx_extensions.supplement import (
    COLUMN_GAP,
    FONT_SIZE,
    LINE_WIDTH,
    convert_table_to_latex,
)

texescape.init()  # as Sphinx's LaTeX builder does


class Column(NamedTuple):
    alignment: str
    width: int


def convert_frame(frame, caption="", **options):
    """Return the LaTeX for the DataFrame `frame`; `options` go to `build_table_html`."""
    html = build_table_html(frame, caption=caption, **options)
    return convert_table_to_latex(BeautifulSoup(html, "html.parser"))


def parse_body_lines(table):
    """Return the lines of the LaTeX `table` between its header and its end."""
    return table.partition("\\endlastfoot\n")[2].splitlines()[:-1]


def parse_columns(table):
    """Return the alignment and the width in characters of each column of the LaTeX `table`."""
    specification = re.search(r"\\begin\{longtable\}.*", table)[0]
    matches = re.findall(r"([LR])\{(\d+)\}", specification)
    return [Column(alignment, int(width)) for alignment, width in matches]


def parse_font_size(table):
    """Return the font size of the LaTeX `table`, in points."""
    return float(re.match(r"\\begin\{booktable\}\{(.*?)\}", table)[1])


def test_convert_table_aligns_text_left_and_numbers_right():
    table = convert_frame(pd.DataFrame({"method": ["Wald"], "width": [1234.5]}), index=False)
    assert parse_body_lines(table) == [r"Wald & 1,234.500 \\*"]
    assert [column.alignment for column in parse_columns(table)] == ["L", "R"]
    assert parse_font_size(table) == FONT_SIZE


def test_convert_table_escapes_special_characters():
    text = "R&D_cost: 95% of $5 #1"
    table = convert_frame(pd.DataFrame({text: [text]}), caption=text, index=False)
    assert table.count(r"R\&D\_cost: 95\% of \$5 \#1") == 3


def test_convert_table_formats_spans_and_groups():
    frame = pd.DataFrame(
        0,
        index=pd.MultiIndex.from_product([["gamma", "normal"], [10, 25]]),
        columns=pd.MultiIndex.from_product([["Wald", "Score"], ["coverage", "width"]]),
    )
    table = convert_frame(frame)
    assert re.findall(r"\\multicolumn\{2\}\{M\{\d+\}\}\{(\w+)\}", table) == ["Wald", "Score"]
    assert re.findall(r"\\cmidrule\(lr\)\{(.*?)\}", table) == ["3-4", "5-6"]
    first_cells = [row.split("&")[0].strip() for row in parse_body_lines(table)]
    assert first_cells == ["gamma", "", r"\addlinespace", "normal", ""]


@pytest.mark.parametrize(("row_count", "expected_breaks"), [(20, []), (21, list(range(4, 18)))])
def test_convert_table_breaks_only_long_tables(row_count, expected_breaks):
    table = convert_frame(pd.DataFrame({"n": range(row_count)}))
    numbered_lines = enumerate(parse_body_lines(table), start=1)
    assert [number for number, line in numbered_lines if not line.endswith("*")] == expected_breaks


def test_convert_table_wraps_text_but_not_numbers():
    number = "0.948 (0.002)"
    table = convert_frame(pd.DataFrame({"note": ["some words " * 30], "p": [number]}), index=False)
    assert parse_columns(table)[1].width >= len(number)
    assert parse_font_size(table) >= 8


def test_convert_table_shrinks_font_to_fit():
    table = convert_frame(pd.DataFrame([[1234.5] * 12]), index=False)
    assert min(column.width for column in parse_columns(table)) >= len("1,234.500")
    table_width = sum(column.width + COLUMN_GAP for column in parse_columns(table))
    assert table_width * parse_font_size(table) <= LINE_WIDTH * FONT_SIZE + 1


@pytest.mark.slow
def test_convert_table_handles_every_stored_table():
    html_outputs = [
        output.get("data", {}).get("text/html", "")
        for path in CHAPTERS_DIRECTORY.glob("*.ipynb")
        for cell in nbformat.read(path, as_version=4).cells
        for output in cell.get("outputs", [])
    ]
    tables = BeautifulSoup("".join(html_outputs), "html.parser").select(".book-table")
    assert tables
    for html in tables:
        table = convert_table_to_latex(html)
        rows = [row for row in parse_body_lines(table) if row != r"\addlinespace"]
        cell_counts = [row.count(" & ") + 1 for row in rows]
        assert cell_counts == [len(parse_columns(table))] * len(html.select("tbody tr")), table
        assert parse_font_size(table) >= 6, table
