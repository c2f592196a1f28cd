"""The template published-figures.ipynb."""

import numpy as np
import pytest
from scipy import integrate, stats


def test_published_mean_allows_negative_values(runner):
    settings = {"MEAN": 0.4, "SD": 6, "N": 40}
    output = runner.run_published("a mean", **settings)
    assert "was 0.40 mmHg (95% credible interval −1.52 to 2.32)" in output.text
    with pytest.raises(ValueError, match="CAN_BE_NEGATIVE = True"):
        runner.run_published("a mean", CAN_BE_NEGATIVE=False, **settings)


def test_published_mean_of_costs_is_skewed(runner):
    settings = {"MEAN": 9620.8, "SD": 3455.3, "N": 355, "UNITS": "$", "CAN_BE_NEGATIVE": False}
    output = runner.run_published("a mean", **settings)
    assert "was $9,621 (95% credible interval $9,273 to $9,996)" in output.text


def test_published_ratio_keeps_level_unrounded(runner):
    output = runner.run_published("a ratio", LEVEL=0.975)
    assert "(97.5% interval 0.66 to 0.97)" in output.text


@pytest.mark.parametrize("high", [4, 9])
def test_published_ratio_round_trips_under_flat_prior(runner, high):
    settings = {"RATIO": 2, "LOW": 1, "HIGH": high, "BELIEF": None}
    output = runner.run_published("a ratio", **settings)
    assert f"median was 2.00 (95% credible interval 1.00 to {high:.2f})" in output.text


def test_published_ratio_matches_conjugate_lognormal(runner):
    # The prior and the likelihood have equal widths on the log scale, so the posterior is midway.
    output = runner.run_published("a ratio", RATIO=4, LOW=2, HIGH=8, BELIEF=(0.5, 2))
    expected = 2 * 2 ** (np.array([-1, 1]) / np.sqrt(2))
    assert output.variables["ratio"].interval() == pytest.approx(expected, rel=1e-4)
    assert "split Normal likelihood on the log scale" in output.text
    assert "The prior was Lognormal (median 1.00, 95% between 0.50 and 2.00)" in output.text


def test_published_coefficient_matches_conjugate_normal(runner):
    settings = {"ESTIMATE": 2, "SE": 1, "DF": None, "PRIOR": stats.norm(0, 1)}
    output = runner.run_published("a coefficient", **settings)
    assert f"negative was {stats.norm.cdf(-np.sqrt(2)):.2f}." in output.text


@pytest.mark.parametrize("events", [0, 7])
def test_published_events_matches_conjugate_gamma(runner, events):
    settings = {"EVENTS": events, "EXPOSURE": 12.5, "PRIOR": stats.gamma(2, scale=1 / 4)}
    output = runner.run_published("events", **settings)
    expected = stats.gamma(2 + events, scale=1 / 16.5)
    assert output.variables["rate"].interval() == pytest.approx(expected.interval(0.95))
    assert ("one-sided" in output.text) == (events == 0)


@pytest.mark.parametrize("estimate", [1250, 1700])
def test_robust_borrowing_weight_matches_quadrature(runner, estimate):
    output = runner.run_published("an earlier", ESTIMATE=estimate)
    theta = np.linspace(0, 4000, 4001)
    components = [w * stats.norm.pdf(theta, 1200, sd) for w, sd in ((0.8, 80), (0.2, 1600))]
    masses = integrate.trapezoid(components * stats.norm.pdf(estimate, theta, 150), theta)
    assert output.variables["posterior_weight"] == pytest.approx(masses[0] / masses.sum())
    assert f"posterior weight was {masses[0] / masses.sum():.2f}." in output.text
