"""Compare the time to read simulated files with `read_table` and with pandas."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.timing.timer import Comparison
from coarsened.io import read_table
from coarsened.typing import Array

SMALL_SHEET_ROW_COUNT = 200
LARGE_SHEET_ROW_COUNT = 200_000


def make_file_comparisons(
    costs: Array, arms: NDArray[np.int64], directory: Path
) -> list[Comparison]:
    """Write `costs` and the 0/1 `arms` to files in `directory`; return comparisons of readers."""
    table = pd.DataFrame(
        {"id": range(costs.size), "arm": np.where(arms, "new", "usual"), "cost": costs}
    )
    return [*make_csv_comparisons(table, directory), make_sheet_comparison(table, directory)]


def make_csv_comparisons(table: pd.DataFrame, directory: Path) -> list[Comparison]:
    """Write `table` to two CSV files in `directory`; return a comparison for each.

    One file is plain. The other has semicolons, decimal commas, euro signs and cp1252 encoding.
    """
    plain_path = directory / "plain.csv"
    table.to_csv(plain_path, index=False)

    localized_path = directory / "localized.csv"
    localized_costs = [f"{cost:.2f} €".replace(".", ",") for cost in table["cost"]]
    localized_table = table.assign(cost=localized_costs)
    localized_table.to_csv(localized_path, sep=";", index=False, encoding="cp1252")

    baseline_job = partial(pd.read_csv, plain_path)
    return [
        Comparison(
            "Reading a million clean rows",
            "pandas.read_csv",
            partial(read_table, plain_path, numbers="cost", labels="arm"),
            baseline_job,
        ),
        Comparison(
            "The same as 12,50 € in cp1252",
            "pandas.read_csv, clean file",
            partial(read_table, localized_path, numbers="cost", labels="arm"),
            baseline_job,
        ),
    ]


def make_sheet_comparison(table: pd.DataFrame, directory: Path) -> Comparison:
    """Write a workbook of `table` in `directory`; return the comparison for its smaller sheet."""
    path = directory / "workbook.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        table.head(LARGE_SHEET_ROW_COUNT).to_excel(writer, sheet_name="large", index=False)
        table.head(SMALL_SHEET_ROW_COUNT).to_excel(writer, sheet_name="small", index=False)
    return Comparison(
        f"A sheet of {SMALL_SHEET_ROW_COUNT} rows, beside one of {LARGE_SHEET_ROW_COUNT:,}",
        "pandas.read_excel, with calamine",
        partial(read_table, path, numbers="cost", labels="arm", sheet="small"),
        partial(pd.read_excel, path, sheet_name="small", engine="calamine"),
    )
