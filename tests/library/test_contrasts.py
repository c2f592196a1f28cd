"""`difference` and `ratio` of two independent groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning
from tests.helpers.reference import (
    compute_mean_parameters,
    compute_quantile_errors,
    measure_one_sided_se_slopes,
    measure_se_slope,
)
from tests.helpers.samples import COSTS_WITH_ZERO

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

RNG = np.random.default_rng(0)
A = RNG.gamma(2, 5, (25, 8))
B = RNG.gamma(1, 14, (100, 8))


def fit_from_summary(y):
    """Return the posterior from the mean, size and SD of each column of `y`."""
    return cb.from_summary(y.mean(0), len(y), sd=y.std(0, ddof=1))


def compute_reference_slopes(a, b, log=False):
    """Return the two candidate slopes for a contrast of the 1-D samples `a` and `b`.

    The first assumes that the groups have a common distribution; the second uses each group's own
    skewness. With `log`, they are for the log ratio. See chapters/designs.ipynb.
    """
    n = np.array([len(a), len(b)])
    estimate, se, _, slope = np.transpose([compute_mean_parameters(y) for y in (a, b)])
    se = se / estimate if log else se
    skewness = np.array([stats.skew(y, bias=False) for y in (a, b)]) / np.sqrt(n)
    pooled_slope = np.average(slope * np.sqrt(n), weights=n)
    common_slope = pooled_slope / 2 * (1 / n[0] ** 2 - 1 / n[1] ** 2) / np.sum(1 / n) ** 1.5
    groupwise_slope = np.subtract(*skewness * se**3) / np.hypot(*se) ** 3 / 6
    log_scale_slope = np.subtract(*se**4) / np.hypot(*se) ** 3 / 2 if log else 0
    return np.array([common_slope, groupwise_slope]) - log_scale_slope


def test_difference_of_summaries_matches_welch():
    welch = stats.ttest_ind(A, B, equal_var=False).confidence_interval()
    assert_allclose(cb.difference(fit_from_summary(A), fit_from_summary(B)).interval(), welch)


def test_ratio_with_known_se_matches_lognormal_closed_form():
    a = cb.from_summary(8, 10**12, sd=2.4e6)
    b = cb.from_summary(10, 10**12, sd=4e6)
    assert_allclose(cb.ratio(a, b).interval(), stats.lognorm(0.5, scale=0.8).interval(0.95))
    exact = stats.lognorm(0.5 / np.sqrt(2), scale=np.sqrt(0.8 * 2))
    posterior = cb.ratio(a, b, prior=stats.lognorm(0.5, scale=2))
    assert_allclose(posterior.interval(), exact.interval(0.95), rtol=1e-7)


@pytest.mark.parametrize("priors", [(None, None), (stats.norm(-3, 4), stats.norm(3, 4))])
def test_difference_is_negated_by_swapping_groups(priors):
    low, high = cb.difference(cb.mean(A), cb.mean(B), prior=priors[0]).interval()
    swapped = cb.difference(cb.mean(B), cb.mean(A), prior=priors[1]).interval()
    assert_allclose(swapped, (-high, -low), atol=1e-6)


@pytest.mark.parametrize(
    "priors", [(None, None), (stats.gamma(5, scale=0.2), stats.invgamma(5, scale=5))]
)
def test_ratio_is_inverted_by_swapping_groups(priors):
    low, high = cb.ratio(cb.mean(A), cb.mean(B), prior=priors[0]).interval()
    swapped = cb.ratio(cb.mean(B), cb.mean(A), prior=priors[1]).interval()
    assert_allclose(swapped, (1 / high, 1 / low), rtol=1e-7)


@pytest.mark.parametrize("contrast", [cb.ratio, cb.difference])
def test_contrast_raises_on_unsupported_groups(contrast):
    for group, terms in [
        (cb.ratio(cb.mean(A), cb.mean(B)), ["b", "ratio"]),
        (cb.mean(A, prior=stats.norm(10, 3)), ["b", "prior"]),
        (cb.mean(A, c=stats.gamma(2)), ["b", "c"]),
        (cb.mean(A[:, :3]), ["(8,)", "(3,)"]),
    ]:
        with raises_mentioning(ValueError, *terms):
            contrast(cb.mean(B), group)
    with raises_mentioning(TypeError, "a", "ndarray", "coarsened.mean(y)"):
        contrast(A, B)
    frame = pd.DataFrame(A[:, :2], columns=["drugs", "wards"])
    with raises_mentioning(ValueError, "a", "b", "order"):
        contrast(cb.mean(frame), cb.mean(frame[["wards", "drugs"]]))


def test_ratio_raises_on_nonpositive_estimate():
    with raises_data_error("not_positive", "b"):
        cb.ratio(cb.from_estimate(1, se=1), cb.from_estimate(-1, se=1))


def test_ratio_raises_only_if_operand_may_be_zero():
    cost = cb.difference(cb.mean(COSTS_WITH_ZERO + 2000), cb.mean(COSTS_WITH_ZERO))
    with raises_mentioning(ValueError, "net benefit"):
        cb.ratio(cost, cost)
    with raises_data_error("may_be_zero", "b"):
        cb.ratio(cb.from_estimate(1000, se=150), cb.from_estimate(0.03, se=0.03))
    for power in None, 0:
        noisy = cb.mean([0, 0, 0, 1, 2, 90], power=power)
        assert cb.ratio(cb.mean(COSTS_WITH_ZERO), noisy).interval().low > 0


def test_ratio_requires_operand_interval_above_zero():
    borderline = cb.from_estimate([1.95, 1.97], se=1)
    exact = cb.from_estimate(1, se=1e-9)
    for operands, argument in ((borderline, exact), "a"), ((exact, borderline), "b"):
        with raises_data_error("may_be_zero", argument, columns=[True, False]):
            cb.ratio(*operands)


def test_ratio_keeps_smallest_df():
    a = cb.from_summary(10, 2, sd=np.sqrt(2))
    b = cb.from_summary(10, 100, sd=1e-8)
    assert_allclose(cb.ratio(a, b).interval(), np.exp(0.1 * np.array(stats.t.interval(0.95, 1))))


@pytest.mark.parametrize("log", [False, True])
def test_contrast_uses_steeper_candidate_slope_on_each_side(log, rng):
    sign_patterns = set()
    for _ in range(40):
        a, b = (rng.gamma(2, rng.uniform(1, 5), rng.integers(20, 90)) for _ in "ab")
        slopes = compute_reference_slopes(a, b, log)
        sign_patterns.add(tuple(np.sign(slopes)))
        effect = (cb.ratio if log else cb.difference)(cb.mean(a), cb.mean(b))
        assert_allclose(
            measure_one_sided_se_slopes(effect, log), [min(*slopes, 0), max(*slopes, 0)], atol=1e-6
        )
    assert len(sign_patterns) == 4


def test_difference_slope_matches_closed_form():
    # Both have SD 2. The first has n = 4, slope ½ and skewness 1; the second is symmetric, n = 9.
    effect = cb.difference(cb.mean([1, 1, 1, 5]), cb.mean([0] * 4 + [2] + [4] * 4))
    common_slope = 4 / 13 * 0.5 * np.sqrt(4) / 2 * (1 / 4**2 - 1 / 9**2) / (1 / 4 + 1 / 9) ** 1.5
    groupwise_slope = 1 / (1 + 4 / 9) ** 1.5 / 6
    assert_allclose(
        measure_one_sided_se_slopes(effect), [0, max(common_slope, groupwise_slope)], atol=1e-6
    )


@pytest.mark.parametrize("confidence_level", [0.9, 0.95, 0.99])
@pytest.mark.parametrize("sizes", [(4, 4), (4, 300), (15, 150), (40, 9), (100, 100)])
def test_difference_contains_welch_interval(sizes, confidence_level):
    rng = np.random.default_rng(sizes)

    def make_samples(n):
        y = rng.lognormal(0, rng.uniform(0.01, 3, 3000), (n, 3000))
        y[2:] *= rng.random((n - 2, 3000)) < rng.choice([0.1, 1], 3000)
        return y * rng.choice([-1, 1], 3000) * 10 ** rng.uniform(-2, 2, 3000)

    a, b = map(make_samples, sizes)
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval(confidence_level)
    low, high = cb.difference(cb.mean(a), cb.mean(b)).interval(confidence_level)
    atol = 1e-9 * (high - low)
    assert (low <= welch.low + atol).all()
    assert (high >= welch.high - atol).all()


@pytest.mark.parametrize("contrast", [cb.difference, cb.ratio])
def test_contrast_with_prior_matches_quad(contrast):
    transform = np.log if contrast is cb.ratio else np.positive
    groups = (cb.mean(COSTS_WITH_ZERO), cb.mean(30 * B[:, 0]))
    without_prior = contrast(*groups)
    center = transform(without_prior.estimate)
    lower_se, upper_se = abs(transform(without_prior.interval()) - center) / stats.norm.isf(0.025)
    prior = stats.lognorm(1) if contrast is cb.ratio else stats.norm(0, 300)

    def log_density(theta):
        offset = transform(theta) - center
        z = offset / np.where(offset < 0, lower_se, upper_se)
        return stats.norm.logpdf(z) + prior.logpdf(theta)

    posterior = contrast(*groups, prior=prior)
    errors = compute_quantile_errors(
        log_density, posterior.interval(), [0.025, 0.975], [posterior.estimate], *prior.support()
    )
    assert abs(upper_se / lower_se - 1) > 0.05
    assert posterior.method.kind == "split_normal"
    assert abs(errors).max() < 1e-6


def test_difference_rule_describes_slope_of_symmetric_interval():
    effect = cb.difference(cb.mean(A[:, 0]), cb.mean(A[::-1, 0] * 0.99))
    assert np.mean(effect.interval()) == pytest.approx(effect.estimate, abs=0.01 * effect.se)
    assert effect.rule == "coarsened t, standard error growing above the estimate"


def test_ratio_slope_extends_limit_by_at_most_half():
    ratio = cb.ratio(cb.mean([*COSTS_WITH_ZERO, 40_000]), cb.mean(np.tile(COSTS_WITH_ZERO, 2)))
    slope_below, _ = measure_one_sided_se_slopes(ratio, log=True)
    assert slope_below == pytest.approx(-1 / (3 * stats.t.ppf(0.975, ratio.df)))


@pytest.mark.parametrize("contrast", [cb.difference, cb.ratio])
def test_contrast_has_zero_slope_with_summary(contrast):
    posterior = contrast(cb.mean(COSTS_WITH_ZERO), fit_from_summary(B[:, 0]))
    assert measure_se_slope(posterior, log=contrast is cb.ratio) == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_difference_is_scale_and_sign_equivariant(seed):
    rng = np.random.default_rng(seed)
    shapes = rng.uniform(0.3, 9, (2, 60))
    signs = rng.choice([-1, 1], (2, 60))
    a, b = (rng.gamma(shapes[i], size=(n, 60)) * signs[i] - 1 for i, n in enumerate([12, 70]))

    def compute_limits(a, b):
        return np.array(cb.difference(cb.mean(a), cb.mean(b)).interval())

    assert_allclose(compute_limits(3 * a, 3 * b), 3 * compute_limits(a, b), rtol=1e-9)
    assert_allclose(compute_limits(-a, -b), -compute_limits(a, b)[::-1], rtol=1e-9)


def test_difference_covers_with_small_skewed_group():
    y = np.random.default_rng(1).lognormal(0, 1.2, (260, 4000))
    asymmetric = cb.difference(cb.mean(y[:10]), cb.mean(y[10:])).interval()
    symmetric = cb.difference(cb.mean(y[:10], power=0), cb.mean(y[10:], power=0))
    assert_allclose(np.mean(symmetric.interval(), axis=0), symmetric.estimate, atol=1e-9)
    assert np.mean(symmetric.interval().high < 0) > 0.12
    assert np.mean((asymmetric.low <= 0) & (asymmetric.high >= 0)) > 0.92


def test_difference_contains_zero_when_welch_does():
    normal = 1999 + 3000 * stats.zscore(stats.norm.ppf(np.arange(0.5, 10) / 10), ddof=1)
    skewed = stats.lognorm.ppf(np.arange(0.5, 300) / 300, 1.5, scale=300 / np.exp(1.5**2 / 2))
    welch = stats.ttest_ind(normal, skewed, equal_var=False).confidence_interval()
    assert welch.low < 0
    assert cb.difference(cb.mean(normal), cb.mean(skewed)).interval().low < 0


@pytest.mark.slow
def test_ratio_controls_one_sided_error_on_sparse_data(rng):
    reps = 1000
    is_nonzero = rng.random((10_000, reps), dtype=np.float32) < 0.03
    revenue = np.zeros(is_nonzero.shape)
    revenue[is_nonzero] = rng.lognormal(3, 1, is_nonzero.sum())
    high = cb.ratio(cb.mean(revenue[:1000]), cb.mean(revenue[1000:])).interval().high
    assert np.mean(high < 1) < 0.03 + 3 * np.sqrt(0.03 * 0.97 / reps)


@pytest.mark.parametrize("power", [None, 0])
def test_difference_imputes_sd_of_all_zero_group(power):
    arms = cb.mean(
        np.r_[COSTS_WITH_ZERO, np.zeros(9)], by=["usual"] * 12 + ["new"] * 9, power=power
    )
    effect = cb.difference(arms["usual"], arms["new"])
    usual = cb.mean(COSTS_WITH_ZERO)
    se = COSTS_WITH_ZERO.std(ddof=1) * np.sqrt(1 / 12 + 1 / 9)
    assert_allclose([effect.estimate, effect.se, effect.df], [usual.estimate, se, usual.df])
    with raises_data_error("constant", "y"):
        arms["new"].interval()


@pytest.mark.parametrize("design", [{}, {"strata": np.ones(220)}, {"adjust": np.arange(220) % 2}])
def test_difference_of_zeros_and_sparse_group_contains_zero(design):
    y = np.r_[np.zeros(200), np.linspace(500, 4500, 20)]
    arms = cb.mean(y, by=np.arange(220) < 20, **design)
    low, high = cb.difference(arms[True], arms[False]).interval()
    assert low < 0 < high


@pytest.mark.parametrize("design", ["weights", "strata"])
def test_difference_raises_on_constant_groups_despite_rounding(design):
    column = {"weights": np.linspace(1, 3, 40), "strata": np.arange(40) % 3}[design]
    arms = cb.mean(np.full(40, 0.7), by=np.arange(40) % 2, **{design: column})
    assert (list(arms.estimate), list(arms.se)) == ([0.7, 0.7], [0, 0])
    with raises_data_error("constant", "a"):
        cb.difference(arms[0], arms[1])


def test_difference_ignores_dominant_psu_in_all_zero_group():
    y = np.r_[COSTS_WITH_ZERO, np.zeros(5)]
    arm = ["usual"] * 12 + ["new"] * 5
    equal = cb.mean(y, by=arm, weights=[1] * 17)
    unequal = cb.mean(y, by=arm, weights=[1] * 16 + [2])
    limits = cb.difference(unequal["usual"], unequal["new"]).interval()
    assert_allclose(limits, cb.difference(equal["usual"], equal["new"]).interval())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_ratio_repr_of_similar_groups_does_not_warn():
    ratio = cb.ratio(cb.mean(COSTS_WITH_ZERO), cb.mean([*COSTS_WITH_ZERO[:-1], 216]))
    assert repr(ratio).endswith("θ ≥ 0")


def test_difference_slope_is_at_most_one():
    a = np.array([1.0, 2, 3, 5])
    b = np.r_[np.zeros(299), 9]
    assert compute_reference_slopes(a, b)[0] > 4
    assert measure_one_sided_se_slopes(cb.difference(cb.mean(a), cb.mean(b)))[1] == pytest.approx(1)


def test_difference_raises_on_labels_of_different_types():
    site = np.repeat([1, 2, 10], 5)
    y = 10 * site + np.tile(np.arange(5), 3)
    with raises_mentioning(ValueError, "a", "b", "10", "'10'"):
        cb.difference(cb.mean(y, by=site), cb.mean(y, by=site.astype(str)))


def test_ratio_raises_on_prior_meant_for_log():
    groups = cb.mean(COSTS_WITH_ZERO), cb.mean(COSTS_WITH_ZERO)
    with raises_data_error("impossible_prior", "prior", "0.5", "log=True"):
        cb.ratio(*groups, prior=stats.norm(0, 0.35))
    assert 0.5 < cb.ratio(*groups, prior=stats.norm(1, 0.35)).median() < 1.5


def test_ppf_is_ordered_in_extreme_tails():
    groups = cb.mean([1, 2, 4, 9]), cb.mean([2, 3, 3, 5])
    for posterior in (
        cb.difference(*groups),
        cb.mean([-1, 2, 4, 19]),
        cb.from_estimate(0, se=1, df=3),
    ):
        quantiles = posterior.ppf([1e-300, 1e-100, 1e-10, 0.5])
        assert (np.diff(quantiles) >= 0).all()
