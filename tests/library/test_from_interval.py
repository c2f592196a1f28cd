"""Posteriors from a published estimate and interval."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

import coarsened as cb
from tests.helpers.errors import raises_data_error


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_from_interval_returns_given_interval(log, level):
    posterior = cb.from_interval(2, 1.5, 9, level, log)
    assert_allclose(posterior.interval(level), (1.5, 9))
    assert posterior.median() == pytest.approx(2)
    assert posterior.cdf(1.5) == pytest.approx((1 - level) / 2)


def test_from_interval_matches_normal_conjugate():
    low, high = stats.norm(3, 2).interval(0.95)
    posterior = cb.from_interval(3, low, high, prior=stats.norm(-1, 2))
    assert_allclose(posterior.interval(), stats.norm(1, np.sqrt(2)).interval(0.95), rtol=1e-6)
    assert posterior.se == pytest.approx(2)


def test_from_interval_updates_cox_hazard_ratio(rng):
    arm = np.arange(200) % 2
    event_time = rng.exponential(1 / np.where(arm, 0.7, 1))
    censoring_time = rng.exponential(2, 200)
    time = np.minimum(event_time, censoring_time)
    fit = PHReg(time, arm[:, None], status=event_time < censoring_time).fit()
    ((low, high),) = np.exp(fit.conf_int())
    published = np.exp(fit.params[0]), low, high
    assert cb.from_interval(*published, log=True).sf(1) == pytest.approx(fit.pvalues[0] / 2)

    precision = fit.bse[0] ** -2 + 0.3**-2
    median = np.exp(fit.params[0] / fit.bse[0] ** 2 / precision)
    posterior = cb.from_interval(*published, log=True, prior=stats.lognorm(0.3))
    expected = stats.lognorm(precision**-0.5, scale=median).interval(0.95)
    assert_allclose(posterior.interval(), expected, rtol=1e-6)


def test_from_interval_aligns_series_by_label():
    estimate = pd.Series({"death": 0.8, "stroke": 0.6})
    posterior = cb.from_interval(estimate, (estimate / 2)[::-1], 2 * estimate, log=True)
    assert_allclose(posterior["stroke"].interval(), (0.3, 1.2))


def test_from_interval_raises_on_invalid_input():
    with raises_data_error("out_of_order", "estimate", "0.5"):
        cb.from_interval(0.5, 0.8, 1.2)
    with raises_data_error("not_positive", "low", "-0.1"):
        cb.from_interval(0.2, -0.1, 0.5, log=True)
    with raises_data_error("impossible_prior", "prior"):
        cb.from_interval(1, 0.5, 2, log=True, prior=stats.norm(0, 0.35))
