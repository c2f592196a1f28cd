"""Contrasts by the method of variance estimates recovery (MOVER)."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from coarsened.simulation import summarise
from tests.helpers.errors import raises_data_error, raises_mentioning

X, Y = np.random.default_rng(0).lognormal(size=(2, 30))
ESTIMATORS = {
    "median": cb.median,
    "known c": lambda y: cb.mean(y, c=1),
    "power 1": lambda y: cb.mean(y, power=1),
    "interval": lambda y: cb.from_interval(y.mean(0), 0.6 * y.mean(0), 1.8 * y.mean(0), log=True),
}
parametrize_estimator = pytest.mark.parametrize("fit", ESTIMATORS.values(), ids=ESTIMATORS)
parametrize_contrast = pytest.mark.parametrize("contrast", [cb.difference, cb.ratio])


@parametrize_estimator
@pytest.mark.parametrize("level", [0.5, 0.95, 0.99])
def test_contrasts_match_zou_and_donner(fit, level):
    a, b = fit(X), fit(Y)
    m1, m2 = a.median(), b.median()
    l1, u1 = a.interval(level)
    l2, u2 = b.interval(level)
    expected = m1 - m2 - np.hypot(m1 - l1, u2 - m2), m1 - m2 + np.hypot(u1 - m1, m2 - l2)
    assert_allclose(cb.difference(a, b).interval(level), expected, rtol=1e-6)

    def solve_limit(numerator_limit, denominator_limit, sign):
        top = numerator_limit * (2 * m1 - numerator_limit)
        bottom = denominator_limit * (2 * m2 - denominator_limit)
        return (m1 * m2 + sign * np.sqrt((m1 * m2) ** 2 - top * bottom)) / bottom

    assert_allclose(
        cb.ratio(a, b).interval(level), (solve_limit(l1, u2, -1), solve_limit(u1, l2, 1)), rtol=1e-6
    )


def test_ratio_matches_fieller():
    z_squared = stats.norm.isf(0.025) ** 2
    roots = np.roots([5**2 - z_squared * 2.3**2, -2 * 10 * 5, 10**2 - z_squared])
    ratio = cb.ratio(cb.from_estimate(10, se=1), cb.from_estimate(5, se=2.3))
    assert_allclose(ratio.interval(), np.sort(roots))


def test_difference_of_constant_standard_errors_matches_welch():
    a = cb.from_estimate(X.mean(), se=stats.sem(X), df=29)
    b = cb.from_estimate(Y[:9].mean(), se=stats.sem(Y[:9]), df=8)
    expected = stats.ttest_ind(X, Y[:9], equal_var=False).confidence_interval()
    assert_allclose(cb.difference(a, b).interval(), expected)


def test_difference_of_rates_agrees_with_ratio():
    a = cb.from_summary(2 / 500, 500, c=1, power=1)
    b = cb.from_summary(55 / 5000, 5000, c=1, power=1)
    assert_allclose(cb.difference(a, b).interval(), (-0.011, 0.003), atol=0.0005)
    assert cb.ratio(a, b).interval().high > 1


@parametrize_estimator
def test_contrasts_give_one_probability_of_benefit(fit):
    a, b = fit(X), fit(Y)
    assert cb.difference(a, b).cdf(0) == pytest.approx(cb.ratio(a, b).cdf(1), abs=1e-8)


def test_contrasts_of_tied_medians_agree_on_point_mass(rng):
    a, b = map(cb.median, rng.poisson(4, (2, 60, 40)))
    difference, ratio = cb.difference(a, b), cb.ratio(a, b)
    assert (difference.cdf(0) - difference.cdf(-1e-9)).max() > 0.5
    assert_allclose(difference.cdf(0), ratio.cdf(1), atol=1e-7)
    assert_allclose(difference.cdf(-1e-15), ratio.cdf(1 - 1e-15), atol=1e-6)


def test_difference_of_tied_medians_under_prior_includes_estimate():
    a = cb.median([2] * 10 + [3] * 21 + [4] * 29)
    b = cb.median([3] * 60)
    assert cb.difference(a, b).interval() == (0, 1)
    low, high = cb.difference(a, b, prior=stats.norm(0, 1)).interval()
    assert low < 0 < high


@parametrize_contrast
@pytest.mark.parametrize("name", ["median", "known c"])
def test_contrast_methods_are_consistent(contrast, name):
    posterior = contrast(ESTIMATORS[name](X), ESTIMATORS[name](Y))
    q = np.array([0.01, 0.3, 0.5, 0.9])
    assert_allclose(posterior.cdf(posterior.ppf(q)), q, atol=1e-8)
    theta = posterior.ppf([0.1, 0.4, 0.8])
    derivative = (posterior.cdf(theta + 1e-6) - posterior.cdf(theta - 1e-6)) / 2e-6
    assert_allclose(posterior.pdf(theta), derivative, rtol=1e-3)
    assert np.diff(posterior.cdf(posterior.hpd())) == pytest.approx(0.95, abs=1e-6)
    assert np.ptp(posterior.hpd()) <= np.ptp(posterior.interval())
    assert stats.kstest(posterior.rvs(300, rng=0), posterior.cdf).pvalue > 0.001
    assert pickle.loads(pickle.dumps(posterior)).interval() == posterior.interval()
    assert posterior.plot(Figure().subplots()).lines
    assert posterior.method.kind == "mover"


@parametrize_contrast
def test_contrast_of_medians_keeps_labels_and_matches_scalar_calls(contrast):
    medians = cb.median(np.r_[X, Y], by=np.repeat(["a", "b", "control"], 20))
    batch = contrast(medians[["a", "b"]], medians["control"])
    assert batch.to_frame().index.tolist() == ["a", "b"]
    assert_allclose(
        batch["b"].interval(), contrast(cb.median(np.r_[X, Y][20:40]), cb.median(Y[10:])).interval()
    )


@parametrize_contrast
def test_contrast_raises_on_paired_medians(contrast):
    medians = cb.median(pd.DataFrame({"before": X, "after": Y}))
    with raises_mentioning(ValueError, "paired", "median(after - before)"):
        contrast(medians["after"], medians["before"], paired=True)
    with raises_data_error("shared_units", "a", "median(after - before)"):
        contrast(medians["after"], medians["before"])


def test_ratio_raises_on_median_denominator_that_may_be_zero():
    with raises_data_error("may_be_zero", "b"):
        cb.ratio(cb.median(X), cb.median([0] * 8 + [1, 2, 3, 4, 5] * 2))


def test_difference_keeps_t_likelihood_for_pairs_and_deferred_groups():
    means = cb.mean(pd.DataFrame({"before": X, "after": Y}), power=2)
    assert cb.difference(means["after"], means["before"], paired=True).method.kind == "constant"
    needs_power = cb.from_summary(1.2, 30, sd=3)
    assert cb.difference(needs_power, cb.mean(X, c=1)).method.kind == "constant"
    with raises_data_error("power_needed", "power"):
        cb.difference(needs_power, cb.median(X)).interval()


@pytest.mark.parametrize(("level", "tolerance"), [(0.9, 0.03), (0.95, 0.025), (0.99, 0.008)])
def test_difference_of_medians_has_near_nominal_coverage(rng, level, tolerance):
    a = cb.median(3 * rng.lognormal(size=(30, 4000)))
    b = cb.median(rng.lognormal(size=(90, 4000)))
    coverage = summarise(2, *cb.difference(a, b).interval(level))["coverage"]
    assert coverage == pytest.approx(level, abs=tolerance)


def test_difference_with_known_c_balances_tails(rng):
    a = cb.mean(rng.exponential(size=(10, 10_000)), c=1)
    b = cb.mean(rng.exponential(size=(100, 10_000)), c=1)
    summary = summarise(0, *cb.difference(a, b).interval())
    assert max(summary["too_low"], summary["too_high"]) < 0.045
