"""`mean` of a binary outcome, with and without a sampling design."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error
from tests.helpers.reference import compute_quantile_errors
from tests.helpers.samples import fit_clustered_proportion, fit_proportion

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")


def compute_jeffreys_interval(proportion, effective_n):
    """Return Jeffreys' 95% interval for `proportion` in a sample of size `effective_n`."""
    return stats.beta.interval(
        0.95, proportion * effective_n + 0.5, (1 - proportion) * effective_n + 0.5
    )


def compute_df_adjustment(n, df):
    """Return Korn and Graubard's (1998) factor on the effective size of `n` rows with `df`."""
    return (stats.t.ppf(0.975, n - 1) / stats.t.ppf(0.975, df)) ** 2


@pytest.mark.parametrize(
    ("successes", "n", "prior", "expected"),
    [
        (18, 20, None, (0.716, 0.979)),
        (3, 50, stats.beta(1, 1), (0.0218, 0.162)),
        (3, 50, stats.uniform(), (0.0218, 0.162)),
        (0, 30, None, (0, 0.080)),
        (30, 30, stats.beta(0.5, 0.5), (0.920, 1)),
    ],
)
def test_mean_proportion_matches_known_limits(successes, n, prior, expected):
    assert_allclose(cb.mean(np.arange(n) < successes, prior=prior).interval(), expected, atol=6e-4)


def test_mean_proportion_with_prior_matches_quad():
    prior = stats.norm(0.3, 0.2)

    def log_density(p):
        return stats.binom.logpmf(3, 50, p) + prior.logpdf(p)

    limits = cb.mean([1] * 3 + [0] * 47, prior=prior).interval()
    errors = compute_quantile_errors(log_density, limits, [0.025, 0.975], [0.06], 0, 1)
    assert abs(errors).max() < 1e-6


def test_mean_proportion_limits_increase_with_event_count():
    outcomes = np.arange(100)[:, None] < np.arange(101)
    low, high = cb.mean(outcomes).interval()
    assert (np.diff([low, high]) > 0).all()
    assert_allclose(cb.mean(~outcomes).interval(), [1 - high, 1 - low], atol=1e-12)


def test_mean_treats_zeros_as_binary_only_with_evidence():
    with raises_data_error("constant", "y", "True", "False"):
        cb.mean([0] * 30)
    expected = cb.mean([False] * 30).interval()
    assert cb.mean([False] * 30 + [None], nan_policy="omit").interval() == expected
    assert cb.mean([0] * 30 + [0, 1], by=["a"] * 30 + ["b"] * 2)["a"].interval() == expected
    with raises_data_error("constant", "y", "'a'", columns=[True, False]):
        cb.mean([0] * 30 + [0, 1, 2, 3], by=["a"] * 30 + ["b"] * 4).interval()


def test_mean_with_power_treats_binary_data_as_numeric():
    y = np.array([1] * 18 + [0] * 2)
    assert cb.mean(y, power=2).interval() == pytest.approx((0.747, 1.132), abs=1e-3)


def test_mean_treats_binary_data_as_counts_if_prior_median_exceeds_one():
    y = np.array([0, 1, 0, 1, 1, 0])
    assert cb.mean(y, prior=stats.gamma(8, scale=0.25)).interval().high > 1
    prior_below_one, prior_above_one = (stats.lognorm(1, scale=median) for median in (0.99, 1.01))
    assert cb.mean(y, prior=prior_below_one).method.kind == "binomial"
    assert cb.mean(y, prior=prior_above_one).method.kind == "constant"
    assert cb.mean(y == 1, prior=prior_above_one).method.kind == "binomial"


def test_mean_effective_sample_size_matches_closed_form():
    # The clusters' proportions are 0.1, 0.1, 0.1 and 0.5, so that their mean has se = 0.1.
    prior_design_effect = 1 + (10 - 1) / 4
    design_effect = (0.1**2 + 2 * prior_design_effect / 40**2) / (0.2 * 0.8 / 39 + 2 / 40**2)
    expected = compute_jeffreys_interval(0.2, 40 / design_effect * compute_df_adjustment(40, 3))
    assert_allclose(fit_clustered_proportion([1, 1, 1, 5]).interval(), expected)


def test_mean_effective_sample_size_is_at_most_row_count():
    y = np.arange(400) % 2 == 0
    assert_allclose(
        cb.mean(y, cluster=np.arange(400) // 2).interval(), compute_jeffreys_interval(0.5, 400)
    )


@pytest.mark.parametrize(("cluster_count", "design_effect"), [(50, 1 + 19 / 4), (10, 8)])
def test_mean_with_no_events_assumes_capped_design_effect(cluster_count, design_effect):
    no_events = np.zeros(1000, dtype=bool)
    cluster = np.arange(1000) % cluster_count
    size = 1000 / design_effect * compute_df_adjustment(1000, cluster_count - 1)
    _, high = compute_jeffreys_interval(0, size)
    assert_allclose(cb.mean(no_events, cluster=cluster).interval(), (0, high))
    assert_allclose(cb.mean(~no_events, cluster=cluster).interval(), (1 - high, 1))
    _, kish_high = compute_jeffreys_interval(0, 2000**2 / 5000)
    assert_allclose(cb.mean(no_events, weights=[1, 3] * 500).interval(), (0, kish_high))


def test_mean_clustered_limits_are_similar_for_few_events():
    outcomes = np.arange(1000)[:, None] < np.arange(3)
    high = cb.mean(outcomes, cluster=np.arange(1000) % 10).interval().high
    assert high.max() < 2 * high.min()


@pytest.mark.parametrize("event_count", [0, 1, 15])
@pytest.mark.parametrize(
    "design", [{"weights": np.ones(30)}, {"cluster": np.arange(30)}, {"strata": np.ones(30)}]
)
def test_mean_proportion_with_trivial_design_matches_no_design(design, event_count):
    assert_allclose(
        cb.mean(np.arange(30) < event_count, **design).interval(),
        fit_proportion(event_count, 30).interval(),
    )


def test_mean_interval_reaches_bound_with_no_or_all_events():
    no_events = fit_proportion(0, 49)
    assert repr(no_events).startswith("Proportion 0 (95% credible interval 0 to 0.0497)")
    all_events = fit_proportion(49, 49)
    assert all_events.interval().high == all_events.to_frame()["high"][0] == 1
    assert fit_proportion(1, 49).interval().low > 0


def test_mean_covers_rare_events_in_clusters(rng):
    concentration = 1 / 0.3 - 1  # an intraclass correlation of 0.3
    risks = rng.beta(0.02 * concentration, 0.98 * concentration, (20, 2000)).repeat(30, axis=0)
    low, high = cb.mean(rng.random(risks.shape) < risks, cluster=np.arange(600) // 30).interval()
    assert np.mean((low <= 0.02) & (high >= 0.02)) > 0.91
