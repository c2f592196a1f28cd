"""The geometric mean, and its contrasts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error
from tests.helpers.samples import COSTS_WITH_ZERO

BILLS = COSTS_WITH_ZERO[COSTS_WITH_ZERO > 0]
RNG = np.random.default_rng(0)
Y = RNG.lognormal(0, 1.5, 120)
ARM = np.arange(120) % 2
DESIGNS = {
    "weights": RNG.uniform(1, 3, 120),
    "cluster": np.arange(120) // 6,
    "strata": np.arange(120) % 3,
    "adjust": np.log(Y) + RNG.normal(size=120),
}


@pytest.mark.parametrize("unit", [1, 1e-3, 1 / 300, 1e6])
def test_geometric_mean_is_scale_equivariant(unit):
    posterior = cb.geometric_mean(BILLS * unit)
    assert posterior.estimate == pytest.approx(stats.gmean(BILLS) * unit)
    assert np.round(np.divide(posterior.interval(), unit)).tolist() == [147, 556]
    with_prior = cb.geometric_mean(BILLS * unit, prior=stats.lognorm(1, scale=200 * unit))
    expected = cb.geometric_mean(BILLS, prior=stats.lognorm(1, scale=200)).interval()
    assert_allclose(np.divide(with_prior.interval(), unit), expected, rtol=1e-7)


@pytest.mark.parametrize("design", ["", *DESIGNS])
def test_ratio_of_geometric_means_is_exponentiated_difference(design):
    options = {"by": ARM} | {name: DESIGNS[name] for name in design.split()}
    geometric = cb.geometric_mean(Y, **options)
    logs = cb.mean(np.log(Y), power=0, **options)
    assert_allclose(geometric.interval(), np.exp(logs.interval()))
    paired = design == "cluster"
    for prior, log_prior in (None, None), (stats.lognorm(0.3), stats.norm(0, 0.3)):
        ratio = cb.ratio(geometric[0], geometric[1], prior=prior, paired=paired)
        difference = cb.difference(logs[0], logs[1], prior=log_prior, paired=paired)
        assert_allclose(ratio.interval(), np.exp(difference.interval()), rtol=1e-6)


def test_ratio_of_paired_geometric_means_uses_covariance():
    table = pd.DataFrame({"before": Y[:60], "after": Y[:60] * Y[60:] ** 0.1})
    means = cb.geometric_mean(table)
    ratio = cb.ratio(means["after"], means["before"], paired=True)
    assert_allclose(ratio.interval(), cb.geometric_mean(Y[60:] ** 0.1).interval())
    with raises_data_error("shared_units", "paired"):
        cb.ratio(means["after"], means["before"])


def test_geometric_mean_raises_on_nonpositive_value():
    with raises_data_error("not_positive", "y", "0"):
        cb.geometric_mean(COSTS_WITH_ZERO)
    with raises_data_error("not_positive", "y", "'b'", columns=[False, True]):
        cb.geometric_mean([1, 2, 3, 4, 1, 2, 3, -4], by=["a"] * 4 + ["b"] * 4)
