"""The calibration's comparator intervals, against SciPy, statsmodels and closed forms."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks.calibration import comparators


def test_compute_welch_interval_matches_scipy(rng):
    a = rng.exponential(2, (10, 5))
    b = rng.exponential(1, (40, 5))
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert_allclose(comparators.compute_welch_interval(a, b), expected)


def test_compute_hc3_interval_matches_statsmodels(rng):
    y, covariate = rng.lognormal(size=(2, 30, 1))
    design_matrix = np.column_stack([np.arange(30) < 15, np.ones(30), covariate])
    expected = sm.OLS(y, design_matrix).fit(cov_type="HC3", use_t=True).conf_int()[0]
    assert_allclose(comparators.compute_hc3_interval(y, covariate)[:, 0], expected)


def test_compute_design_t_interval_matches_statsmodels(rng):
    y, weights = rng.lognormal(size=(2, 40, 1))
    model = sm.WLS(y, np.ones(40), weights[:, 0])
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": np.arange(40) // 5}, use_t=True)
    linearized = comparators.linearize_mean(y, weights, psu_count=8)
    assert_allclose(comparators.compute_design_t_interval(linearized)[:, 0], fit.conf_int()[0])


def test_compute_design_se_matches_stratified_formula(rng):
    y = rng.lognormal(size=(4, 6))
    stratum_weights = np.array([0.5, 0.3, 0.15, 0.05])
    weights = stratum_weights.repeat(6)[:, None]
    linearized = comparators.linearize_mean(y.reshape(24, 1), weights, psu_count=24)
    se = comparators.compute_design_se(linearized.influence_values, stratum_count=4)
    assert_allclose(se, np.linalg.norm(stratum_weights * stats.sem(y, axis=1)))


def test_compute_korn_graubard_interval_reduces_to_clopper_pearson():
    cluster = np.arange(30)[:, None] < [0, 3]
    y = np.tile(cluster, (10, 1))  # ten identical clusters
    expected = proportion_confint([0, 30], 300, method="beta")
    assert_allclose(comparators.compute_korn_graubard_interval(y, cluster_count=10), expected)


def test_compute_wald_difference_interval_matches_statsmodels():
    counts = np.array(3.0), 25, np.array(9.0), 40
    expected = confint_proportions_2indep(*counts, method="wald")
    assert_allclose(comparators.compute_wald_difference_interval(*counts), expected)


def test_compute_wald_ratio_interval_matches_statsmodels():
    counts = np.array(3.0), 25, np.array(9.0), 40
    expected = confint_proportions_2indep(*counts, method="log", compare="ratio")
    assert_allclose(comparators.compute_wald_ratio_interval(*counts), expected)


def test_compute_price_bonett_difference_interval_matches_statpsych():
    """The data and limits are the example for `ci.median2` in the R package statpsych."""
    a = np.c_[[32, 39, 26, 35, 43, 27, 40, 37, 34, 29]]
    b = np.c_[[36, 44, 47, 42, 49, 39, 46, 31, 33, 48]]
    limits = comparators.compute_price_bonett_difference_interval(a, b)
    assert_allclose(limits[:, 0], [-16.95977, -0.04022524], rtol=1e-6)


def test_compute_price_bonett_ratio_interval_matches_statpsych():
    """The data and limits are the example for `ci.ratio.median2` in the R package statpsych."""
    a = np.c_[[36, 44, 47, 42, 49, 39, 46, 31, 33, 48]]
    b = np.c_[[32, 39, 26, 35, 43, 27, 40, 37, 34, 29, 49, 42, 40]]
    limits = comparators.compute_price_bonett_ratio_interval(a, b)
    assert_allclose(limits[:, 0], [0.927667, 1.455933], rtol=1e-6)


@pytest.mark.parametrize(("power", "family"), [(1, sm.families.Poisson), (2, sm.families.Gamma)])
@pytest.mark.filterwarnings("ignore:The Identity link")
def test_compute_variance_function_interval_matches_glm(power, family, rng):
    y = 1.0 + rng.poisson(3, (30, 1))
    design_matrix = np.column_stack([np.arange(30) < 10, np.ones(30)])
    fit = sm.GLM(y, design_matrix, family(sm.families.links.Identity())).fit(scale=1.0)
    limits = comparators.compute_variance_function_interval(y[:10], y[10:], power)
    assert_allclose(limits[:, 0], fit.conf_int()[0], rtol=1e-6)


def test_compute_conjugate_ratio_interval_matches_numerical_posterior(rng):
    a, b = rng.lognormal(size=(2, 20, 1))
    log_low, log_high = np.log(comparators.compute_delta_ratio_interval(a, b)[:, 0])
    se = (log_high - log_low) / (2 * stats.norm.isf(0.025))
    grid = np.linspace(-3, 3, 60_001)
    density = stats.norm.pdf(grid, (log_low + log_high) / 2, se) * stats.norm.pdf(grid, 0, 0.4)
    expected = np.exp(np.interp([0.025, 0.975], density.cumsum() / density.sum(), grid))
    limits = comparators.compute_conjugate_ratio_interval(a, b, prior_log_sd=0.4)
    assert_allclose(limits[:, 0], expected, rtol=1e-3)
