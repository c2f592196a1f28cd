"""A study's summaries and standard errors, on intervals whose coverage is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from coarsened.simulation import simulate
from coarsened_book.study import Study, append_error_row, compute_performance, compute_power

RUN_COUNT = 20
REPS = 500


def make_normal_draw(theta):
    return lambda rng, n, reps: (theta, rng.normal(theta, size=(n, reps)))


def make_z_interval(confidence_level):
    return lambda y: stats.norm.interval(confidence_level, y.mean(0), 1 / np.sqrt(len(y)))


@pytest.fixture(scope="module")
def study():
    methods = {"Coarsened t": make_z_interval(0.9), "Wide": make_z_interval(0.99)}
    return Study({"Normal": make_normal_draw(0.0)}, methods, (4, 9), run_count=RUN_COUNT, reps=REPS)


def test_compute_jackknife_matches_binomial_standard_error(study):
    result = study.compute_jackknife(lambda scenarios: scenarios["coverage"].agg(["mean"]))
    coverage = result.estimate.loc["mean", "Coarsened t"]
    standard_error = result.standard_error.loc["mean", "Coarsened t"]
    expected_se = np.sqrt(0.9 * 0.1 / (2 * RUN_COUNT * REPS))
    assert coverage == pytest.approx(0.9, abs=4 * expected_se)
    # The tolerance is three standard deviations on 19 degrees of freedom.
    assert standard_error == pytest.approx(expected_se, rel=0.5)


def test_table_recovers_known_errors_and_widths(study):
    row = study.table("Wide", ["Coverage error", "Total tail error", "Median width"]).loc[
        "Coarsened t"
    ]
    assert row.iloc[:2].tolist() == pytest.approx([0.05, 0.05], abs=0.01)
    assert row["Median width"] == pytest.approx(stats.norm.isf(0.05) / stats.norm.isf(0.005))


def test_compute_performance_skips_infinite_comparator_width(study):
    scenarios = study.scenarios.copy()
    scenarios.loc[("Normal", 4), ("median_width", "Wide")] = np.inf
    actual = compute_performance(scenarios, "Wide")["Median width"]
    expected = compute_performance(study.scenarios, "Wide")["Median width"]
    pd.testing.assert_series_equal(actual, expected)


@pytest.mark.parametrize("labels", [["a", "b"], [("x", "a"), ("x", "b")]])
def test_append_error_row_rounds_maximum_up(labels):
    index = pd.Index(labels)
    table = append_error_row(pd.DataFrame({"Coverage": 0.9}, index), [[0.0021], [np.nan]])
    assert table["Coverage"].tolist() == [0.9, 0.9, 0.003]
    assert table.index.nlevels == index.nlevels


def test_study_measures_match_simulate():
    draw = make_normal_draw(1.0)
    methods = {"z": make_z_interval(0.9)}
    study = Study({"Normal": draw}, methods, (4,), run_count=2, reps=50, rng=1)
    rng = np.random.default_rng(1)
    runs = pd.concat(simulate(draw, methods, n=4, reps=50, rng=rng) for _ in range(2))
    expected = runs.drop(columns=["n", "method"]).mean()
    actual = study.scenarios.iloc[0].xs("z", level="method")
    assert actual[expected.index].tolist() == pytest.approx(expected.tolist())


def test_compute_power_counts_only_correct_side():
    # The intervals are: correct, correct, wrong side, touching the null, under the null, missing.
    theta = np.array([2, 0.5, 2, 2, 1, 2])
    low = np.array([1.5, 0.2, 0.2, 1, 0.2, np.nan])
    high = np.array([3, 0.9, 0.9, 3, 0.9, np.nan])
    assert compute_power(theta, low, high, null_value=1) == 0.5


def test_compute_performance_power_matches_z_test():
    draws = {theta: make_normal_draw(theta) for theta in (-1.0, 0.0, 1.0)}
    study = Study(draws, {"z": make_z_interval(0.95)}, (4,), null_value=0, run_count=2, reps=2000)
    expected = stats.norm.cdf(2 - stats.norm.isf(0.025))
    power = compute_performance(study.scenarios, "z").loc["z", "Power"]
    assert power == pytest.approx(expected, abs=4 * np.sqrt(0.25 / 8000))


def test_compute_performance_power_is_missing_without_null_value(study):
    assert compute_performance(study.scenarios, "Wide")["Power"].isna().all()
