"""`read_table` omits and reports rows that are not data, and raises on ambiguous rows."""

import warnings

import numpy as np
import pytest

from coarsened.io import FileError, FileWarning
from tests.helpers.io_files import (
    COSTS,
    CSV,
    GERMAN_CSV,
    MEAN_TEXT,
    PROCEDURE_CSV,
    ROWS,
    SINGLE_COLUMN_CSV,
    TOTAL_TEXT,
    capture_file_error,
    format_csv,
    insert_row,
    make_cost_csv,
    make_xlsx,
    read_content,
)

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")


def make_subtotal_csv(label_template, aggregate=sum, summary_first=False, values=COSTS):
    """Return CSV text with `values` in three wards, each with a summary row from `aggregate`.

    `label_template` is formatted with the ward's name to label that row.
    """
    rows = []
    for ward, block in zip("ABC", (values[:10], values[10:11], values[11:]), strict=True):
        summary = [[label_template.format(ward), round(aggregate(block), 2)]]
        data = [[ward, cost] for cost in block]
        rows += summary + data if summary_first else data + summary
    return format_csv([["ward", "cost"], *rows])


FILES_WITH_NON_DATA_ROWS = {
    "total": (CSV + f"Total,{TOTAL_TEXT},\n", [32]),
    "German total": (GERMAN_CSV + "Summe;8.412,00;\n", [32]),
    "weighted average": (CSV + "Grand Total,59220.72,\n", [32]),
    "weighted average under ids": (CSV + "Grand Total,59220.72,all\n", [32]),
    "total under names": (PROCEDURE_CSV + f"Total,{TOTAL_TEXT}\n", [32]),
    "rounded total": (PROCEDURE_CSV + f"Total,{sum(COSTS):.0f}\n", [32]),
    "subtotals of one name": (make_subtotal_csv("Subtotal"), [12, 14, 34]),
    "total in a short row": (CSV + f"Total,{TOTAL_TEXT}\n", [32]),
    "total and average": (CSV + f"Summe,{TOTAL_TEXT},\nMittelwert,{MEAN_TEXT},\n", [32, 33]),
    "median": (CSV + f"Median,{np.median(COSTS)},\n", [32]),
    "statistics": (PROCEDURE_CSV + f"Mean,{MEAN_TEXT}\nSD,900\nN,30\n", [32, 33, 34]),
    "an error in the total": (CSV + "Total,#REF!,\n", [32]),
    "total on top": (insert_row(PROCEDURE_CSV, 1, f"Total,{TOTAL_TEXT}"), [2]),
    "a pivot table's weighted mean": (PROCEDURE_CSV + "Grand Total,2140\n", [32]),
    "an inexact total": (PROCEDURE_CSV + f"Total,{sum(COSTS[1:]):.2f}\n", [32]),
    "a median under names": (PROCEDURE_CSV + "Median,170\n", [32]),
    "workbook": (make_xlsx(data=[*ROWS, [], ["Total", sum(COSTS)]]), [33]),
    "note": (CSV + "\nSource: RAND\n", [33]),
    "padded note": (CSV + "Source: RAND,,\n", [32]),
    "heading": (insert_row(CSV, 9, "Surgery,,"), [10]),
    "repeated header in one column": (insert_row(SINGLE_COLUMN_CSV, 2, "cost"), [3]),
    "repeated header": (insert_row(CSV, 9, "id,cost,ward"), [10]),
}


@pytest.mark.parametrize(
    ("content", "rows"), FILES_WITH_NON_DATA_ROWS.values(), ids=FILES_WITH_NON_DATA_ROWS
)
def test_read_table_omits_and_reports_non_data_rows(content, rows):
    with pytest.warns(FileWarning, match=f"left out row {rows[0]} ") as records:
        frame = read_content(content)
    assert frame["cost"].tolist() == COSTS
    assert list(frame.attrs["left_out"]) == rows
    assert records[0].filename.endswith("io_files.py")
    assert read_content(content, skip=rows)["cost"].tolist() == COSTS


REGION_CSV = "place,year,cost\n" + "".join(
    f"{region},{year},{cost * growth}\n"
    for region, cost in [("Country Total", 410), ("North", 300), ("A", 170), ("B", 130), ("C", 110)]
    for year, growth in [(2019, 1), (2020, 2)]
)
WARD_CSV = "ward,cost\nA,120\nB,340\nC,95\nD,85\nTotal,640\n"
FILES_WITH_AMBIGUOUS_ROWS = {
    "average after a blank row": (CSV + "\nAverage cost,701.00,\n", [33]),
    "unlabelled total": (SINGLE_COLUMN_CSV + f"\n{TOTAL_TEXT}\n", [33]),
    "unlabelled average": (CSV + f",{MEAN_TEXT},\n", [32]),
    "unrounded average": (CSV + f",{np.mean(COSTS):.11f},\n", [32]),
    "subtotal in no known word": (insert_row(CSV, 11, f"Teil,{sum(COSTS[:10]):.2f},"), [12]),
    "subtotals": (make_subtotal_csv("{} Total") + f"Grand Total,{TOTAL_TEXT}\n", [12, 14, 34]),
    "subtotals above": (make_subtotal_csv("Total {}", summary_first=True), [2, 13, 15]),
    "total above subtotals": (
        insert_row(make_subtotal_csv("{} Total"), 1, f"Total,{TOTAL_TEXT}"),
        [13, 15, 35],
    ),
    "pandas' margin": (PROCEDURE_CSV + f"All,{TOTAL_TEXT}\n", [32]),
    "averages of blocks": (make_subtotal_csv("{} Average", np.mean), [12, 14, 34]),
    "subtotals with no label": (make_subtotal_csv(""), [12, 14, 34]),
    "totals of systems": (make_subtotal_csv("SYSTEM TOTAL"), [12, 14, 34]),
    "a numbered column": (insert_row(PROCEDURE_CSV, 1, ",(1)"), [2]),
    "numbered columns": (insert_row(PROCEDURE_CSV, 1, "(1),(2)"), [2]),
    "a footer after a blank row": (
        PROCEDURE_CSV + "\nMean,1300\nSEM,210\nRange,75\nQ1,9\n",
        [33, 34, 35, 36],
    ),
    "statistics before the mean": (PROCEDURE_CSV + f"N,30\nMean,{MEAN_TEXT}\nSD,900\n", [32]),
    "a row below the mean": (PROCEDURE_CSV + f"Mean,{MEAN_TEXT}\nSkewness,2.1\n", [33]),
    "rows between equal totals": (
        WARD_CSV + "Of which:,\nMen,300\nWomen,340\nTotal,640\n",
        [7, 8, 9],
    ),
    "a total with a footnote": (insert_row(PROCEDURE_CSV, 1, "United States Total4,50000"), [2]),
    "a total of something": (PROCEDURE_CSV + "Total cost,2140\n", [32]),
    "a sum on top": (insert_row(SINGLE_COLUMN_CSV, 1, TOTAL_TEXT), [2]),
    "a sum inside": (insert_row(CSV, 9, f"9,{TOTAL_TEXT},Süd"), [10]),
    "a mean": (SINGLE_COLUMN_CSV + f"{MEAN_TEXT}\n", [32]),
    "a sum, then a mean": (SINGLE_COLUMN_CSV + f"{TOTAL_TEXT}\n{MEAN_TEXT}\n", [32]),
    "a sum of events": ("cost\n" + "1\n0\n" * 15 + "15\n", [32]),
    "a total above regions and their parts": (REGION_CSV, [2, 3]),
    "a large last row with no labels": (CSV + ",30000,\n", [32]),
    "inexact totals of systems": (
        make_subtotal_csv("SYSTEM TOTAL", lambda v: sum(v) + 90),
        [12, 14, 34],
    ),
    "subtotals of small counts": (make_subtotal_csv("{} Total", values=[1, 0] * 15), [12, 14, 34]),
    "years under the header": ("cost,qaly\n2024,2024\n100,0.5\n3000,0.6\n", [2]),
    "a row below the total": (PROCEDURE_CSV + f"Total,{TOTAL_TEXT}\nVAT,793\n", [33]),
    "a diagnosis above the total": (PROCEDURE_CSV + "ALL,950\nTotal,9\n", [32]),
    "a record filled in with the mean": (CSV + f"31,{MEAN_TEXT},\n", [32]),
    "averages of small counts": (
        make_subtotal_csv("{} Average", np.mean, values=[1, 4] * 15),
        [12, 14, 34],
    ),
    "totals of single rows": (
        "a,cost\nBus,1611\nA total,1611\nBus,305\nB total,305\nC,1900\n",
        [3, 5],
    ),
    "a mean on top": (insert_row(PROCEDURE_CSV, 1, "Mean,1000"), [2]),
    "a last diagnosis": (PROCEDURE_CSV + "ALL,950\n", [32]),
    "a last rating with no age": ("rating,age,cost\nGood,50,12\nPoor,61,30\nAverage,,14\n", [4]),
    "a year under the header": (insert_row(PROCEDURE_CSV, 1, ",2024"), [2]),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "rows"), FILES_WITH_AMBIGUOUS_ROWS.values(), ids=FILES_WITH_AMBIGUOUS_ROWS
)
def test_read_table_raises_once_for_all_ambiguous_rows(content, rows):
    error = capture_file_error(content)
    assert (error.cause, error.settings) == ("doubtful_rows", [{"skip": rows}, {"keep": rows}])
    assert f"skip={rows}" in str(error)
    with warnings.catch_warnings(action="ignore", category=FileWarning):
        assert set(rows) <= set(read_content(content, keep=rows).index)


FILES_WITH_ONLY_DATA = {
    "a kind of operation": "hip,cost\nPartial,90\nTotal,70\nPartial,80\nTotal,95\n",
    "operations in order": "hip,cost\nPartial,60\nTotal,90\nTotal,70\nTotal,95\n",
    "a word in the middle": insert_row(PROCEDURE_CSV, 9, f"North total,{0.99 * max(COSTS)}"),
    "a category that closes the table": "id,kind,cost\n1,raw,5\n2,raw,9\n3,mean,7\n4,mean,8\n",
    "a state near the foot": insert_row(PROCEDURE_CSV, 28, "SD,950"),
    "a rating with no age": "rating,age,cost\nGood,50,12\nAverage,,14\nPoor,61,30\n",
    "a last N among Y and N": "treated,cost\nY,12\nN,30\nY,14\nN,25\n",
    "an id that starts with N": PROCEDURE_CSV + "N12,950\n",
    "a count of 3 under a 1 and a 2": "id,ward,cost\n1,A,1\n2,A,2\n3,,3\n4,B,5\n5,B,4\n",
    "round prices": "test,cost\nA,100\nB,150\nBilirubin total,250\nD,400\nE,350\nF,450\n",
    "changes that cancel": make_cost_csv([402.25, -170.31, 157.57, 120.07, -229.94, 35.5]),
}


@pytest.mark.parametrize("content", FILES_WITH_ONLY_DATA.values(), ids=FILES_WITH_ONLY_DATA)
def test_read_table_keeps_rows_that_resemble_summaries(content):
    assert len(read_content(content)) == content.count("\n") - 1


@pytest.mark.parametrize(("blank_index", "is_label"), [(2, True), (3, False)])
def test_read_table_searches_three_columns_for_labels(blank_index, is_label):
    last_labels = ["" if j == blank_index else "x" for j in range(4)]
    rows = [[*"abcd", "cost"], *([*"xxxx", cost] for cost in COSTS), [*last_labels, 30000]]
    if is_label:
        assert capture_file_error(format_csv(rows)).rows == [32]
    else:
        assert len(read_content(format_csv(rows))) == 31


@pytest.mark.parametrize(("blank_count", "is_label"), [(9, True), (10, False)])
def test_read_table_requires_label_column_two_thirds_full(blank_count, is_label):
    wards = ["Süd", *[""] * blank_count, *["Süd"] * (28 - blank_count), ""]
    content = format_csv([["ward", "cost"], *zip(wards, [*COSTS[:29], 8000], strict=True)])
    if is_label:
        assert capture_file_error(content).rows == [31]
    else:
        assert len(read_content(content)) == 30


def test_read_table_omits_numbered_totals_in_two_blocks():
    block = "1,A,120\n2,B,340\n3,C,95\n4,D,85\n5,Totaal,640\n"
    content = "nr,ward,cost\n" + block + block.replace("85", "95").replace("640", "650")
    with pytest.warns(FileWarning, match="row 6 .* row 11 "):
        assert read_content(content)["cost"].tolist() == [120, 340, 95, 85, 120, 340, 95, 95]


def test_read_table_ignores_blank_row_before_last_record():
    assert read_content(PROCEDURE_CSV + "\nRepair 30,30000\n")["cost"].tolist() == [*COSTS, 30000]


@pytest.mark.parametrize(("total", "is_sum"), [(1001.9, True), (1002.1, False)])
def test_read_table_detects_sum_within_relative_tolerance(total, is_sum):
    content = f"id,cost\n1,200\n2,300\n3,500\n4,{total}\n"
    if is_sum:
        assert capture_file_error(content).rows == [5]
    else:
        assert len(read_content(content)) == 4


def test_read_table_keeps_sum_of_two_rows():
    assert len(read_content("id,cost\n1,400\n2,600\n3,1000\n")) == 3


@pytest.mark.parametrize(
    ("content", "row"),
    [(insert_row(CSV, 1, ",$,"), 2), (SINGLE_COLUMN_CSV + "\nSource: RAND\n", 33)],
)
def test_read_table_offers_skip_for_text_in_numeric_column(content, row):
    assert {"skip": [row]} in capture_file_error(content).settings
    assert read_content(content, skip=row)["cost"].tolist() == COSTS


def test_read_table_keeps_record_equal_to_numeric_header():
    assert read_content("2020\n5\n2020\n7\n", "2020")["2020"].tolist() == [5, 2020, 7]


def test_read_table_keep_overrides_omission():
    assert len(read_content(PROCEDURE_CSV + "Grand Total,59220.72\n", keep=32)) == 31


def test_read_table_raises_once_for_qualtrics_header_rows():
    extra = 'Response ID,What did you spend in the last 12 months?,Ward\n"{""ImportId"":""id""}",'
    content = insert_row(CSV, 1, extra + '"{""ImportId"":""QID1_TEXT""}",QID2')
    assert capture_file_error(content).settings[0] == {"skip": [2, 3]}
    assert read_content(content, skip=[2, 3])["cost"].tolist() == COSTS


def test_read_table_omits_total_of_binary_column():
    with pytest.warns(FileWarning, match="row 5"):
        frame = read_content("id,died\n1,yes\n2,no\n3,yes\nTotal,2\n", "died")
    assert frame["died"].tolist() == [1, 0, 1]
    assert frame.attrs["columns"]["died"]["yes_no"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw", [lambda rng, n: rng.poisson(2, n), lambda rng, n: rng.integers(2, size=n)]
)
def test_read_table_never_omits_small_counts(draw):
    rng = np.random.default_rng(1)
    error_count = 0
    for n in rng.integers(4, 30, 100):
        rating = rng.choice(["Good", "Average", "Poor", ""], n, p=[0.3, 0.3, 0.3, 0.1])
        rating[[0, -1]] = "Good"
        counts = draw(rng, n).tolist()
        content = format_csv(
            [["id", "rating", "cost"], *zip(range(n), rating, counts, strict=True)]
        )
        try:
            assert read_content(content)["cost"].tolist() == counts
        except FileError:
            error_count += 1
    assert error_count <= 10


@pytest.mark.parametrize(("offset_in_sd", "is_mean"), [(0.0019, True), (0.0021, False)])
def test_read_table_detects_mean_within_tolerance_in_sd(offset_in_sd, is_mean):
    last_value = np.mean(COSTS) + offset_in_sd * np.std(COSTS, ddof=0) * 31 / 30
    content = SINGLE_COLUMN_CSV + f"{last_value:.4f}\n"
    if is_mean:
        assert capture_file_error(content).rows == [32]
    else:
        assert len(read_content(content)) == 31


@pytest.mark.parametrize(("cost", "is_subtotal"), [(20.2, True), (19.8, False)])
def test_read_table_raises_on_unlabeled_rows_at_twice_the_mean(cost, is_subtotal):
    content = f"ward,cost\nA,9\nB,14\n,{cost}\nC,7\nD,10\n"
    if is_subtotal:
        assert capture_file_error(content).rows == [4]
    else:
        assert len(read_content(content)) == 5


@pytest.mark.parametrize(("other_row_count", "is_rare"), [(7, True), (6, False)])
def test_read_table_treats_frequent_summary_word_as_category(other_row_count, is_rare):
    rows = [
        *[f"Knee,{900 + i}" for i in range(other_row_count)],
        "Total hip,50",
        "Total hip,60",
        "Total hip,75",
    ]
    content = "\n".join(["operation,cost", *rows, ""])
    if is_rare:
        assert len(capture_file_error(content).rows) == 3
    else:
        assert len(read_content(content)) == other_row_count + 3


def test_read_table_raises_on_numbered_labels_as_numbers():
    error = capture_file_error("cost\nsite 1\nsite 2\nsite 3\n")
    assert (error.cause, error.column) == ("not_a_number", "cost")
