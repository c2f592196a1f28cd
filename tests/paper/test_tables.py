"""Tests of Tables 1 to 4, against the direct computation in plain-tables.ipynb."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from coarsened import paper
from tests.helpers.paper_reference import COMPONENTS, LOG2, MIXING_WEIGHTS, plain_tables
from tests.helpers.paths import DATA_DIRECTORY

KEY_COLUMNS = ["table", "truth", "n", "method"]
PUBLISHED = pd.read_csv(DATA_DIRECTORY / "published.csv")
REPS = 40
GRID_ATOL = 0.001  # the chapter's bound on the error of a limit or a mass


@cache
def simulate_table(table):
    return getattr(paper, f"table{table}")(REPS)


def compute_reference(table, y, rng):
    """Return the chapter's results for each column of `y`, with the library's ĉ from `rng`."""
    analyze = getattr(plain_tables, f"analyze_table{table}")
    arguments = [y.T]
    if table >= 3:
        arguments.append(paper.bootstrap_c(y, rng=rng))
    return pd.DataFrame(map(analyze, *arguments, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "method"), PUBLISHED[["table", "method"]].drop_duplicates().to_numpy().tolist()
)
def test_tables_match_direct_computation(table, method):
    mass_quantiles = []

    def compute_limits(y, rng):
        results = compute_reference(table, y, rng)
        mass = results.get(f"{method} mass", [np.nan])
        mass_quantiles.append(np.quantile(mass, [0.1, 0.9]))
        return np.stack(results[method], axis=1)

    expected = paper.rerun(table, {method: compute_limits}, reps=REPS)
    expected[["mass_q10", "mass_q90"]] = mass_quantiles
    actual = simulate_table(table).query("method == @method").reset_index(drop=True)
    columns = PUBLISHED.columns
    pd.testing.assert_frame_equal(actual[columns], expected[columns], rtol=0, atol=2 * GRID_ATOL)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["exponential", "lognormal", "coarsened"])
@pytest.mark.parametrize("table", [2, 3])
def test_tables_match_direct_computation_under_prior(table, method, monkeypatch):
    prior = stats.norm(2, 2)  # 16% of its mass is below zero
    theta = np.geomspace(1e-4, 20, 4000)
    chapter_globals = plain_tables.compute_cdf.__globals__
    monkeypatch.setitem(chapter_globals, "THETA", theta)
    monkeypatch.setitem(chapter_globals, "PRIOR_PDF", prior.pdf(theta))

    def compute_limits(y, rng):
        return np.stack(compute_reference(table, y, rng)[method], axis=1)

    design = {"reps": 10, "n": [7, 60], "prior": prior}
    expected = paper.rerun(table, {method: compute_limits}, **design)
    results = getattr(paper, f"table{table}")(**design)
    actual = results.query("method == @method").reset_index(drop=True)
    columns = [*KEY_COLUMNS, "coverage", "width"]
    pd.testing.assert_frame_equal(actual[columns], expected[columns], rtol=0, atol=2 * GRID_ATOL)


@pytest.mark.slow
@pytest.mark.parametrize("table", [2, 3])
def test_tables_correct_model_is_calibrated_under_truncated_prior(table):
    # Coverage is exactly 0.95 if θ is drawn from the prior that the analysis uses.
    results = getattr(paper, f"table{table}")(2000, n=3, prior=stats.norm(0, 2))
    coverage = results.query("truth == method")["coverage"]
    np.testing.assert_allclose(coverage, [0.95, 0.95], atol=4 * np.sqrt(0.95 * 0.05 / 2000))


@pytest.mark.slow
@pytest.mark.parametrize("table", [1, 2, 3, 4])
def test_tables_rows_are_independent_of_other_sizes(table):
    results = getattr(paper, f"table{table}")(REPS, n=[60, 25])
    assert results["n"].unique().tolist() == [60, 25]
    actual = results.query("n == 25").reset_index(drop=True)
    expected = simulate_table(table).query("n == 25").reset_index(drop=True)
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize("compute_table", [paper.table3, paper.table4])
def test_median_tables_raise_on_single_observation(compute_table):
    with pytest.raises(ValueError, match="`n` must be at least 2, to bootstrap c; got 1"):
        compute_table(n=[10, 1])


def test_table4_raises_on_large_n():
    with pytest.raises(ValueError, match="`n` must be at most 1,000 in this table; got 1,001"):
        paper.table4(n=[10, 1001])


def test_tables_match_published_layout():
    actual = pd.concat(map(simulate_table, (1, 2, 3, 4)), ignore_index=True)
    assert actual[KEY_COLUMNS].to_numpy().tolist() == PUBLISHED[KEY_COLUMNS].to_numpy().tolist()
    pd.testing.assert_frame_equal(actual[PUBLISHED.columns].isna(), PUBLISHED.isna())


@pytest.mark.slow
def test_table4_standard_errors_match_variance_across_seeds():
    runs = pd.concat(paper.table4(150, rng=seed) for seed in range(12)).groupby(["n", "method"])
    # Five independent sample sizes give at least 55 degrees of freedom.
    low, high = stats.chi2(55, scale=1 / 55).interval(0.999)
    for measure in "coverage", "width", "mass_q10", "mass_q90":
        reported_variance = runs[f"{measure}_se"].agg(lambda se: (se**2).mean())
        variance_ratio = runs[measure].var() / reported_variance
        assert low < variance_ratio.mean() < high, measure


@pytest.mark.parametrize(
    ("table", "target"), [(1, "mean"), (2, "mean"), (3, "median"), (4, "median")]
)
def test_rerun_draws_from_labeled_population(table, target):
    def encode_mean_log(y):
        """Return an interval whose width, which `rerun` averages, is the mean of log `y`."""
        return np.zeros(y.shape[1]), np.log(y).mean(axis=0)

    results = paper.rerun(table, {"mean log": encode_mean_log}, reps=2000)
    mixing_weight = results["truth"].map(MIXING_WEIGHTS | {"random_mixture": 0.5})
    mean_log_theta = LOG2 if table == 1 else stats.norm(10, 1).expect(np.log, lb=1)
    exponential, lognormal = COMPONENTS[target]
    expected = (
        mean_log_theta
        + mixing_weight * exponential.expect(np.log)
        + (1 - mixing_weight) * lognormal.expect(np.log)
    )
    assert (abs(results["width"] - expected) < 4 * results["width_se"]).all()


def test_rerun_uses_same_data_as_table():
    actual = paper.rerun(3, {"coarsened": paper.plugin_median}, reps=20, rng=7)
    expected = paper.table3(20, rng=7).query("method == 'coarsened'")
    np.testing.assert_array_equal(actual["width"], expected["width"])


def test_rerun_raises_on_unknown_table():
    with pytest.raises(ValueError, match="`table` must be 1, 2, 3 or 4; got 5"):
        paper.rerun(5, {"coarsened": paper.plugin_median})


@pytest.mark.parametrize("table", [1, 4])
def test_rerun_raises_on_prior_for_fixed_design(table):
    with pytest.raises(ValueError, match=f"2 or 3 when `prior` is given; got {table}"):
        paper.rerun(table, {"coarsened": paper.plugin_median}, prior=stats.norm(5, 1))
