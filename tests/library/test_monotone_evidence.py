"""Under a log-concave prior, a larger estimate never lowers the probability of an effect."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
import coarsened_book as book

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

CDF_ATOL = 1e-7
SHIFTS = np.linspace(-12, 12, 49)  # in standard errors


def draw_groups(seed):
    """Return two simulated samples of a random size and skewness, each of shape (n, 1)."""
    rng = np.random.default_rng(seed)
    sigma = rng.uniform(0.2, 1.5)
    return [rng.lognormal(0, sigma, (rng.choice([8, 20, 100]), 1)) for _ in range(2)]


def make_signed_prior(seed, se):
    """Return a log-concave prior around zero, from half to four times as wide as `se`."""
    rng = np.random.default_rng([seed, 1])
    return rng.choice([stats.norm, stats.logistic])(0, se * rng.uniform(0.5, 4))


def assert_nonincreasing(probabilities):
    assert np.diff(probabilities).max() < CDF_ATOL
    assert probabilities[0] > 0.5 > probabilities[-1]


@pytest.mark.parametrize("seed", range(12))
def test_ratio_probability_is_monotone_in_estimate(seed):
    a, b = draw_groups(seed)
    factors = np.exp(SHIFTS / 3)
    assert_nonincreasing(
        cb.ratio(cb.mean(a * factors), cb.mean(b), prior=stats.lognorm(0.3)).cdf(1)
    )


@pytest.mark.parametrize("seed", range(12))
def test_difference_probability_is_monotone_in_estimate(seed):
    a, b = draw_groups(seed)
    se = np.hypot(stats.sem(a), stats.sem(b)).item()
    difference = cb.difference(
        cb.mean(a + se * SHIFTS), cb.mean(b), prior=make_signed_prior(seed, se)
    )
    assert_nonincreasing(difference.cdf(0))


@pytest.mark.parametrize("power", [None, 0])
@pytest.mark.parametrize("seed", range(12))
def test_mean_probability_is_monotone_in_estimate(seed, power):
    y, _ = draw_groups(seed)
    se = stats.sem(y).item()
    shifted = y - y.mean() + se * SHIFTS
    assert_nonincreasing(cb.mean(shifted, prior=make_signed_prior(seed, se), power=power).cdf(0))


def test_summaries_probability_is_monotone_in_estimate():
    prior = stats.norm(0, 0.7)
    assert_nonincreasing(cb.from_summary(SHIFTS, 4, sd=2, prior=prior).cdf(0))
    assert_nonincreasing(cb.from_estimate(SHIFTS, se=1, df=3, prior=prior).cdf(0))


def test_ratio_larger_saving_is_more_convincing_on_rand():
    costs = book.rand_year1()["meddol"].to_numpy()
    treated = cb.mean(np.outer(costs[:1000], [0.5, 0.3, 0.1]))
    prior = cb.prior_from_interval(0.7, 1 / 0.7, confidence_level=0.9, log=True)
    ratio = cb.ratio(treated, cb.mean(costs[1000:2000]), prior=prior)
    assert_allclose(ratio.cdf(1), [0.93, 0.999, 1], atol=0.002)
