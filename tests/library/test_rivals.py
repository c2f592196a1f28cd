"""The comparator methods of `coarsened.rivals`, against closed forms and direct computation."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from coarsened import rivals

Y = np.random.default_rng(0).exponential(10, (20, 3))
Z = stats.norm.ppf(0.975)


def test_wald_score_and_exact_intervals_solve_defining_equations():
    wald, score = np.array([rivals.wald_interval(3, 20, c=2), rivals.score_interval(3, 20, c=2)])
    assert_allclose((3 - wald) / (3 * np.sqrt(2 / 20)), [Z, -Z])
    assert_allclose((3 - score) / (score * np.sqrt(2 / 20)), [Z, -Z])
    exact = np.array(rivals.exact_interval(3, 20))
    assert_allclose(stats.gamma.cdf(3, 20, scale=exact / 20), [0.975, 0.025])


def test_score_interval_is_unbounded_at_small_n():
    assert rivals.score_interval(3, 3) == (pytest.approx(3 / (1 + Z / np.sqrt(3))), np.inf)


def test_cox_interval_matches_published_limits():
    limits = rivals.cox_interval(9.115796, 0.32989, 355, confidence_level=0.9)
    assert_allclose(limits, (9326.4, 9893.2), atol=3)


def test_t_interval_matches_scipy():
    assert_allclose(rivals.t_interval(Y), stats.ttest_1samp(Y, 0).confidence_interval())


def test_bootstrap_t_interval_matches_direct_resampling():
    y = Y[:, 0]
    resamples = np.random.default_rng(1).choice(y, (100_000, y.size))
    t = (resamples.mean(1) - y.mean()) / stats.sem(resamples, axis=1)
    expected = y.mean() - np.quantile(t, [0.975, 0.025]) * stats.sem(y)
    assert_allclose(rivals.bootstrap_t_interval(y, resamples=99_999, rng=2), expected, rtol=0.01)


def test_bootstrap_t_interval_of_large_batch_matches_columns_in_little_memory():
    y = np.random.default_rng(3).exponential(10, (10, 2, 2000))
    tracemalloc.start()
    limits = np.array(rivals.bootstrap_t_interval(y, rng=0))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < y[0].size * 999 * 8  # one float for each resample of each data set
    for index in (0, 0), (0, 1999), (1, 700):
        assert_allclose(limits[:, *index], rivals.bootstrap_t_interval(y[:, *index], rng=0))


def test_bootstrap_t_interval_is_unbounded_with_constant_resamples():
    assert rivals.bootstrap_t_interval([0] * 9 + [5], rng=0).high == np.inf


@pytest.mark.parametrize(("target", "factor"), [("mean", 1), ("median", np.log(2))])
def test_exponential_posterior_is_conjugate_to_inverse_gamma(target, factor):
    posterior = rivals.exponential_posterior(Y, prior=stats.invgamma(3, scale=20), target=target)
    exact = stats.invgamma(23, scale=20 + factor * Y.sum(0))
    assert_allclose(posterior.interval(), exact.interval(0.95), rtol=1e-7)


@pytest.mark.parametrize(("target", "shift"), [("mean", 2), ("median", 0)])
def test_lognormal_posterior_is_conjugate_to_lognormal(target, shift):
    posterior = rivals.lognormal_posterior(Y, prior=stats.lognorm(1), sigma=2, target=target)
    exact = stats.lognorm(6**-0.5, scale=np.exp(5 / 6 * (np.log(Y).mean(0) + shift)))
    assert_allclose(posterior.interval(), exact.interval(0.95), rtol=1e-7)
