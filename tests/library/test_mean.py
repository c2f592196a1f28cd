"""`mean` with its default arguments: the coarsened t method for one sample."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import coarsened as cb
from tests.helpers.reference import (
    compute_mean_parameters,
    compute_quantile_errors,
    compute_short_side_slope,
    make_signed_log_posterior,
    measure_one_sided_se_slopes,
)
from tests.helpers.samples import COSTS_WITH_ZERO

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

RNG = np.random.default_rng(0)
SAMPLES = {
    "costs": COSTS_WITH_ZERO,
    "costs above a fee": COSTS_WITH_ZERO + 2000,
    "changes": COSTS_WITH_ZERO - 300,
    "refunds": -COSTS_WITH_ZERO,
    "sparse counts": np.repeat([0, 1, 2, 3], [22, 9, 3, 1]),
    "one cost among zeros": np.repeat([0, 900], [9, 1]),
    "utilities": 1 - RNG.beta(0.5, 4, 30),
    "nearly symmetric": np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10.0]),
    "mostly at a ceiling": np.array([0, 0, 0, 5, 5, 5, 5.0]),
}
CHANGES = np.array([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])


def make_samples(seed, n):
    """Return an array of shape (n, 200), with 50 samples of each of four types.

    They are counts, costs with zeros, values of both signs and left-skewed values.
    """
    rng = np.random.default_rng(seed)
    skewed = rng.gamma(rng.uniform(0.3, 9, 50), size=(n, 50))
    counts = rng.poisson(np.linspace(0.5, 9, 50), (n, 50))
    counts[:2] = [[0], [2]]  # neither constant nor 0/1
    costs = skewed * (np.arange(n) % 3 > 0)[:, None]
    return np.c_[counts, costs, skewed - np.median(skewed, 0), skewed.max(0) - skewed]


def compute_limits(y, **options):
    """Return the 95% limits of `cb.mean(y, **options)`, shape (2, *batch_shape)."""
    return np.array(cb.mean(y, **options).interval())


@pytest.mark.slow
@pytest.mark.parametrize("has_prior", [False, True])
@pytest.mark.parametrize("name", SAMPLES)
def test_mean_matches_quad(name, has_prior):
    y = SAMPLES[name]
    estimate, se, df, slope = compute_mean_parameters(y)
    short_side_slope = compute_short_side_slope(y)
    prior = stats.norm(estimate + se, 3 * se) if has_prior else None

    def log_density(theta):
        offset = theta - estimate
        sd = se + offset * np.where(offset * slope > 0, slope, short_side_slope)
        log_prior = prior.logpdf(theta) if has_prior else -np.log(sd)
        return stats.t.logpdf(offset / sd, df) - np.log(sd) + log_prior

    origin = estimate - se / short_side_slope
    low, high = (origin, np.inf) if slope > 0 else (-np.inf, origin)
    if has_prior and 0.25 <= prior.cdf(0) <= 0.75:
        log_density = make_signed_log_posterior(y, prior)
        low = -np.inf
        high = np.inf
    elif has_prior:
        low = max(low, 0) if y.min() >= 0 else low
        high = min(high, 0) if y.max() <= 0 else high
    limits = np.array(cb.mean(y, prior=prior).interval())
    errors = compute_quantile_errors(log_density, limits, [0.025, 0.975], [estimate], low, high)
    assert abs(errors[limits != 0]).max() < 1e-6
    assert (errors[limits == 0] > 0).all()  # the untruncated limit is beyond zero


# The first six have se = 1 and a skewness of the sample mean of ±1, so the slope's magnitude is
# 1 / scale_distance, clipped to [⅓, 1].
@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([1, 1, 1, 5], (1 / 2, 1 / 2)),  # scale_distance is the estimate
        ([9, 9, 9, 13], (1 / 10, 1 / 3)),  # 1/10 is clipped on the long side only
        # scale_distance is 1 to the minimum, and ½ from there to zero.
        ([-0.5, -0.5, -0.5, 3.5], (2 / 9, 2 / 3)),
        ([-3, 1, 1, 1], (-1 / 2, 0)),  # at an estimate of 0 the short side is flat
        ([0, 4, 4, 4], (-1 / 3, -3 / 25)),  # 1/5 is clipped
        ([-5, -1, -1, -1], (-1 / 2, -1 / 2)),
        ([0, 0, 0, 2, 2], (np.sqrt(6) / 9,) * 2),  # se / estimate = √6 / 4 exceeds the skewness
        ([1, 2, 4, 5], (0, 0)),
    ],
)
def test_mean_slopes_match_closed_form(y, expected):
    assert_allclose(measure_one_sided_se_slopes(cb.mean(y)), expected, atol=1e-6)


def test_mean_df_matches_closed_form():
    assert cb.mean([1, 1, 1, 5]).df == pytest.approx(2 / (2 / 3 + 4 / 4))  # κ = 4
    assert cb.mean([1, 2, 4, 5]).df == pytest.approx(3)  # κ < 0 counts as 0


def test_mean_of_typical_costs_matches_power_2():
    assert_allclose(
        cb.mean(COSTS_WITH_ZERO).interval(),
        cb.mean(COSTS_WITH_ZERO, power=2).interval(),
        rtol=1e-13,
    )
    assert cb.mean(COSTS_WITH_ZERO).method.kind == "proportional"


@pytest.mark.parametrize(
    ("name", "sign", "kind"),
    [("changes", 1, "rising"), ("refunds", -1, "proportional"), ("utilities", -1, "falling")],
)
def test_mean_interval_is_asymmetric_toward_long_tail(name, sign, kind):
    posterior = cb.mean(SAMPLES[name])
    assert np.sign(np.mean(posterior.interval()) - posterior.estimate) == sign
    assert posterior.method.kind == kind


@pytest.mark.parametrize(("replacement", "rtol"), [(0.3 - 0.2 - 0.1, 1e-12), (-1, 0.01)])
def test_mean_is_stable_when_zero_becomes_slightly_negative(replacement, rtol):
    limits = cb.mean(np.where(COSTS_WITH_ZERO == 0, replacement, COSTS_WITH_ZERO)).interval()
    assert_allclose(limits, cb.mean(COSTS_WITH_ZERO).interval(), rtol=rtol)
    assert_allclose(limits, (203, 1832), rtol=0.01)


@pytest.mark.parametrize(("minimum", "lower_bound"), [(0, 0), (-3.9e-6, 0), (-4.1e-6, -np.inf)])
def test_mean_treats_millionth_of_range_as_zero(minimum, lower_bound):
    y = np.array([minimum, 4, 4, 4])
    assert (cb.mean(y).ppf(0), cb.mean(-y).ppf(1)) == (lower_bound, -lower_bound)


@pytest.mark.parametrize("n", [5, 12, 60])
def test_mean_is_stable_under_tiny_noise(n):
    y = make_samples(n, n)
    noisy = y + np.random.default_rng(0).normal(0, 1e-9, y.shape)
    assert_allclose(compute_limits(noisy), compute_limits(y), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_mean_is_continuous_as_skewness_changes_sign(seed):
    fixed_values = np.random.default_rng(seed).gamma(4, size=19)

    def compute_max_step(point_count):
        varying_value = np.linspace(-3, 1, point_count) * fixed_values.max()
        y = np.vstack([np.tile(fixed_values[:, None], point_count), varying_value])
        assert stats.skew(y[:, 0]) < 0 < stats.skew(y[:, -1])
        return abs(np.diff(compute_limits(y))).max()

    # A discontinuity would stay the same size on a finer grid.
    assert compute_max_step(4001) < compute_max_step(401) / 5


@pytest.mark.parametrize("n", [5, 12, 60])
@pytest.mark.parametrize("design", ["none", "weights", "strata"])
def test_mean_is_scale_and_sign_equivariant(n, design):
    y = make_samples(n, n)
    designs = {"weights": {"weights": 1 + np.arange(n) % 4}, "strata": {"strata": np.arange(n) % 2}}
    options = designs.get(design, {})
    y = y[:, 50:] if options else y  # strata can explain five counts exactly
    expected = compute_limits(y, **options)
    assert_allclose(compute_limits(0.37e6 * y, **options), 0.37e6 * expected, rtol=1e-8)
    assert_allclose(compute_limits(-y, **options), -expected[::-1], rtol=1e-8)


def test_mean_with_prior_is_sign_equivariant():
    y = make_samples(0, 25)
    negated = compute_limits(-y, prior=stats.norm(-1, 2))
    assert_allclose(negated, -compute_limits(y, prior=stats.norm(1, 2))[::-1], atol=1e-6)


def test_mean_by_group_matches_columns():
    y = make_samples(0, 30)
    grouped = compute_limits(y.T.ravel(), by=np.arange(200).repeat(30), weights=np.ones(y.size))
    assert_allclose(grouped, compute_limits(y))


@pytest.mark.parametrize("prior", [None, stats.norm(0.5, 0.5), stats.beta(2, 2)])
def test_mean_mixed_batch_matches_scalar_calls(prior):
    y = np.c_[
        np.arange(30) < 7, SAMPLES["utilities"], make_samples(0, 30)[:, 100], np.arange(30) < 29
    ]
    expected = [cb.mean(column, prior=prior).interval() for column in y.T]
    assert_allclose(np.transpose(cb.mean(y, prior=prior).interval()), expected, atol=1e-7)


def test_mean_point_mass_at_zero_is_sign_test_probability():
    positive = cb.mean(CHANGES)
    negative = cb.mean(-CHANGES)
    assert positive.cdf(0) == negative.sf(0) == 2**-10
    assert (positive.ppf(0.99 * 2**-10), positive.cdf(-1e-9)) == (0, 0)
    assert positive.ppf(1.01 * 2**-10) > 0
    assert integrate.quad(positive.pdf, 0, positive.median())[0] == pytest.approx(0.5 - 2**-10)


def test_mean_point_mass_at_zero_is_at_most_t_test_pvalue():
    y = CHANGES + 3
    pvalue = stats.ttest_1samp(y, 0, alternative="greater").pvalue
    assert pvalue < 2**-10
    assert cb.mean(y).cdf(0) == pytest.approx(pvalue)


def test_mean_with_power_has_no_mass_at_zero():
    assert cb.mean(CHANGES, power=2).cdf(0) == 0


def test_mean_with_symmetric_prior_allows_negative_theta():
    assert 0.001 < cb.mean(CHANGES, prior=stats.cauchy()).cdf(0) < 0.05


@pytest.mark.parametrize("sign", [1, -1])
def test_mean_allows_both_signs_if_prior_quartiles_span_zero(sign):
    below_zero = np.array([0.249, 0.251, 0.749, 0.751])
    posterior = cb.mean(sign * CHANGES, prior=stats.uniform(-20 * below_zero, 20))
    opposite_sign_mass = posterior.cdf(0) if sign > 0 else posterior.sf(0)
    assert list(opposite_sign_mass > 0) == [False, True, True, False]


@pytest.mark.parametrize("n", [4, 5])
def test_mean_covers_zero_in_tiny_normal_samples(n):
    low, high = cb.mean(np.random.default_rng(0).normal(size=(n, 20_000))).interval()
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.95, abs=0.02)


def test_mean_df_accounts_for_kurtosis():
    y = np.random.default_rng(4).lognormal(size=(50, 40))
    kurtosis = np.maximum(stats.kurtosis(y, bias=False), 0)
    df = 2 / (2 / 49 + kurtosis / 50)
    assert_allclose(
        cb.mean(y, power=0).interval(), stats.t.interval(0.95, df, y.mean(0), stats.sem(y))
    )
