"""Read and display the tables that `make calibration` stores in benchmarks/."""

from collections.abc import Sequence

import pandas as pd

import coarsened_book as book
from coarsened_book.study import append_error_row

# The leading columns of each stored table, which label its rows.
_INDEX_COLUMNS = {
    "binary": ["quantity", "method", "n"],
    "comparisons": ["study", "method"],
    "designs": ["study", "method"],
    "difference": ["scenarios", "distribution_type", "method"],
    "each": ["split", "distribution_type", "population"],
    "estimators": ["study", "method"],
    "mean": ["scenarios", "distribution_type", "method"],
    "median": ["scenarios", "distribution_type", "method"],
    "median_contrasts": ["study", "method"],
}


def read_calibration(name: str) -> pd.DataFrame:
    """Return the table in benchmarks/calibration_<name>.csv, indexed by its label columns."""
    path = book.stored(f"benchmarks/calibration_{name}.csv")
    return pd.read_csv(path, index_col=_INDEX_COLUMNS[name])


def display_calibration(
    table: pd.DataFrame, measures: Sequence[str], index_names: str | list[str], caption: str
) -> None:
    """Display the columns `measures` of `table`, with a last row of the largest standard errors.

    `table` holds rows of a stored table, in which "<measure> se" is each measure's standard error.
    `index_names` are the headings of the row labels.
    """
    standard_errors = table[[f"{measure} se" for measure in measures]]
    displayed = append_error_row(table[list(measures)], standard_errors)
    book.table(displayed.rename_axis(index_names), caption=caption)
