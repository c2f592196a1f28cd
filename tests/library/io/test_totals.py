"""`read_table` tells totals from records by arithmetic, whatever their labels."""

import warnings
from typing import NamedTuple

import numpy as np
import pytest

from coarsened.io import FileError, FileWarning
from tests.helpers.io_files import COSTS, capture_file_error, format_csv, read_content

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")

REGIONS = {"North": [120, 340, 200], "South": [410, 95, 275], "West": [515, 180, 285]}
LABEL_TEMPLATES = ["Total", "Subtotal", "{} total", "{}", "{} Summa", "Razem {}", "合計", ""]


class SimulatedRow(NamedTuple):
    label: str
    value: float
    is_record: bool


def format_rows(rows):
    """Return CSV text with the label and the value of each of `rows`."""
    return format_csv([["name", "cost"], *(row[:2] for row in rows)])


def read_without_warning(rows, **settings):
    """Return `read_table` of `rows`, ignoring its warning about omitted rows."""
    with warnings.catch_warnings(action="ignore", category=FileWarning):
        return read_content(format_rows(rows), **settings)


def make_region_rows(label_template, *, is_above):
    """Return the districts of REGIONS, each block with a subtotal labelled by `label_template`."""
    rows = []
    for region, costs in REGIONS.items():
        districts = [[f"{region} {number}", cost] for number, cost in enumerate(costs)]
        subtotal = [[label_template.format(region), sum(costs)]]
        rows += subtotal + districts if is_above else districts + subtotal
    return rows


def simulate_block(rng, templates, is_above, digits):
    """Return the rows of one block, with a level of totals for each of the label `templates`.

    `is_above` says whether the totals of each level precede their members.
    """
    name = f"Area {rng.integers(10**6)}"
    if not templates:
        return [SimulatedRow(name, round(1 + rng.lognormal(6, 1), digits), is_record=True)]
    members = []
    for _ in range(rng.integers(2, 5) if len(templates) > 1 else rng.integers(2, 9)):
        members += simulate_block(rng, templates[1:], is_above[1:], digits)
    value = round(sum(row.value for row in members if row.is_record), digits)
    total = SimulatedRow(templates[0].format(name), value, is_record=False)
    return [total, *members] if is_above[0] else [*members, total]


def simulate_table(rng):
    """Return rows with one to three levels of totals, with or without a grand total."""
    level_count = rng.integers(1, 4)
    templates = rng.choice(LABEL_TEMPLATES, level_count).tolist()
    is_above = rng.integers(2, size=level_count).tolist()
    digits = int(rng.choice([0, 2]))
    block_count = rng.choice([1, 1, 2, 3])
    return [
        row for _ in range(block_count) for row in simulate_block(rng, templates, is_above, digits)
    ]


@pytest.mark.slow
def test_read_table_returns_records_or_names_totals():
    read_count = 0
    for seed in range(100):
        rows = simulate_table(np.random.default_rng(seed))
        record_rows = [number for number, row in enumerate(rows, 2) if row.is_record]
        try:
            frame = read_without_warning(rows)
            read_count += 1
        except FileError as error:
            assert error.cause == "doubtful_rows", seed  # noqa: PT017
            assert set(error.rows).isdisjoint(record_rows), seed  # noqa: PT017
            frame = read_without_warning(rows, **error.settings[0])
        assert frame.index.tolist() == record_rows, seed
    assert read_count > 0  # fails a reader that raises on every file


@pytest.mark.slow
@pytest.mark.parametrize(
    ("digits", "max_error_count"), [(2, 0), (-3, 3)], ids=["cents", "thousands"]
)
def test_read_table_keeps_partial_and_total_procedures(digits, max_error_count):
    rng = np.random.default_rng(1)
    error_count = 0
    for n in rng.integers(10, 80, 30):
        procedures = rng.permutation(np.resize(["partial", "total"], n))
        costs = rng.lognormal(np.where(procedures == "total", 8, 7.5), 0.5).round(digits)
        rows = [["id", "procedure", "cost"], *zip(range(n), procedures, costs, strict=True)]
        try:
            assert read_content(format_csv(rows))["cost"].tolist() == costs.tolist()
        except FileError:  # a coarse value can equal a sum of others by chance
            error_count += 1
    assert error_count <= max_error_count


TABLES_WITH_SUBTOTALS = {
    "regions above districts": (
        [*make_region_rows("{}", is_above=True), ["Total", 2420]],
        [2, 6, 10],
    ),
    "a country above regions": (
        [["Country", 2420], *make_region_rows("{}", is_above=True)],
        [2, 3, 7, 11],
    ),
    "Swedish": (
        [*make_region_rows("{} Summa", is_above=False), ["Totalsumma", 2420]],
        [5, 9, 13, 14],
    ),
    "Polish, with no grand total": (make_region_rows("Razem {}", is_above=False), [5, 9, 13]),
    "two records": ([["a", 123.45], ["b", 678.9], ["Razem", 802.35]], [4]),
    "negative amounts": (
        [[label, -cost] for label, cost in make_region_rows("{}", is_above=True)],
        [2, 6, 10],
    ),
    "a refund": (
        [["A", 300], ["a", 120], ["b", 230], ["c", -50], ["B", 505], ["d", 410], ["e", 95]],
        [2, 6],
    ),
    "records outside every block": (
        [["Capital", 77.5], *make_region_rows("{}", is_above=True), ["Islands", 31]],
        [3, 7, 11],
    ),
}


@pytest.mark.parametrize(
    ("rows", "total_rows"), TABLES_WITH_SUBTOTALS.values(), ids=TABLES_WITH_SUBTOTALS
)
def test_read_table_names_subtotals_under_any_label(rows, total_rows):
    error = capture_file_error(format_rows(rows))
    assert (error.cause, error.rows) == ("doubtful_rows", total_rows)


def test_read_table_keeps_small_count_that_is_third_of_sum():
    stays = [1, 2, 2, 3, 3, 4, 5, 6, 8, 11, 17, 31]
    assert read_content(format_rows(list(enumerate(stays))))["cost"].tolist() == stays


def test_read_table_raises_on_total_that_leaves_subtotals():
    rows = [["North", 660], ["a", 120], ["b", 340], ["c", 200], ["South", 95], ["Total", 755]]
    assert capture_file_error(format_rows(rows)).rows == [7]


@pytest.mark.parametrize("is_above", [True, False])
def test_read_table_omits_frequent_label_with_arithmetic(is_above):
    rows = []
    for costs in zip(COSTS[:5], COSTS[5:10], strict=True):
        block = [["Male", costs[0]], ["Female", costs[1]], ["Total", round(sum(costs), 2)]]
        rows += block[::-1] if is_above else block
    with pytest.warns(FileWarning):
        assert sorted(read_content(format_rows(rows))["cost"]) == sorted(COSTS[:10])


@pytest.mark.parametrize(
    ("labels", "values", "total_rows"),
    [
        ("MMMFFFTTT", [10, 24, 31, 12, 20, 45, 22, 44, 76], [8, 9, 10]),
        ("MFTMFTMFT", [10, 24, 15, 12, 20, 17, 22, 44, 30], [4, 7, 10]),
    ],
    ids=["sorted counts", "rates"],
)
def test_read_table_raises_on_margin_of_cross_tabulation(labels, values, total_rows):
    rows = zip([label.replace("T", "Total") for label in labels], values, strict=True)
    assert capture_file_error(format_rows(rows)).rows == total_rows


@pytest.mark.parametrize(
    ("text", "index"), [("share of total bill", 0), ("share of total bill", 15), ("Hip, total", 15)]
)
def test_read_table_keeps_largest_record_that_mentions_total(text, index):
    rows = [[f"Repair {number}", cost] for number, cost in enumerate(COSTS)]
    rows.insert(index, [text, 9000])
    assert len(read_content(format_rows(rows))) == 31


@pytest.mark.parametrize("total_indices", [[29], [4, 29]])
def test_read_table_raises_on_rare_category_without_offering_skip(total_indices):
    rows = [["total" if i in total_indices else "partial", cost] for i, cost in enumerate(COSTS)]
    error = capture_file_error(format_rows(rows), labels="name")
    assert error.settings == [{"keep": [index + 2 for index in total_indices]}]
    assert read_content(format_rows(rows), **error.settings[0])["cost"].tolist() == COSTS


@pytest.mark.parametrize(
    "values",
    [[1, 2, 3] * 8, np.repeat([0.94, 1.88, 3.75, 7.5, 15, 30], 3), np.repeat(COSTS, 2)],
    ids=["visit numbers", "doubled doses", "values repeated in a panel"],
)
def test_read_table_keeps_regular_design_variable(values):
    assert read_content(format_rows(list(enumerate(values))))["cost"].tolist() == list(values)
