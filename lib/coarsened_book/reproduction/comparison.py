"""The test of a published number against its recomputed value, as defined in report.ipynb."""

import numpy as np
import pandas as pd
from scipy import stats

from coarsened_book.datasets import stored

REPRODUCED = "reproduced"
DIFFERS = "differs"
UNCHECKED = "cannot be checked"
KEY_COLUMNS = ["table", "truth", "n", "method"]
MEASURES = ["coverage", "width", "mass_q10", "mass_q90"]
LABELS = {
    "exponential": "Exponential",
    "lognormal": "Lognormal",
    "mixture": "50/50 mixture",
    "random_mixture": "Random mixture",
    "coarsened": "Coarsened",
    "parametric": "Parametric",
    "halfway": "Halfway",
    "exact": "Exact",
    "wald": "Wald",
    "score": "Score",
}
PAPER_REPS = 10_000
FAMILYWISE_ERROR_RATE = 0.05  # over all the cells of the four tables


def read_published_cells() -> pd.DataFrame:
    """Return one row per number in Tables 1 to 4, identified by `KEY_COLUMNS` and `measure`.

    `printed` is the number as text, and `paper` as a float. `low` and `high` bound the values that
    would be printed that way. Four widths in Table 3 were truncated, not rounded, from three
    decimals to two, so their bounds are asymmetric.
    """
    tables = pd.read_csv(stored("data/published.csv"), dtype=dict.fromkeys(MEASURES, str))
    cells = tables.melt(KEY_COLUMNS, MEASURES, var_name="measure", value_name="printed")
    cells = cells.dropna().reset_index(drop=True)
    value = cells["printed"].astype(float)
    resolution = compute_resolution(cells["printed"])
    rounding_error = np.where(cells["table"] == 1, 1e-4, 1e-3) / 2
    return cells.assign(
        paper=value, low=value - rounding_error, high=value + resolution - rounding_error
    )


def compute_resolution(printed: pd.Series) -> pd.Series:
    """Return one unit in the last decimal of each string in `printed`: 0.01 for "3.48"."""
    decimal_count = printed.str.partition(".")[2].str.len()
    return 10.0**-decimal_count


# Two-sided, with the Bonferroni correction.
CRITICAL_Z = float(stats.norm.isf(FAMILYWISE_ERROR_RATE / 2 / len(read_published_cells())))


def assign_verdicts(numbers: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of `numbers` with the columns `z` and `verdict`.

    `numbers` has the columns `low`, `high`, `recomputed` and `se`. `se` is the standard error of
    the difference: 0 for an exact value, and NaN for one that cannot be checked. `z` is the
    distance from `recomputed` to the interval [`low`, `high`] in standard errors, and is negative
    where the published value is the smaller.
    """
    recomputed = numbers["recomputed"]
    difference = recomputed.clip(numbers["low"], numbers["high"]) - recomputed
    is_exact_match = (difference == 0) & (numbers["se"] == 0)
    z = (difference / numbers["se"]).mask(is_exact_match, 0.0)
    verdict = np.select([z.isna(), z.abs() > CRITICAL_Z], [UNCHECKED, DIFFERS], REPRODUCED)
    return numbers.assign(z=z, verdict=verdict)


def compare_with_paper(results: pd.DataFrame) -> pd.DataFrame:
    """Return one row, with a verdict, per published cell for which `results` has a value.

    `results` has the columns of `paper.table2`. The returned frame has those of
    `read_published_cells` and `assign_verdicts`, and `recomputed_se`. The paper's Monte Carlo
    standard error is taken to be `recomputed_se`, rescaled to `PAPER_REPS` data sets.
    """
    # Solve the binomial standard error for the number of data sets.
    reps = results["coverage"] * (1 - results["coverage"]) / results["coverage_se"] ** 2
    recomputed = pd.concat(
        results[KEY_COLUMNS].assign(
            measure=measure,
            recomputed=results[measure],
            recomputed_se=results[f"{measure}_se"],
            reps=reps,
        )
        for measure in MEASURES
        if measure in results
    )
    cells = read_published_cells().merge(
        recomputed, on=[*KEY_COLUMNS, "measure"], validate="one_to_one"
    )
    cells["se"] = cells["recomputed_se"] * np.sqrt(1 + cells["reps"] / PAPER_REPS)
    return assign_verdicts(cells.drop(columns="reps"))


def tabulate_with_paper(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return `measure` from `results` (Table 2 or 3) and from the paper, in the paper's layout.

    There is a row per population and n, and a "Book" and a "Paper" column per method.
    """
    cells = compare_with_paper(results)
    cells = cells[cells["measure"] == measure].replace(LABELS).set_index(["truth", "n"])
    columns_by_method = {
        method: rows[["recomputed", "printed"]].set_axis(["Book", "Paper"], axis=1)
        for method, rows in cells.groupby("method", sort=False)
    }
    return pd.concat(columns_by_method, axis=1).rename_axis(["Data", "n"])
