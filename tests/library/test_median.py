"""`median`: its order-statistic likelihood and its exact bootstrap variance."""

import warnings
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, warns_prior_warning

DIFFUSE_OPTIONS = {"prior": stats.norm(0, 50), "power": 0}
LENGTHS_OF_STAY = np.random.default_rng(0).choice(
    [2, 3, 4, 5, 6, 7, 9, 20], (250, 2000), p=[0.10, 0.12, 0.14, 0.15, 0.14, 0.12, 0.15, 0.08]
)


@pytest.mark.parametrize("y", [[1, 2, 4, 9], [0, 1, 1, 5, 8], [-3, 0, 2, 2, 7, 30]])
def test_median_se_matches_exhaustive_bootstrap(y):
    medians = np.median(list(product(y, repeat=len(y))), axis=1)
    posterior = cb.median(y, **DIFFUSE_OPTIONS)
    assert (posterior.se, posterior.df) == pytest.approx((medians.std(), np.sqrt(len(y))))


@pytest.mark.slow
@pytest.mark.parametrize("n", [1000, 1001])
def test_median_se_matches_monte_carlo_bootstrap(n, rng):
    y = rng.lognormal(size=n)
    medians = np.median(rng.choice(y, (8000, n)), axis=1)
    assert cb.median(y, **DIFFUSE_OPTIONS).se == pytest.approx(medians.std(), rel=0.04)


def test_median_plugin_bootstraps_log_values():
    y = np.array([1.0, 2, 3, 8, 20, 21])
    c = 6 * np.median(list(product(np.log(y), repeat=6)), axis=1).var()
    prior = stats.norm(6, 2)
    expected = cb.from_summary(5.5, 6, c=c, prior=prior).interval()
    assert_allclose(cb.median(y, c="plugin", prior=prior).interval(), expected)


@pytest.mark.parametrize("n", [6, 11, 40, 2001])
def test_median_limits_are_order_statistics_at_attainable_levels(n):
    y = np.sort(np.random.default_rng(n).normal(size=n))
    k = max(int(stats.binom.ppf(0.02, n, 0.5)), 1)
    confidence_level = 1 - 2 * stats.binom.cdf(k - 1, n, 0.5)
    assert_allclose(cb.median(y).interval(confidence_level), (y[k - 1], y[-k]), atol=1e-9)
    assert cb.median(y).median() == pytest.approx(np.median(y))


def test_median_interpolates_by_hettmansperger_sheather():
    y = np.arange(10.0) ** 2
    n = 10
    k = 2
    outer_coverage, inner_coverage = 1 - 2 * stats.binom.cdf([k - 1, k], n, 0.5)
    fraction = (outer_coverage - 0.95) / (outer_coverage - inner_coverage)
    weight = (n - k) * fraction / (k + (n - 2 * k) * fraction)
    expected = [(1 - weight) * y[i] + weight * y[j] for i, j in ((k - 1, k), (-k, -k - 1))]
    assert_allclose(cb.median(y).interval(), expected)


def test_median_has_nominal_coverage_on_skewed_data():
    low, high = cb.median(np.random.default_rng(1).lognormal(size=(25, 20_000))).interval()
    assert np.mean((low <= 1) & (high >= 1)) == pytest.approx(0.95, abs=0.006)


@pytest.mark.parametrize("n", [7, 12, 25, 100, 301])
@pytest.mark.parametrize("confidence_level", [0.8, 0.9, 0.95])
def test_median_matches_scipy_median_cihs(n, confidence_level):
    y = np.random.default_rng(n).lognormal(size=n)
    assert_allclose(
        cb.median(y).interval(confidence_level), stats.mstats.median_cihs(y, 1 - confidence_level)
    )


def test_median_minimum_n_depends_on_confidence_level():
    posterior = cb.median([1, 2, 4, 8, 16])
    assert_allclose(posterior.interval(0.9), stats.mstats.median_cihs([1, 2, 4, 8, 16], 0.1))
    assert "no 95% interval" in repr(posterior)
    with raises_data_error("too_few_values", "y", "6"):
        posterior.interval()


def test_median_with_prior_keeps_point_masses_at_ties():
    y = [3] * 45 + [4] * 55
    assert cb.median(y, prior=stats.uniform(1, 4)).interval() == cb.median(y).interval() == (3, 4)
    degenerate = cb.median([2] * 20 + [3] * 200 + [9] * 20, prior=stats.norm(3, 2))
    assert degenerate.interval() == (3, 3)
    assert degenerate.sf(3) < 1e-9
    assert degenerate.cdf(2.999) < 1e-9
    assert cb.median([7] * 20, prior=stats.norm(6, 2)).interval() == (7, 7)


def test_median_with_prior_covers_on_tied_data():
    low, high = cb.median(LENGTHS_OF_STAY, prior=stats.gamma(4, scale=1.5)).interval()
    assert np.mean((low <= 5) & (high >= 5)) > 0.93


def test_median_with_uniform_prior_matches_no_prior_on_ties():
    y = LENGTHS_OF_STAY[:, :50]
    q = np.linspace(0.01, 0.99, 50)[:, None]
    with_prior = cb.median(y, prior=stats.uniform(0, 30))
    without_prior = cb.median(y)
    assert_allclose(with_prior.ppf(q), without_prior.ppf(q), rtol=1e-9)
    assert_allclose(with_prior.cdf(25 * q), without_prior.cdf(25 * q), atol=1e-12)


def test_median_weights_ties_by_prior_density():
    prior = stats.norm(2, 1)
    rank_distribution = stats.binom(100, 0.5)
    point_masses = rank_distribution.cdf(44) * prior.pdf(3), rank_distribution.sf(45) * prior.pdf(4)
    continuous_mass = rank_distribution.pmf(45) * (prior.cdf(4) - prior.cdf(3))
    posterior = cb.median([3] * 45 + [4] * 55, prior=prior)
    total_mass = sum(point_masses) + continuous_mass
    assert posterior.cdf(3) == pytest.approx(point_masses[0] / total_mass)
    probability = posterior.cdf(3.4)
    assert posterior.ppf(probability) == pytest.approx(3.4)


def test_median_mixed_batch_matches_scalar_calls():
    y = np.c_[
        LENGTHS_OF_STAY[:, 0],
        np.linspace(1, 9, 250),
        np.linspace(-3, 9, 250),
        LENGTHS_OF_STAY[:, 1],
    ]
    prior_means = np.array([5, 4, 3, 6])
    batch = cb.median(y, prior=stats.norm(prior_means, 2))
    scalar_results = [
        cb.median(column, prior=stats.norm(prior_mean, 2))
        for column, prior_mean in zip(y.T, prior_means, strict=True)
    ]
    assert_allclose(
        np.transpose(batch.interval()), [result.interval() for result in scalar_results], rtol=1e-7
    )
    assert list(batch.rule) == [result.rule for result in scalar_results]
    assert len(set(batch.rule)) == 3


def test_median_has_point_masses_at_ties():
    posterior = cb.median([1] * 5 + [2] * 6 + [3] * 4)
    assert posterior.cdf(2) == pytest.approx(stats.binom.cdf(10, 15, 0.5))
    assert posterior.cdf(2 - 1e-12) == pytest.approx(stats.binom.cdf(5, 15, 0.5))
    for call in posterior.hpd, lambda: posterior.pdf(2):
        with raises_data_error("ties", "y"):
            call()


def test_median_weights_tie_at_bound_of_prior_support():
    y = [0] * 48 + list(range(100, 5300, 100))
    finite, infinite = (cb.median(y, prior=stats.gamma(a, scale=2000)).sf(0) for a in (1, 0.9))
    assert infinite == pytest.approx(finite, abs=0.1)
    uniform_prior = stats.rv_histogram(([1] * 4, [1, 2, 3, 4, 5]), density=False)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert cb.median([5] * 70 + [4] * 20 + [3] * 10, prior=uniform_prior).interval() == (5, 5)


@pytest.mark.parametrize("zero_fraction", [0.45, 0.55])
def test_median_with_prior_covers_on_zero_inflated_data(zero_fraction):
    costs = stats.lognorm(1, scale=500)
    u = np.random.default_rng(0).random((25, 2000))

    def compute_quantile(q):
        return np.nan_to_num(costs.ppf((q - zero_fraction) / (1 - zero_fraction)))

    y = compute_quantile(u)
    true_median = compute_quantile(0.5)
    low, high = cb.median(y, prior=stats.norm(200, 300)).interval()
    assert np.mean((low <= true_median) & (true_median <= high)) > 0.93


def test_median_warns_on_prior_conflict_with_tied_values():
    with warns_prior_warning("conflict"):
        cb.median([2, 3, 3, 3, 3, 3, 3, 3, 4], prior=stats.norm(1000, 100))


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        ([1, 2, 3, 4, 4, 6, 7, 8], "ranks"),  # the tie has mass 70 / 256
        ([1, 2, 3, 4, 5, 5, 7, 8, 9, 10], "proportional"),  # 252 / 1024
        ([0] * 2 + [*range(1, 9)], "ranks"),  # the zeros have mass 11 / 1024
        ([0] * 5 + [*range(1, 15)], "proportional"),  # 5036 / 2^19 = 0.0096
        ([1, 3, 3, 3, 3, 5], "ranks"),
        ([1, 3, 3, 3, 5], "proportional"),  # too few values for a 95% rank interval
    ],
)
def test_median_selects_ranks_by_mass_of_ties_and_zeros(y, kind):
    assert cb.median(y, prior=stats.norm(4, 3)).method.kind == kind


@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
@pytest.mark.parametrize("prior", [stats.lognorm(1, scale=100), stats.gamma(2, scale=100)])
def test_median_raises_when_prior_excludes_median_of_zero(prior):
    y = np.r_[np.zeros(700), np.random.default_rng(0).lognormal(5, 1, 300)]
    with raises_data_error("ruled_out", "prior"):
        cb.median(y, prior=prior).interval()
