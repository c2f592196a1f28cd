"""Credible limits are accurate to 1e-6 of the interval's width, against quad and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning
from tests.helpers.reference import compute_quantile_errors, make_log_posterior

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

SPIKE = stats.Mixture(
    [stats.Normal(mu=13, sigma=1e-4), stats.Normal(mu=10, sigma=5)], weights=[0.01, 0.99]
)
HISTOGRAM = stats.rv_histogram(([3, 1, 2, 0, 4], [5, 9, 11, 11.001, 12, 15]), density=False)
# estimate, se, power, df, prior
HARD_CASES = {
    "the paper's design": (9, 9 / np.sqrt(10), 2, None, stats.norm(10, 1)),
    "n of ten million": (9.5, 0.003, 2, None, stats.norm(10, 1)),
    "n of a trillion": (9.5, 1e-5, 2, None, stats.norm(10, 1)),
    "prior far below": (9620, 183, 2, None, stats.norm(10, 1)),
    "prior far below, t likelihood": (9620, 183, 2, 100, stats.norm(10, 1)),
    "prior far above": (10, 1, 2, None, stats.norm(1e4, 10)),
    "two modes": (10, 1, 2, None, stats.norm(100, 9.5)),
    "two modes, power 0": (0, 1, 0, 4, stats.cauchy(300, 1e-5)),
    "prior 1000 times narrower": (10, 2, 2, 8, stats.norm(12, 0.002)),
    "prior 1000 times wider": (10, 2, 2, 8, stats.norm(10, 2000)),
    "diffuse prior sets the limit": (500, 200, 2, 5, stats.norm(0, 1e6)),
    "bounded support": (10, 2, 2, None, stats.uniform(9, 2.5)),
    "data outside the support": (20, 0.1, 1, None, stats.uniform(9, 2.5)),
    "infinite density at both bounds": (0.9, 0.1, 0, None, stats.beta(0.5, 0.5)),
    "infinite density at zero": (1, 1, 0, None, stats.gamma(0.2)),
    "a kink": (-1, 1, 0, None, stats.laplace(0, 0.5)),
    "heavy tails in both": (5, 2, 0, 2, stats.cauchy(2, 1)),
    "diffuse Gamma": (50, 10, 2, 6, stats.gamma(0.001, scale=1000)),
    "mostly negative prior": (1, 0.3, 1, None, stats.norm(-10, 1)),
    "spike and slab": (10, 2, 2, None, SPIKE),
    "histogram with a spike and a gap": (10, 2, 2, None, HISTOGRAM),
    "new-style prior": (10, 2, 1.5, 12, stats.Uniform(a=2, b=40)),
    "default prior, power 1": (3, 1, 1, 4, None),
    "default prior, power near 0": (1, 1, 0.1, None, None),
    "default prior, power near 2": (3, 1.4, 1.9, 5, None),
    "default prior, power 2": (3, 1.4, 2, 5, None),
}


def assert_interval_accurate(
    posterior, log_density, centers, low=0.0, high=np.inf, confidence_level=0.95
):
    """Assert that the limits of `posterior` are the quantiles of `log_density` on (low, high)."""
    probabilities = [(1 - confidence_level) / 2, (1 + confidence_level) / 2]
    errors = compute_quantile_errors(
        log_density, posterior.interval(confidence_level), probabilities, centers, low, high
    )
    assert abs(errors).max() < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("case", HARD_CASES)
def test_interval_matches_quad_on_hard_cases(case):
    estimate, se, power, df, prior = HARD_CASES[case]
    posterior = cb.from_estimate(estimate, se=se, df=df, prior=prior, power=power)
    low, high = (0, np.inf) if prior is None else prior.support()
    centers = [estimate] if prior is None else [estimate, prior.median()]
    if prior is SPIKE:
        centers += [13]
    if prior is HISTOGRAM:
        centers += [9, 11, 11.001, 12]
    log_density = make_log_posterior(estimate, se, prior, power=power, df=df)
    assert_interval_accurate(posterior, log_density, centers, max(low, 0) if power else low, high)


def test_cdf_has_mass_at_both_modes():
    for case, antimode in ("two modes", 25), ("two modes, power 0", 150):
        estimate, se, power, df, prior = HARD_CASES[case]
        posterior = cb.from_estimate(estimate, se=se, df=df, prior=prior, power=power)
        assert 0.001 < posterior.cdf(antimode) < 0.999


@pytest.mark.parametrize("confidence_level", [0.01, 0.5, 0.95, 0.9999, 1 - 1e-7])
@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (3, 1e-3), (-40, 1e3), (20, 1)])
def test_from_estimate_is_conjugate_to_normal_prior(mean, sd, confidence_level):
    precision = 1 / 0.5**2 + 1 / sd**2
    exact = stats.norm((2 / 0.5**2 + mean / sd**2) / precision, precision**-0.5)
    posterior = cb.from_estimate(2, se=0.5, prior=stats.norm(mean, sd))
    low, high = exact.interval(confidence_level)
    assert_allclose(
        posterior.interval(confidence_level), (low, high), rtol=0, atol=1e-6 * (high - low)
    )
    assert_allclose(posterior.pdf([low, high]), exact.pdf([low, high]), rtol=1e-7)
    assert_allclose(posterior.cdf([low, high]), exact.cdf([low, high]), atol=1e-9)


@pytest.mark.parametrize("n", [2, 10, 10**7])
def test_from_summary_reciprocal_is_truncated_normal(n):
    sd = np.sqrt(1.5 / n) / 4
    reciprocal = stats.truncnorm(-0.25 / sd, np.inf, loc=0.25, scale=sd)
    posterior = cb.from_summary(4, n, c=1.5)
    theta = 1 / reciprocal.isf([0.025, 0.975])
    assert_allclose(posterior.interval(), theta, rtol=1e-10)
    assert_allclose(posterior.pdf(theta), reciprocal.pdf(1 / theta) / theta**2, rtol=1e-8)
    assert_allclose(posterior.sf(theta), [0.975, 0.025], rtol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("df", [0.002, 3, 40])
@pytest.mark.parametrize(("power", "prior"), [(2, stats.norm(10, 3)), (1, stats.norm(1000, 5))])
def test_from_summary_inverse_gamma_c_gives_t_likelihood(df, power, prior):
    c = stats.invgamma(df / 2, scale=df * 0.8 / 2)
    posterior = cb.from_summary(12, 20, c=c, prior=prior, power=power)
    se = np.sqrt(0.8 * 12**power / 20)
    log_density = make_log_posterior(12, se, prior, power=power, df=df)
    assert_interval_accurate(posterior, log_density, [12, prior.median()])


@pytest.mark.slow
@pytest.mark.parametrize(
    "c", [stats.uniform(0, 3), stats.gamma(2), stats.gamma(0.6), stats.triang(0.3, 0.5, 2)]
)
def test_from_summary_prior_on_c_matches_nested_quad(c):
    def compute_mass_below(theta):
        """Return the mass below `theta`. Given c, 1/θ is Normal, truncated at zero."""

        def compute_integrand(value):
            return c.pdf(value) * stats.norm.cdf((1 - 7 / theta) * np.sqrt(30 / value))

        upper_bound = min(c.support()[1], 60)
        return integrate.quad(compute_integrand, 0, upper_bound, points=[0.5, 1.1], epsabs=1e-11)[0]

    total_mass = compute_mass_below(np.inf)
    exact = [
        optimize.brentq(lambda x, q=q: compute_mass_below(x) / total_mass - q, 3, 30)
        for q in (0.025, 0.975)
    ]
    assert_allclose(
        cb.from_summary(7, 30, c=c).interval(), exact, atol=1e-6 * np.ptp(exact), rtol=0
    )


@pytest.mark.slow
@pytest.mark.parametrize("prior", [stats.lognorm(0.3), stats.uniform(0, 100), stats.norm(20, 1)])
def test_ratio_matches_quad(prior):
    a = cb.from_summary(8, 20, sd=9)
    b = cb.from_summary(12, 9, sd=10)
    log_variances = np.array([9**2 / 20 / 8**2, 10**2 / 9 / 12**2])
    df = log_variances.sum() ** 2 / (log_variances**2 / [19, 8]).sum()

    def log_density(ratio):
        t = np.log(ratio / (8 / 12)) / np.sqrt(log_variances.sum())
        z = t * stats.norm.isf(0.025) / stats.t.isf(0.025, df)
        return prior.logpdf(ratio) + stats.norm.logpdf(z)

    posterior = cb.ratio(a, b, prior=prior)
    assert_interval_accurate(
        posterior, log_density, [8 / 12, prior.median()], high=prior.support()[1]
    )


@pytest.mark.parametrize(
    "prior",
    [
        stats.truncnorm(-1, 2, 10, 2),
        stats.skewnorm(4, 8, 3),
        stats.weibull_min(0.7, scale=10),
        stats.pareto(1.5, scale=8),
        stats.halfcauchy(scale=5),
        stats.loguniform(1, 1000),
        stats.norminvgauss(1.25, 0.5, 10),
        stats.gamma(a=3, scale=4),
    ],
    ids=lambda prior: prior.dist.name,
)
def test_pdf_matches_public_logpdf_of_frozen_prior(prior):
    posterior = cb.from_summary(11, 25, c=1, prior=prior)
    theta = posterior.ppf([0.05, 0.3, 0.6, 0.95])
    log_normalizer = np.log(posterior.pdf(theta)) - make_log_posterior(11, 11 / 5, prior)(theta)
    assert np.ptp(log_normalizer) < 1e-9


@pytest.mark.parametrize(
    ("estimate", "se", "prior", "cause"),
    [
        (1e9, 1, stats.norm(0, 1), "inaccurate"),
        (1, 1, stats.norm(10, 1e-18), "inaccurate"),
        (1, 0.1, stats.beta(2, 0.05), "inaccurate"),
        (1, 1, stats.gamma(0.001), "inaccurate"),
        (1e4, 10, stats.laplace(0, 1), "ruled_out"),
    ],
)
def test_interval_raises_beyond_floating_point_precision(estimate, se, prior, cause):
    with raises_data_error(cause, "prior"):
        cb.from_estimate(estimate, se=se, prior=prior).interval()


def test_from_summary_raises_on_prior_on_c_concentrated_at_zero():
    with raises_mentioning(ValueError, "c", "gamma(a=0.15)"):
        cb.from_summary(7, 30, c=stats.gamma(0.15)).interval()


def test_ppf_raises_on_tail_probability_below_minimum():
    posterior = cb.from_estimate(1, se=1, prior=stats.norm(0, 1))
    with raises_mentioning(ValueError, "1e-13"):
        posterior.ppf(1e-13)
