"""Coverage of a mean, a median and a difference of means, on samples from the real columns."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import coarsened as cb
import coarsened_book as book
from benchmarks.calibration.adapters import estimate_difference
from benchmarks.calibration.columns import ColumnKey, read_columns, read_evaluation_columns
from benchmarks.calibration.comparators import compute_welch_interval
from benchmarks.calibration.draws import draw_rescaled, draw_two_groups
from benchmarks.calibration.runner import Tables
from coarsened import paper
from coarsened.simulation import resample
from coarsened.typing import Array
from coarsened_book.comparators import MEAN_METHODS
from coarsened_book.study import Study, compute_performance

RUN_COUNT = 5
REPS = 400
GROUP_SIZES = (10, 40, 250)
MEDIAN_PRIOR = cb.prior_from_interval(2.5, 40, log=True)
MEAN_SEED, DIFFERENCE_SEED, MEDIAN_SEED = np.random.SeedSequence(book.SEED).spawn(3)


def calibrate_means() -> Tables:
    """Return the tables "mean", a summary by distribution type, and "each", by population."""
    study = Study(
        {key: resample(values) for key, values in read_columns().items()},
        MEAN_METHODS | {"Exponent 2": partial(cb.mean, power=2)},
        level_names=ColumnKey._fields,
        run_count=RUN_COUNT,
        reps=REPS,
        rng=MEAN_SEED,
    )
    split_queries = {
        "evaluation set": "split != 'development'",
        "development set": "split != 'evaluation'",
    }
    size_queries = {f"n = {n}": f"split != 'development' and n == {n}" for n in paper.SIZES}
    summary = summarize_subsets(study, "Bootstrap-t", split_queries | size_queries)
    # For a single sample size, only the average over distribution types is stored.
    is_single_size = summary.index.isin(list(size_queries), "scenarios")
    is_average = summary.index.isin(["all"], "distribution_type")
    return {"mean": summary[is_average | ~is_single_size], "each": tabulate_columns(study)}


def calibrate_differences() -> Tables:
    """Return the table "difference", for two groups from one column, the first times 1 or 2."""
    draws = {}
    for key, values in read_evaluation_columns().items():
        if values.dtype == bool:
            continue
        for scale_factor, second_size in product((1, 2), GROUP_SIZES):
            draws[*key, scale_factor, second_size] = partial(
                draw_two_groups, values, scale_factor, second_size, np.subtract, np.mean
            )
    study = Study(
        draws,
        {"Coarsened t": estimate_difference, "Welch": compute_welch_interval},
        GROUP_SIZES,
        level_names=(*ColumnKey._fields, "scale_factor", "second_size"),
        null_value=0,
        run_count=RUN_COUNT,
        reps=REPS,
        rng=DIFFERENCE_SEED,
    )
    queries = {
        "any": "scale_factor > 0",
        "alike, equal sizes": "scale_factor == 1 and n == second_size",
        "alike, unequal sizes": "scale_factor == 1 and n != second_size",
        "doubled, equal sizes": "scale_factor == 2 and n == second_size",
        "doubled, unequal sizes": "scale_factor == 2 and n != second_size",
    }
    return {"difference": summarize_subsets(study, "Welch", queries)}


def calibrate_medians() -> Tables:
    """Return the table "median", under a correct prior, with columns classified by their ties.

    It uses the columns to which `power=2` applies: non-negative, with a positive median.
    """
    draws = {}
    for key, values in read_evaluation_columns().items():
        if values.dtype != bool and values.min() >= 0 and np.median(values) > 0:
            draw = partial(draw_rescaled, resample(values, np.median), MEDIAN_PRIOR)
            draws[key._replace(distribution_type=classify_ties(values))] = draw
    methods = {
        "With tie rule": partial(cb.median, prior=MEDIAN_PRIOR),
        "t likelihood": partial(cb.median, prior=MEDIAN_PRIOR, power=2),
    }
    study = Study(
        draws,
        methods,
        level_names=ColumnKey._fields,
        run_count=RUN_COUNT,
        reps=REPS,
        rng=MEDIAN_SEED,
    )
    queries = {"any": "n > 0", "n = 10": "n == 10", "n > 10": "n > 10"}
    return {"median": summarize_subsets(study, "t likelihood", queries)}


def classify_ties(values: Array) -> str:
    """Return a label for the fraction of `values` that equal their median."""
    tied_fraction = np.mean(values == np.median(values))
    if tied_fraction >= 0.05:
        return "tied"
    if tied_fraction >= 0.01:
        return "lightly tied"
    return "continuous"


def tabulate_columns(study: Study) -> pd.DataFrame:
    """Return each population's coverage in `study` at the largest n, skewness and top fraction."""
    largest_n_scenarios: Any = study.scenarios.xs(paper.SIZES[-1], level="n")
    table = largest_n_scenarios["coverage"][list(MEAN_METHODS)]
    columns = read_columns()
    sorted_columns = [np.sort(columns[key]).astype(float) for key in table.index]
    table["skewness"] = [stats.skew(values) for values in sorted_columns]
    table["top fraction"] = [compute_top_fraction(values) for values in sorted_columns]
    return table.sort_index()


def compute_top_fraction(sorted_values: Array) -> float:
    """Return the sum of the largest 0.1% of `sorted_values`, over the sum of absolute values."""
    top_count = 1 + sorted_values.size // 1000
    return sorted_values[-top_count:].sum() / abs(sorted_values).sum()


def summarize_subsets(study: Study, comparator: str, queries: Mapping[str, str]) -> pd.DataFrame:
    """Return `summarize_by_type`, with standard errors, for subsets of the scenarios of `study`.

    `queries` maps each subset's label to a `DataFrame.query` expression in the scenarios' index
    levels. The labels become the index level "scenarios".
    """

    def summarize_scenarios(scenarios: pd.DataFrame) -> pd.DataFrame:
        labels = scenarios.index.to_frame()
        tables = {
            name: summarize_by_type(scenarios.loc[labels.query(query).index], comparator)
            for name, query in queries.items()
        }
        return pd.concat(tables, names=["scenarios"])

    return study.compute_jackknife(summarize_scenarios).to_frame()


def summarize_by_type(scenarios: pd.DataFrame, comparator: str) -> pd.DataFrame:
    """Return the performance over `scenarios`, with a row for each distribution type and method.

    The type "all" weights the others equally. Relative measures are ratios to those of the method
    named `comparator`.
    """
    type_tables = {
        distribution_type: compute_performance(type_scenarios, comparator)
        for distribution_type, type_scenarios in scenarios.groupby("distribution_type")
    }
    by_method = pd.concat(type_tables).groupby("method")
    average = by_method.mean(skipna=False)
    average["Minimum coverage"] = by_method["Minimum coverage"].min(skipna=False)
    table = pd.concat(type_tables | {"all": average}, names=["distribution_type"])
    relative_measures = {
        "Relative error": "Total tail error",
        "Relative excess": "Excess non-coverage",
    }
    for relative_name, measure in relative_measures.items():
        comparator_values = table[measure].xs(comparator, level="method")
        table[relative_name] = table[measure].div(comparator_values, level="distribution_type")
    return table.drop(columns=["Coverage error", "Mean width"])
