"""Tests of the methods that the chapters define, against independent computations."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize, stats
from statsmodels.emplike.descriptive import DescStatUV

import coarsened as cb
from coarsened import paper
from coarsened.rivals import exponential_posterior, t_interval
from coarsened.simulation import simulate
from tools.chapter_definitions import load_definitions

mean_variance = load_definitions("mean-variance")
likelihoods = load_definitions("rival-likelihoods")
dirichlet = load_definitions("nonparametric-bayes")
sequential = load_definitions("group-sequential")
heavy_tails = load_definitions("heavy-tails")

TAIL_PROBABILITIES = [0.025, 0.975]


def draw_skewed_samples(rng, n, reps=3):
    _, y = paper.draw(rng, n, reps, truth="mixture", target="mean")
    return y


def compute_reference_deviance(sample, mean):
    """Return statsmodels' −2 log empirical likelihood ratio of `mean`."""
    return DescStatUV(sample).test_mean(mean, result_object=False)[0]


def compute_reference_limits(theta, density):
    """Return the 95% limits of an unnormalised `density` on `theta`, by the trapezoidal rule."""
    cumulative = integrate.cumulative_trapezoid(density, theta, initial=0)
    return np.interp(TAIL_PROBABILITIES, cumulative / cumulative[-1], theta)


# mean-variance.ipynb


def test_estimate_exponent_matches_enumeration(rng):
    sample = np.array([1.0, 2, 3, 5, 8, 13])
    resamples = np.array(list(product(sample, repeat=len(sample))))
    means = resamples.mean(axis=1)
    slope = stats.linregress(means, resamples.var(axis=1)).slope
    expected = slope * means.mean() / resamples.var(axis=1).mean()
    estimates = [mean_variance.estimate_exponent(sample, rng) for _ in range(500)]
    assert abs(np.mean(estimates) - expected) < 4 * stats.sem(estimates)


@pytest.mark.parametrize("theta", [5, 20])
def test_families_have_stated_mean_and_variance(theta):
    for (name, exponent), build_population in mean_variance.FAMILIES.items():
        population = build_population(theta)
        variance_ratio = population.var() / build_population(10).var()
        assert_allclose(population.mean(), theta, err_msg=name)
        assert_allclose(variance_ratio, (theta / 10) ** exponent, err_msg=name)


# rival-likelihoods.ipynb


def test_fit_fixed_variance_matches_quadrature(rng):
    y = draw_skewed_samples(rng, 25)
    actual = likelihoods.MEAN_METHODS["Fixed variance"](y, rng)
    expected = cb.mean(y, prior=paper.PRIOR, c="plugin", power=0)
    assert_allclose(actual.interval(0.95), expected.interval(), atol=1e-5)


@pytest.mark.parametrize(("estimate", "se"), [(10, 3), (13, 0.6), (6, 0.8)])
def test_grid_posterior_matches_conjugate_normal(estimate, se):
    precision = 1 + se**-2
    expected = stats.norm((10 + estimate / se**2) / precision, precision**-0.5)
    actual = likelihoods.GridPosterior(stats.norm.logpdf([[estimate]], likelihoods.GRID, se))
    assert_allclose(actual.interval()[:, 0], expected.ppf(TAIL_PROBABILITIES), atol=0.01)
    assert_allclose(actual.cdf(expected.ppf([0.2])), 0.2, atol=0.001)


@pytest.mark.parametrize("n", [10, 40, 250])
def test_compute_empirical_loglik_matches_statsmodels(rng, n):
    y = draw_skewed_samples(rng, n)
    for sample, log_likelihood in zip(y.T, likelihoods.compute_empirical_loglik(y), strict=True):
        indices = np.flatnonzero(log_likelihood > -8)[::4]
        expected = [compute_reference_deviance(sample, mean) for mean in likelihoods.GRID[indices]]
        assert indices.size > 10
        assert_allclose(np.sqrt(-2 * log_likelihood[indices]), np.sqrt(expected), atol=0.025)


@pytest.mark.parametrize("n", [10, 250])
def test_compute_empirical_loglik_posterior_matches_statsmodels(rng, n):
    y = draw_skewed_samples(rng, n, reps=1)
    theta = np.linspace(max(5.5, y.min() + 0.01), min(14.5, y.max() - 0.01), 400)
    likelihood = np.exp([-compute_reference_deviance(y[:, 0], mean) / 2 for mean in theta])
    expected = compute_reference_limits(theta, likelihood * paper.PRIOR.pdf(theta))
    actual = likelihoods.MEAN_METHODS["Empirical"](y, rng).interval()
    assert_allclose(actual[:, 0], expected, atol=0.01)


def test_compute_empirical_loglik_is_binomial_for_two_values():
    y = np.array([[6.0]] * 7 + [[15.0]] * 3)
    actual = likelihoods.compute_empirical_loglik(y)[0]
    proportion = (likelihoods.GRID - 6) / 9
    in_range = (proportion > 0) & (proportion < 1)
    expected = stats.binom.pmf(3, 10, proportion[in_range]) / stats.binom.pmf(3, 10, 0.3)
    assert_allclose(np.exp(actual[in_range]), expected, atol=0.005)
    assert np.isneginf(actual[~in_range]).all()


def test_compute_empirical_median_loglik_matches_statsmodels(rng):
    y = draw_skewed_samples(rng, 40, reps=1)
    actual = likelihoods.compute_empirical_median_loglik(y)[0]
    grid = likelihoods.GRID
    in_range = (grid > y.min()) & (grid < y.max())
    indicators = [1.0 * (y[:, 0] < theta) for theta in grid[in_range][::10]]
    expected = [compute_reference_deviance(indicator, 0.5) for indicator in indicators]
    assert_allclose(-2 * actual[in_range][::10], expected, atol=1e-6)
    assert np.isneginf(actual[~in_range]).all()


@pytest.mark.parametrize("bandwidth", [None, 0.5])
def test_compute_bootstrap_loglik_matches_gaussian_kde(rng, bandwidth):
    y = draw_skewed_samples(rng, 10, reps=1)
    resampled = likelihoods.resample_means(y, rng)
    options = {"bandwidth": bandwidth} if bandwidth else {}
    actual = np.exp(likelihoods.compute_bootstrap_loglik(y.mean(0), resampled, **options)[0])
    error_density = stats.gaussian_kde(resampled[0] - y.mean(), bandwidth)
    expected = error_density(y.mean() - likelihoods.GRID)
    assert_allclose(actual / actual.max(), expected / expected.max(), atol=0.01)


@pytest.mark.parametrize("sample", [[1.0, 9, 2, 30], [1.0, 9, 2, 30, 4]])
@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_resample_means_and_medians_match_enumeration(rng, sample, statistic):
    all_resamples = list(product(sample, repeat=len(sample)))
    enumerated = getattr(np, statistic)(all_resamples, axis=1)
    resample = getattr(likelihoods, f"resample_{statistic}s")
    draws = np.hstack([resample(np.array(sample)[:, None], rng)[0] for _ in range(40)])
    points = np.unique(enumerated) + 1e-9
    actual = stats.ecdf(draws).cdf.evaluate(points)
    expected = stats.ecdf(enumerated).cdf.evaluate(points)
    assert_allclose(actual, expected, atol=0.01)


def test_score_methods_rejects_only_overconfident_likelihood():
    methods = {
        "true": lambda y, rng: exponential_posterior(y, prior=paper.PRIOR),
        "doubled": lambda y, rng: exponential_posterior(np.vstack([y, y]), prior=paper.PRIOR),
    }
    runs = likelihoods.simulate_methods(methods, "exponential", "mean", n=100)
    scores = likelihoods.score_methods(runs, methods).loc[100]
    assert scores.distance["true"] < stats.kstwo.ppf(0.999, len(runs)) < scores.distance["doubled"]
    assert scores.coverage["true"] == runs["true H"].between(*TAIL_PROBABILITIES).mean()


# nonparametric-bayes.ipynb. For a binary outcome, a Dirichlet process's mean is Beta distributed.

BINARY_SAMPLE = np.array([[1.0]] * 4 + [[0.0]] * 11)


@pytest.mark.parametrize("alpha", [5, 99])
def test_draw_prior_means_is_beta_for_bernoulli_base(rng, alpha):
    means = dirichlet.draw_prior_means(alpha, stats.bernoulli(0.3), rng, 5000)
    assert stats.kstest(means, stats.beta(0.3 * alpha, 0.7 * alpha).cdf).pvalue > 0.001


@pytest.mark.parametrize("name", dirichlet.BASE_DISTRIBUTIONS)
def test_draw_prior_means_matches_paper_prior_moments(rng, name):
    base = dirichlet.BASE_DISTRIBUTIONS[name]
    means = dirichlet.draw_prior_means(dirichlet.ALPHA, base, rng, 10_000)
    assert_allclose([means.mean(), means.std()], [10, 1], atol=0.035)


@pytest.mark.parametrize("alpha", [0, 20])
def test_compute_dirichlet_interval_is_beta_for_binary_data(rng, alpha):
    prior_means = dirichlet.draw_prior_means(alpha, stats.bernoulli(0.6), rng) if alpha else [0]
    y = np.tile(BINARY_SAMPLE, 5000)
    limits = dirichlet.compute_dirichlet_interval(y, rng, alpha, prior_means)
    posterior = stats.beta(4 + 0.6 * alpha, 11 + 0.4 * alpha)
    assert_allclose(posterior.cdf(limits).mean(1), TAIL_PROBABILITIES, atol=0.002)


def test_draw_posterior_means_matches_rubin_moments(rng):
    y = draw_skewed_samples(rng, 10)
    draws = dirichlet.draw_posterior_means(y, rng, size=200_000)
    assert_allclose(draws.mean(1), y.mean(0), rtol=0.003)
    assert_allclose(draws.var(1), y.var(0) / 11, rtol=0.02)


@pytest.mark.slow
def test_compute_reweighted_interval_matches_beta_times_prior(rng):
    prior = stats.norm(0.4, 0.08)
    theta = np.linspace(0, 1, 2001)
    expected = compute_reference_limits(theta, stats.beta.pdf(theta, 4, 11) * prior.pdf(theta))
    limits = dirichlet.compute_reweighted_interval(np.tile(BINARY_SAMPLE, 2000), rng, prior)
    assert_allclose(limits.mean(1), expected, atol=0.002)


# group-sequential.ipynb


@pytest.mark.parametrize(
    ("family", "two_sided_alpha", "expected"),
    [  # Jennison and Turnbull (2000), Tables 2.1 and 2.3, for 1 to 5 analyses
        ("obrien_fleming", 0.05, [1.960, 1.977, 2.004, 2.024, 2.040]),
        ("obrien_fleming", 0.01, [2.576, 2.580, 2.595, 2.609, 2.621]),
        ("pocock", 0.05, [1.960, 2.178, 2.289, 2.361, 2.413]),
        ("pocock", 0.01, [2.576, 2.772, 2.873, 2.939, 2.986]),
    ],
)
def test_calibrate_boundary_matches_published_constants(family, two_sided_alpha, expected):
    make_boundary = getattr(sequential, f"make_{family}")
    families = [partial(make_boundary, analysis_count=count) for count in range(1, 6)]
    actual = [sequential.calibrate_boundary(family, two_sided_alpha / 2) for family in families]
    assert_allclose(actual, expected, atol=0.0005)


def test_compute_stop_probabilities_gives_published_pocock_sizes():
    # The SAS/STAT guide's SEQDESIGN example: 4 analyses and power 0.9. Sizes are relative to those
    # of a fixed-sample design.
    family = partial(sequential.make_pocock, analysis_count=4)
    boundary = family(sequential.calibrate_boundary(family))
    compute_probabilities = partial(sequential.compute_stop_probabilities, boundary)
    drift = optimize.brentq(lambda drift: compute_probabilities(drift).sum() - 0.9, 1, 3)
    stage_size = (drift / stats.norm.ppf([0.975, 0.9]).sum()) ** 2
    mean_stage_count = 4 - compute_probabilities(drift) @ [3, 2, 1, 0]
    assert_allclose(4 * stage_size, 1.183143, atol=1e-4)
    assert_allclose(mean_stage_count * stage_size, 0.6974805, atol=1e-4)


@pytest.mark.parametrize("ratio", [1, 0.7, 0.4])
@pytest.mark.parametrize("rule", ["O'Brien-Fleming", "Sceptical prior"])
def test_compute_characteristics_matches_multivariate_normal(rule, ratio):
    n = sequential.INTERIM_SIZES
    boundary = sequential.BOUNDARIES[rule]
    correlation = np.sqrt(np.minimum.outer(n, n) / np.maximum.outer(n, n))
    margin = boundary + np.log(ratio) * np.sqrt(n / 2)
    continuation_probabilities = [
        stats.multivariate_normal(cov=correlation[:k, :k], seed=0).cdf(margin[:k])
        for k in range(1, 6)
    ]
    expected_power = 1 - continuation_probabilities[-1]
    expected_size = n[0] * (1 + sum(continuation_probabilities[:-1]))
    actual = sequential.compute_characteristics(boundary, ratio)
    assert actual["success"] == pytest.approx(expected_power, abs=1e-4)
    assert actual["patients"] == pytest.approx(expected_size, abs=0.01)


def test_convert_z_to_probability_and_inverse_match_posterior():
    z = np.array([3.0, 2.5, 2.0, 1.0, -0.5])
    log_ratio = stats.norm(-z * sequential.SE, sequential.SE)  # the standard error is known
    published = np.exp([log_ratio.mean(), *log_ratio.interval(0.95)])
    benefit = cb.from_interval(*published, log=True, prior=sequential.SCEPTICAL_PRIOR).cdf(1)
    assert_allclose(sequential.convert_z_to_probability(z, sequential.TAU), benefit, atol=1e-6)
    assert_allclose(sequential.convert_probability_to_z(benefit, sequential.TAU), z, atol=1e-4)


@pytest.mark.slow
def test_estimate_characteristics_matches_theory_for_near_normal_data():
    def draw_arm(rng, n, reps):
        return 1, rng.gamma(100, 1 / 100, (n, reps))

    # With a tenth of the planned SD, a tenth of the log ratio has the same drift.
    simulated = sequential.estimate_characteristics((draw_arm, draw_arm), 0.75**0.1, reps=4000)
    for rule in "O'Brien-Fleming", "Flat prior, Pocock", "Flat prior":
        expected = sequential.compute_characteristics(sequential.BOUNDARIES[rule], 0.75)
        for measure in "success", "patients":
            mean, se = simulated[f"{rule} {measure}"]
            assert abs(mean - expected[measure]) < 4 * se


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
def test_apply_stopping_rules_matches_full_sceptical_posterior(rng):
    # The likelihood is least Normal at the first analysis of heavy-tailed data.
    treated = 0.4 * rng.lognormal(0, 1.2, (35, 4000))
    control = rng.lognormal(0, 1.2, (35, 4000))
    posterior = cb.ratio(cb.mean(treated), cb.mean(control), prior=sequential.SCEPTICAL_PRIOR)
    expected = posterior.cdf(1) >= 0.975
    actual = sequential.apply_stopping_rules(treated, control)["Sceptical prior"]
    assert expected.any()
    assert_array_equal(actual, expected)


# heavy-tails.ipynb


@pytest.mark.slow
def test_simulate_limiting_coverage_matches_large_samples():
    def draw_centered_pareto(rng, n, reps):
        # With negative values, the slope of se(θ) comes from the skewness alone, as in the limit.
        return 0, rng.random((reps, n)).T ** (-1 / 1.2) - 6

    methods = {"Coarsened t": cb.mean, "Student's t": t_interval}
    expected = simulate(draw_centered_pareto, methods, n=2000, reps=4000, rng=0)
    actual = heavy_tails.simulate_limiting_coverage(1.2)
    assert_allclose(actual["coverage"], expected["coverage"], atol=0.03)
