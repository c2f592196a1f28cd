"""The number formats, tables and data sets that the chapters share."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import coarsened_book as book
from coarsened_book.display.tables import build_table_html


def render_rows(frame, formats=None, **options):
    """Return the text of each cell of the HTML table of `frame`, as a list of rows."""
    soup = BeautifulSoup(build_table_html(frame, formats, caption="", **options), "html.parser")
    return [[cell.text for cell in row.select("th, td")] for row in soup.select("tr")]


@pytest.mark.parametrize(
    ("value", "spec", "expected"),
    [
        (-1.5, ".1f", "−1.5"),
        (-1e-17, ".3f", "0.000"),
        (1e-17, "+.1%", "0.0%"),
        (-0.004, ".3f", "−0.004"),
        (1e-5, ".0e", "1e−05"),
        (-np.inf, ".1f", "−∞"),
    ],
)
def test_number_formats_signs(value, spec, expected):
    assert book.number(value, spec) == expected


def test_dollars_escapes_currency_symbol():
    assert book.dollars(-9620.8) == r"−\$9,621"


def test_with_error_parenthesizes_error():
    assert book.with_error(0.9481, 0.0022) == "0.948 (0.002)"


def test_table_spans_columns_and_groups_rows():
    frame = pd.DataFrame(
        [[0.95, 3.14], [np.nan, -2.0]],
        index=pd.MultiIndex.from_product([["gamma"], [10, 25]], names=["truth", "n"]),
        columns=pd.MultiIndex.from_product([["wald"], ["coverage", "width"]]),
    )
    assert render_rows(frame, {"width": "{:.1f}"}) == [
        ["", "", "wald"],
        ["truth", "n", "coverage", "width"],
        ["gamma", "10", "0.950", "3.1"],
        ["", "25", "–", "−2.0"],
    ]


def test_table_escapes_html():
    text = "<b>a & b</b> from $1 to $2"
    assert render_rows(pd.DataFrame({text: [text]}), index=False) == [[text], [text]]


def test_table_escapes_math_delimiters():
    html = build_table_html(pd.DataFrame({"label": [r"\(x\) and $y$"]}), caption="")
    assert not {r"\(", r"\)", "$y"} & {html[i : i + 2] for i in range(len(html))}


def test_table_raises_on_unknown_format_key():
    with pytest.raises(ValueError, match="widht"):
        render_rows(pd.DataFrame({"width": [1.0]}), {"widht": "{:.1f}"})


def test_datasets_have_documented_sizes():
    sizes = {name: len(values) for name, values in book.rand_populations().items()}
    assert sizes == {"meddol": 5638, "outpdol": 5638, "mdvis": 5638, "inpdol": 1823}
    person_years = book.rand_person_years()
    assert (len(person_years), person_years["person"].nunique()) == (20_190, 5912)
    first_year = person_years[person_years["year"] == 1].drop(columns="year").reset_index(drop=True)
    pd.testing.assert_frame_equal(first_year, book.rand_year1())
    assert book.epilepsy()["treatment"].value_counts().to_dict() == {"placebo": 28, "progabide": 31}
    assert len(book.published()) == 120
