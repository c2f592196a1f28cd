"""The conditions and thresholds at which a PriorWarning is emitted."""

import warnings

import numpy as np
import pytest
from scipy import stats

import coarsened as cb
from tests.helpers.errors import warns_prior_warning
from tests.helpers.samples import POSITIVE_COSTS, TIED_COUNTS


def collect_warning_masks(call):
    """Return the `columns` of each warning that `call()` emits, as lists keyed by `cause`."""
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always")
        call()
    return {record.message.cause: record.message.columns.tolist() for record in records}


@pytest.mark.parametrize(
    ("call", "cause", "terms"),
    [
        (lambda: cb.from_summary(9620, 355, sd=3455, prior=stats.norm(10, 1)), "conflict", []),
        (lambda: cb.mean(POSITIVE_COSTS, prior=stats.norm(1e6, 10)), "conflict", []),
        (
            lambda: cb.difference(
                cb.mean(POSITIVE_COSTS), cb.mean(TIED_COUNTS), prior=stats.norm(-5e3)
            ),
            "conflict",
            [],
        ),
        (
            lambda: cb.ratio(
                cb.mean(POSITIVE_COSTS), cb.mean(TIED_COUNTS), prior=stats.lognorm(0.1)
            ),
            "conflict",
            [],
        ),
        (
            lambda: cb.mean(POSITIVE_COSTS, prior=stats.uniform(0, 1e6)),
            "vague_prior",
            ["upper", "prior=None"],
        ),
        (
            lambda: cb.from_interval(1, 0.1, 10, log=True, prior=stats.uniform(0, 1e6)),
            "vague_prior",
            ["upper"],
        ),
        (
            lambda: cb.from_summary(5e4, 10, sd=12e4, prior=stats.norm(0, 1e6), power=2),
            "vague_prior",
            ["upper"],
        ),
        (lambda: cb.from_summary(5, 10, sd=12, power=2), "unbounded", ["upper", "power=0"]),
    ],
)
def test_prior_warning_points_to_caller(call, cause, terms):
    with warns_prior_warning(cause, *terms) as records:
        call()
    assert [warning.filename for warning in records] == [__file__]


def test_estimators_do_not_warn_on_typical_data():
    y = np.random.default_rng(0).gamma(1, 500, (40, 200))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cb.from_summary(10, 500, sd=5, prior=stats.norm(0, 1e6))
        for prior in None, stats.norm(600, 200), cb.prior_from_interval(50, 5000, log=True):
            assert np.isfinite(cb.mean(y, prior=prior).interval()).all()
            assert np.isfinite(cb.median(y, prior=prior).interval()).all()


@pytest.mark.parametrize(("sign", "side"), [(1, "upper"), (-1, "lower")])
def test_mean_warns_when_diffuse_prior_determines_bound(sign, side):
    with warns_prior_warning("vague_prior", side):
        cb.mean(sign * np.array(POSITIVE_COSTS), prior=stats.norm(sign * 1e7, 1e7))


def test_mean_warns_when_uniform_prior_determines_lower_bound():
    with warns_prior_warning("vague_prior", "lower"):
        cb.mean([1] * 16 + [0.95, 0.9, 0.85, 0.4], prior=stats.uniform())


def test_unbounded_warning_threshold_is_two_standard_errors():
    # For an estimate t, θ = 1000 t is 999 t / 1000^(power / 2) standard errors away.
    for power, estimates in (2, [2, 2.01]), (1, [0.063, 0.064]):
        masks = collect_warning_masks(
            lambda t=estimates, power=power: cb.from_estimate(t, se=1, power=power)
        )
        assert masks == {"unbounded": [True, False]}


@pytest.mark.parametrize("df", [None, 5])
def test_conflict_warning_requires_disjoint_intervals(df):
    touching = stats.norm.isf(0.025) + stats.t.isf(0.025, df or np.inf)
    estimates = np.outer([1, -1], touching + np.array([-0.01, 0.01])).ravel()
    masks = collect_warning_masks(
        lambda: cb.from_estimate(estimates, se=1, df=df, prior=stats.norm())
    )
    assert masks == {"conflict": [False, True, False, True]}


def test_conflict_warning_uses_likelihood_ratio_without_closed_form():
    estimates = 2 * stats.norm.isf(0.025) + np.array([-0.01, 0.01])
    masks = collect_warning_masks(
        lambda: cb.from_likelihood(
            lambda rows, theta: -((theta - estimates[rows]) ** 2) / 2,
            estimates,
            1,
            prior=stats.norm(),
            positive_theta=False,
        )
    )
    assert masks == {"conflict": [False, True]}


def test_mean_warns_of_conflict_despite_heavy_tailed_likelihood():
    y = np.random.default_rng(0).lognormal(6.5, 0.9, 30)
    assert 400 < cb.mean(y).interval().low < 800
    with warns_prior_warning("conflict"):
        cb.mean(y, prior=cb.prior_from_interval(100, 400, log=True))


def test_excluded_sign_warning_requires_interval_past_zero():
    masks = collect_warning_masks(
        lambda: cb.from_estimate([-1, 0.016, 0.35, 0.36], se=0.18, prior=stats.lognorm(0.35))
    )
    assert masks["excluded_sign"] == [True, True, True, False]
    masks = collect_warning_masks(
        lambda: cb.from_estimate([-1.9, -2], se=1, prior=stats.uniform(-9, 9))
    )
    assert masks == {"excluded_sign": [True, False]}


def test_difference_warns_when_lognormal_prior_excludes_sign():
    with warns_prior_warning("excluded_sign"):
        cb.difference(cb.mean([3, 5, 4, 6]), cb.mean([4, 5, 7, 3]), prior=stats.lognorm(0.5))


@pytest.mark.parametrize(("density_ratio", "expected"), [(19.5, {}), (20.5, {"conflict": True})])
def test_conflict_warning_requires_prior_density_ratio_of_20(density_ratio, expected):
    prior = stats.rv_histogram(([density_ratio, 1], [0, 1, 1.01]), density=True)
    assert collect_warning_masks(lambda: cb.from_estimate(1.005, se=1e-4, prior=prior)) == expected


@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
@pytest.mark.parametrize("t", [1.5, 2.3, 3.2])
def test_vague_prior_warning_threshold_at_power_2(t):
    # The limit must be twice as far out as the default prior's, and five times the estimate.
    prior = stats.uniform(0, np.geomspace(3, 1e4, 150))
    default_high = cb.from_estimate(1, se=1 / t, power=2).interval().high
    high = cb.from_estimate(1, se=1 / t, power=2, prior=prior).interval().high
    threshold = max(1 + 2 * (default_high - 1), 5) if t > 2 else 10
    assert high.min() < threshold < high.max()
    masks = collect_warning_masks(lambda: cb.from_estimate(1, se=1 / t, power=2, prior=prior))
    assert masks == {"vague_prior": (high > threshold).tolist()}


@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
def test_vague_prior_warning_threshold_at_power_1():
    # The standard error has grown fivefold at 25 times the estimate.
    options = {"se": 0.3, "df": 1, "power": 1}
    prior = stats.uniform(0, np.geomspace(10, 1e4, 50))
    default_high = cb.from_estimate(1, **options).interval().high
    high = cb.from_estimate(1, prior=prior, **options).interval().high
    assert 1 + 2 * (default_high - 1) < high[high < 25].max()
    assert high.max() > 25
    masks = collect_warning_masks(lambda: cb.from_estimate(1, prior=prior, **options))
    assert masks == {"vague_prior": (high > 25).tolist()}


def test_rvs_warns_when_posterior_has_no_mean():
    with warns_prior_warning("no_mean", "prior_from_interval") as records:
        cb.mean(POSITIVE_COSTS).rvs(10_000, rng=0)
    assert [record.filename for record in records] == [__file__]
    proper_prior = cb.prior_from_interval(100, 2000, log=True)
    assert not collect_warning_masks(cb.mean(POSITIVE_COSTS, prior=proper_prior).rvs)
    assert not collect_warning_masks(cb.mean(POSITIVE_COSTS * 50).rvs)


def test_rvs_warning_threshold_is_tail_density_ratio():
    df = np.array([2.1, 2.25])
    density_ratios = stats.t.pdf(1000, df) / stats.t.pdf(0, df)
    assert density_ratios[0] > 1e-9 > density_ratios[1]
    assert collect_warning_masks(cb.from_estimate(0, se=1, df=df).rvs) == {"no_mean": [True, False]}
