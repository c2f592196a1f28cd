"""Properties of the methods of `Posterior` that hold for every likelihood."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import coarsened as cb
from tests.helpers.memory import trace_memory

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")


def make_gamma_prior(scale_factor):
    """Return a Gamma prior with mean 12 × `scale_factor`."""
    return stats.gamma(4, scale=3 * scale_factor)


def fit_independent_groups(y):
    """Return the means of the first 11 rows of `y` and of the other rows."""
    return cb.mean(y[:11]), cb.mean(y[11:])


def fit_paired_groups(y):
    """Return the means of two correlated samples of 15 pairs, from the 30 rows of `y`."""
    return (cb.mean(x, cluster=range(15)) for x in (y[:15] + y[15:], y[15:]))


# Each takes the data and the factor by which they were scaled, and returns a Posterior.
POSTERIOR_FACTORIES = {
    "mean": lambda y, scale_factor: cb.mean(y),
    "both signs": lambda y, scale_factor: cb.mean(y - 8 * scale_factor),
    "left-skewed, prior": lambda y, scale_factor: cb.mean(
        18 * scale_factor - y, prior=stats.norm(0, 20 * scale_factor)
    ),
    "power 0": lambda y, scale_factor: cb.mean(y, power=0),
    "power 1": lambda y, scale_factor: cb.mean(y, power=1),
    "plug-in": lambda y, scale_factor: cb.mean(y, c="plugin", prior=make_gamma_prior(scale_factor)),
    "prior on c": lambda y, scale_factor: cb.mean(y, c=stats.lognorm(0.5)),
    "heavy-tailed prior": lambda y, scale_factor: cb.mean(
        y, prior=stats.cauchy(0, scale_factor), power=0
    ),
    "median": lambda y, scale_factor: cb.median(y),
    "median, prior": lambda y, scale_factor: cb.median(y, prior=make_gamma_prior(scale_factor)),
    "median, plug-in": lambda y, scale_factor: cb.median(y, c="plugin"),
    "difference": lambda y, scale_factor: cb.difference(
        *fit_independent_groups(y), prior=stats.norm(0, 5 * scale_factor)
    ),
    "difference, no prior": lambda y, scale_factor: cb.difference(*fit_independent_groups(y)),
    "negative": lambda y, scale_factor: cb.mean(-y),
    "negative, prior": lambda y, scale_factor: cb.mean(-y, prior=stats.norm(0, 20 * scale_factor)),
    "paired": lambda y, scale_factor: cb.difference(*fit_paired_groups(y), paired=True),
    "ratio": lambda y, scale_factor: cb.ratio(*fit_independent_groups(y)),
    "ratio, prior": lambda y, scale_factor: cb.ratio(
        *fit_independent_groups(y), prior=stats.lognorm(1)
    ),
}
parametrize_case = pytest.mark.parametrize("case", POSTERIOR_FACTORIES)
DATA = np.random.default_rng(1).gamma(1.5, 7, (30, 6))
Y = DATA[:, 0]


@parametrize_case
@pytest.mark.parametrize("scale_factor", [1e-12, 3.7, 1e12])
def test_interval_is_scale_equivariant(case, scale_factor):
    limit_factor = 1 if "ratio" in case else scale_factor
    expected = np.array(POSTERIOR_FACTORIES[case](DATA, 1).interval()) * limit_factor
    scaled = POSTERIOR_FACTORIES[case](DATA * scale_factor, scale_factor)
    assert_allclose(scaled.interval(), expected, rtol=1e-8)


@parametrize_case
def test_interval_is_nested_across_confidence_levels(case):
    posterior = POSTERIOR_FACTORIES[case](DATA, 1)
    intervals = [posterior.interval(level) for level in (0.1, 0.5, 0.9, 0.999)]
    low, high = np.moveaxis(intervals, 1, 0)
    assert (np.diff([*low[::-1], posterior.median(), *high], axis=0) > 0).all()


@parametrize_case
def test_cdf_inverts_ppf(case):
    posterior = POSTERIOR_FACTORIES[case](DATA, 1)
    q = np.random.default_rng(2).uniform(0.001, 0.999, (20, 6))
    assert_allclose(posterior.cdf(posterior.ppf(q)), q, atol=1e-8)
    assert_allclose(posterior.sf(posterior.ppf(q)), 1 - q, atol=1e-8)


@parametrize_case
def test_pdf_integrates_to_cdf(case):
    posterior = POSTERIOR_FACTORIES[case](Y, 1)
    low, high = posterior.interval(0.8)
    assert integrate.quad(posterior.pdf, low, high, points=Y)[0] == pytest.approx(0.8, abs=1e-7)


@parametrize_case
def test_posterior_batch_matches_scalar_calls(case):
    batch = POSTERIOR_FACTORIES[case](DATA, 1)
    elements = [POSTERIOR_FACTORIES[case](y, 1) for y in DATA.T]
    assert_allclose(
        np.transpose(batch.interval()), [element.interval() for element in elements], rtol=1e-8
    )
    assert_allclose(batch.pdf(9.0), [element.pdf(9.0) for element in elements], rtol=1e-8)


@parametrize_case
def test_posterior_returns_floats_and_handles_extreme_arguments(case):
    posterior = POSTERIOR_FACTORIES[case](Y, 1)
    scalars = [*posterior.interval(), posterior.median(), posterior.cdf(3), posterior.rvs(rng=0)]
    assert {type(value) for value in scalars} == {float}
    x = [-np.inf, -1e300, -1, -0.0, 0, 1e-300, 1e300, np.inf]
    cdf = posterior.cdf(x)
    assert (cdf[0], cdf[-1]) == (0, 1)
    assert (np.diff(cdf) >= 0).all()
    assert_allclose(cdf + posterior.sf(x), 1)
    assert (posterior.pdf(x) >= 0).all()
    assert_allclose(posterior.cdf(posterior.ppf([0, 1])), [0, 1], atol=0.5**30 + 1e-15)


@parametrize_case
def test_hpd_is_shortest_interval_with_given_mass(case):
    posterior = POSTERIOR_FACTORIES[case](DATA, 1)
    low, high = posterior.hpd(0.9)
    assert_allclose(posterior.cdf(high) - posterior.cdf(low), 0.9, atol=1e-8)
    lower_tail = np.linspace(1e-4, 0.0999, 300)[:, None]
    widths = posterior.ppf(lower_tail + 0.9) - posterior.ppf(lower_tail)
    assert (high - low <= widths * (1 + 1e-8)).all()


def test_hpd_matches_closed_forms():
    exact = stats.norm.interval(0.95, 2)
    assert_allclose(cb.from_estimate(2, se=1).hpd(), exact, rtol=0, atol=1e-6 * np.ptp(exact))
    mode_at_bound = cb.from_estimate(0, se=1, prior=stats.uniform(0, 50))
    assert_allclose(mode_at_bound.hpd(), (0, stats.halfnorm.ppf(0.95)), atol=1e-7)


@pytest.mark.parametrize("event_count", [1, 3, 12])
def test_hpd_matches_beta_distribution(event_count):
    beta = stats.beta(event_count + 0.5, 40.5 - event_count)

    def compute_limits(lower_tail):
        return beta.ppf([lower_tail, lower_tail + 0.95])

    def compute_density_difference(lower_tail):
        return np.diff(beta.pdf(compute_limits(lower_tail)))[0]

    exact = compute_limits(optimize.brentq(compute_density_difference, 0, 0.05, xtol=1e-15))
    actual = cb.mean(np.arange(40) < event_count).hpd()
    assert_allclose(actual, exact, rtol=0, atol=1e-6 * np.ptp(exact))


@pytest.mark.slow
@pytest.mark.parametrize("confidence_level", [0.9, 0.95])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n", [4, 5, 6, 8])
def test_hpd_is_shortest_with_point_mass_at_zero(n, sign, confidence_level):
    y = np.random.default_rng(n).integers(2, 13, (n, 300))
    posterior = cb.mean(sign * y[:, np.ptp(y, axis=0) > 0])
    lower_tail = np.linspace(0, 1 - confidence_level, 500)[:, None]
    upper_limits = posterior.ppf((lower_tail + confidence_level).clip(0, 1))
    min_width = (upper_limits - posterior.ppf(lower_tail)).min(0)
    assert (np.diff(posterior.hpd(confidence_level), axis=0) <= min_width * (1 + 1e-6)).all()


@pytest.mark.slow
@pytest.mark.parametrize("confidence_level", [0.5, 0.95])
@pytest.mark.parametrize(
    ("contrast", "estimator"), [(cb.ratio, cb.mean), (cb.difference, cb.median)]
)
def test_hpd_is_nearly_shortest_with_several_modes(contrast, estimator, confidence_level):
    a, b = np.random.default_rng(0).lognormal(2, 1, (2, 20, 100))
    posterior = contrast(estimator(a), estimator(b))
    lower_tail = np.linspace(1e-5, 1 - confidence_level - 1e-5, 500)[:, None]
    min_width = (posterior.ppf(lower_tail + confidence_level) - posterior.ppf(lower_tail)).min(0)
    assert (np.diff(posterior.hpd(confidence_level), axis=0) <= min_width * 1.001).all()


@parametrize_case
def test_rvs_follows_cdf(case):
    posterior = POSTERIOR_FACTORIES[case](DATA, 1)
    draws = posterior.rvs(2000, rng=3)
    assert draws.shape == (2000, 6)
    assert stats.kstest(posterior.cdf(draws).ravel(), "uniform").pvalue > 1e-3


@parametrize_case
def test_posterior_survives_pickling(case):
    posterior = POSTERIOR_FACTORIES[case](Y, 1)
    assert pickle.loads(pickle.dumps(posterior)).interval() == posterior.interval()


@parametrize_case
def test_plot_shades_interval(case):
    posterior = POSTERIOR_FACTORIES[case](Y, 1)
    ax = posterior.plot(Figure().subplots())
    shaded = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert (shaded.min(), shaded.max()) == posterior.interval()
    assert len(ax.lines) == (1 if case == "median" else 3)
    assert all(np.isfinite(line.get_xydata()).all() for line in ax.lines)


def test_from_summary_broadcasts_across_chunks():
    estimates = np.linspace(5, 15, 700)
    sizes = np.array([[10], [40], [250]])
    means = np.array([9, 11])[:, None, None]
    batch = cb.from_summary(estimates, sizes, c=1, prior=stats.gamma(means * 4, scale=0.25))
    low, high = batch.interval()
    assert batch.shape == low.shape == (2, 3, 700)
    for i, j, k in (0, 0, 0), (0, 1, 400), (1, 2, 699):
        prior = stats.gamma(means[i, 0, 0] * 4, scale=0.25)
        scalar = cb.from_summary(estimates[k], sizes[j, 0], c=1, prior=prior)
        assert_allclose((low[i, j, k], high[i, j, k]), scalar.interval(), rtol=1e-8)


def test_estimator_reduces_along_axis():
    for estimator in cb.mean, cb.median:
        assert_allclose(estimator(DATA.T, axis=1).interval(), estimator(DATA).interval())


@pytest.mark.slow
def test_interval_memory_is_bounded_on_large_batch():
    posterior = cb.from_summary(np.linspace(5, 15, 200_000), 40, c=1, prior=stats.norm(10, 1))
    with trace_memory() as memory:
        posterior.interval()
    assert memory.peak_bytes < 30e6  # the panels alone would take 140 MB


def test_repr_of_batch_names_columns():
    lines = repr(cb.mean(pd.DataFrame({"north": DATA[:, 0], "south": DATA[:, 1]}))).splitlines()
    assert lines[1].startswith(f"'south': Mean {DATA[:, 1].mean():.3g} (95% credible interval ")
    assert "standard error " in lines[-1]
    assert lines[-1].endswith("θ ≥ 0")


def test_rule_of_batch_matches_scalar_calls(rng):
    signs = rng.choice([-1, 1], 60)
    y = signs * rng.lognormal(0, rng.uniform(0.1, 2, 60), (12, 60)) + rng.choice([0, 2, 50], 60)
    for batch in cb.mean(y), cb.difference(cb.mean(y), cb.mean(y[:7, ::-1])):
        expected = [batch[index].rule for index in range(60)]
        assert len(set(expected)) >= 3
        assert batch.rule.tolist() == expected
