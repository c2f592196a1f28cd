"""Labeled arguments are aligned by label, and batches keep their labels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_mentioning

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.gamma(2, 250, 40), "b": RNG.gamma(2, 2500, 40)})
REVERSED_SERIES = pd.Series({"b": 5000, "a": 500})


def test_sf_aligns_series_by_label():
    batch = cb.mean(FRAME)
    assert_allclose(batch.sf(REVERSED_SERIES), batch.sf([500, 5000]))
    with raises_mentioning(ValueError, "x", "'c'"):
        batch.sf(pd.Series({"a": 500, "c": 5000}))


@pytest.mark.parametrize(
    "make_options",
    [
        lambda x, y: {"prior": stats.norm(x, y / 5)},
        lambda x, y: {"prior": cb.prior_from_interval(x / 2, y * 2)},
        lambda x, y: {"prior": cb.prior_from_interval(x / 2, y * 3, log=True)},
        lambda x, y: {"c": x / 5000},
    ],
)
def test_mean_aligns_prior_parameters_by_label(make_options):
    unlabeled = np.array([500, 5000])
    labeled = cb.mean(FRAME, **make_options(REVERSED_SERIES, REVERSED_SERIES[::-1]))
    assert_allclose(
        labeled.interval(), cb.mean(FRAME, **make_options(unlabeled, unlabeled)).interval()
    )
    mislabeled = REVERSED_SERIES.rename({"b": "c"})
    with raises_mentioning(ValueError, "'c'"):
        cb.mean(FRAME, **make_options(mislabeled, mislabeled))


def test_from_summary_aligns_frames_by_label():
    means = pd.DataFrame([[5.0, 6], [8, 9]], index=["north", "south"], columns=["x", "y"])
    sds = means**2 / 18
    expected = cb.from_summary(means.to_numpy(), 30, sd=sds.to_numpy())
    batch = cb.from_summary(means, 30, sd=sds.iloc[::-1, ::-1])
    assert_allclose(batch.interval(), expected.interval())
    assert batch["south", "x"].interval() == pytest.approx(expected[1, 0].interval())
    assert batch.to_frame().loc[("north", "y"), "estimate"] == 6


@pytest.mark.parametrize(("n", "term"), [([20, 30], "Series"), (pd.Series([20, 30]), "n")])
def test_from_summary_raises_on_single_column_frame_with_vector(n, term):
    with raises_mentioning(ValueError, term):
        cb.from_summary(pd.DataFrame({"mean": [5, 6]}), n, c=1)
    assert cb.from_summary(np.array([[5], [6]]), [20, 30], c=1).shape == (2, 2)


@pytest.mark.parametrize("table", [FRAME, pl.DataFrame(FRAME.to_dict("list")), xr.DataArray(FRAME)])
def test_mean_labels_batch_with_column_names(table):
    batch = cb.mean(table)
    assert batch["b"].interval() == pytest.approx(cb.mean(FRAME["b"]).interval())
    assert_allclose(batch.sf(REVERSED_SERIES), batch.sf([500, 5000]))


@pytest.mark.parametrize("convert", [np.array, pd.Series])
@pytest.mark.parametrize("estimator", [cb.mean, cb.median])
def test_estimator_requires_axis_for_list_of_arrays(convert, estimator):
    groups = [convert(row) for row in RNG.gamma(2, size=(4, 9))]
    with raises_mentioning(ValueError, "y", "by", "axis"):
        estimator(groups)
    assert estimator(groups, axis=1).shape == (4,)


@pytest.mark.parametrize("container", [list, lambda values: np.array(values, dtype=object)])
def test_mean_raises_on_timedeltas(container):
    durations = [np.timedelta64(1, "D"), np.timedelta64(3, "h"), None, np.timedelta64(2, "D")] * 2
    with raises_mentioning(TypeError, "y", "np.timedelta64"):
        cb.mean(container(durations), nan_policy="omit")


def test_getitem_and_to_frame_match_scalar_call():
    batch = cb.mean(FRAME, prior=stats.norm([500, 5000], 300))
    scalar = cb.mean(FRAME["b"], prior=stats.norm(5000, 300))
    row = batch.to_frame(0.9).loc["b"]
    expected = [40, scalar.estimate, scalar.se, scalar.df, scalar.median(), *scalar.interval(0.9)]
    assert list(row.index) == ["n", "estimate", "se", "df", "median", "low", "high"]
    assert_allclose(row, expected, rtol=1e-8)
    assert batch["b"].hpd() == pytest.approx(scalar.hpd())
    assert list(batch[["b", "a"]].to_frame().index) == ["b", "a"]
    assert cb.mean(FRAME.to_numpy())[-1].estimate == pytest.approx(scalar.estimate)
    assert cb.from_estimate([1, 2], se=1).to_frame()["n"].isna().all()
    with raises_mentioning(KeyError, "0", "'a'", "'b'"):
        batch[0]
    with raises_mentioning(ValueError, "at least one"):
        batch[[]]
    with raises_mentioning(TypeError, "batch"):
        scalar[0]


def test_cdf_broadcasts_over_any_batch_axis():
    batch = cb.from_estimate([[1], [2], [3]], se=1)
    x = np.linspace(0, 4, 10).reshape(2, 1, 5)
    assert_allclose(batch.cdf(x), stats.norm.cdf(x, [[1], [2], [3]]))


def test_from_summary_accepts_frames_with_disjoint_column_names():
    table = pd.DataFrame({"mean": [5.0, 8], "sd": [2.0, 4]}, index=["north", "south"])
    batch = cb.from_summary(table[["mean"]], 25, sd=table[["sd"]][::-1])
    assert_allclose(batch.se.ravel(), [0.4, 0.8])


def test_from_estimate_raises_on_transposed_axes():
    means = xr.DataArray([[5, 6], [7, 8]], coords={"site": [0, 1], "year": [0, 1]})
    with raises_mentioning(ValueError, "se", "'site'", "'year'"):
        cb.from_estimate(means, se=means.T)


def test_mean_accepts_polars_groups_and_booleans():
    table = pl.DataFrame({"died": [False] * 40, "cost": FRAME["a"].tolist(), "arm": [0, 1] * 20})
    died = cb.mean(table[["died", "cost"]])["died"]
    assert_allclose(died.interval(), cb.mean([False] * 40).interval())
    assert cb.mean(table["cost"], by=table[["arm", "died"]])[1, False].n == 20


def test_getitem_selects_prior_of_element():
    batch = cb.mean(FRAME["a"], by=[("x", 1), ("x", 2)] * 20, prior=stats.norm([400, 500], 90))
    assert "norm(loc=500, scale=90)" in repr(batch[("x", 2)])


def test_getitem_treats_boolean_list_as_labels():
    groups = cb.mean(FRAME["a"], by=np.arange(40) < 10)
    assert list(groups[[True, False]].n) == [10, 30]
    assert list(groups[[True]].n) == [10]
