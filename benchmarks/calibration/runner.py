"""Specify simulation studies, and run each from a seed that depends only on its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

import coarsened_book as book
from coarsened.simulation import Draw, Methods
from coarsened_book.study import Study, compute_performance

RUN_COUNT = 10

# The result of one part of the calibration. Each table is stored as calibration_<key>.csv.
type Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class StudySpec:
    """The arguments of a `Study`, without its seed. The second of `methods` is the comparator."""

    draws: Mapping[str, Draw]
    methods: Methods
    sample_sizes: Sequence[int]
    reps: int = 400
    null_value: float | None = None


def summarize_scenarios(scenarios: Any, comparator: str) -> pd.DataFrame:
    """Return `compute_performance`, and the 5th percentile of coverage over `scenarios`."""
    performance = compute_performance(scenarios, comparator)
    performance["5th percentile"] = scenarios["coverage"].quantile(0.05)
    return performance


def run_studies(specs: Mapping[str, StudySpec]) -> pd.DataFrame:
    """Run each of `specs`, and return a table with a row for each study and method.

    The columns are the measures of `summarize_scenarios`, their standard errors, and the
    "population" and "n" of the scenario with the minimum coverage. A study's name is part of its
    seed: one study can be rerun alone, and renaming it changes its results.
    """
    tables = {}
    for name, spec in specs.items():
        study = Study(
            spec.draws,
            spec.methods,
            spec.sample_sizes,
            null_value=spec.null_value,
            run_count=RUN_COUNT,
            reps=spec.reps,
            rng=[book.SEED, *name.encode()],
        )
        summarize = partial(summarize_scenarios, comparator=study.method_names[1])
        table = study.compute_jackknife(summarize).to_frame()
        min_coverage_scenarios: Any = study.scenarios["coverage"].idxmin()
        table["population"] = min_coverage_scenarios.str[0]
        table["n"] = min_coverage_scenarios.str[1]
        tables[name] = table.loc[study.method_names]
    return pd.concat(tables, names=["study"])
