"""`mean` and `median` with groups, weights and clusters."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning
from tests.helpers.memory import trace_memory
from tests.helpers.reference import measure_se_slope

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

RNG = np.random.default_rng(0)
CLINIC = RNG.integers(30, size=400)
DATA = pd.DataFrame(
    {
        "cost": RNG.gamma(2, 1 + CLINIC % 7),
        "weight": RNG.uniform(1, 9, 400),
        "clinic": [f"clinic {number}" for number in CLINIC],
        "arm": np.where(CLINIC < 12, "treated", "control"),
        "sex": RNG.choice(["f", "m"], 400),
    }
)
DESIGNS = [{"weights": "weight"}, {"cluster": "clinic"}, {"weights": "weight", "cluster": "clinic"}]


def fit_mean(data, **column_names):
    """Return the mean of `data["cost"]`. `column_names` maps arguments of `mean` to columns."""
    columns = {argument: data[name] for argument, name in column_names.items()}
    return cb.mean(data["cost"], **columns)


@pytest.mark.parametrize("design", DESIGNS)
def test_mean_se_matches_statsmodels(design):
    model = sm.WLS(DATA["cost"], np.ones(400), DATA["weight"] if "weights" in design else 1)
    cluster_options = {"cov_type": "cluster", "cov_kwds": {"groups": CLINIC}}
    fit = model.fit(**(cluster_options if "cluster" in design else {"cov_type": "HC1"}))
    result = fit_mean(DATA, **design)
    assert (result.estimate, result.se) == pytest.approx((fit.params.item(), fit.bse.item()))
    assert ("n = 400 in 30 clusters" in repr(result)) == ("cluster" in design)


@pytest.mark.parametrize("design", [{}, *DESIGNS])
@pytest.mark.parametrize("by", ["arm", "sex", ["arm", "sex"]])
def test_mean_by_group_matches_separate_calls(design, by):
    batch = fit_mean(DATA, by=by, **design)
    assert list(batch.n) == list(DATA.groupby(by).size())
    for label, data in DATA.groupby(by):
        assert batch[label].interval() == pytest.approx(fit_mean(data, **design).interval())


@pytest.mark.parametrize("options", [{}, {"prior": stats.gamma(3, scale=2)}, {"c": "plugin"}])
def test_median_by_group_matches_separate_calls(options):
    batch = cb.median(DATA["cost"], by=CLINIC // 3, **options)
    for label, values in DATA["cost"].groupby(CLINIC // 3):
        assert batch[label].interval() == pytest.approx(cb.median(values, **options).interval())


@pytest.mark.parametrize("contrast", [cb.difference, cb.ratio])
def test_contrast_treats_disjoint_clusters_as_independent(contrast):
    arms = fit_mean(DATA, by="arm", cluster="clinic")
    groups = DATA.groupby("arm")
    treated = fit_mean(groups.get_group("treated"), cluster="clinic")
    control = fit_mean(groups.get_group("control"), cluster="clinic")
    expected = contrast(treated, control)
    result = contrast(arms["treated"], arms["control"])
    assert result.interval() == pytest.approx(expected.interval())
    assert "in 12 and 18 clusters" in repr(result)


@pytest.mark.parametrize("y", [DATA["cost"], DATA["cost"] > 9, DATA["cost"] < 0])
def test_mean_with_trivial_design_matches_no_design(y):
    expected = cb.mean(y).interval()
    assert cb.mean(y, weights=np.full(400, 1e200)).interval() == pytest.approx(expected)
    assert cb.mean(y, cluster=np.arange(400)).interval() == pytest.approx(expected)


def test_mean_covers_with_dominant_cluster(rng):
    cluster = np.r_[np.zeros(160, dtype=int), np.arange(1, 41)]
    y = rng.normal(size=(41, 1000))[cluster] + 0.1 * rng.normal(size=(200, 1000))
    low, high = cb.mean(y, cluster=cluster).interval()
    assert np.mean((low < 0) & (high > 0)) > 0.9


def fit_with_dominant_row(percent, shift=0):
    """Return the mean of a left-skewed sample whose central row has `percent` of the weight."""
    other_values = 10 - np.linspace(0, 2, 100 - percent) ** 2
    y = np.r_[other_values.mean(), other_values] + shift
    return cb.mean(y, weights=np.r_[percent, np.ones(other_values.size)])


def test_mean_treats_psu_above_quarter_of_weight_as_dominant():
    at_threshold = fit_with_dominant_row(25)
    above_threshold = fit_with_dominant_row(26)
    assert (at_threshold.method.kind, at_threshold.df) == ("falling", pytest.approx(75))
    proportional_slope = above_threshold.se / above_threshold.estimate
    assert measure_se_slope(above_threshold) == pytest.approx(proportional_slope, rel=1e-4)
    assert above_threshold.df == pytest.approx(100**2 / (26**2 + 74) - 1)
    assert fit_with_dominant_row(26, shift=-8).method.kind == "constant"
    assert fit_with_dominant_row(90).df == 0.5


def test_mean_of_equal_clusters_matches_mean_of_cluster_means():
    y = np.sort(DATA["cost"])  # so that the clusters' means are skewed to the right too
    clustered = cb.mean(y, cluster=np.arange(400) // 20)
    assert clustered.interval() == pytest.approx(cb.mean(y.reshape(20, 20).mean(1)).interval())


def test_mean_proportion_is_unchanged_by_duplicates_in_cluster():
    y = np.arange(200) < 40
    duplicated = cb.mean(y.repeat(5), cluster=np.arange(200).repeat(5))
    assert duplicated.interval() == pytest.approx(cb.mean(y).interval(), abs=1e-3)


@pytest.mark.parametrize("name", ["weights", "cluster", "strata"])
def test_mean_applies_one_design_to_every_column(name):
    y = RNG.gamma(2, size=(50, 3))
    design = {name: 1 + np.arange(50) % 9}
    expected = [cb.mean(column, **design).interval() for column in y.T]
    assert_allclose(np.transpose(cb.mean(y, **design).interval()), expected)
    assert_allclose(np.transpose(cb.mean(y.T, axis=1, **design).interval()), expected)
    with raises_mentioning((ValueError, TypeError), name):
        cb.mean(y, **{name: np.ceil(y)})


@pytest.mark.parametrize("name", ["strata", "adjust"])
def test_mean_raises_on_too_many_influence_values(name):
    row_index = np.arange(20_001)
    with raises_mentioning(ValueError, "100,005,000", "100,000,000"):
        cb.mean(row_index, by=row_index % 5000, **{name: np.ones(row_index.size)})


@pytest.mark.parametrize(
    ("key", "name"), [("by", "arm"), ("cluster", "clinic"), ("weights", "weight")]
)
def test_mean_aligns_design_columns_and_omits_missing_rows(key, name):
    design = {"by": "arm", "cluster": "clinic", "weights": "weight"}
    columns = {argument: DATA[column] for argument, column in design.items()}
    shuffled = cb.mean(DATA["cost"], **columns | {key: DATA[name][::-1]})
    assert_allclose(shuffled.interval(), fit_mean(DATA, **design).interval())
    with raises_mentioning(ValueError, key, "0"):
        cb.mean(DATA["cost"], **{key: DATA[name][1:]})  # lacks the label 0

    incomplete = DATA.assign(**{name: DATA[name].mask(DATA.index < 3)})
    with raises_data_error("missing", key, "3", "nan_policy"):
        fit_mean(incomplete, **design)
    columns[key] = incomplete[name]
    omitted = cb.mean(DATA["cost"], nan_policy="omit", **columns)
    assert_allclose(omitted.interval(), fit_mean(DATA[3:], **design).interval())
    assert "omitted" in repr(omitted)


def test_mean_omits_and_reports_zero_weights():
    result = fit_mean(DATA.assign(weight=DATA["weight"].mask(DATA.index < 3, 0)), weights="weight")
    assert result.interval() == pytest.approx(fit_mean(DATA[3:], weights="weight").interval())
    assert "3 of weight zero omitted" in repr(result)


def test_mean_keeps_category_order_and_drops_empty_category():
    arm = pd.Categorical(DATA["arm"], ["treated", "withdrawn", "control"])
    assert list(cb.mean(DATA["cost"], by=arm).to_frame().index) == ["treated", "control"]
    assert cb.mean(DATA["cost"], by=CLINIC < 12)[True].n == (CLINIC < 12).sum()


@pytest.mark.parametrize(
    ("options", "cause", "argument", "terms"),
    [
        ({"weights": -DATA["weight"]}, "negative", "weights", []),
        ({"weights": 0 * DATA["weight"]}, "empty", "y", []),
        ({"weights": np.inf * DATA["weight"]}, "not_finite", "weights", []),
        ({"cluster": CLINIC % 3}, "too_few_clusters", "cluster", ["4"]),
        (
            {"by": DATA["arm"], "cluster": np.where(CLINIC < 12, CLINIC % 3, CLINIC)},
            "too_few_clusters",
            "cluster",
            ["'treated'"],
        ),
        ({"by": ["a"] * 397 + ["b"] * 3}, "too_few_values", "y", ["'b'"]),
        ({"by": [None] * 400, "nan_policy": "omit"}, "empty", "y", []),
    ],
)
def test_mean_raises_on_invalid_design(options, cause, argument, terms):
    with raises_data_error(cause, argument, *terms):
        cb.mean(DATA["cost"], **options)


def test_mean_raises_on_c_with_design():
    with raises_mentioning(ValueError, "c"):
        cb.mean(DATA["cost"], weights=DATA["weight"], c=1)


def test_mean_raises_on_column_name_as_by():
    with raises_mentioning(ValueError, "by", "400"):
        cb.mean(DATA["cost"], by="arm")


def test_mean_raises_on_list_of_grouping_columns():
    with raises_mentioning(TypeError, "by", "DataFrame"):
        cb.mean(DATA["cost"], by=[list(DATA["arm"]), list(DATA["sex"])])


def test_mean_counts_omitted_rows_by_cause():
    y = [np.nan, np.nan, *range(2, 16)]
    weights = [1, 1, 0, *[1] * 13]
    by = ["a", "a", "b", None, *"ab" * 6]
    missing, zero_weight, unlabeled = cb.mean(y, weights=weights, by=by, nan_policy="omit").omitted
    assert (list(missing), list(zero_weight), unlabeled) == ([2, 0], [0, 1], 1)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", [cb.mean, cb.median])
def test_estimator_memory_is_linear_with_unequal_groups(estimator):
    by = np.r_[np.zeros(200_000, dtype=int), np.arange(1, 5001).repeat(8)]
    y = np.random.default_rng(0).gamma(2, size=by.size).round(1)
    with trace_memory() as memory:
        table = estimator(y, by=by, prior=stats.norm(2, 1)).to_frame()
    assert table["n"].sum() == by.size
    assert memory.peak_bytes < 40 * y.nbytes
