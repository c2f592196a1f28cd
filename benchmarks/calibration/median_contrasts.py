"""Coverage of differences and ratios of medians, on two samples from each real column."""

from collections.abc import Mapping
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.column_studies import classify_ties
from benchmarks.calibration.columns import read_evaluation_columns
from benchmarks.calibration.comparators import (
    compute_price_bonett_difference_interval,
    compute_price_bonett_ratio_interval,
)
from benchmarks.calibration.draws import DrawResult, draw_two_groups
from benchmarks.calibration.runner import StudySpec, Tables, run_studies
from coarsened.simulation import Methods
from coarsened.typing import Array

GROUP_SIZES = {10: 10, 30: 90, 100: 100}  # the first group's size, and the second's
REPS = 200
DIFFERENCE_METHODS: Methods = {
    "MOVER": lambda a, b: cb.difference(cb.median(a), cb.median(b)),
    "Price and Bonett": compute_price_bonett_difference_interval,
}
RATIO_METHODS: Methods = {
    "MOVER": lambda a, b: cb.ratio(cb.median(a), cb.median(b)),
    "Price and Bonett": compute_price_bonett_ratio_interval,
}


def calibrate_median_contrasts() -> Tables:
    """Return the table "median_contrasts", with a row for each study and method.

    A column is tied if at least 1% of its values equal its median. The ratios use only the columns
    whose values are all positive, since Price and Bonett's interval takes logs.
    """
    columns_by_ties: dict[str, dict[str, Array]] = {"continuous": {}, "tied": {}}
    for key, values in read_evaluation_columns().items():
        if values.dtype != bool:
            ties = "continuous" if classify_ties(values) == "continuous" else "tied"
            columns_by_ties[ties][key.population] = values
    specs = {}
    for ties, columns in columns_by_ties.items():
        positive_columns = {name: values for name, values in columns.items() if values.min() > 0}
        specs[f"Difference, {ties}"] = specify_study(columns, np.subtract, DIFFERENCE_METHODS)
        specs[f"Ratio, {ties}"] = specify_study(positive_columns, np.divide, RATIO_METHODS)
    return {"median_contrasts": run_studies(specs)}


def specify_study(columns: Mapping[str, Array], contrast: np.ufunc, methods: Methods) -> StudySpec:
    """Return a study of the `contrast` of two medians, with the first group times 1 or 2."""
    draws = {
        f"{name}, times {scale_factor}": partial(draw_groups, values, scale_factor, contrast)
        for (name, values), scale_factor in product(columns.items(), (1, 2))
    }
    return StudySpec(draws, methods, tuple(GROUP_SIZES), REPS, null_value=contrast(1, 1))


def draw_groups(
    population: Array, scale_factor: float, contrast: np.ufunc, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return `draw_two_groups` for medians, with `n` and `GROUP_SIZES[n]` values."""
    second_size = GROUP_SIZES[n]
    return draw_two_groups(population, scale_factor, second_size, contrast, np.median, rng, n, reps)
