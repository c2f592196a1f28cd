"""Simulation studies of interval methods, summarised with Monte Carlo standard errors.

A study is repeated in independent runs. The leave-one-run-out jackknife then gives a standard
error for any summary, even a ratio of medians, and allows for data sets that share bootstrap
resamples. A scenario is one population at one sample size.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import coarsened_book as book
from coarsened import paper
from coarsened.simulation import Draw, Methods, compute_intervals, replicate, summarise
from coarsened.typing import Array

NOMINAL_COVERAGE = 0.95
NOMINAL_TAIL_PROBABILITY = 0.025


class JackknifeResult(NamedTuple):
    """A summary table of a study, and a table of its standard errors with the same labels."""

    estimate: pd.DataFrame
    standard_error: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """Return the columns of `estimate`, then their standard errors with the suffix " se"."""
        return self.estimate.join(self.standard_error.add_suffix(" se"))


class Study:
    """Every method applied to the same data sets, in each scenario.

    Parameters
    ----------
    draws : mapping
        For each population, a function `draw(rng, n, reps)`, as `simulate` takes.
    methods : mapping
        The interval methods by name, as `simulate` takes.
    n : sequence of int
        The sample sizes.
    level_names : sequence of str
        The name of the index level for the keys of `draws`, or one name for each element if the
        keys are tuples.
    null_value : float, optional
        The value of θ that means no effect: 0 for a difference, and 1 for a ratio. Without it,
        the power is missing.
    run_count : int
        The number of independent runs.
    reps : int
        The number of data sets for each scenario in each run.
    rng : int, sequence of int, SeedSequence or Generator
        The seed.

    Attributes
    ----------
    method_names : list of str
        The keys of `methods`, in order.
    scenarios : pandas.DataFrame
        The measures of `simulate` and the "power" of `compute_power`, averaged over the runs. Rows
        are indexed by `level_names` and "n", and columns by measure and method.
    """

    def __init__(
        self,
        draws: Mapping[Any, Draw],
        methods: Methods,
        n: Sequence[int] = paper.SIZES,
        *,
        level_names: Sequence[str] = ("population",),
        null_value: float | None = None,
        run_count: int = 20,
        reps: int = 500,
        rng: Any = book.SEED,
    ) -> None:
        rng = np.random.default_rng(rng)

        def simulate_population(draw: Draw) -> pd.DataFrame:
            """Return the table that `simulate` gives for `draw`, with a column for the power."""
            experiment = partial(compute_intervals, draw, methods, NOMINAL_COVERAGE)
            intervals = replicate(experiment, n=n, reps=reps, rng=rng)
            rows = []
            for size, scenario in intervals.groupby("n", sort=False):
                for name in methods:
                    theta = scenario["theta"].to_numpy()
                    low = scenario[f"{name} low"].to_numpy()
                    high = scenario[f"{name} high"].to_numpy()
                    row = {"n": size, "method": name} | summarise(theta, low, high)
                    rows.append(row | {"power": compute_power(theta, low, high, null_value)})
            return pd.DataFrame(rows)

        def simulate_run() -> pd.DataFrame:
            """Return the measures of one run, with a row for each scenario and method."""
            tables = {key: simulate_population(draw) for key, draw in draws.items()}
            table = pd.concat(tables, names=[*level_names, "row"]).droplevel("row")
            return table.set_index(["n", "method"], append=True)

        runs = pd.concat({index: simulate_run() for index in range(run_count)}, names=["run"])
        runs = pd.DataFrame(runs.unstack("method"))
        self.method_names = list(methods)
        self.scenarios = _average_runs(runs)
        self._leave_one_out_scenarios = [
            _average_runs(runs.drop(index, level="run")) for index in range(run_count)
        ]

    def compute_jackknife(self, summarize: Callable[[Any], pd.DataFrame]) -> JackknifeResult:
        """Return the table `summarize(self.scenarios)` and its jackknife standard errors."""
        estimate = summarize(self.scenarios)
        replicates = [summarize(scenarios) for scenarios in self._leave_one_out_scenarios]
        # Efron and Tibshirani (1993), An Introduction to the Bootstrap, equation 11.5.
        standard_error = np.std(replicates, axis=0) * np.sqrt(len(replicates) - 1)
        return JackknifeResult(
            estimate, pd.DataFrame(standard_error, estimate.index, estimate.columns)
        )

    def table(self, comparator: str, measures: Sequence[str]) -> pd.DataFrame:
        """Return a row for each method, and a last row of the largest standard errors.

        `measures` selects columns of `compute_performance`. Widths are relative to those of the
        method named `comparator`.
        """

        def select_measures(scenarios: pd.DataFrame) -> pd.DataFrame:
            performance = compute_performance(scenarios, comparator)
            return performance.loc[self.method_names, list(measures)]

        result = self.compute_jackknife(select_measures)
        return append_error_row(result.estimate, result.standard_error).rename_axis("Method")


def compute_power(theta: Array, low: Array, high: Array, null_value: float | None) -> float:
    """Return the fraction of intervals that lie wholly on the same side of `null_value` as `theta`.

    The arrays have one element per data set. Only data sets that have an interval, and whose
    `theta` is not `null_value`, count. The result is NaN if there are none, or no `null_value`.
    """
    if null_value is None:
        return np.nan
    is_counted = (theta != null_value) & ~np.isnan(low) & ~np.isnan(high)
    excludes_null = np.where(theta > null_value, low > null_value, high < null_value)
    return excludes_null[is_counted].mean() if is_counted.any() else np.nan


def _average_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the mean of `runs` over its first index level, which numbers the runs."""
    return runs.groupby(runs.index.names[1:], sort=False).mean()


def append_error_row(table: pd.DataFrame, standard_errors: ArrayLike) -> pd.DataFrame:
    """Return `table` with a last row of each column's largest standard error.

    `standard_errors` has the shape of `table`, whose index has one or two levels. NaN is ignored,
    and the maxima are rounded up to three decimal places.
    """
    label = "Monte Carlo SE ≤" if table.index.nlevels == 1 else ("Monte Carlo SE", "at most")
    max_errors = np.ceil(1000 * np.nanmax(np.asarray(standard_errors), axis=0)) / 1000
    error_row = pd.DataFrame([max_errors], pd.Index([label]), table.columns)
    return pd.concat([table, error_row])


def compute_performance(scenarios: Any, comparator: str) -> pd.DataFrame:
    """Return a row for each method, with its measures aggregated over `scenarios`.

    `scenarios` holds rows of `Study.scenarios`. Every measure but "Minimum coverage" is a mean
    over them. "Power" is over the scenarios that have one. Otherwise, a method with
    no intervals in some scenario gets NaN. Widths are relative to those of the method named
    `comparator`. The page "Coverage for a mean" defines the total tail error.
    """
    coverage = scenarios["coverage"]
    too_low_excess = scenarios["too_low"] - NOMINAL_TAIL_PROBABILITY
    too_high_excess = scenarios["too_high"] - NOMINAL_TAIL_PROBABILITY
    scenario_measures = {
        "Coverage": coverage,
        "Below θ": scenarios["too_low"],
        "Above θ": scenarios["too_high"],
        "Coverage error": abs(coverage - NOMINAL_COVERAGE),
        "Total tail error": abs(too_low_excess) + abs(too_high_excess),
        "Excess non-coverage": too_low_excess.clip(lower=0) + too_high_excess.clip(lower=0),
        "Median width": _compute_relative_widths(scenarios["median_width"], comparator),
        "Mean width": _compute_relative_widths(scenarios["width"], comparator),
        "No interval": scenarios["failed"],
    }
    measures = {name: values.mean(skipna=False) for name, values in scenario_measures.items()}
    measures["Minimum coverage"] = coverage.min(skipna=False)
    measures["Power"] = scenarios["power"].mean()
    return pd.DataFrame(measures)


def _compute_relative_widths(widths: pd.DataFrame, comparator: str) -> pd.DataFrame:
    """Return `widths` over its column `comparator`, in the rows where that is finite and > 0."""
    is_valid = (widths[comparator] > 0) & (widths[comparator] < np.inf)
    valid_widths = widths[is_valid]
    return valid_widths.div(valid_widths[comparator], axis=0)
