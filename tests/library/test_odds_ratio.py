"""The odds ratio of two proportions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from statsmodels.stats.proportion import confint_proportions_2indep

import coarsened as cb
from tests.helpers.errors import raises_data_error
from tests.helpers.samples import POSITIVE_COSTS, fit_proportion


@pytest.mark.parametrize("counts", [(7, 40, 16, 42), (1, 10, 9, 10), (190, 200, 3, 12)])
def test_odds_ratio_matches_statsmodels_score_interval(counts):
    odds_ratio = cb.odds_ratio(fit_proportion(*counts[:2]), fit_proportion(*counts[2:]))
    expected = confint_proportions_2indep(*counts, compare="odds-ratio", method="score")
    assert_allclose(odds_ratio.interval(), expected, rtol=1e-6)
    events_a, n_a, events_b, n_b = counts
    table = [[events_a, n_a - events_a], [events_b, n_b - events_b]]
    assert odds_ratio.estimate == pytest.approx(stats.fisher_exact(table).statistic)
    log_se = np.sqrt(np.reciprocal(np.array(table, float)).sum())
    assert odds_ratio.se / odds_ratio.estimate == pytest.approx(log_se, rel=0.06)


@pytest.mark.parametrize("design", ["", "weights", "cluster", "strata", "adjust"])
def test_odds_ratio_gives_risk_ratio_probability(rng, design):
    row_index = np.arange(240)
    columns = {
        "weights": rng.uniform(1, 3, 240),
        "cluster": row_index // 8,
        "strata": row_index % 3,
        "adjust": rng.normal(size=240),
    }
    options = {name: columns[name] for name in design.split()}
    arms = cb.mean(rng.random(240) < 0.3, by=row_index % 2, **options)
    groups = arms[0], arms[1]
    paired = design == "cluster"
    expected = cb.ratio(*groups, paired=paired).cdf(1)
    assert cb.odds_ratio(*groups, paired=paired).cdf(1) == pytest.approx(expected)


def test_odds_ratio_is_symmetric_with_empty_cells():
    events_a = np.array([0, 20, 5, 5, 0])
    events_b = np.array([5, 5, 0, 30, 30])
    limits = cb.odds_ratio(fit_proportion(events_a, 20), fit_proportion(events_b, 30)).interval()
    swapped = cb.odds_ratio(fit_proportion(30 - events_b, 30), fit_proportion(20 - events_a, 20))
    assert_allclose(limits, swapped.interval(), rtol=1e-6)
    assert (limits.low == 0).tolist() == [True, False, False, True, True]
    assert np.isinf(limits.high).tolist() == [False, True, True, False, False]


@pytest.mark.parametrize("event_count", [0, 20])
def test_odds_ratio_without_variation_returns_prior(event_count):
    groups = fit_proportion(event_count, 20), fit_proportion(event_count, 20)
    assert cb.odds_ratio(*groups).interval() == (0, np.inf)
    prior = stats.lognorm(1)
    assert_allclose(cb.odds_ratio(*groups, prior=prior).interval(), prior.interval(0.95), rtol=1e-5)


def test_odds_ratio_under_prior_uses_profile_likelihood():
    def compute_profile(theta):
        def compute_loss(log_odds):
            risks = special.expit([log_odds + np.log(theta), log_odds])
            return -stats.binom.logpmf([7, 16], [40, 42], risks).sum()

        return -optimize.minimize_scalar(compute_loss).fun * (1 - 1 / 82)

    prior = stats.lognorm(0.7)
    posterior = cb.odds_ratio(fit_proportion(7, 40), fit_proportion(16, 42), prior=prior)
    theta = np.array([0.2, 0.6, 1.5])
    expected = [compute_profile(value) for value in theta] + prior.logpdf(theta)
    assert_allclose(np.diff(np.log(posterior.pdf(theta))), np.diff(expected), atol=1e-6)


def test_odds_ratio_raises_on_other_outcome():
    with raises_data_error("not_binary", "b"):
        cb.odds_ratio(fit_proportion(3, 9), cb.mean(POSITIVE_COSTS))
    means = cb.mean(pd.DataFrame({"event": [True, False] * 6, "cost": POSITIVE_COSTS}))
    with raises_data_error("not_binary", "a", "'cost'", columns=[False, True]):
        cb.odds_ratio(means, fit_proportion(3, 9))
