"""`read_table` on .xlsx, .xls and .ods workbooks: sheets, formulas and size limits."""

import datetime
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table

from coarsened.io import FileWarning
from tests.helpers.io_files import COSTS, ROWS, capture_file_error, make_xlsx, read_content

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")
FORMULA_ROWS = [["id", "cost"], [1, 5], [2, "=B2*2"], [3, "=B2-5"]]


def make_xls(**sheets):
    """Return the bytes of an .xls file with the rows of `sheets`."""
    book = xlwt.Workbook()
    file = io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
    book.save(file)
    return file.getvalue()


def make_ods(**sheets):
    """Return the bytes of an .ods file with the rows of `sheets`."""
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="odf") as writer:
        for name, rows in sheets.items():
            cells = pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)
            cells.to_excel(writer, sheet_name=name, header=False, index=False)
    return file.getvalue()


def make_xlsxwriter_xlsx(rows, results=()):
    """Return an .xlsx file of `rows` whose formulas cache `results`, or else the placeholder 0."""
    file, results = io.BytesIO(), iter(results)
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if str(cell).startswith("="):
                    sheet.write_formula(i, j, cell, None, next(results, 0))
                else:
                    sheet.write(i, j, cell)
    return file.getvalue()


def edit_workbook_part(content, part, transform_xml):
    """Return the workbook `content` with `transform_xml` applied to the archive member `part`."""
    source = zipfile.ZipFile(io.BytesIO(content))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            xml = source.read(name).decode()
            assert name != part or transform_xml(xml) != xml
            archive.writestr(name, transform_xml(xml) if name == part else xml)
    return file.getvalue()


def make_openxlsx_xlsx(rows):
    """Return an .xlsx file of `rows` with formulas as R's openxlsx writes them."""

    def transform_xml(xml):
        return re.sub(r"><f>(.*?)</f><v ?/>", r' t="str"><f>\1</f>', xml)

    return edit_workbook_part(make_xlsx(a=rows), "xl/worksheets/sheet1.xml", transform_xml)


def make_prefixed_xlsx(rows):
    """Return an .xlsx file of `rows` whose XML elements have a namespace prefix."""

    def transform_xml(xml):
        return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")

    return edit_workbook_part(make_xlsx(a=rows), "xl/worksheets/sheet1.xml", transform_xml)


@pytest.mark.parametrize("make_workbook", [make_xlsx, make_xls, make_ods])
def test_read_table_reads_each_workbook_format(make_workbook):
    rows = [["Bills"], [], *([None, *row] for row in ROWS), [None, "Total", 1.234]]
    with pytest.warns(FileWarning, match="row 34 "):
        frame = read_content(make_workbook(about=[["Notes"]], data=rows), labels=["id", "ward"])
    assert frame.to_numpy().tolist() == [[cost, str(i), ward] for i, cost, ward in ROWS[1:]]
    assert (frame.index[0], frame.attrs["sheet"], frame.attrs["encoding"]) == (4, "data", None)


@pytest.mark.parametrize("make_workbook", [make_xlsx, make_xls, make_ods])
def test_read_table_raises_on_ambiguous_or_unknown_sheet(make_workbook):
    content = make_workbook(a=ROWS, b=ROWS[:4])
    for error in (capture_file_error(content), capture_file_error(content, sheet="c")):
        assert (error.cause, error.settings) == ("sheet", [{"sheet": "a"}, {"sheet": "b"}])
    assert len(read_content(content, sheet="b")) == 3


def test_read_table_parses_only_requested_xlsx_sheet():
    content = make_xlsx(a=ROWS, b=ROWS)
    content = edit_workbook_part(content, "xl/worksheets/sheet2.xml", lambda xml: xml[:500])
    assert capture_file_error(content).cause == "damaged"
    assert read_content(content, sheet="a")["cost"].tolist() == COSTS


def test_read_table_reads_hidden_sheet_by_name():
    assert len(read_content(make_xlsx(a=ROWS, hidden=ROWS[:4]), sheet="hidden")) == 3


@pytest.mark.parametrize(
    ("cell", "expected_text"), [("#DIV/0!", "#DIV/0!"), (datetime.date(2020, 1, 2), "2020-01-02")]
)
def test_read_table_raises_on_error_and_date_cells(cell, expected_text):
    with pytest.raises(ValueError, match=f"Row 32 has '{expected_text}"):
        read_content(make_xlsx(data=[*ROWS, [31, cell, "Süd"]]))


@pytest.mark.parametrize(
    "make_workbook",
    [lambda rows: make_xlsx(a=rows), make_xlsxwriter_xlsx, make_openxlsx_xlsx, make_prefixed_xlsx],
)
def test_read_table_raises_on_uncalculated_formulas_it_needs(make_workbook):
    for error in (
        capture_file_error(make_workbook(FORMULA_ROWS)),
        capture_file_error(make_workbook(FORMULA_ROWS), "id", labels="cost"),
    ):
        assert (error.cause, error.rows) == ("formulas", [3, 4])
    assert read_content(make_workbook(FORMULA_ROWS), "id")["id"].tolist() == [1, 2, 3]
    with pytest.warns(FileWarning, match="row 32 "):
        frame = read_content(make_workbook([*ROWS, ["Total", "=SUM(B2:B31)"]]))
    assert frame["cost"].tolist() == COSTS


def test_read_table_reads_zero_and_empty_formula_results():
    content = make_xlsxwriter_xlsx([*FORMULA_ROWS, [4, '=""']], [10, 0, "TEXT"])
    content = edit_workbook_part(
        content, "xl/workbook.xml", lambda xml: xml.replace('fullCalcOnLoad="1"', "")
    )
    content = edit_workbook_part(
        content, "xl/worksheets/sheet1.xml", lambda xml: xml.replace("TEXT", "")
    )
    assert read_content(content)["cost"].fillna(-1).tolist() == [5, 10, 0, -1]


def test_read_table_raises_on_ods_error_stored_as_zero():
    # pandas writes no text for 0.
    content = make_ods(a=[["id", "cost"], [1, 5], [2, 0], [3, 7]])
    content = edit_workbook_part(
        content, "content.xml", lambda xml: xml.replace("p></text", "p>#DIV/0!</text")
    )
    error = capture_file_error(content)
    assert (error.cause, error.rows) == ("not_a_number", [3])


def test_read_table_raises_on_oversized_uncompressed_workbook():
    file = io.BytesIO(make_xlsx(data=ROWS))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("xl/large.xml", "")
        archive.getinfo("xl/large.xml").file_size = 500_000_001
    with pytest.raises(ValueError, match="bytes, unpacked; the limit is 500,000,000"):
        read_content(file.getvalue())


def test_read_table_xlsx_cell_limit_counts_values_not_formats():
    book = openpyxl.load_workbook(io.BytesIO(make_xlsx(a=ROWS)))
    formatted = io.BytesIO()
    filled = io.BytesIO()
    book["a"]["XFD1048576"].number_format = "0.00"
    book.save(formatted)
    assert read_content(formatted.getvalue())["cost"].tolist() == COSTS
    book["a"]["XFD1048576"] = 1
    book.save(filled)
    with pytest.raises(ValueError, match=r"17,179,869,184 cells.*stray cell"):
        read_content(filled.getvalue())


@pytest.mark.parametrize("value", [{}, {"valuetype": "float", "value": 1}], ids=["empty", "filled"])
def test_read_table_ods_cell_limit_ignores_empty_cells(value):
    book = opendocument.load(io.BytesIO(make_ods(a=ROWS)))
    file = io.BytesIO()
    blank_rows = table.TableRow(numberrowsrepeated=19_969)
    last_row = table.TableRow()
    blank_rows.addElement(table.TableCell(numbercolumnsrepeated=1000))
    last_row.addElement(table.TableCell(numbercolumnsrepeated=999))
    last_row.addElement(table.TableCell(**value))
    for row in (blank_rows, last_row):
        book.getElementsByType(table.Table)[0].addElement(row)
    book.write(file)
    if value:
        message = str(capture_file_error(file.getvalue()))
        assert "20,001,000 cells in the sheets' spans; the limit is 20,000,000" in message
    else:
        assert read_content(file.getvalue())["cost"].tolist() == COSTS


def test_read_table_xls_cell_limit_sums_over_sheets():
    book = xlwt.Workbook()
    file = io.BytesIO()
    for name in "ab":
        book.add_sheet(name).write(0, 0, "cost")
        book.get_sheet(name).write(65_535, 255, 1)
    book.save(file)
    assert "33,554,432 cells" in str(capture_file_error(file.getvalue()))
