"""The template planning.ipynb, against Normal theory and exact Binomial sums."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

import coarsened as cb
from tests.helpers.templates import MARKUP_LABEL, STAYS

# Normal outcomes with an SD of 10, one analysis, and a standardized effect of 0.5.
NORMAL_SETTINGS = {
    "FILE": None,
    "MEAN": 0,
    "SD": 10,
    "OUTCOME_TYPE": "continuous",
    "EFFECT": "difference",
    "BETTER": "higher",
    "TRUE_EFFECT": 5,
    "DESIGN_PRIOR": None,
    "INTERIMS": [],
    "REPS": 4000,
}
PILOT_SETTINGS = {"MEAN": None, "SD": None, "COLUMN": "y"}
Z_THRESHOLD = stats.norm.ppf(0.975)


def run_planning(runner, pilot=None, **settings):
    """Run planning.ipynb with `settings` over NORMAL_SETTINGS, on any `pilot` values."""
    if pilot is None:
        return runner.run_template("planning", **NORMAL_SETTINGS | settings)
    settings = NORMAL_SETTINGS | PILOT_SETTINGS | settings
    return runner.run_template("planning", {settings["COLUMN"]: pilot}, **settings)


def assert_mean_matches(values, expected):
    """Assert that the mean of `values` is within 3 Monte Carlo standard errors of `expected`."""
    assert values.mean() == pytest.approx(expected, abs=3 * values.sem())


def compute_stopping_probabilities(sizes, drift, efficacy, futility):
    """Return P(stop for efficacy) and P(continue) at each analysis of a z test, by column name.

    The statistic at n per arm, for each n in `sizes`, has mean `drift` * sqrt(n). `efficacy` and
    `futility` are the thresholds for its Normal CDF (Jennison and Turnbull 2000, chapter 3).
    """
    sizes = np.array(sizes)
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    upper = stats.norm.ppf(efficacy) - drift * np.sqrt(sizes)
    lower = stats.norm.ppf(futility) - drift * np.sqrt(sizes)
    rows = []
    for index in range(len(sizes)):
        end = index + 1
        normal = stats.multivariate_normal(cov=correlation[:end, :end], seed=0)
        continuing = normal.cdf(upper[:end], lower_limit=lower[:end])
        not_futile = normal.cdf([*upper[:index], np.inf], lower_limit=lower[:end])
        rows.append({"efficacy": not_futile - continuing, "continue": continuing})
    return pd.DataFrame(rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "effect_size"),
    [
        ({"TRUE_EFFECT": 8}, 0.8),
        ({"TRUE_EFFECT": -3, "BETTER": "lower", "POWER": 0.9}, 0.3),
        ({"TRUE_EFFECT": 0, "MARGIN": -5}, 0.5),
        ({"TRUE_EFFECT": -1, "MARGIN": 3, "BETTER": "lower", "THRESHOLD": 0.95}, 0.4),
        ({"MEAN": 100, "EFFECT": "ratio", "TRUE_EFFECT": 1.05}, 0.5),
    ],
)
def test_planning_size_matches_t_test(runner, settings, effect_size):
    variables = run_planning(runner, **settings).variables
    alpha = 1 - variables["THRESHOLD"]
    expected = TTestIndPower().solve_power(
        effect_size, alpha=alpha, power=variables["POWER"], alternative="larger"
    )
    assert variables["n"] == pytest.approx(expected, rel=0.1)
    assert variables["normal_sizes"]["Each arm's own SD"] == pytest.approx(expected, abs=1.1)
    assert_mean_matches(variables["scenarios"]["Type I error"]["success"], alpha)


@pytest.mark.slow
@pytest.mark.parametrize("analysis_sd", [None, 2])
def test_planning_assurance_matches_closed_form(runner, analysis_sd):
    analysis_prior = analysis_sd and stats.norm(0, analysis_sd)
    settings = {"N": 200, "TRUE_EFFECT": 3, "DESIGN_PRIOR": stats.norm(3, 2)}
    output = run_planning(runner, ANALYSIS_PRIOR=analysis_prior, **settings)
    # The estimate's SE is 1, so it is marginally Normal(3, 2² + 1).
    critical_value = Z_THRESHOLD * np.sqrt(1 + 1 / (analysis_sd or np.inf) ** 2)
    successes = output.variables["scenarios"]["Assurance"]["success"]
    assert_mean_matches(successes, stats.norm.sf(critical_value, 3, np.sqrt(5)))
    assert f"assurance is {successes.mean():.4f} ({successes.sem():.4f})" in output.text


@pytest.mark.slow
def test_planning_interims_match_multivariate_normal(runner):
    settings = {"INTERIMS": [0.3, 0.8], "EFFICACY": [0.99, 0.98], "FUTILITY": [0.5, 0.8]}
    output = run_planning(runner, N=400, TRUE_EFFECT=2, REPS=20_000, **settings)
    sizes = [120, 320, 400]
    efficacy = [0.99, 0.98, 0.975]
    for name, effect in [("Type I error", 0), ("Power", 2)]:
        trials = output.variables["scenarios"][name]
        drift = effect / np.sqrt(2 * 10**2)
        binding = compute_stopping_probabilities(sizes, drift, efficacy, [0.5, 0.8, 0])
        nonbinding = compute_stopping_probabilities(sizes, drift, efficacy, [0, 0, 0])
        expected_size = sizes[0] + np.diff(sizes) @ binding["continue"][:-1]
        assert_mean_matches(trials["success"], binding["efficacy"].sum())
        assert_mean_matches(trials["nonbinding_success"], nonbinding["efficacy"].sum())
        assert_mean_matches(trials["fixed_design_success"], stats.norm.sf(Z_THRESHOLD, 20 * drift))
        assert_mean_matches(trials["sample_size"], expected_size)
    assert (
        "After 320 patients per arm, the trial will stop for efficacy if it exceeds 0.98, or for "
        "futility if it is below 0.8." in output.text
    )


@pytest.mark.slow
def test_planning_size_allows_for_futility_stops(runner):
    output = run_planning(runner, INTERIMS=[0.3], EFFICACY=None, FUTILITY=0.8)
    n = output.variables["n"]
    drift = 5 / np.sqrt(2 * 10**2)
    expected = compute_stopping_probabilities([0.3 * n, n], drift, [1, 0.975], [0.8, 0])
    assert expected["efficacy"].sum() == pytest.approx(0.8, abs=0.03)
    assert "efficacy" not in output.text


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "true_effect"), [("ratio", 0.5), ("difference", -0.2)])
def test_planning_binary_power_matches_exact_sum(runner, effect, true_effect):
    settings = {"OUTCOME_TYPE": "binary", "BETTER": "lower", "N": 80}
    pilot = ["yes"] * 8 + ["no"] * 12
    output = run_planning(runner, pilot, EFFECT=effect, TRUE_EFFECT=true_effect, **settings)
    treated, control = np.ogrid[:81, :81]
    pooled_risk = (treated + control) / 160
    score_se = np.sqrt(2 * 80 * pooled_risk * (1 - pooled_risk) * 160 / 159)
    is_success = control - treated > Z_THRESHOLD * score_se
    mass = stats.binom.pmf(treated, 80, 0.2) * stats.binom.pmf(control, 80, 0.4)
    assert_mean_matches(output.variables["scenarios"]["Power"]["success"], mass[is_success].sum())
    assert "control risk of 0.4, as in 20 pilot values" in output.text


@pytest.mark.slow
@pytest.mark.parametrize("has_pilot", [True, False])
@pytest.mark.parametrize(("outcome_type", "sd_ratio"), [("nonnegative", 2), ("continuous", 1)])
def test_draw_arm_has_requested_moments(runner, has_pilot, outcome_type, sd_ratio):
    settings = {"OUTCOME_TYPE": outcome_type, "N": 20, "REPS": 100}
    if has_pilot:
        output = run_planning(runner, STAYS, **settings)
    else:
        output = run_planning(runner, MEAN=np.mean(STAYS), SD=np.std(STAYS), **settings)
    mean = 2 * np.mean(STAYS)
    y = output.variables["draw_arm"](np.random.default_rng(0), mean, (1000, 200))
    assert y.mean() == pytest.approx(mean, rel=0.01)
    assert y.std() == pytest.approx(sd_ratio * np.std(STAYS), rel=0.02)


@pytest.mark.slow
def test_planning_counts_trials_without_posterior(runner):
    pilot = [0] * 16 + [12, 30, 45, 200]
    output = run_planning(runner, pilot, OUTCOME_TYPE="nonnegative", N=10)
    trials = output.variables["scenarios"]["Power"]
    assert_mean_matches(trials["no_posterior"], 1 - (1 - 0.8**10) ** 2)
    assert not trials["success"][trials["no_posterior"]].any()
    assert "an analysis had no posterior" in output.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outcome_type", "analysis_prior", "expected"),
    [
        ("continuous", None, "the coarsened t method"),
        ("continuous", stats.norm(0, 1), "a split Normal likelihood fitted to the coarsened t"),
        ("binary", None, "the score method"),
        ("binary", stats.norm(0, 1), "the Binomial profile likelihood"),
    ],
)
def test_planning_protocol_names_method(runner, outcome_type, analysis_prior, expected):
    settings = {"MEAN": 0.4, "SD": 0.5, "TRUE_EFFECT": 0.2, "N": 50, "REPS": 100}
    settings |= {"OUTCOME_TYPE": outcome_type, "ANALYSIS_PRIOR": analysis_prior}
    output = run_planning(runner, **settings)
    assert f"will be analysed using {expected}" in output.text


@pytest.mark.slow
def test_planning_keeps_user_text_literal(runner):
    settings = {"COLUMN": MARKUP_LABEL, "UNITS": "*bed* <days>", "MARGIN": -2.125, "REPS": 100}
    output = run_planning(runner, STAYS, **settings)
    assert f"12 pilot values of “{MARKUP_LABEL}”" in output.text
    assert "conclude non-inferiority" in output.text
    assert "is above the margin of −2.125 *bed* <days> exceeds 0.975" in output.text


@pytest.mark.slow
@pytest.mark.parametrize(("prior_mean", "is_inflated"), [(0, False), (5, True)])
def test_planning_warns_on_inflated_type_i_error(runner, prior_mean, is_inflated):
    output = run_planning(runner, N=50, REPS=500, ANALYSIS_PRIOR=stats.norm(prior_mean, 2))
    assert ("Warning. The type I error is" in output.text) == is_inflated


def test_planning_raises_on_unreachable_power(runner):
    with pytest.raises(ValueError, match=r"POWER = 0\.8 is not reached by MAX_N = 30"):
        run_planning(runner, MAX_N=30)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("OUTCOME_TYPE", {"OUTCOME_TYPE": "cost"}),
        ("EFFECT", {"EFFECT": "odds"}),
        ("BETTER", {"BETTER": "less"}),
        ("POWER", {"POWER": 80}),
        ("THRESHOLD", {"THRESHOLD": "97.5%"}),
        ("MEAN", {"MEAN": None}),
        ("MEAN", {"EFFECT": "ratio"}),
        ("MEAN", {"OUTCOME_TYPE": "binary", "MEAN": 30}),
        ("SD", {"SD": 0}),
        ("MARGIN", {"MARGIN": 2}),
        ("TRUE_EFFECT", {"TRUE_EFFECT": -5}),
        ("TRUE_EFFECT", {"OUTCOME_TYPE": "binary", "MEAN": 0.3}),
        ("INTERIMS", {"INTERIMS": [50, 75]}),
        ("INTERIMS", {"INTERIMS": [0.7, 0.4]}),
        ("EFFICACY", {"INTERIMS": [0.5], "EFFICACY": [0.99, 0.98]}),
        ("EFFICACY", {"INTERIMS": [0.5], "EFFICACY": 2.8}),
        ("FUTILITY", {"INTERIMS": [0.5], "FUTILITY": 0.999}),
        ("N", {"INTERIMS": [0.1], "N": 20}),
        ("REPS", {"REPS": 0}),
        ("ANALYSIS_PRIOR", {"ANALYSIS_PRIOR": (-5, 5)}),
        ("DESIGN_PRIOR", {"DESIGN_PRIOR": cb.prior_from_interval(0.4, 1, log=True)}),
        (
            "DESIGN_PRIOR",
            {"OUTCOME_TYPE": "nonnegative", "MEAN": 5, "DESIGN_PRIOR": stats.norm(0, 5)},
        ),
        ("FILE", {"pilot": STAYS, "MEAN": 5}),
        ("COLUMN", {"pilot": STAYS[:4]}),
        ("OUTCOME_TYPE", {"pilot": [0, 1] * 6}),
        ("OUTCOME_TYPE", {"pilot": STAYS, "OUTCOME_TYPE": "binary"}),
        ("OUTCOME_TYPE", {"pilot": [-1, *STAYS], "OUTCOME_TYPE": "nonnegative"}),
        ("EFFECT", {"pilot": [-500, *STAYS], "EFFECT": "ratio"}),
    ],
)
def test_planning_raises_on_invalid_setting(runner, name, settings):
    with pytest.raises(ValueError, match=f"^{name} must be .*; got "):
        run_planning(runner, **settings)
