"""`read_table` reads each dialect and encoding of a file, or raises an error that says why not."""

import csv
import io
import json
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from coarsened.io import FileError, FileWarning, read_table
from tests.helpers.io_files import (
    COSTS,
    CSV,
    GERMAN_CSV,
    PROCEDURE_CSV,
    ROWS,
    SINGLE_COLUMN_CSV,
    TOTAL_TEXT,
    capture_file_error,
    insert_row,
    make_cost_csv,
    make_xlsx,
    read_content,
)
from tests.helpers.paths import DATA_DIRECTORY

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")


def make_r_table(sep, quote='"'):
    """Return the costs as R's `write.table` writes them: row names, with no header for them."""
    rows = [f"{quote}{i}{quote}{sep}{40 + i}{sep}{cost}" for i, cost in enumerate(COSTS, 1)]
    return "\n".join([f"{quote}age{quote}{sep}{quote}cost{quote}", *rows, ""])


EQUIVALENT_FILES = {
    "plain": CSV,
    "one column": SINGLE_COLUMN_CSV,
    "byte-order mark": SINGLE_COLUMN_CSV.encode("utf-8-sig"),
    "byte-order mark and quotes": make_cost_csv(single_column=True, name='"cost"').encode(
        "utf-8-sig"
    ),
    "Windows encoding": CSV.encode("cp1252"),
    "Excel's Unicode text": make_cost_csv(sep="\t").encode("utf-16"),
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "padding": CSV.replace(",", " , "),
    "empty last column": CSV.replace("\n", ",\n"),
    "trailing comma in the header": CSV.replace("ward\n", "ward,\n"),
    "blank rows": insert_row(CSV, 5, "") + ",,\n\n",
    "blank rows after one column": SINGLE_COLUMN_CSV + "\n\n",
    "semicolons": make_cost_csv(sep=";"),
    "Excel's separator line": "sep=;\n" + make_cost_csv(sep=";"),
    "tabs": make_cost_csv(sep="\t"),
    "bars": make_cost_csv(sep="|"),
    "German": make_cost_csv(sep=";", separators=".,"),
    "German thousands and euros": GERMAN_CSV.encode("cp1252"),
    "German, one column": make_cost_csv(separators=".,", single_column=True),
    "thousands, one column": make_cost_csv(template="{:,.2f}", single_column=True),
    "quoted thousands, one column": make_cost_csv(template='"{:,.2f}"', single_column=True),
    "quoted decimal commas": make_cost_csv(separators=".,"),
    "American thousands": make_cost_csv(template="{:,.2f}"),
    "French thousands": make_cost_csv(template="{:,.2f}", separators="\u202f,"),
    "Swiss thousands": make_cost_csv(template="CHF {:,.2f}", separators="'."),
    "dollar signs": make_cost_csv(template="${:,.2f}"),
    "euro signs": make_cost_csv(template="{:.2f}\xa0€"),
    "a unit in every cell": make_cost_csv(template="{:.2f} kr."),
    "scientific": make_cost_csv(template="{:.6E}"),
    "title": "Bills\n\n" + CSV,
    "padded title": "Bills,,\n" + CSV,
    "the name as a title": "Cost\n\n" + CSV,
    "the name in a title": "Mean cost, by ward; 2020\n" + GERMAN_CSV,
    "a title over one column": "Cost, in euros\n"
    + make_cost_csv(separators=".,", single_column=True),
    "the name over a date": "Cost\n2020-01-02\n" + CSV,
    "the name in a preamble": "Outcome,cost\n" + CSV,
    "blank first row": "\n" + CSV,
    "name in another case": make_cost_csv(name=" COST "),
    "R's write.table": make_r_table(" "),
    "R, one column": '"cost"\n' + "".join(f'"{i}" {cost}\n' for i, cost in enumerate(COSTS, 1)),
    "R, with commas": make_r_table(","),
    "R, with bare tabs": make_r_table("\t", ""),
    "a line break in a cell": CSV.replace("Süd", '"Süd\nOst"'),
    "a procedure": PROCEDURE_CSV.replace("Repair 20", "Knee replacement total"),
    "a rating in every row": CSV.replace("Süd", "average"),
    "a rating in a row with a gap": CSV.replace("\n7,", "\n,").replace("Süd", "Average"),
    "a procedure with no code": CSV.replace("\n7,", "\n,").replace("Süd", "Total knee"),
    "a path that ends in a backslash": CSV.replace("Süd", '"C:\\data\\"'),
    "aligned by spaces": "".join(f"{i:>4} {cost:>9} {ward:<6}\n" for i, cost, ward in ROWS),
    "workbook": make_xlsx(data=ROWS),
    "second sheet": make_xlsx(notes=[["About"]], empty=[], data=[["Bills"], [], *ROWS]),
    "a hidden copy": make_xlsx(hidden=ROWS[:5], data=ROWS),
    "numbers stored as text": make_xlsx(data=csv.reader(io.StringIO(GERMAN_CSV), delimiter=";")),
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_read_table_reads_equivalent_files_identically(content):
    assert read_content(content)["cost"].tolist() == COSTS


@pytest.mark.parametrize("file", ["rand_inpatient", "rand_year1", "epilepsy"])
def test_read_table_matches_pandas_on_bundled_data(file):
    expected = pd.read_csv(DATA_DIRECTORY / f"{file}.csv")
    expected = expected.select_dtypes("number")
    frame = read_table(DATA_DIRECTORY / f"{file}.csv", numbers=expected.columns)
    np.testing.assert_allclose(frame, expected, rtol=1e-12)


def test_read_table_keeps_requested_names_and_row_numbers():
    content = 'Title\n\nID, Average  Charge \n"a\nb",5\n\nc,7\n'
    frame = read_content(content, "average charge", labels="id")
    assert frame.to_dict() == {"average charge": {4: 5, 6: 7}, "id": {4: "a b", 6: "c"}}
    assert frame["average charge"].dtype == float
    assert frame.attrs["header_row"] == 3


def test_read_table_does_not_take_data_row_as_header():
    assert read_content("status,died\ndied,yes\nhome,no\n", "died")["died"].tolist() == [1, 0]


SPACE_ALIGNED_TEXT = "id  cost  age\n1   120   54\n2         61\n3   95    47\n4         70\n"
MALFORMED_FILES = {
    "unquoted thousands": (insert_row(CSV, 9, "9,$1,980,Süd"), "ragged_rows", [10]),
    "split before an empty cell": (insert_row(CSV, 9, "9,$1,980,"), "ragged_rows", [10]),
    "split in most rows": (
        "id,cost,note\n1,950,\n2,1,980,\n3,2,400,\n4,3,100,\n5,70,\n",
        "ragged_rows",
        [3, 4, 5],
    ),
    "split in every row": ("id,cost,note\n2,1,980,\n3,2,400,\n", "ragged_rows", [2, 3]),
    "split at the decimals": ("id,cost\n1,382,93\n2,12,50\n3,7,25\n", "ragged_rows", [2, 3, 4]),
    "split in an earlier column": ("fee,cost,note\n950,5,\n1,980,7.5,\n", "ragged_rows", [3]),
    "short row": (insert_row(CSV, 9, "950,4"), "ragged_rows", [10]),
    "an id alone": (insert_row(CSV, 9, "P3"), "ragged_rows", [10]),
    "aligned by spaces, with blanks": (SPACE_ALIGNED_TEXT, "ragged_rows", [3, 5]),
    "open quotation mark": (CSV.replace(",Süd", ',"Süd', 2), "quotation_mark", [2]),
    "two stray quotes": (
        'id,cost,note\n1,5,\n2,6,"said no\n3,7,\n4,8,12"\n',
        "quotation_mark",
        [3],
    ),
    "stray quotes in short rows": ('id,cost,a,b\n1,5\n2,6,"no\n3,7,1"\n', "ragged_rows", [2, 3]),
    "text after a quotation mark": ('id,cost,note\n1,5,\n2,6,"6\\" nail"\n', "quotation_mark", [3]),
    "a range below one column": (SINGLE_COLUMN_CSV + "\n12 to 15\n", "not_a_number", [33]),
    "ditto marks": ('ward,cost\nA,5\n",6\n",7\nB,8\n",9\n",3\n', "quotation_mark", [3, 5]),
    "two columns of one name": (CSV.replace("ward", "cost"), "repeated_column", []),
    "no rows": ("id,cost\n", "no_data", []),
    "only a note": ("id,cost,ward\nNone yet\n", "no_data", []),
    "no numbers": ("id,cost\n1,\n2,NA\n", "no_data", []),
    "empty": ("", "no_column", []),
    "part of a name": (make_cost_csv(name="mean cost"), "no_column", []),
    "binary": (bytes(range(256)), "encoding", []),
    "truncated workbook": (make_xlsx(a=ROWS)[:900], "damaged", []),
}


@pytest.mark.parametrize(
    ("content", "cause", "rows"), MALFORMED_FILES.values(), ids=MALFORMED_FILES
)
def test_read_table_raises_with_all_malformed_rows(content, cause, rows):
    error = capture_file_error(content)
    assert (error.cause, error.rows) == (cause, rows)
    assert all(str(row) in str(error).partition(" ha")[0] for row in rows)


def test_read_table_lists_available_columns_when_one_is_missing():
    error = capture_file_error("Bills\n" + make_cost_csv(name="charge", sep=";"))
    assert "'id', 'charge' and 'ward'" in str(error)
    assert "'x' and 'y'" in str(capture_file_error(make_xlsx(a=[["x", "y"]], b=[])))


@pytest.mark.parametrize(
    "content",
    [CSV, "A title, with, more, cells, than, the header\n" + CSV, make_xlsx(a=[["x"]], b=ROWS)],
    ids=["plain", "long title", "workbook"],
)
def test_read_table_names_first_absent_column(content):
    error = capture_file_error(content, labels=["ward", "person", "site"])
    assert (error.cause, error.column) == ("no_column", "person")
    assert "lacks ['person', 'site']," in str(error)


@pytest.mark.parametrize(
    "content",
    [
        CSV.replace("Süd", "Süd,checked", 1),
        CSV.replace("Süd\n", "Süd,\n"),
        CSV.replace(",Süd", "", 12),
        CSV.replace("Süd", '"1 High St, Headingley, Leeds\nYorkshire"'),
    ],
    ids=["one more cell", "trailing commas", "last cells not written", "an address"],
)
def test_read_table_keep_accepts_ragged_rows(content):
    settings = capture_file_error(content).settings[0]
    assert read_content(content, **settings)["cost"].tolist() == COSTS


def test_file_error_settings_include_arguments_and_survive_pickling():
    original = capture_file_error(SINGLE_COLUMN_CSV + f"0\n{TOTAL_TEXT}\n", skip=32, keep="NA")
    error = pickle.loads(pickle.dumps(original))
    assert error.settings == [{"skip": [32, 33]}, {"keep": ["NA", 33]}]
    assert "skip=[32, 33]" in str(error)


def test_file_error_message_truncates_long_row_list():
    error = capture_file_error(CSV + "31,5,Süd,checked\n" * 500)
    assert error.settings == [{"keep": list(range(32, 532))}]
    assert len(str(error)) < 600


@pytest.mark.parametrize(
    "settings",
    [
        {"numbers": []},
        {"numbers": 2},
        {"labels": "cost"},
        {"decimal": ";"},
        {"sheet": "a"},
        {"skip": "3"},
    ],
)
def test_read_table_names_invalid_argument(settings):
    with pytest.raises((ValueError, TypeError), match=f"`{next(iter(settings))}`"):
        read_content(CSV, **settings)


@pytest.mark.parametrize(
    ("file_encoding", "encoding", "expected"),
    [
        ("utf-8", None, "utf-8"),
        ("utf-16", None, "utf-16le"),
        ("utf-8-sig", "utf-8-sig", "utf-8"),
        ("utf-16-le", "utf-16-le", "utf-16-le"),
        ("cp1250", "cp1250", "cp1250"),
    ],
)
def test_read_table_decodes_and_records_encoding(file_encoding, encoding, expected):
    frame = read_content(
        "cost;city\n5;Łódź\n".encode(file_encoding), labels="city", encoding=encoding
    )
    assert (frame["city"].tolist(), frame.attrs["encoding"]) == (["Łódź"], expected)


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_read_table_raises_on_undecodable_bytes_despite_detector(monkeypatch, encoding):
    detector = SimpleNamespace(detect=lambda content: {"encoding": "iso-8859-1"})
    monkeypatch.setattr("bs4.dammit.chardet_module", detector)
    content = "cost;city\n5;Piešťany\n".encode("cp1250")
    assert capture_file_error(content, encoding=encoding).cause == "encoding"


def test_read_table_raises_on_unknown_encoding():
    error = capture_file_error(CSV, encoding="utf-9")
    assert error.cause == "encoding"
    assert "'utf-9'" in str(error)


@pytest.mark.parametrize(
    ("suffix", "reader"), [(".sav", "read_spss"), (".DTA", "read_stata"), (".sas7bdat", "read_sas")]
)
def test_read_table_suggests_pandas_for_statistical_formats(tmp_path, suffix, reader):
    file = tmp_path / f"bills{suffix}"
    file.write_bytes(bytes(range(256)))
    with pytest.raises(FileError, match=f"{suffix} file with pandas.{reader}"):
        read_table(file, numbers="cost")


def test_read_table_keeps_spaces_in_label_with_escaped_quote():
    assert read_content('cost,nail\n1,"5"" , long"\n', labels="nail")["nail"].item() == '5" , long'


@pytest.mark.parametrize(("title_row_count", "is_found"), [(999, True), (1000, False)])
def test_read_table_searches_first_thousand_rows_for_header(title_row_count, is_found):
    content = "Title\n" * title_row_count + CSV
    if is_found:
        assert len(read_content(content)) == 30
    else:
        assert capture_file_error(content).cause == "no_column"


def test_read_table_attrs_are_json_with_report():
    with pytest.warns(FileWarning):
        frame = read_content((GERMAN_CSV + "Summe;8.412,00 €;\n").encode("cp1252"), skip=2)
    metadata = json.loads(json.dumps(frame.attrs))
    assert (metadata["encoding"], metadata["separator"]) == ("cp1252", ";")
    assert metadata["columns"]["cost"]["unit"] == "€"
    assert metadata["report"] == [
        "We read 29 rows of bills (rows 3 to 31).",
        "We took its encoding to be cp1252.",
        "In “cost”, the decimal mark is a comma.",
        "We left out row 2 (by choice) and row 32 (a summary, “Summe 8.412,00 €”).",
    ]


@pytest.mark.slow
def test_import_requires_files_extra_only_for_io():
    script = "import sys; sys.modules['bs4'] = None; import coarsened; print('ok')"
    script += "; import coarsened.io"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "ok\n"
    assert 'pip install ".[files]"' in result.stderr
