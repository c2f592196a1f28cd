"""The calibration's data generators and methods, and whether its stored results are current."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from benchmarks.calibration.adjusted_groups import draw_binary_arms, draw_unbalanced_arms
from benchmarks.calibration.clustered_events import draw_clustered_events
from benchmarks.calibration.comparisons import specify_comparison_studies
from benchmarks.calibration.designs import draw_people, draw_stratified_sample
from benchmarks.calibration.draws import draw_rescaled
from benchmarks.calibration.estimators import draw_pseudo_values
from benchmarks.calibration.paired_groups import (
    compute_paired_t_interval,
    estimate_paired_difference,
)
from benchmarks.calibration.rand import OUTCOMES
from benchmarks.calibration.runner import run_studies
from benchmarks.calibration.symmetric_data import (
    compute_two_strata_t_interval,
    estimate_two_strata_mean,
)
from coarsened.simulation import resample
from coarsened_book.calibration import read_calibration


def test_estimate_paired_difference_matches_dataframe_columns(rng):
    a, b = rng.lognormal(size=(2, 20))
    means = cb.mean(pd.DataFrame({"a": a, "b": b}))
    expected = cb.difference(means["a"], means["b"], paired=True).interval()
    assert_allclose(estimate_paired_difference(a, b).interval(), expected)


def test_compute_paired_t_interval_matches_scipy(rng):
    a, b = rng.lognormal(size=(2, 20))
    expected = stats.ttest_rel(a, b).confidence_interval()
    assert_allclose(compute_paired_t_interval(a[:, None], b[:, None])[:, 0], expected)


def test_draw_rescaled_preserves_exact_ties(rng):
    theta, y = draw_rescaled(resample([3, 3, 3], np.median), stats.lognorm(1), rng, 2, 200)
    assert (y == theta).all()


def test_draw_pseudo_values_returns_observations_for_mean(rng):
    theta, _, pseudo_values = draw_pseudo_values(np.array([[1.0, 2, 6]]), np.positive, rng, 5, 20)
    assert theta == 3
    assert set(pseudo_values.round(9).ravel()) == {1, 2, 6}


def test_draw_binary_arms_returns_true_risk_difference(rng):
    theta, y, _ = draw_binary_arms((0.2, 0.4), 8, rng, 400, 200)
    estimates = y[:400].mean(axis=0) - y[400:].mean(axis=0)
    assert estimates.mean() == pytest.approx(theta, abs=4 * stats.sem(estimates))


def test_draw_unbalanced_arms_has_true_ratio_at_each_covariate(rng):
    theta, y, covariate = draw_unbalanced_arms((0.2, 0.8), rng, 1000, 200)
    assert_allclose([covariate[:1000].mean(), covariate[1000:].mean()], [0.2, 0.8], atol=0.005)
    for value in 0, 1:
        first_risk = y[:1000][covariate[:1000] == value].mean()
        second_risk = y[1000:][covariate[1000:] == value].mean()
        assert first_risk / second_risk == pytest.approx(theta, rel=0.08)


@pytest.mark.parametrize("correlation", [0, 0.1])
def test_draw_clustered_events_has_expected_design_effect(correlation, rng):
    theta, y = draw_clustered_events(0.3, correlation, 30, rng, 1, 20_000)
    design_effect = y.mean(axis=0).var() / (theta * (1 - theta) / 30)
    assert design_effect == pytest.approx(1 + 29 * correlation, rel=0.04)


def test_compute_two_strata_t_interval_matches_posterior_se(rng):
    small, large = np.split(rng.normal(size=(24, 3)), [4])
    posterior = estimate_two_strata_mean(small, large)
    expected = stats.t.interval(0.95, 22, posterior.estimate, posterior.se)
    assert_allclose(compute_two_strata_t_interval(small, large), expected)


@pytest.mark.parametrize("draw", [draw_people, draw_stratified_sample])
def test_draw_weights_give_unbiased_mean(draw, rng):
    theta, y, weights = draw(OUTCOMES["Age"].to_numpy(), rng, 400, 200)
    estimates = np.average(y, axis=0, weights=weights)
    assert estimates.mean() == pytest.approx(theta, abs=4 * stats.sem(estimates))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["Ratio, equal sizes", "Normal against skewed", "Pairs, doubled", "Poisson rates"]
)
def test_run_studies_reproduces_stored_comparisons(name):
    """A failure means that a method's results have changed: run `make calibration`."""
    actual = run_studies({name: specify_comparison_studies()[name]})
    stored = read_calibration("comparisons").loc[name]
    measures = ["Below θ", "Above θ", "Median width", "Power"]
    assert_allclose(actual[measures], stored[measures], rtol=2e-3)
