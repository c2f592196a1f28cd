"""`read_table` parses cells as numbers, labels or missing values, or raises with safe settings."""

import datetime

import numpy as np
import pytest

from tests.helpers.io_files import (
    COSTS,
    COSTS_ROUNDED,
    CSV,
    GERMAN_CSV,
    SINGLE_COLUMN_CSV,
    capture_file_error,
    format_csv,
    insert_row,
    make_cost_csv,
    make_xlsx,
    read_content,
)

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" $5,850 ", "($45.50)", "-$45.50", "$-45.50", "1.2E+05"], [5850, *[-45.5] * 3, 120000]),
        ([" $(45.50)", " $-   ", "45.50-", "−4", "+7", "1e-3"], [-45.5, 0, -45.5, -4, 7, 0.001]),
        (["- €", "12,50 €", "12,- €", "-1.200 €"], [0, 12.5, 12, -1200]),
        (["12,5"], [12.5]),
        (["972,77 kr.", "1.642,18 kr."], [972.77, 1642.18]),
        (["kr. 972,77", "kr. 1.642,18", "kr. -5,00"], [972.77, 1642.18, -5]),
        (["972,77 kr.", "kr. 1.642,18"], [972.77, 1642.18]),
        (["1,200.50", ".5", "1,23,456"], [1200.5, 0.5, 123456]),
        (["$1,200", "$950"], [1200, 950]),
        (["1.200", "3.450", "7", "0.125"], [1.2, 3.45, 7, 0.125]),
        (["0", "12.5%", "50 %", "0"], [0, 0.125, 0.5, 0]),
        (["Yes", "no", "TRUE", "false", "NA", "1"], [1, 0, 1, 0, np.nan, 1]),
        (["5", "", "NA", "N/A", "#N/A", ".", " ", "6"], [5, *[np.nan] * 6, 6]),
    ],
)
@pytest.mark.parametrize("sep", [",", ";", None])
def test_read_table_parses_number_formats(cells, expected, sep):
    rows = [[cell] + ["x"] * bool(sep) for cell in ["cost", *cells]]
    np.testing.assert_array_equal(read_content(format_csv(rows, sep or ","))["cost"], expected)


@pytest.mark.parametrize(
    "cell",
    [
        *["<0.09", "12 to 15", "12-15", "65+", "5k", "2 million", "over 100", "1.2.3", "12,5"],
        *["15%", "€5", "1e999", "(5", "--5", "1/2", "2020-01-02", "Fr.12"],
    ],
)
def test_read_table_never_suggests_missing_for_malformed_number(cell):
    content = insert_row(make_cost_csv(template="${:.2f}"), 4, f'4,"{cell}",Süd')
    error = capture_file_error(content)
    assert (error.cause, error.rows, error.settings) == ("not_a_number", [5], [])
    assert f"Row 5 has {cell!r}" in str(error)
    assert read_content(content, missing=cell)["cost"].dropna().tolist() == COSTS


def test_read_table_does_not_take_first_value_as_header():
    assert capture_file_error(insert_row(CSV, 1, "0,<5,Süd")).settings == []


@pytest.mark.parametrize("cell", ["-", "no", "refused", "#DIV/0!", "inf"])
def test_read_table_suggests_missing_or_skip_for_word_among_numbers(cell):
    content = insert_row(insert_row(CSV, 4, f"4,{cell},Süd"), 8, f"8,{cell},Süd")
    error = capture_file_error(content)
    assert error.settings == [{"missing": [cell]}, {"skip": [5, 9]}]
    for setting in error.settings:
        assert read_content(content, **setting)["cost"].dropna().tolist() == COSTS


@pytest.mark.parametrize(
    "content",
    [
        "id;cost\n1;628,98 zł\n2;12,50 zł\n".encode("cp1250"),
        "id,cost\n1,dead\n2,alive\n3,dead\n",
        "id,cost\n1,M\n2,F\n3,M\n",
        "id,cost\n" + "".join(f"{i},{i}-{i + 9}\n" for i in range(500)),
    ],
    ids=["encoding", "outcome", "F for false", "ranges"],
)
def test_read_table_suggests_no_setting_for_non_numeric_column(content):
    error = capture_file_error(content)
    assert (error.cause, error.settings) == ("not_a_number", [])


def test_read_table_suggests_encoding_for_misdecoded_unit():
    content = "id;cost\n1;972,77 zł\n2;12,50 zł\n".encode("cp1250")
    assert "`encoding`" in str(capture_file_error(content))
    assert read_content(content, encoding="cp1250")["cost"].tolist() == [972.77, 12.5]
    assert "`encoding`" not in str(capture_file_error("id;cost\n1;5\n2;süß\n"))


@pytest.mark.parametrize(
    "cells",
    [["F", "F", "M"], ["no", "died", "no"], ["0", "0", "x"], ["no", "no", "no", "died", "Died"]],
)
def test_read_table_suggests_no_setting_that_erases_binary_value(cells):
    error = capture_file_error(format_csv([["id", "cost"], *enumerate(cells)]))
    assert (error.cause, error.settings) == ("not_a_number", [])


def test_read_table_suggests_missing_for_third_value_of_binary_column():
    error = capture_file_error("id,died\n1,yes\n2,no\n3,unknown\n4,no\n", "died")
    assert error.settings == [{"missing": ["unknown"]}, {"skip": [4]}]


def test_read_table_suggests_no_skip_that_erases_value_of_other_column():
    content = "cost,died\n5,0\n-,1\n7,0\n9,0\n"
    assert capture_file_error(content, ["cost", "died"]).settings == [{"missing": ["-"]}]


@pytest.mark.parametrize("numbers", [["height", "weight", "bmi"], ["bmi", "height"]])
def test_read_table_names_decimal_separator_when_columns_differ(numbers):
    content = 'height,weight,bmi\n"1,54","52,3",22.1\n"1,84","92,3",27.3\n'
    error = capture_file_error(content, numbers)
    assert (error.cause, error.rows) == ("decimal_mark", [2, 3])
    assert "decimal separator" in str(error)
    assert read_content(content, error.column)[error.column].tolist() in (
        [1.54, 1.84],
        [22.1, 27.3],
    )


FILES_WITH_AMBIGUOUS_SEPARATOR = {
    "semicolons": "id;cost\n1;1.200\n2;3.475\n",
    "commas": "id,cost\n1,1.200\n2,3.475\n",
    "one column": "cost\n1.200\n3.475\n",
    "text in a workbook": make_xlsx(a=[["cost"], ["1.200"], ["3.475"]]),
    "euros": "id,cost\n1,1.200 €\n2,3.475 €\n3,45 €\n",
    "beside hundreds": "id,cost\n1,1.200\n2,3.475\n3,950\n",
    "beside a decimal comma": 'age,cost\n"50,5",1.200\n41,3.475\n',
}


@pytest.mark.parametrize(
    "content", FILES_WITH_AMBIGUOUS_SEPARATOR.values(), ids=FILES_WITH_AMBIGUOUS_SEPARATOR
)
def test_read_table_raises_on_ambiguous_decimal_separator(content):
    error = capture_file_error(content)
    assert (error.cause, error.rows) == ("decimal_mark", [2, 3])
    parsed_values = [
        read_content(content, **setting)["cost"].tolist()[:2] for setting in error.settings
    ]
    assert parsed_values == [[1.2, 3.475], [1200, 3475]]


def test_read_table_raises_when_columns_imply_different_separators():
    assert capture_file_error('age,cost\n"50,5","3,512"\n41,"2,950"\n').cause == "decimal_mark"


def test_read_table_infers_decimal_separator():
    assert read_content(make_cost_csv(COSTS_ROUNDED, "{:,.0f}"))["cost"].tolist() == COSTS_ROUNDED
    assert read_content("cost;qaly\n1.200;0,8\n", ["cost", "qaly"])["cost"].tolist() == [1200]
    assert read_content(make_xlsx(a=[["cost"], [1.234], ["2,5"]]))["cost"].tolist() == [1.234, 2.5]


def test_read_table_raises_when_cells_contradict_decimal():
    assert capture_file_error(GERMAN_CSV.replace(" €", ""), decimal=".").rows == list(range(2, 32))


@pytest.mark.parametrize(
    ("content", "codes"),
    [
        (insert_row(CSV, 4, "4,,Süd"), []),
        (insert_row(CSV, 4, "4,,"), []),
        (insert_row(CSV, 4, "P3,,"), []),
        (insert_row(SINGLE_COLUMN_CSV, 4, ""), []),
        (insert_row(SINGLE_COLUMN_CSV, 4, "n/a"), []),
        (insert_row(SINGLE_COLUMN_CSV, 4, "-99.00"), ["", -99]),
    ],
    ids=["empty cell", "only a number", "only an id", "blank row in one column", "text", "code"],
)
def test_read_table_keeps_rows_with_missing_values(content, codes):
    frame = read_content(content, missing=codes)
    assert frame.index[frame["cost"].isna()].tolist() == [5]
    assert frame["cost"].dropna().tolist() == COSTS
    assert "“cost” is missing in 1 row." in frame.attrs["report"]


def test_read_table_gives_same_labels_from_xlsx_and_csv():
    labels = [
        "007",
        7,
        2.5,
        " North\xa0",
        "None",
        12345678901,
        datetime.date(2020, 1, 2),
        None,
        "NA",
    ]
    rows = [["id", 2020], *([label, 1] for label in labels)]
    expected = ["007", "7", "2.5", "North", "None", "12345678901", "2020-01-02", "?", "?"]
    for content in (format_csv(rows), make_xlsx(data=rows)):
        assert read_content(content, "2020", labels="id")["id"].fillna("?").tolist() == expected
        assert read_content(content, "2020", labels="id", keep="NA")["id"].iloc[-1] == "NA"


def test_read_table_normalizes_unicode_labels():
    assert set(read_content("cost,ward\n1,Süd\n2,Su\u0308d\n", labels="ward")["ward"]) == {"Süd"}


@pytest.mark.parametrize(
    ("cells", "code", "expected"),
    [
        (["1", "9,999", "1,250.5", "9.999"], "9,999", [1, np.nan, 1250.5, 9.999]),
        (["1", "1,000", "2"], "1,000", [1, np.nan, 2]),
        (["1", "1.000", "2.5"], "1.000", [1, np.nan, 2.5]),
        (["1%", "-99%", "50%"], "-99%", [0.01, np.nan, 0.5]),
        ([1, 9999, 2.5], "9,999", [1, np.nan, 2.5]),
        ([1, 9.999, 2.5], 9.999, [1, np.nan, 2.5]),
    ],
)
def test_read_table_missing_code_matches_only_equal_cells(cells, code, expected):
    rows = [["id", "cost"], *enumerate(cells)]
    for content in (format_csv(rows), make_xlsx(a=rows)):
        np.testing.assert_array_equal(read_content(content, missing=[code])["cost"], expected)


def test_read_table_raises_on_line_break_in_number():
    assert capture_file_error('id,cost\n1,"1\n200"\n2,6\n').rows == [2]


def test_read_table_keeps_row_numbers_with_line_break_in_cell():
    rows = [["ward", "cost"], ["North_x000D_wing", 5], ["South\r\nwing", 6], ["East", 7]]
    assert read_content(make_xlsx(a=rows))["cost"].to_dict() == {2: 5, 3: 6, 4: 7}


def test_read_table_raises_on_formula_error_as_label():
    content = insert_row(CSV, 4, "4,5,#REF!")
    error = capture_file_error(content, labels="ward")
    assert (error.cause, error.rows) == ("error_label", [5])
    assert read_content(content, labels="ward", **error.settings[0])["ward"].isna().sum() == 1


@pytest.mark.parametrize(
    ("name", "cell", "value", "unit"),
    [
        ("Cost", "12", 12, ""),
        ("Cost ($)", "£12", 12, "£"),
        ("Cost (EUR)", "12", 12, "EUR"),
        ("Cost £", "12", 12, "£"),
        ("Cost (thousand $)", "12", 12, ""),
        ("Cost (adjusted)", "12", 12, ""),
        ("Stay", "12 days", 12, "days"),
        ("Stay in days", "12", 12, "days"),
        ("Visits per 100 days", "12", 12, ""),
        ("Share", "12%", 0.12, "%"),
        ("Share (%)", "12", 12, "%"),
    ],
)
def test_read_table_takes_unit_from_cells_or_header(name, cell, value, unit):
    frame = read_content(f"id,{name}\n1,{cell}\n", name)
    metadata = frame.attrs["columns"][name]
    assert frame[name].item() == value
    assert metadata["unit"] == unit
    assert metadata["divided_by_100"] == (value < 1)
