"""The template two-groups.ipynb, for independent groups and for paired columns."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

import coarsened as cb
from tests.helpers.templates import MARKUP_LABEL, STAYS, make_trial


@pytest.mark.parametrize("shift", [3, -3, 0])
def test_two_groups_matches_welch(runner, shift):
    b = np.arange(20.0, 32)
    a = b + shift
    output = runner.run_two_groups(a, b, labels=(MARKUP_LABEL, "$b$"))
    welch = stats.ttest_ind(a, b, equal_var=False, alternative="greater")
    assert f"lower true mean in group “{MARKUP_LABEL}” was {welch.pvalue:.2f}." in output.text


@pytest.mark.slow
@pytest.mark.parametrize("design", ["arms", "pairs"])
@pytest.mark.parametrize(
    ("effect", "other_effect", "null_value", "prior"),
    [
        ("difference", "ratio", 0, stats.norm(0, 1)),
        ("ratio", "difference", 1, stats.lognorm(0.1)),
    ],
)
def test_two_groups_applies_prior_to_selected_effect(
    runner, design, effect, other_effect, null_value, prior
):
    a = np.array(STAYS)
    b = np.multiply(STAYS, [1, 2, 4] * 4)
    if design == "arms":
        text = runner.run_two_groups(a, b, EFFECT=effect, PRIOR=prior).text
        groups = cb.mean(a), cb.mean(b)
    else:
        text = runner.run_paired({"a": a, "b": b}, EFFECT=effect, PRIOR=prior).text
        means = cb.mean(pd.DataFrame({"a": a, "b": b}))
        groups = means["a"], means["b"]
    compute_contrast = partial(getattr(cb, effect), *groups, paired=design == "pairs")
    with_prior = f"{compute_contrast(prior=prior).cdf(null_value):.2f}"
    without_prior = f"{compute_contrast(prior=None).cdf(null_value):.2f}"
    assert re.findall(r"probability of .*? was ([\d.]+)\.", text) == [with_prior] != [without_prior]
    assert f"For the {effect}, the prior was" in text
    assert other_effect not in text
    assert f"For the {effect} we used a split Normal likelihood" in text
    assert ("log scale" in text) == (effect == "ratio")


def test_two_groups_raises_on_unknown_or_undefined_effect(runner):
    with pytest.raises(ValueError, match='EFFECT must be "difference", "ratio" or "odds ratio"'):
        runner.run_two_groups(STAYS, STAYS, EFFECT="hazard ratio")
    with pytest.raises(cb.DataError, match="the odds ratio, because the outcome is not binary"):
        runner.run_two_groups(STAYS, STAYS, EFFECT="odds ratio")
    with pytest.raises(cb.DataError, match="the ratio, because a median may be zero or negative"):
        runner.run_two_groups(STAYS, np.subtract(STAYS, 4), TARGET="median", EFFECT="ratio")
    with pytest.raises(cb.DataError, match="the ratio, because a mean may be zero or negative"):
        runner.run_two_groups(STAYS, np.subtract(STAYS, 7), EFFECT="ratio")


@pytest.mark.slow
def test_two_groups_describes_method_for_proportions(runner):
    a = ["yes", "no", "no"] * 10
    b = ["yes", "no"] * 15
    extra_columns = {"age": np.arange(60) % 7}
    text = runner.run_two_groups(a, b, extra_columns=extra_columns, COVARIATES="age").text
    assert "by the score method" in text
    assert "effective sample sizes" in text
    text = runner.run_two_groups(a, b, PRIOR=stats.norm(0, 0.2)).text
    assert "Binomial profile likelihood" in text
    assert not re.search("score|effective", text)


@pytest.mark.slow
def test_two_groups_selects_two_of_three_numeric_labels(runner):
    data = {"y": ["no"] * 20 + ["yes", "no"] * 15, "arm": [2.0] * 20 + [10.0] * 20 + [3.5] * 10}
    settings = {"OUTCOME": "y", "ARM": "arm", "CLUSTER": None}
    output = runner.run_template("two-groups", data, COMPARE=(10, 2), **settings)
    assert output.rows["Difference"][:2] == ["40", "0.500"]
    output = runner.run_template("two-groups", data, COMPARE=(10, 2), EFFECT="ratio", **settings)
    low = output.variables["effect"].interval().low
    assert f"over group “2.0”, was ∞ (95% credible interval {low:.2f} to ∞)" in output.text
    for invalid_pair in None, (10, 4), (2, 2):
        with pytest.raises(ValueError, match=r"COMPARE.*3 groups: '10.0', '2.0' and '3.5'"):
            runner.run_template("two-groups", data, COMPARE=invalid_pair, **settings)


def test_two_groups_ratio_is_undefined_without_events(runner):
    output = runner.run_two_groups(["no"] * 9, ["no"] * 9, EFFECT="ratio")
    assert "was undefined (95% credible interval 0 to ∞)" in output.text


@pytest.mark.parametrize("second", [[4, 9], [None]])
def test_two_groups_names_arm_with_too_few_values(runner, second):
    with pytest.raises(cb.DataError, match=r"group “old”, because (there are too few|no row)"):
        runner.run_two_groups(STAYS, second)


def test_two_groups_reports_difference_from_constant_arm(runner):
    output = runner.run_two_groups(STAYS, [0] * 12)
    assert "minus group “old”, was €7.75" in output.text
    assert "for group “old”, because the data show no variation" in output.text


def test_two_groups_reports_size_and_mean_of_constant_arm(runner):
    output = runner.run_two_groups([0] * 10, STAYS)
    assert "In group “new” of “arm” (n = 10), the mean of “y” was €0. In group" in output.text
    assert list(output.rows) == ["new", "old", "Difference"]
    assert output.rows["new"] == ["10", "€0", "–"]


@pytest.mark.slow
@pytest.mark.parametrize("prior", [None, stats.lognorm(1, scale=2)])
@pytest.mark.parametrize("effect", ["difference", "ratio"])
@pytest.mark.parametrize(
    ("target", "estimator"), [("median", cb.median), ("geometric mean", cb.geometric_mean)]
)
def test_two_groups_contrasts_other_targets(runner, target, estimator, effect, prior):
    a = np.multiply(STAYS, 4)
    output = runner.run_two_groups(a, STAYS, TARGET=target, EFFECT=effect, PRIOR=prior)
    expected = getattr(cb, effect)(estimator(a), estimator(STAYS), prior=prior)
    assert output.variables["effect"].interval() == pytest.approx(expected.interval())
    assert f"the {target} of “y” was" in output.text
    is_welch = (target, effect) == ("geometric mean", "ratio")
    assert ("MOVER" in output.text) == (target == "median" or (prior is None and not is_welch))
    assert ("split Normal" in output.text) == (prior is not None)


def test_effect_excludes_tie_from_probability_of_lower_median(runner):
    scores = [1] * 5 + [2] * 30 + [3] * 5
    output = runner.run_two_groups(scores, scores, TARGET="median")
    assert "lower true median in group “new” was below 0.001." in output.text


def test_two_groups_odds_ratio_matches_score_interval(runner):
    output = runner.run_two_groups([1] * 7 + [0] * 33, [1] * 16 + [0] * 26, EFFECT="odds ratio")
    low, high = confint_proportions_2indep(7, 40, 16, 42, method="score", compare="odds-ratio")
    assert output.variables["effect"].interval() == pytest.approx((low, high), rel=0.01)
    assert "The odds ratio, group “new” over group “old”, was 0.345 (" in output.text
    probability = output.variables["effect"].cdf(1)
    assert f"lower true proportion in group “new” was {probability:.2f}." in output.text
    assert "The odds ratio is marginal" in output.text
    assert "€" not in " ".join([output.text, *output.figure_texts])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"CLUSTER": "id"}, r"(?s)with CLUSTER; got 'median'.*CLUSTER = None"),
        ({"COVARIATES": ["id"]}, r"(?s)with COVARIATES; got 'median'.*COVARIATES = None"),
        ({"EFFECT": "odds ratio"}, 'TARGET must be "mean" for an odds ratio'),
    ],
)
def test_two_groups_raises_on_unsupported_median(runner, settings, message):
    extra_columns = {"id": range(24)}
    with pytest.raises(ValueError, match=message):
        runner.run_two_groups(
            STAYS, STAYS, extra_columns=extra_columns, TARGET="median", **settings
        )


@pytest.mark.slow
def test_two_groups_reports_separate_slopes(runner):
    data = make_trial()
    settings = {"OUTCOME": "cost", "ARM": "arm", "COMPARE": None, "CLUSTER": None}
    output = runner.run_template(
        "two-groups", data, TARGET="geometric mean", EFFECT="ratio", COVARIATES="start", **settings
    )
    log_ratio = smf.ols("log_cost ~ arm * center(start)", data.eval("log_cost = log(cost)")).fit()
    assert output.variables["effect"].estimate == pytest.approx(np.exp(log_ratio.params["arm"]))
    assert "Means of the logarithms were adjusted for “start”" in output.text
    assert "separate slopes in each group (Lin 2013)" in output.text


def test_two_groups_compares_within_shared_clusters(runner):
    site_effects = np.arange(12) * 100.0
    extra_columns = {"site": [*range(12)] * 2}
    options = {"shared_clusters": True}
    output = runner.run_two_groups(
        site_effects + STAYS,
        site_effects,
        extra_columns=extra_columns,
        CLUSTER="site",
        READING=options,
    )
    assert output.variables["effect"].se == pytest.approx(stats.sem(STAYS))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "operator", "slopes"),
    [(32, "+", "slopes common to all groups"), (40, "*", "separate slopes in each group")],
)
def test_two_groups_matches_ancova_and_counts_omitted_rows(runner, n, operator, slopes):
    # Half the rows are complete, and they have two covariates: "start", and site b or d.
    data = make_trial(n).assign(site=["a", "b", "c", "d"] * (n // 2))
    data.loc[::2, "start"] = np.nan
    settings = {"OUTCOME": "qaly", "ARM": "arm", "COMPARE": None, "CLUSTER": None}
    output = runner.run_template(
        "two-groups", data, COVARIATES="start", FACTORS=["site"], **settings
    )
    formula = f"qaly ~ arm {operator} (center(start) + center(1 * (site == 'b')))"
    adjusted = smf.ols(formula, data.dropna()).fit().params["arm"]
    raw = smf.ols("qaly ~ arm", data.dropna()).fit().params["arm"]
    assert output.variables["effect"].estimate == pytest.approx(adjusted)
    assert output.variables["unadjusted"].estimate == pytest.approx(raw)
    assert f"Results. We analysed {n} of {2 * n} observations, excluding {n} with" in output.text
    assert f"(n = {n // 2} of {n})" in output.text
    assert "adjusted for “start” and “site”" in output.text
    assert f"analysis of covariance (ANCOVA), with {slopes}" in output.text


@pytest.mark.slow
def test_paired_omits_incomplete_pairs_and_is_antisymmetric(runner):
    data = pd.DataFrame({"a": np.add(STAYS, [0, 0, 1, 9] * 3), "b": STAYS})
    data = data.sample(frac=1, random_state=1)
    data.loc[12] = 500, None
    output = runner.run_paired(data)
    swapped = runner.run_paired(data, AFTER="b", BEFORE="a")
    assert "We analysed 12 of 13 pairs" in output.text
    assert [cells[0] for cells in output.rows.values()] == ["12"] * 3
    assert output.variables["change"].se == pytest.approx(stats.sem([0, 0, 1, 9] * 3))
    low, high = swapped.variables["change"].interval()
    assert output.variables["change"].interval() == pytest.approx((-high, -low))
    output = runner.run_paired(data, EFFECT="ratio")
    swapped = runner.run_paired(data, AFTER="b", BEFORE="a", EFFECT="ratio")
    low, high = swapped.variables["change"].interval()
    assert output.variables["change"].interval() == pytest.approx((1 / high, 1 / low))


def test_paired_interval_includes_unobserved_sign(runner):
    output = runner.run_paired({"a": ["yes", "no"] * 5 + ["yes"], "b": ["yes", "no"] * 5 + ["no"]})
    assert output.variables["change"].interval().low < 0


@pytest.mark.slow
@pytest.mark.parametrize(("after", "before"), ["ab", "ba"])
def test_paired_counts_are_means_in_either_order(runner, after, before):
    data = {"a": [0, 1] * 6, "b": STAYS}
    output = runner.run_paired(data, AFTER=after, BEFORE=before, UNITS={"b": "visits"})
    assert "The mean of “a” was 0.500 visits (" in output.text
    assert "The mean of “b” was 7.75 visits (" in output.text
    assert "proportion" not in output.text


@pytest.mark.slow
@pytest.mark.parametrize(("before", "measure"), [([0, 1, 1] * 4, "proportion"), (STAYS, "mean")])
def test_paired_allows_no_events_afterwards(runner, before, measure):
    output = runner.run_paired({"a": [0] * 12, "b": before})
    change = output.variables["change"]
    assert change.estimate == pytest.approx(-np.mean(before))
    assert change.interval().low < change.estimate < change.interval().high
    assert f"The {measure} of “a” was 0" in output.text
    assert "The difference, “a” minus “b”, was −" in output.text


@pytest.mark.slow
@pytest.mark.parametrize("cluster", [None, "family"])
def test_paired_geometric_means_match_table(runner, cluster):
    data = pd.DataFrame({"z": np.multiply(STAYS, [1, 2, 4] * 4), "b": STAYS})
    data["family"] = data.index // 2
    settings = {"AFTER": "z", "TARGET": "geometric mean", "EFFECT": "ratio", "CLUSTER": cluster}
    output = runner.run_paired(data, **settings)
    means = cb.geometric_mean(data[["z", "b"]], cluster=data.get(cluster))
    expected = cb.ratio(means["z"], means["b"], paired=True)
    assert output.variables["change"].interval() == pytest.approx(expected.interval())
    assert output.rows["Ratio"][:2] == ["12", "2.00"]


def test_paired_raises_on_median_or_too_few_pairs(runner):
    with pytest.raises(ValueError, match="for paired columns; got 'median'"):
        runner.run_paired({"a": STAYS, "b": STAYS[::-1]}, TARGET="median")
    with pytest.raises(cb.DataError, match="“a” and “b”, because there are too few values"):
        runner.run_paired({"a": ["yes", "no", "yes"], "b": ["no", "no", "yes"]})
