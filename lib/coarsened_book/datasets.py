"""Loaders for the book's data sets; data/README.md describes their columns."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_PACKAGE_DIRECTORY = Path(__file__).parent
_BUNDLED_DIRECTORY = _PACKAGE_DIRECTORY / "_stored"
# A wheel bundles copies of the files. A clone reads the originals, so edits need no reinstall.
_ROOT_DIRECTORY = (
    _BUNDLED_DIRECTORY if _BUNDLED_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parents[1]
)

RAND_LABELS = {
    "meddol": "Total spending",
    "outpdol": "Outpatient spending",
    "mdvis": "Doctor visits",
    "inpdol": "Inpatient spending",
}


def stored(name: str) -> Path:
    """Return the absolute path of a file in data/ or benchmarks/.

    `name` is its path relative to the repository, such as ``"data/epilepsy.csv"``.
    """
    return _ROOT_DIRECTORY / name


def published() -> pd.DataFrame:
    """Return the published values of the paper's Tables 1 to 4."""
    return pd.read_csv(stored("data/published.csv"))


def epilepsy() -> pd.DataFrame:
    """Return the progabide epilepsy trial, with one row per patient."""
    return pd.read_csv(stored("data/epilepsy.csv"))


def rand_person_years() -> pd.DataFrame:
    """Return the RAND Health Insurance Experiment, with one row per person-year."""
    return pd.read_csv(stored("data/rand_person_years.csv"))


def rand_year1() -> pd.DataFrame:
    """Return year 1 of the RAND Health Insurance Experiment, with one row per person."""
    return pd.read_csv(stored("data/rand_year1.csv"))


def rand_inpatient() -> pd.DataFrame:
    """Return the RAND person-years with positive inpatient spending."""
    return pd.read_csv(stored("data/rand_inpatient.csv"))


def rand_populations() -> dict[str, NDArray[np.float64]]:
    """Return the four populations that the book resamples, as 1-D arrays keyed by column name."""
    year1 = rand_year1()
    columns = [year1["meddol"], year1["outpdol"], year1["mdvis"], rand_inpatient()["inpdol"]]
    return {str(column.name): column.to_numpy(dtype=np.float64) for column in columns}
