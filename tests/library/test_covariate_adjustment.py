"""Covariate adjustment (ANCOVA): `mean` with `adjust`, and contrasts of its groups."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning
from tests.helpers.reference import measure_se_slope

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")


def make_trial(treated_count, control_count):
    """Return a simulated trial in 24 clinics of 3 strata.

    The arms differ in size, variance and baseline.
    """
    rng = np.random.default_rng(0)
    n = treated_count + control_count
    arm = (np.arange(n) < treated_count).astype(int)
    clinic = np.arange(n) % 24
    baseline = rng.gamma(2, size=n) + arm
    site = rng.choice(["x", "y", "z"], n)
    cost = 3 * baseline + (site == "y") + clinic % 5 + rng.gamma(2, 1 + 2 * arm)
    design = {"weights": rng.uniform(1, 4, n), "cluster": clinic, "strata": clinic % 3}
    return pd.DataFrame({"cost": cost, "arm": arm, "baseline": baseline, "site": site} | design)


DATA = make_trial(40, 200)


def force_common_slopes(data):
    """Return `data` with a site that has only controls, so that no arm can have its own slopes."""
    is_new_site = (data["arm"] == 0) & (data.index % 7 == 0)
    return data.assign(site=data["site"].mask(is_new_site, "w"))


def fit_arms(data=DATA, design="", **options):
    """Return each arm's adjusted mean. `design` names the columns of `data` to pass to `mean`."""
    options = {"adjust": data[["baseline", "site"]], **data[design.split()], **options}
    return cb.mean(data["cost"], by=data["arm"], **options)


def fit_contrast(data=DATA, design="", contrast=cb.difference, **options):
    """Return the `contrast` of the treated and control arms that `fit_arms` gives."""
    means = fit_arms(data, design, **options)
    shares_clinics = "cluster" in design and data.groupby("cluster")["arm"].nunique().max() > 1
    return contrast(means[1], means[0], paired=shares_clinics)


@pytest.mark.parametrize("design", ["", "weights", "cluster", "weights cluster"])
@pytest.mark.parametrize("sizes", [(60, 60), (40, 200)])
def test_difference_matches_statsmodels_ancova(design, sizes):
    data = force_common_slopes(make_trial(*sizes))
    weights = data["weights"] ** ("weights" in design)
    model = smf.wls("cost ~ arm + baseline + site", data, weights=weights)
    if "cluster" in design:
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": data["cluster"]})
    else:
        fit = model.fit(cov_type="HC1")
    result = fit_contrast(data, design)
    assert result.method.slopes == "common"
    assert result.estimate == pytest.approx(fit.params["arm"])
    # The small-sample corrections agree only for equal arms without clusters.
    is_hc1 = sizes[0] == sizes[1] and "cluster" not in design
    assert result.se == pytest.approx(fit.bse["arm"], rel=1e-9 if is_hc1 else 0.03)


@pytest.mark.parametrize("design", ["", "weights", "cluster", "weights cluster"])
def test_difference_matches_statsmodels_centered_interactions(design):
    data = make_trial(300, 900)
    data["cost"] *= 1 + data["arm"]
    data["cluster"] = data.index // 5
    weights = data["weights"] ** ("weights" in design)
    x = pd.get_dummies(data[["baseline", "site"]], drop_first=True, dtype=float)
    x -= np.average(x, axis=0, weights=weights)
    formula = "cost ~ arm * (baseline + site_y + site_z)"
    model = smf.wls(formula, x.join(data[["cost", "arm"]]), weights=weights)
    psu = data["cluster"] if "cluster" in design else data.index
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": psu})
    result = fit_contrast(data, design)
    assert result.method.slopes == "separate"
    assert "separate slopes" in repr(result)
    assert result.estimate == pytest.approx(fit.params["arm"])

    # The regression treats the mean covariates as known, so add their sampling variance.
    interaction = x @ fit.params[[f"arm:{name}" for name in x]].to_numpy()
    mean_influence = (interaction * weights / weights.sum()).groupby(psu).sum()
    expected_se = np.hypot(fit.bse["arm"], np.linalg.norm(mean_influence))
    assert result.se == pytest.approx(expected_se, rel=0.01)


@pytest.mark.parametrize(("treated_count", "expected"), [(29, "common"), (30, "separate")])
def test_mean_fits_separate_slopes_at_ten_units_per_covariate(treated_count, expected):
    assert fit_arms(make_trial(treated_count, 200))[0].method.slopes == expected


def test_ratio_adjusted_recovers_common_risk_ratio_under_imbalance():
    event_counts = [200, 20, 20, 8]
    sizes = [500, 500, 200, 800]
    y = np.concatenate([np.arange(n) < k for k, n in zip(event_counts, sizes, strict=True)])
    arms = cb.mean(y, by=np.repeat([0, 0, 1, 1], sizes), adjust=np.repeat([1, 0, 1, 0], sizes))
    ratio = cb.ratio(arms[1], arms[0])
    assert ratio.estimate == pytest.approx(0.25)
    assert_allclose(ratio.interval(), (0.17, 0.36), atol=0.005)


def test_mean_adjusted_is_zero_for_arm_without_events():
    row_index = np.arange(50)
    y = np.r_[row_index < 0, row_index < 24]
    covariate = np.r_[row_index < 10, row_index < 30]
    assert cb.mean(y, by=np.repeat([0, 1], 50), adjust=covariate)[0].estimate == 0


def compute_reference_influence(data, design):
    """Return the adjusted means, shape (2,), and influence values, shape (PSUs, 2).

    Uses dense matrix algebra. A PSU (primary sampling unit) is a cluster, or else a row.
    """
    weights = data["weights"].to_numpy() if "weights" in design else np.ones(len(data))
    psu = data["cluster"] if "cluster" in design else data.index.to_series()
    in_arm, in_psu = (pd.get_dummies(x).to_numpy(float) for x in (data["arm"], psu))
    x = pd.get_dummies(data[["baseline", "site"]], drop_first=True).to_numpy(float)
    x = np.c_[in_arm, x - np.average(x, axis=0, weights=weights)]
    projection = np.linalg.solve(x.T * weights @ x, x.T * weights)
    coefficients = projection @ data["cost"].to_numpy()
    residuals = data["cost"].to_numpy() - x @ coefficients

    # The model's degrees of freedom are the trace of its hat matrix, averaged by arm and PSU.
    in_cell = pd.get_dummies(2 * psu + data["arm"]).to_numpy(float)
    cell_averaging = in_cell @ (in_cell.T * weights / (weights @ in_cell)[:, None])
    cell_count = in_cell.shape[1]
    model_df = np.trace(cell_averaging @ x @ projection)
    residuals *= np.sqrt((cell_count - 2) / (cell_count - model_df))
    if "strata" not in design:
        psus_per_arm = (in_arm.T @ in_psu > 0).sum(1)
        residuals *= in_arm @ np.sqrt(psus_per_arm / (psus_per_arm - 1))
    covariate_influence = x[:, 2:] @ coefficients[2:] * weights / weights.sum()
    influence = pd.DataFrame(in_psu.T @ (projection[:2] * residuals + covariate_influence).T)
    if "strata" in design:
        strata = influence.groupby(data["strata"].groupby(psu).first().to_numpy())
        psus_per_stratum = strata.transform("count")
        correction = np.sqrt(psus_per_stratum / (psus_per_stratum - 1))
        influence = (influence - strata.transform("mean")) * correction
    return coefficients[:2], influence.to_numpy()


@pytest.mark.parametrize(
    "design", ["", "weights", "cluster", "strata", "weights strata", "weights cluster strata"]
)
def test_mean_adjusted_matches_dense_influence_values(design):
    data = force_common_slopes(DATA)
    means, influence = compute_reference_influence(data, design)
    result = fit_arms(data, design)
    assert_allclose(result.estimate, means)
    assert_allclose(result.se, np.linalg.norm(influence, axis=0))
    assert fit_contrast(data, design).se == pytest.approx(np.linalg.norm(influence @ [-1, 1]))
    ratio = fit_contrast(data, design, cb.ratio)
    assert ratio.se / ratio.estimate == pytest.approx(np.linalg.norm(influence / means @ [-1, 1]))


def test_mean_adjusted_slope_uses_unadjusted_skewness():
    unadjusted = DATA["cost"][DATA["arm"] == 0]
    result = fit_arms()[0]
    skewness = stats.skew(unadjusted, bias=False) / np.sqrt(len(unadjusted))
    expected = np.clip(result.se / result.estimate, skewness / 3, skewness)
    assert measure_se_slope(result) == pytest.approx(expected)


def test_mean_adjusted_requires_three_residual_df():
    data = make_trial(6, 6)
    noise = np.random.default_rng(0).normal(size=(12, 8))
    assert_allclose(fit_arms(data, adjust=noise[:, :7]).df, 12 - 2 - 7)
    with raises_data_error("too_many_covariates", "adjust"):
        fit_arms(data, adjust=noise)


@pytest.mark.parametrize("design", ["", "cluster"])
def test_difference_adjusted_df_is_at_most_residual_df(design):
    noise = np.random.default_rng(0).normal(size=(12, 7))
    assert fit_contrast(make_trial(6, 6), design, adjust=noise).df == pytest.approx(12 - 2 - 7)


@pytest.mark.parametrize(("category_count", "row_count"), [(1001, 3000), (1000, 100_001)])
def test_mean_raises_on_oversized_covariate_matrix(category_count, row_count):
    y = np.arange(row_count)
    with raises_mentioning(ValueError, "adjust", f"{category_count:,}"):
        cb.mean(y, by=y % 2, adjust=pd.Categorical(y % category_count))


@pytest.mark.parametrize(
    "adjust",
    [
        pd.get_dummies(DATA[["baseline", "site"]], drop_first=True),
        DATA[["baseline", "site"]].astype({"site": "category"})[::-1],
        DATA[["baseline", "site"]].assign(constant=0.1, collinear=2 * DATA["baseline"] + 1),
        DATA[["site"]].assign(year=1e6 + DATA["baseline"] / 10),
    ],
    ids=["indicators", "categories, by label", "constant and collinear", "other units"],
)
def test_difference_is_invariant_to_covariate_encoding(adjust):
    assert_allclose(fit_contrast(adjust=adjust).interval(), fit_contrast().interval(), rtol=1e-6)


def test_difference_with_constant_covariate_matches_unadjusted():
    adjusted = fit_contrast(adjust=np.ones(240))
    unadjusted = fit_contrast(adjust=None)
    assert (adjusted.estimate, adjusted.se) == pytest.approx((unadjusted.estimate, unadjusted.se))
    assert_allclose(adjusted.interval(), unadjusted.interval(), atol=0.02 * unadjusted.se)


@pytest.mark.slow
def test_mean_adjusted_covers_population_mean(rng):
    arm = np.arange(80) % 2
    covered = []
    for baseline, noise in rng.normal(size=(500, 2, 80)):
        y = 0.95 * baseline + np.sqrt(1 - 0.95**2) * noise
        low, high = cb.mean(y, by=arm, adjust=baseline).interval()
        covered.append((low < 0) & (high > 0))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("name", ["baseline", "site"])
def test_mean_applies_nan_policy_to_covariates(name):
    incomplete = DATA.assign(**{name: DATA[name].mask(DATA.index < 3)})
    with raises_data_error("missing", "adjust", "3", "nan_policy"):
        fit_arms(incomplete)
    omitted = fit_contrast(incomplete, nan_policy="omit")
    assert_allclose(omitted.interval(), fit_contrast(DATA[3:]).interval())
    assert omitted.omitted.missing == 3


def test_mean_adjusted_requires_unconfounded_groups():
    with raises_mentioning(ValueError, "adjust", "by"):
        cb.mean(DATA["cost"], adjust=DATA["baseline"])
    with raises_data_error("confounded", "adjust"):
        fit_arms(adjust=DATA[["baseline"]].assign(mix=DATA["arm"] - DATA["baseline"]))


def test_difference_adjusted_keeps_uncertainty_with_no_events():
    data = make_trial(40, 40).assign(cost=np.arange(80) < 2)
    assert fit_contrast(data, adjust=None).interval().low < 0
    assert_allclose(
        fit_contrast(data, adjust=np.ones(80)).interval(),
        fit_contrast(data, adjust=None).interval(),
    )


def test_ratio_raises_on_adjusted_all_zero_denominator():
    data = make_trial(9, 40)  # too few treated for separate slopes
    centered = data["baseline"] - data.groupby("arm")["baseline"].transform("mean")
    means = fit_arms(
        data.assign(cost=data["cost"] * data["arm"]), adjust=centered + data["arm"] / 100
    )
    assert 0 < means[0].estimate < means[0].se
    with raises_data_error("may_be_zero", "b", "difference"):
        cb.ratio(means[1], means[0])
