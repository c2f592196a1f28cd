"""Coverage for estimators other than the mean, from jackknife pseudo-values on RAND's data."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

import coarsened as cb
from benchmarks.calibration.draws import DrawResult
from benchmarks.calibration.rand import PERSON_YEARS
from benchmarks.calibration.runner import StudySpec, Tables, run_studies
from coarsened.typing import Array

SAMPLE_SIZES = (30, 100, 300)


def calibrate_estimators() -> Tables:
    """Return the table "estimators", for a ratio, a regression slope and a standard deviation."""
    spending = PERSON_YEARS["meddol"]
    outpatient_spending = PERSON_YEARS["outpdol"]
    visits = PERSON_YEARS["mdvis"]
    age = PERSON_YEARS["age"]
    draws = {
        "Outpatient spending per visit": make_draw([outpatient_spending, visits], np.divide),
        "Slope of spending on age": make_draw(
            [age, spending, age * spending, age**2], compute_slope
        ),
        "SD of visits": make_draw([visits, visits**2], compute_standard_deviation),
    }
    methods = {
        "Pseudo-values": lambda estimate, pseudo_values: cb.mean(pseudo_values),
        "from_estimate": estimate_from_jackknife_se,
    }
    specs = {name: StudySpec({name: draw}, methods, SAMPLE_SIZES) for name, draw in draws.items()}
    return {"estimators": run_studies(specs)}


def compute_slope(mean_x: Array, mean_y: Array, mean_xy: Array, mean_xx: Array) -> Array:
    """Return the least-squares slope of y on x, from the means of x, y, xy and x²."""
    return (mean_xy - mean_x * mean_y) / (mean_xx - mean_x**2)


def compute_standard_deviation(mean_y: Array, mean_yy: Array) -> Array:
    """Return the standard deviation of y, with divisor n, from the means of y and y²."""
    return np.sqrt(mean_yy - mean_y**2)


def make_draw(
    variables: Sequence[pd.Series], statistic: Callable[..., Array]
) -> Callable[..., DrawResult]:
    """Return `draw_pseudo_values` for `statistic`, a function of the means of `variables`."""
    return partial(draw_pseudo_values, np.array(variables), statistic)


def draw_pseudo_values(
    population: Array, statistic: Callable[..., Array], rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ, its estimates, (reps,), and their jackknife pseudo-values, (n, reps).

    `population` has a row for each variable, and `statistic` takes each variable's mean as an
    argument. The page "Comparisons and designs" defines the pseudo-values.
    """
    theta = statistic(*population.mean(axis=1))
    sample = population[:, rng.integers(population.shape[1], size=(n, reps))]
    estimate = statistic(*sample.mean(axis=1))
    leave_one_out_means = (sample.sum(axis=1, keepdims=True) - sample) / (n - 1)
    pseudo_values = n * estimate - (n - 1) * statistic(*leave_one_out_means)
    return theta, estimate, pseudo_values


def estimate_from_jackknife_se(estimate: Array, pseudo_values: Array) -> cb.Posterior:
    """Return the posterior given only `estimate` and the standard error of its `pseudo_values`."""
    n = len(pseudo_values)
    se = pseudo_values.std(axis=0, ddof=1) / np.sqrt(n)
    return cb.from_estimate(estimate, se=se, df=n - 1)
