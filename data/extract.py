"""Rebuild the RAND and epilepsy extracts. Needs statsmodels, and R with MASS."""

import io
import subprocess
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

DATA_DIRECTORY = Path(__file__).parent
COVARIATE_COLUMNS = ["plan", "coins", "idp", "site", "sex", "age", "health"]
OUTCOME_COLUMNS = ["meddol", "outpdol", "mdvis"]


def read_rand_person_years() -> pd.DataFrame:
    """Return statsmodels' RAND data, with the columns person, sex, age and health derived."""
    source_path = files("statsmodels.datasets.randhie") / "src" / "randhie.csv"
    rand = pd.read_csv(str(source_path))
    return rand.assign(
        person=rand["zper"],
        sex=np.where(rand["female"] == 1, "female", "male"),
        age=rand["xage"].astype(int),
        health=np.select(
            [rand["hlthg"] == 1, rand["hlthf"] == 1, rand["hlthp"] == 1],
            ["good", "fair", "poor"],
            default="excellent",
        ),
    )


def read_epilepsy_patients() -> pd.DataFrame:
    """Return R's MASS::epil with one row for each patient, and seizures summed over visits."""
    command = ["Rscript", "-e", "write.csv(MASS::epil, row.names = FALSE)"]
    csv_text = subprocess.check_output(command, text=True)
    visits = pd.read_csv(io.StringIO(csv_text))
    # Older releases of MASS have 21 here; newer ones correct it.
    visits.loc[(visits["subject"] == 8) & (visits["period"] == 3), "y"] = 23
    return visits.groupby("subject", as_index=False).agg(
        treatment=("trt", "first"),
        age=("age", "first"),
        baseline=("base", "first"),
        seizures=("y", "sum"),
    )


def main() -> None:
    """Overwrite the three RAND files and epilepsy.csv in DATA_DIRECTORY."""
    rand = read_rand_person_years()
    extracts = {
        "rand_person_years": rand[["person", "year", *COVARIATE_COLUMNS, *OUTCOME_COLUMNS]],
        "rand_year1": rand.loc[rand["year"] == 1, ["person", *COVARIATE_COLUMNS, *OUTCOME_COLUMNS]],
        "rand_inpatient": rand.loc[
            rand["inpdol"] > 0, ["person", "year", *COVARIATE_COLUMNS, "inpdol"]
        ],
    }
    for name, extract in extracts.items():
        extract.to_csv(DATA_DIRECTORY / f"{name}.csv", index=False, float_format="%.10g")
    read_epilepsy_patients().to_csv(DATA_DIRECTORY / "epilepsy.csv", index=False)


if __name__ == "__main__":
    main()
