"""`difference` and `ratio` of proportions: independent, paired, and adjusted for covariates."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.stats.proportion import score_test_proportions_2indep

import coarsened as cb
from tests.helpers.samples import fit_clustered_proportion, fit_proportion

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

parametrize_contrast = pytest.mark.parametrize("contrast", [cb.difference, cb.ratio])
# Events and trials of the first group, then of the second.
COUNTS = [(12, 60, 30, 70), (1, 15, 9, 400), (0, 100, 10, 100), (19, 20, 7, 9)]


def fit_adjusted_arms(counts, sizes, covariate):
    """Return two arms' adjusted proportions. Arm i has `counts[i]` events in `sizes[i]` rows."""
    y = np.concatenate([np.arange(n) < x for x, n in zip(counts, sizes, strict=True)])
    arms = cb.mean(y, by=np.repeat([0, 1], sizes), adjust=covariate)
    return arms[0], arms[1]


def compute_reference_score(events_a, n_a, events_b, n_b, difference, correlation=0):
    """Return Miettinen and Nurminen's (1985) score statistic for a risk `difference`.

    The constrained maximum likelihood estimates are found numerically. `correlation` is that of
    the two groups' estimates.
    """

    def compute_negative_log_likelihood(risk_a):
        risks = [risk_a, risk_a - difference]
        return -stats.binom.logpmf([events_a, events_b], [n_a, n_b], risks).sum()

    bounds = max(difference, 0), min(1 + difference, 1)
    fit = optimize.minimize_scalar(
        compute_negative_log_likelihood, bounds=bounds, options={"xatol": 1e-12}
    )
    risks = fit.x - np.r_[0, difference]
    se_a, se_b = np.sqrt(risks * (1 - risks) / [n_a, n_b] * (n_a + n_b) / (n_a + n_b - 1))
    se = np.sqrt(se_a**2 + se_b**2 - 2 * correlation * se_a * se_b)
    return (difference - events_a / n_a + events_b / n_b) / se


@pytest.mark.parametrize("counts", COUNTS)
def test_ratio_inverts_statsmodels_score_test(counts):
    limits = np.array(cb.ratio(fit_proportion(*counts[:2]), fit_proportion(*counts[2:])).interval())
    for limit in limits[limits > 0]:
        test = score_test_proportions_2indep(*counts, value=limit, compare="ratio")
        assert test.pvalue == pytest.approx(0.05)


@pytest.mark.parametrize("counts", COUNTS)
def test_difference_inverts_score_test(counts):
    effect = cb.difference(fit_proportion(*counts[:2]), fit_proportion(*counts[2:]))
    test = score_test_proportions_2indep(*counts, compare="diff", alternative="larger")
    assert effect.cdf(0) == pytest.approx(test.pvalue)
    scores = [compute_reference_score(*counts, limit) for limit in effect.interval()]
    assert_allclose(scores, stats.norm.interval(0.95), rtol=1e-5)
    assert effect.estimate == pytest.approx(counts[0] / counts[1] - counts[2] / counts[3])
    assert effect.n == counts[1] + counts[3]


def test_difference_se_combines_group_standard_errors():
    a = fit_proportion(3, 40)
    b = fit_proportion(9, 40)
    assert cb.difference(a, b).se == pytest.approx(np.hypot(a.se, b.se))


@pytest.mark.slow
@pytest.mark.parametrize("design", ["independent", "paired", "weighted", "clustered"])
def test_contrasts_agree_on_sign_probability_and_are_antisymmetric(design, rng):
    shared_uniform = rng.random((40, 300))
    correlated_uniform = np.where(
        rng.random((2, 40, 300)) < 0.5, shared_uniform, rng.random((2, 40, 300))
    )
    x, y = correlated_uniform < rng.beta(0.4, 0.8, (2, 1, 300))
    options = {
        "paired": {"cluster": np.arange(40)},
        "weighted": {"weights": rng.uniform(1, 5, 40)},
        "clustered": {"cluster": np.arange(40) // 5},
    }.get(design, {})
    a = cb.mean(x, **options)
    b = cb.mean(y, **options) if options else cb.mean(y[:25])
    paired = "cluster" in options
    difference = cb.difference(a, b, paired=paired)
    ratio = cb.ratio(a, b, paired=paired)
    assert_allclose(ratio.cdf(1), difference.cdf(0), atol=1e-6)
    swapped = cb.difference(b, a, paired=paired).interval()
    assert_allclose(swapped, -np.flip(difference.interval(), 0), atol=1e-7)
    inverse = np.pi / 2 - np.arctan(np.flip(ratio.interval(), 0))  # finite at both ends
    has_events = a.estimate + b.estimate > 0
    swapped = cb.ratio(b, a, paired=paired).interval()
    assert_allclose(np.arctan(swapped)[:, has_events], inverse[:, has_events], atol=1e-7)


def test_contrasts_handle_no_events_in_first_group():
    a = fit_proportion(0, 100)
    b = fit_proportion(10, 100)
    assert cb.ratio(a, b).interval() == pytest.approx((0, 0.4), abs=0.03)
    assert cb.ratio(a, b).cdf(0) == 0.5
    assert cb.ratio(a, b).cdf(1) == pytest.approx(cb.difference(a, b).cdf(0))
    assert cb.difference(fit_proportion(0, 30), fit_proportion(1, 90)).cdf(0) > 0.5
    assert cb.ratio(fit_proportion(0, 20), fit_proportion(2, 40_000)).interval().low == 0


def test_hpd_of_unbounded_ratio_starts_at_fifth_percentile():
    ratio = cb.ratio(fit_proportion(10, 100), fit_proportion(0, 100))
    assert ratio.estimate == ratio.median() == np.inf
    assert ratio.hpd() == pytest.approx((ratio.ppf(0.05), np.inf), rel=1e-3)


@parametrize_contrast
@pytest.mark.parametrize("has_prior", [False, True])
@pytest.mark.parametrize("counts", [(3, 11), (0, 6), (6, 0), (0, 0), (20, 0), (20, 20)])
def test_posterior_methods_are_consistent_for_two_proportions(contrast, has_prior, counts):
    prior = stats.norm(0, 0.3) if contrast is cb.difference else stats.lognorm(1)
    groups = [fit_proportion(event_count, 20) for event_count in counts]
    posterior = contrast(*groups, prior=prior if has_prior else None)
    low, high = posterior.interval()
    assert posterior.method.kind == "score"
    assert "nan" not in repr(posterior)
    assert pickle.loads(pickle.dumps(posterior)).interval() == (low, high)

    q = np.linspace(0.01, 0.99, 50)
    theta = posterior.ppf(q)
    support = posterior.ppf([0, 1])
    is_interior = (support[0] < theta) & (theta < support[1])
    assert is_interior.all() or not has_prior  # with a prior there is no point mass
    assert_allclose(posterior.cdf(theta[is_interior]), q[is_interior], atol=1e-7)
    assert_allclose(posterior.cdf(theta) + posterior.sf(theta), 1)
    if is_interior.any():
        points = theta[is_interior][::7]
        derivative = (posterior.cdf(points + 1e-7) - posterior.cdf(points - 1e-7)) / 2e-7
        assert_allclose(posterior.pdf(points), derivative, rtol=1e-3)

    hpd = posterior.hpd()
    assert hpd.high - hpd.low <= high - low + 1e-7
    draws = posterior.rvs(1000, rng=0)
    assert np.mean(draws <= theta[35]) == pytest.approx(posterior.cdf(theta[35]), abs=0.06)
    lines = posterior.plot(Figure().subplots()).lines
    assert np.isfinite(lines[-1].get_xydata()).all()


@parametrize_contrast
@pytest.mark.parametrize("prior", [None, stats.uniform(0, 3)])
def test_contrast_mixed_batch_matches_scalar_calls(contrast, prior, rng):
    outcomes = np.arange(30)[:, None] < [9, 0, 30, 9]
    a = pd.DataFrame(outcomes).assign(cost=rng.gamma(2, size=30))
    b = pd.DataFrame(outcomes[:, [1, 0, 0, 3]]).assign(cost=rng.gamma(2, size=30))
    expected = [contrast(cb.mean(a[name]), cb.mean(b[name]), prior=prior).interval() for name in a]
    batch = contrast(cb.mean(a), cb.mean(b), prior=prior)
    assert_allclose(np.transpose(batch.interval()), expected, rtol=1e-6)
    assert_allclose(batch[3].interval(), expected[3], rtol=1e-6)


def test_ratio_with_prior_uses_binomial_likelihood():
    ratio = cb.ratio(fit_proportion(0, 14_000), fit_proportion(30, 14_000), prior=stats.uniform())
    # The posterior density is proportional to (1 + θ)^−30.
    assert ratio.interval().high == pytest.approx(40 ** (1 / 29) - 1, abs=0.001)


def test_difference_is_unchanged_by_uninformative_covariate():
    limits = cb.difference(*fit_adjusted_arms([2, 25], [25, 250], np.arange(275) % 2)).interval()
    expected = cb.difference(fit_proportion(2, 25), fit_proportion(25, 250)).interval()
    assert_allclose(limits, expected, atol=0.003)  # each arm spends a degree of freedom


def test_contrasts_agree_on_sign_probability_when_adjusted():
    counts = [4, 2, 4, 1, 5, 3, 10, 3]
    sizes = [16, 16, 18, 15, 79, 87, 90, 82]
    y = np.concatenate([np.arange(n) < x for x, n in zip(counts, sizes, strict=True)])
    stratum = pd.Categorical(np.repeat(np.arange(8) % 4, sizes))
    arms = cb.mean(y, by=np.repeat(np.arange(8) // 4, sizes), adjust=stratum)
    ratio = cb.ratio(arms[0], arms[1])
    assert_allclose(ratio.interval(), (1.35, 5.1), rtol=0.02)
    assert ratio.cdf(1) == pytest.approx(cb.difference(arms[0], arms[1]).cdf(0))
    assert ratio.cdf(1) == pytest.approx(0.002, abs=0.001)


@pytest.mark.parametrize(("counts", "n"), [((0, 5), 50), ((40, 1), 40), ((0, 0), 20), ((9, 9), 9)])
@pytest.mark.parametrize("seed", range(5))
def test_mean_adjusted_proportions_stay_in_unit_interval(counts, n, seed):
    arms = fit_adjusted_arms(counts, [n, n], np.random.default_rng(seed).lognormal(size=2 * n))
    for arm in arms:
        values = arm.to_frame()[["estimate", "low", "high"]].to_numpy()
        assert ((values >= 0) & (values <= 1)).all()
    difference = cb.difference(*arms)
    ratio = cb.ratio(*arms)
    assert ratio.cdf(1) == pytest.approx(difference.cdf(0), abs=1e-6)
    assert ratio.to_frame()["low"][0] >= 0


def test_difference_is_narrowed_by_predictive_covariate(rng):
    x = rng.normal(size=400)
    arm = np.arange(400) % 2
    y = x + rng.normal(0, 0.3, 400) > 0
    widths = [
        np.ptp(cb.difference(arms[0], arms[1]).interval())
        for arms in (cb.mean(y, by=arm, adjust=x), cb.mean(y, by=arm))
    ]
    assert widths[0] < 0.75 * widths[1]


def test_difference_paired_with_uniform_prior_matches_no_prior():
    before = np.arange(400) % 2 == 0
    means = cb.mean(pd.DataFrame({"before": before, "after": before ^ (np.arange(400) < 40)}))
    limits = [
        cb.difference(means["after"], means["before"], paired=True, prior=prior).interval()
        for prior in (None, stats.uniform(-1, 2))
    ]
    assert_allclose(*limits, rtol=0.01)


def test_difference_with_one_discordant_pair_contains_zero():
    before = np.arange(40) % 4 == 1
    means = cb.mean(pd.DataFrame({"before": before, "after": before | (np.arange(40) == 7)}))
    low, high = cb.difference(means["after"], means["before"], paired=True).interval()
    assert low < 0 < 1 / 40 < high
    assert_allclose(
        cb.difference(means["before"], means["after"], paired=True).interval(), (-high, -low)
    )


def test_difference_with_no_discordant_pairs_adds_one_event_variance():
    outcomes = np.arange(40) % 4 == 1
    means = cb.mean(pd.DataFrame({"before": outcomes, "after": outcomes}))
    variance = 0.25 * 0.75 / 39
    correlation = variance / (variance + 1 / 40**2)
    limits = cb.difference(means["after"], means["before"], paired=True).interval()
    scores = [compute_reference_score(10, 40, 10, 40, limit, correlation) for limit in limits]
    assert_allclose(scores, stats.norm.interval(0.95), rtol=1e-5)


def test_difference_with_summary_adds_one_event_variance():
    effect = cb.difference(fit_proportion(0, 8), cb.from_summary(0.3, 10**12, sd=0.04e6))
    se = np.hypot(1 / 8, 0.04)
    assert_allclose(effect.interval(), stats.t.interval(0.95, 7 * (8 * se) ** 4, -0.3, se))


def test_difference_of_proportion_and_counts_contains_welch():
    outcomes = np.arange(4)[:, None] < [1, 2, 3]
    counts = np.tile([0, 1, 2], 100)
    low, high = cb.difference(cb.mean(outcomes), cb.mean(counts)).interval()
    test = stats.ttest_ind(outcomes.astype(float), counts[:, None], equal_var=False)
    welch = test.confidence_interval()
    assert ((low < welch.low) & (high > welch.high)).all()


def test_difference_keeps_uncertainty_of_few_clusters():
    risk = fit_clustered_proportion([1, 1, 1, 5])
    effect = cb.difference(risk, cb.from_summary(0, 100, sd=1e-8))
    assert np.ptp(effect.interval()) > np.ptp(risk.interval())


def test_difference_paired_with_numeric_adds_one_event_variance():
    table = pd.DataFrame({"died": [False] * 8, "predicted": [0.1, 0.2, 0.3, 0.2] * 2})
    means = cb.mean(table)
    effect = cb.difference(means["died"], means["predicted"], paired=True)
    assert effect.se == pytest.approx(np.hypot(1 / 8, table["predicted"].sem()))


def test_difference_nested_treats_no_events_as_one_event():
    no_events = cb.difference(fit_proportion(0, 40), fit_proportion(0, 20))
    effect = cb.difference(no_events, cb.from_summary(0, 10**12, sd=0.01e6))
    se = np.sqrt(1 / 40**2 + 1 / 20**2 + 0.01**2)
    assert_allclose(effect.interval(), stats.norm.interval(0.95, 0, se))


def test_difference_of_risk_differences_accepts_no_events():
    no_events = cb.difference(fit_proportion(0, 40), fit_proportion(0, 20))
    with_events = cb.difference(fit_proportion(4, 40), fit_proportion(0, 20))
    effect = cb.difference(with_events, no_events)
    se = np.sqrt(0.1 * 0.9 / 39 + 2 / 40**2 + 2 / 20**2)
    assert_allclose(effect.interval(), stats.norm.interval(0.95, 0.1, se))


def test_ratio_has_power_in_large_uncorrelated_clusters():
    row_index = np.arange(10_000)
    treated = cb.mean(row_index < 50, cluster=row_index % 10)
    control = cb.mean(row_index < 100, cluster=row_index % 10 + 10)
    assert_allclose(cb.ratio(treated, control).interval(), (0.36, 0.70), atol=0.005)


def test_ratio_has_undefined_median_without_events():
    ratio = cb.ratio(fit_proportion([0, 0, 3], 20), fit_proportion([0, 3, 0], 30))
    assert np.isnan(ratio.median()).tolist() == [True, False, False]
    assert ratio[0].interval() == (0, np.inf)
