"""`read_table` recovers simulated tables from files with random combinations of formats."""

import csv
import warnings

import numpy as np
import pandas as pd
import pytest

from coarsened.io import FileError, FileWarning
from tests.helpers.io_files import format_csv, make_xlsx, read_content

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")


def make_random_file(rng):
    """Return the content of a file in a random format, and the simulated table that it holds."""

    def choose_option(*options):
        return options[rng.integers(len(options))]

    n = choose_option(3, 8, 60)
    decimal_digits = choose_option(0, 2, 2)
    magnitudes = rng.lognormal(choose_option(1, 7), choose_option(0.3, 2), n)
    costs = (magnitudes * rng.choice([1, 1, 1, -1], n)).round(decimal_digits)
    costs[1:][rng.random(n - 1) < choose_option(0, 0.2)] = np.nan
    wards = [
        choose_option("Süd", "St John's", "Ear, nose; throat", '6" nail', "Day case") for _ in costs
    ]
    expected = pd.DataFrame({"id": [f"{i:03}" for i in range(n)], "ward": wards, "cost": costs + 0})
    columns = choose_option(["id", "ward", "cost"], ["cost", "id", "ward"], ["id", "cost"])

    template = choose_option("{:.Nf}", "{:,.Nf}", "£{:,.Nf}", " {:,.Nf} € ")
    template = template.replace("N", str(decimal_digits))
    separators = str.maketrans(",.", choose_option(",.", ".,", "\xa0,", "'."))
    missing_text = choose_option("", "NA")
    table = expected.copy()
    if choose_option(True, False):
        table.loc[n] = [
            choose_option("Total", "Grand Total", "Mean"),
            "",
            np.nansum(costs) * choose_option(1, 0.9),
        ]
    table["cost"] = [
        missing_text if np.isnan(cost) else template.format(cost + 0).translate(separators)
        for cost in table["cost"]
    ]
    header = [choose_option(name, f" {name.title()} ") for name in columns]
    rows = [
        *choose_option([], [["Cost of care, 2020"], []]),
        header,
        *table[columns].to_numpy().tolist(),
    ]
    if choose_option(True, False, False, False):
        return make_xlsx(data=rows), expected[columns]
    delimiter = choose_option(*",;\t|")
    quoting = choose_option(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    content = format_csv(rows, delimiter, quoting=quoting)
    content = content.replace("\n", choose_option("\n", "\r\n"))
    encoding = choose_option("utf-8", "utf-8-sig", "utf-16", "cp1252")
    return content.encode(encoding), expected[columns]


@pytest.mark.slow
def test_read_table_round_trips_random_files_or_raises():
    error_count = 0
    for seed in range(150):
        content, expected = make_random_file(np.random.default_rng(seed))
        try:
            with warnings.catch_warnings(action="ignore", category=FileWarning):
                frame = read_content(content, labels=expected.columns.drop("cost"))
        except FileError as error:
            assert error.cause in ("decimal_mark", "doubtful_rows"), seed  # noqa: PT017
            error_count += 1
        else:
            actual = frame[expected.columns]
            assert format_csv(actual.to_numpy()) == format_csv(expected.to_numpy()), seed
    assert error_count <= 20  # fails a reader that raises on every file
