"""`from_summary`: a published mean with its SD, or a rate."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")


@pytest.mark.parametrize(("estimate", "power"), [(-9, 0), (0.1, 0), (1, 0), (6.01, 2)])
def test_from_summary_infers_power_outside_one_to_six_se(estimate, power):
    inferred = cb.from_summary(estimate, 100, sd=10).interval()
    assert inferred == cb.from_summary(estimate, 100, sd=10, power=power).interval()


def test_from_summary_requires_power_between_one_and_six_se():
    batch = cb.from_summary([1, 1.01, 6, 6.01], 100, sd=10)
    expected_mask = [False, True, True, False]
    with raises_data_error("power_needed", "power", "power=0", "power=2", columns=expected_mask):
        batch.interval()
    assert batch[0].interval() == pytest.approx(stats.t.interval(0.95, 99, 1))


@pytest.mark.parametrize("prior", [None, stats.norm(1, 1), stats.norm(30, 5)])
def test_from_summary_requires_power_when_prior_allows_negative(prior):
    change = cb.from_summary(1.2, 30, sd=3, prior=prior)
    assert "power=0" in repr(change)
    for call in change.interval, change.to_frame, change.rvs, lambda: change.cdf(0):
        with raises_data_error("power_needed", "power"):
            call()


def test_difference_accepts_summary_without_power():
    with_power = cb.from_summary(1.2, 30, sd=3, power=0)
    other = cb.from_summary(1, 40, sd=9)
    assert with_power.interval() == pytest.approx((0.08, 2.32), abs=0.005)
    without_power = cb.from_summary(1.2, 30, sd=3)
    expected = cb.difference(with_power, other).interval()
    assert cb.difference(without_power, other).interval() == expected


@pytest.mark.parametrize(("estimate", "power"), [(1, 0), (1.01, 2), (5, 2)])
def test_from_summary_infers_power_from_positive_prior(estimate, power):
    options = {"sd": 10, "prior": stats.lognorm(1, scale=5)}
    expected = cb.from_summary(estimate, 100, power=power, **options).interval()
    assert cb.from_summary(estimate, 100, **options).interval() == expected


def test_from_summary_accepts_fractional_exposure_for_rates():
    rate = cb.from_summary(7 / 41.5, 41.5, c=1, power=1)
    integer_exposure = cb.from_summary(7 / 83, 83, c=1, power=1)
    assert_allclose(rate.interval(), 2 * np.array(integer_exposure.interval()), rtol=1e-7)
    assert rate.n == 41.5
    with raises_data_error("not_positive", "power", "gamma(0.5, scale=1 / T)"):
        cb.from_summary(0, 50, c=1, power=1)


def test_from_summary_infers_power_per_batch_element():
    batch = cb.from_summary(1.2, 30, sd=3, prior=stats.uniform([0, -1], 5))
    scalar = cb.from_summary(1.2, 30, sd=3, prior=stats.uniform(0, 5))
    assert batch[0].interval() == pytest.approx(scalar.interval())
    with raises_data_error("power_needed", "power", columns=[False, True]):
        batch.interval()


def test_from_summary_matches_t_interval_and_plugin():
    y = np.random.default_rng(1).gamma(1.5, 7, (30, 6))[:, 0]
    n = len(y)
    mean = y.mean()
    sd = y.std(ddof=1)
    student = stats.ttest_1samp(y, 0).confidence_interval()
    assert_allclose(cb.from_summary(mean, n, sd=sd, power=0).interval(), student)
    plugin = cb.mean(y, c=(sd / mean) ** 2).interval()
    assert_allclose(cb.mean(y, c="plugin").interval(), plugin)
    assert_allclose(cb.from_summary(mean, n, sd=sd, c="plugin").interval(), plugin)
