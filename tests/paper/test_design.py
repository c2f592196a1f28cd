"""Tests of the paper's populations and of its bootstrap estimate of c."""

import numpy as np
import pytest
from scipy import integrate, stats

from coarsened import paper
from tests.helpers.paper_reference import COMPONENTS, MIXING_WEIGHTS, plain_tables


@pytest.mark.parametrize("target", COMPONENTS)
@pytest.mark.parametrize(("truth", "mixing_weight"), MIXING_WEIGHTS.items())
def test_draw_follows_population_and_prior(target, truth, mixing_weight):
    theta, y = paper.draw(np.random.default_rng(0), 10, 20_000, truth=truth, target=target)
    exponential, lognormal = COMPONENTS[target]
    scaled = y / theta
    cdf = mixing_weight * exponential.cdf(scaled) + (1 - mixing_weight) * lognormal.cdf(scaled)
    assert stats.kstest(cdf.ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(theta, stats.norm(10, 1).cdf).pvalue > 0.001


def test_draw_random_mixture_has_uniform_weights():
    rng = np.random.default_rng(0)
    n = 1000
    reps = 2000
    theta, y = paper.draw(rng, n, reps, truth="random_mixture", target="median")
    # The two components' CDFs differ most in the lower tail.
    threshold = 0.2
    exponential, lognormal = COMPONENTS["median"]
    probability = rng.uniform(lognormal.cdf(threshold), exponential.cdf(threshold), reps)
    expected_counts = rng.binomial(n, probability)
    counts = (y / theta < threshold).sum(axis=0)
    assert stats.ks_2samp(counts, expected_counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("truth", "target", "message"),
    [
        ("gamma", "mean", "`truth` must be one of .*; got 'gamma'"),
        ("mixture", "mode", "`target` must be .*; got 'mode'"),
    ],
)
def test_draw_raises_on_unknown_design(truth, target, message):
    with pytest.raises(ValueError, match=message):
        paper.draw(np.random.default_rng(1), 10, 5, truth=truth, target=target)


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        (stats.gamma(3, scale=100), stats.gamma(3, scale=100)),
        (stats.norm(0, 2), stats.halfnorm(scale=2)),
        (stats.Normal(mu=0, sigma=2), stats.halfnorm(scale=2)),
        (stats.rv_histogram(([1, 1], [-3, 0, 3])), stats.uniform(0, 3)),
        (stats.norm(-8, 1), stats.truncnorm(8, np.inf, loc=-8)),
    ],
)
def test_draw_truncates_prior_at_zero(prior, expected):
    rng = np.random.default_rng(0)
    theta, y = paper.draw(rng, 1, 5000, truth="exponential", target="mean", prior=prior)
    assert stats.kstest(theta, expected.cdf).pvalue > 0.001
    assert stats.kstest(y[0] / theta, "expon").pvalue > 0.001


@pytest.mark.parametrize(
    ("prior", "error", "message"),
    [
        (None, ValueError, "`prior` must be a proper distribution"),
        (stats.norm([9, 10], 1), ValueError, "`prior` must have scalar parameters"),
        (stats.uniform(-2, 1), ValueError, "`prior` must have some mass above 0"),
        (stats.gamma(0.001), ValueError, "`prior` must .* underflow .*; got 0.0"),
        (stats.poisson(10), TypeError, "`prior` must be a continuous"),
    ],
)
def test_draw_raises_on_invalid_prior(prior, error, message):
    with pytest.raises(error, match=message):
        paper.draw(np.random.default_rng(1), 10, 50, truth="mixture", target="mean", prior=prior)


def test_plugin_median_matches_quadrature_under_prior():
    n = 25
    y = np.random.default_rng(0).exponential(500, (n, 1))
    prior = stats.norm(300, 200)
    (c,) = paper.bootstrap_c(y, rng=1)
    theta = np.linspace(1, 2000, 20_000)
    density = stats.norm.pdf(np.median(y), theta, theta * np.sqrt(c / n)) * prior.pdf(theta)
    cumulative = integrate.cumulative_trapezoid(density, theta, initial=0)
    expected = np.interp([0.025, 0.975], cumulative / cumulative[-1], theta)
    actual = paper.plugin_median(y, prior=prior, rng=1).interval()
    np.testing.assert_allclose(np.ravel(actual), expected, rtol=1e-5)


@pytest.mark.parametrize("n", [10, 25])
def test_bootstrap_c_matches_explicit_resampling(n):
    rng = np.random.default_rng(n)
    repeat_count = 1000
    sample = rng.exponential(size=n)
    actual = paper.bootstrap_c(np.tile(sample[:, None], repeat_count), rng=rng)
    expected = [plain_tables.estimate_c(sample, rng) for _ in range(repeat_count)]
    assert stats.ks_2samp(actual, expected).pvalue > 0.001
