"""Invalid arguments raise errors that identify the cause, the argument and the batch element."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning
from tests.helpers.samples import POSITIVE_COSTS, TIED_COUNTS

PRIOR = stats.norm(300, 100)
MOSTLY_ZERO = [0] * 7 + [1, 2, 6]
WITH_NEGATIVE = [-5, *POSITIVE_COSTS]
LABELED_ESTIMATES = pd.Series({"a": 1, "b": 2})
Y = np.array(POSITIVE_COSTS, float)

# cause, argument, terms in the message, call
DATA_ERRORS = [
    ("constant", "y", [], lambda: cb.mean([0] * 10)),
    ("constant", "y", ["c"], lambda: cb.mean([7] * 20)),
    ("constant", "y", [], lambda: cb.mean([0.1] * 20, c="plugin")),
    ("constant", "y", [], lambda: cb.median([7] * 20, prior=PRIOR, power=2)),
    ("constant", "y", ["'flat'"], lambda: cb.mean(pd.DataFrame({"cost": Y, "flat": 7}))),
    ("empty", "y", [], lambda: cb.mean([])),
    ("empty", "y", [], lambda: cb.mean([np.nan] * 5, nan_policy="omit")),
    ("negative", "y", ["power=0"], lambda: cb.mean(WITH_NEGATIVE, power=2)),
    ("negative", "y", ["power=0"], lambda: cb.median(WITH_NEGATIVE, prior=PRIOR, power=2)),
    ("negative", "y", ["column 2"], lambda: cb.mean(np.c_[Y, Y, -Y], c=1)),
    ("not_finite", "estimate", [], lambda: cb.from_estimate(np.nan, se=1)),
    ("not_positive", "c", [], lambda: cb.mean(Y, c=0)),
    ("not_positive", "low", [], lambda: cb.prior_from_interval(0, 1, log=True)),
    ("not_positive", "n", [], lambda: cb.from_summary(5, 0, c=1)),
    ("not_positive", "power", ["power=0"], lambda: cb.from_summary(0, 10, c=1)),
    ("not_positive", "power", ["power=0"], lambda: cb.median(MOSTLY_ZERO, prior=PRIOR, power=2)),
    ("not_positive", "sd", ["'b'"], lambda: cb.from_summary(LABELED_ESTIMATES, 9, sd=[1, 0])),
    ("not_positive", "se", [], lambda: cb.from_estimate(5, se=0)),
    ("not_positive", "y", ["c=None"], lambda: cb.median([0, *Y], c="plugin")),
    ("not_whole", "n", [], lambda: cb.from_summary(5, 10.5, c=1)),
    ("out_of_order", "low", [], lambda: cb.prior_from_interval(2, 1)),
    ("out_of_range", "y", [], lambda: cb.from_estimate(1e300, se=1e-300)),
    ("too_few_values", "df", [], lambda: cb.from_estimate(5, se=1, df=0)),
    # The term is the minimum sample size.
    ("too_few_values", "n", ["2"], lambda: cb.from_summary(5, 1, sd=1)),
    ("too_few_values", "y", ["4"], lambda: cb.mean([1, 2, 3])),
    ("too_few_values", "y", ["2"], lambda: cb.mean([1], c="plugin")),
    ("too_few_values", "y", ["6"], lambda: cb.median([1, 2, 3])),
    ("too_few_values", "y", ["8"], lambda: cb.median(Y[:6]).interval(0.99)),
]


@pytest.mark.parametrize(
    ("cause", "argument", "terms", "call"),
    DATA_ERRORS,
    ids=[f"{cause}-{argument}" for cause, argument, _, _ in DATA_ERRORS],
)
def test_data_error_identifies_cause_and_argument(cause, argument, terms, call):
    with raises_data_error(cause, argument, *terms):
        call()


# terms in the message, call
VALUE_ERRORS = [
    (["y", "from_summary"], lambda: cb.mean(5.0)),
    (["y", "nan_policy"], lambda: cb.mean([[1, 2], [3]])),
    (["y", "'x'", "'id'"], lambda: cb.mean(pd.DataFrame({"cost": Y, "id": "x"}))),
    (["confidence_level", "0.95"], lambda: cb.mean(Y).interval(95)),
    (["confidence_level", "0.95"], lambda: cb.mean(Y).interval(0)),
    (["confidence_level", "0.95"], lambda: cb.mean(Y).hpd(1)),
    (["q"], lambda: cb.mean(Y).ppf(97.5)),
    (["x"], lambda: cb.mean(Y).cdf(np.nan)),
    (["c", "'bootstrap'"], lambda: cb.mean(Y, c="bootstrap")),
    (["c", "uniform(loc=-2, scale=1)"], lambda: cb.mean(Y, c=stats.uniform(-2, 1))),
    (["nan_policy", "'propagate'"], lambda: cb.mean(Y, nan_policy="propagate")),
    (["power", "3"], lambda: cb.mean(Y, power=3)),
    (["power", "-1"], lambda: cb.median(Y, power=-1)),
    (["c", "sd"], lambda: cb.from_summary(5, 10, c=1, sd=2)),
    (["c", "sd"], lambda: cb.from_summary(5, 10)),
    (["estimate", "(2,)", "n", "(3,)"], lambda: cb.from_summary([5, 6], [10, 20, 30], c=1)),
    (["n", "'c'"], lambda: cb.from_summary(LABELED_ESTIMATES, pd.Series({"b": 9, "c": 5}), c=1)),
    (["prior", "power=0"], lambda: cb.mean(Y, prior=stats.uniform(-2, 1))),
    (["prior", "loc=-1000"], lambda: cb.mean(Y, prior=stats.norm(-1000, 1))),
    (["prior", "scale=-1"], lambda: cb.mean(Y, prior=stats.norm(1, -1))),
    (["prior", "loc=nan"], lambda: cb.mean(Y, prior=stats.norm(np.nan, 1))),
]


@pytest.mark.parametrize(
    ("terms", "call"), VALUE_ERRORS, ids=["-".join(terms) for terms, _ in VALUE_ERRORS]
)
def test_value_error_names_parameter_and_value(terms, call):
    with raises_mentioning(ValueError, *terms):
        call()


@pytest.mark.parametrize(
    "prior", [(10, 1), "flat", stats.norm, stats.gamma, stats.poisson(3), stats.Normal, len]
)
def test_mean_raises_on_prior_of_wrong_type(prior):
    with raises_mentioning(TypeError, "prior", type(prior).__name__):
        cb.mean(POSITIVE_COSTS, prior=prior)


ARM = np.arange(12) % 2
PAIRS = cb.mean(
    pd.DataFrame({"a": Y, "b": Y**0.9, "incomplete": [None, *Y[1:] ** 0.9]}), nan_policy="omit"
)
CAUSES = [
    ("empty", "y", lambda: cb.mean([])),
    ("missing", "weights", lambda: cb.mean(Y, weights=np.where(ARM, 1, np.nan))),
    ("not_finite", "y", lambda: cb.mean([*POSITIVE_COSTS, np.inf])),
    ("negative", "y", lambda: cb.mean(-Y, power=2)),
    ("not_positive", "se", lambda: cb.from_estimate(1, se=[1, 0])),
    ("constant", "y", lambda: cb.mean(np.c_[Y, 0 * Y])),
    ("too_few_values", "y", lambda: cb.mean(Y, by=np.arange(12) < 3)),
    ("too_few_values", "y", lambda: cb.median(Y).interval(0.9999)),
    ("too_few_clusters", "cluster", lambda: cb.mean(Y, cluster=ARM)),
    ("lonely_stratum", "strata", lambda: cb.mean(Y, strata=Y == 30)),
    ("too_many_covariates", "adjust", lambda: cb.mean(Y, by=ARM, adjust=np.eye(12)[:, :8])),
    ("confounded", "adjust", lambda: cb.mean(Y, by=ARM, adjust=ARM)),
    ("shared_units", "paired", lambda: cb.difference(PAIRS["a"], PAIRS["b"])),
    ("nothing_shared", "paired", lambda: cb.difference(cb.mean(Y), cb.mean(Y), paired=True)),
    ("incomplete_pairs", "paired", lambda: cb.ratio(PAIRS["a"], PAIRS["incomplete"], paired=True)),
    ("power_needed", "power", lambda: cb.from_summary(1.2, 30, sd=3).interval()),
    ("may_be_zero", "b", lambda: cb.ratio(cb.mean(Y), cb.from_estimate(1, se=1))),
    ("ties", "y", lambda: cb.median(TIED_COUNTS).hpd()),
    ("conflict", "prior", lambda: cb.mean(Y, prior=stats.norm([400, 1e6], 10))),
    ("vague_prior", "prior", lambda: cb.mean(Y, prior=stats.uniform(0, 1e6))),
    ("unbounded", "prior", lambda: cb.from_estimate(1, se=1, power=2)),
    ("no_mean", "prior", lambda: cb.mean(Y).rvs()),
]


@pytest.mark.filterwarnings("error::coarsened.PriorWarning")
@pytest.mark.parametrize(
    ("cause", "argument", "call"), CAUSES, ids=[cause for cause, _, _ in CAUSES]
)
def test_error_attributes_survive_pickling(cause, argument, call):
    with pytest.raises(cb.PriorWarning if argument == "prior" else cb.DataError) as exc_info:
        call()
    original = exc_info.value
    restored = pickle.loads(pickle.dumps(original))
    assert (type(restored), str(restored)) == (type(original), str(original))
    assert (restored.cause, restored.argument) == (cause, argument)
    assert all(phrase in str(restored) for phrase in restored.reason)
    assert restored.columns.any()
    assert np.array_equal(restored.columns, original.columns)


def test_data_error_raised_by_user_has_only_columns():
    restored = pickle.loads(pickle.dumps(cb.DataError("no", [True, False])))
    assert restored.cause is None
    assert restored.reason is None
    assert restored.columns.tolist() == [True, False]
