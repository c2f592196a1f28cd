"""Containers, missing values and extreme data give the right answer or a specific error."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning, warns_prior_warning
from tests.helpers.memory import trace_memory
from tests.helpers.samples import POSITIVE_COSTS, TIED_COUNTS

parametrize_estimator = pytest.mark.parametrize("estimator", [cb.mean, cb.median])


@parametrize_estimator
@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        pd.Series,
        lambda y: np.array(y, "uint16"),
        lambda y: np.array(y, "float32"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.Series(y, dtype="category"),
        lambda y: [Decimal(value) for value in y],
    ],
)
def test_estimator_converts_containers_to_float64(estimator, convert):
    expected = estimator(np.array(POSITIVE_COSTS, float)).interval()
    assert estimator(convert(POSITIVE_COSTS)).interval() == expected


def test_mean_does_not_overflow_int32():
    y = np.full(50, 60_000, "int32") + np.arange(50, dtype="int32")
    assert cb.mean(y).se == pytest.approx(stats.sem(y.astype(float)))


@parametrize_estimator
@pytest.mark.parametrize(
    "y",
    [
        [*POSITIVE_COSTS, np.nan, np.nan],
        [None, *POSITIVE_COSTS, None],
        [*POSITIVE_COSTS, pd.NA, None],
        pd.Series([*POSITIVE_COSTS, None, None], dtype="Int64"),
        np.ma.masked_equal([-9, *POSITIVE_COSTS, -9], -9),
    ],
)
def test_estimator_applies_nan_policy(estimator, y):
    with raises_data_error("missing", "y", "2", "nan_policy"):
        estimator(y)
    posterior = estimator(y, nan_policy="omit")
    assert_allclose(posterior.interval(), estimator(POSITIVE_COSTS).interval(), rtol=1e-12)
    assert "n = 12; 2 missing omitted" in repr(posterior)


@parametrize_estimator
@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
@pytest.mark.parametrize("options", [{}, {"c": "plugin"}, {"prior": stats.lognorm(1, scale=300)}])
def test_estimator_omits_missing_values_per_column(estimator, options):
    frame = pd.DataFrame(
        {
            "a": POSITIVE_COSTS,
            "b": [None, *POSITIVE_COSTS[1:]],
            "c": [*POSITIVE_COSTS[:8], *[None] * 4],
        }
    )
    batch = estimator(frame, nan_policy="omit", **options).interval()
    expected = [estimator(frame[name].dropna(), **options).interval() for name in frame]
    assert_allclose(np.transpose(batch), expected, rtol=1e-9)


@parametrize_estimator
@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
def test_estimator_raises_on_infinite_values(estimator, nan_policy):
    with raises_data_error("not_finite", "y"):
        estimator([*POSITIVE_COSTS, np.nan, np.inf], nan_policy=nan_policy)


@pytest.mark.parametrize("y", [["$1,200", "950"], ["950", "$1,200"], pd.Series([3, "$1,200"])])
def test_mean_raises_on_text_and_quotes_it(y):
    with raises_mentioning(ValueError, "y", "'$1,200'"):
        cb.mean(y)


@pytest.mark.parametrize(
    "y",
    [
        {1, 2, 3},
        iter(POSITIVE_COSTS),
        [1j, 2j],
        pd.to_timedelta(POSITIVE_COSTS, "D"),
        pd.to_datetime(POSITIVE_COSTS),
    ],
)
def test_mean_raises_on_non_numeric_types(y):
    with raises_mentioning(TypeError, "y"):
        cb.mean(y)


def test_mean_raises_on_non_integer_axis():
    with raises_mentioning(TypeError, "axis", "None"):
        cb.mean(POSITIVE_COSTS, axis=None)


def test_mean_includes_zeros():
    y = [0, 0, 120, 45, 0, 900, 60, 15]
    with warns_prior_warning("unbounded", "upper"):
        posterior = cb.mean(y)
    assert (posterior.estimate, posterior.se) == pytest.approx((142.5, stats.sem(y)))
    assert 0 < posterior.interval().low < 142.5 < posterior.interval().high < np.inf


def test_median_accepts_mostly_zero_counts():
    low, high = cb.median([0] * 7 + [1, 2, 6]).interval()
    assert low == 0
    assert 1 < high < 2


def test_estimator_accepts_negative_values():
    y = np.array(POSITIVE_COSTS) - 100
    assert cb.mean(y, power=0).median() == pytest.approx(y.mean())
    assert_allclose(cb.median(y).interval(), np.array(cb.median(POSITIVE_COSTS).interval()) - 100)


def test_estimator_accepts_constant_data_when_c_is_given():
    assert cb.mean([7] * 20, c=1).interval() == cb.from_summary(7, 20, c=1).interval()
    assert cb.median([7] * 20).interval() == (7, 7)  # ranks need no c
    assert cb.median([7], c=0.1).interval() == cb.from_summary(7, 1, c=0.1).interval()


@pytest.mark.parametrize("copies", [1, 1000])
@pytest.mark.parametrize("options", [{}, {"prior": stats.norm(2, 1)}, {"c": "plugin"}])
def test_median_limits_enclose_tied_value(options, copies):
    low, high = cb.median(TIED_COUNTS * copies, **options).interval()
    assert 1 < low <= 2 <= high < 3


@pytest.mark.parametrize("scale", [1e-12, 1e12, 1e-100, 1e100])
@parametrize_estimator
def test_estimator_is_equivariant_at_extreme_scales(estimator, scale):
    posterior = estimator(np.array(POSITIVE_COSTS) * scale)
    unscaled = estimator(POSITIVE_COSTS)
    assert_allclose(posterior.interval(), np.array(unscaled.interval()) * scale, rtol=1e-12)
    printed_estimate = float(repr(posterior).split()[1].replace(",", ""))
    assert printed_estimate == pytest.approx(unscaled.estimate * scale, rel=5e-3, abs=0)


@pytest.mark.slow
@parametrize_estimator
def test_estimator_memory_is_bounded_on_ten_million_values(estimator):
    y = np.random.default_rng(0).exponential(10, 10_000_000)
    with trace_memory() as memory:
        posterior = estimator(y, prior=stats.norm(10, 5))
        limits = posterior.interval()
    assert memory.peak_bytes < 5 * y.nbytes
    assert_allclose(
        (np.array(limits) - posterior.estimate) / posterior.se, [-1.96, 1.96], atol=0.01
    )


def test_from_summary_copies_its_inputs():
    estimates = np.array([9.0, 11.0])
    means = np.array([10.0, 12.0])
    expected = cb.from_summary(estimates, 30, c=1, prior=stats.norm(means)).interval()
    posterior = cb.from_summary(estimates, 30, c=1, prior=stats.norm(means))
    estimates[:] = 1
    means[:] = 1
    assert_allclose(posterior.interval(), expected)


LARGE_IDS = [2**60 + index // 2 for index in range(11)]


@pytest.mark.parametrize(
    "ids",
    [
        [*LARGE_IDS, None],
        [*LARGE_IDS, np.nan],
        pl.Series([*LARGE_IDS, None]),
        pl.DataFrame({"id": [*LARGE_IDS, None]}),
    ],
)
def test_mean_keeps_large_integer_ids_distinct(ids):
    y = np.arange(12.0) ** 2
    expected = cb.mean(y[:11], cluster=np.arange(11) // 2).interval()
    assert_allclose(cb.mean(y, cluster=ids, nan_policy="omit").interval(), expected)


def test_mean_raises_on_date_column_of_polars_frame():
    dates = np.arange(4).astype("datetime64[D]")
    with raises_mentioning(TypeError, "y['day']", "datetime64"):
        cb.mean(pl.DataFrame({"cost": [1.0, 2, 3, 5], "day": dates}))
