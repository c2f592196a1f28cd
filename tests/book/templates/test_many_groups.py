"""The template many-groups.ipynb."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coarsened as cb
from tests.helpers.templates import MARKUP_LABEL, STAYS


@pytest.mark.slow
def test_many_groups_weighted_survey_with_200_groups(runner):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": np.arange(1600) // 8, "y": rng.normal(0, 5, 1600)})
    data = data.assign(w=rng.uniform(1, 3, 1600), home=np.arange(1600) // 2)
    data.loc[[0, 1], "w"] = 0
    data.loc[8, "y"] = None
    data.loc[16, "g"] = None
    output = runner.run_many_groups(data, WEIGHT="w", CLUSTER="home")
    used = data.dropna(subset="y").query("w > 0")
    means = (used.y * used.w).groupby(used.g).sum() / used.w.groupby(used.g).sum()
    assert "excluding 1 with a missing value and 2 with a weight of zero" in output.text
    assert "Over 199 groups" in output.text
    assert "“g” is missing in 1 row." in output.text
    assert "for group “0.0”, because there are too few clusters" in output.text
    lowest = means[1:].idxmin()
    highest = means[1:].idxmax()
    assert re.search(f"ranged from −.*?“{lowest}” to .*?“{highest}”", output.text)
    assert float(output.rows[str(highest)][1]) == pytest.approx(means[highest], abs=0.05)
    assert output.variables["overall"].estimate == pytest.approx(np.average(used.y, weights=used.w))


def test_many_groups_stratified_contrast_in_shared_clusters(runner):
    data = pd.DataFrame({"s": np.arange(24) // 8, "id": np.arange(24) // 2 % 4, "g": [*"ab"] * 12})
    data["y"] = np.random.default_rng(3).normal(10 * data.s * (data.g == "a"))
    options = {"shared_clusters": True}
    output = runner.run_many_groups(
        data, CLUSTER="id", STRATA="s", CONTRAST=("a", "b"), READING=options
    )
    differences = (data.y[::2].to_numpy() - data.y[1::2].to_numpy()).reshape(3, 4)
    assert output.variables["contrast"].se ** 2 == pytest.approx(
        differences.var(axis=1, ddof=1).sum() / 4 / 3**2
    )
    assert "The difference, group “a” minus group “b”, was" in output.text


def test_many_groups_describes_clustered_proportion(runner):
    data = {"y": ["yes", "no", "no"] * 12, "id": np.arange(36) // 4}
    methods = runner.run_many_groups(data, GROUP=None, CLUSTER="id").text.partition("Methods.")[2]
    assert "The 9 clusters of “id”" in methods
    assert "Korn and Graubard" in methods


def test_many_groups_medians_of_tied_and_small_groups(runner):
    data = {
        "y": [*STAYS, *STAYS, 1, 2, 3, 4, 5, 6],
        "g": [MARKUP_LABEL] * 12 + ["b"] * 12 + [*"cccccd"],
    }
    output = runner.run_many_groups(data, TARGET="MEDIAN")
    assert "Over 2 groups of “g”, the median ranged from 4.50 (" in output.text
    assert "for group “d” and group “c”, because there are too few values" in output.text
    assert set(output.rows["Group “d”"]) == {"–"}
    with pytest.raises(ValueError, match="with CLUSTER; got 'median'"):
        runner.run_many_groups(data, TARGET="median", CLUSTER="g")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"CONTRAST": ("a", "c")}, "one of its groups has no result"),
        ({"GROUP": None}, "no groups were given"),
    ],
)
def test_many_groups_explains_unavailable_contrast(runner, settings, reason):
    data = {"y": [*STAYS, *STAYS, 1], "g": [*"a" * 12, *"b" * 12, "c"]}
    output = runner.run_many_groups(data, **{"CONTRAST": ("a", "b")} | settings)
    assert f"no interval for the difference, because {reason}." in output.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "estimator"), [("median", cb.median), ("geometric mean", cb.geometric_mean)]
)
def test_many_groups_contrasts_other_targets(runner, target, estimator):
    b = np.multiply(STAYS, 3)
    data = {"y": [*STAYS, *b], "g": [*"a" * 12, *"b" * 12]}
    output = runner.run_many_groups(data, TARGET=target, CONTRAST=("a", "b"))
    expected = cb.difference(estimator(STAYS), estimator(b))
    assert output.variables["contrast"].interval() == pytest.approx(expected.interval())
    assert f"lower true {target} in group “a”" in output.text
    assert "For the difference, we combined the groups' limits" in output.text


def test_many_groups_pairing_ignores_zero_weights_and_other_groups(runner):
    # Groups a and b share every cluster, and c shares one with a, in a row of weight zero.
    data = pd.DataFrame(
        {"g": np.repeat([*"abc"], 12), "id": [*range(12), *range(12), *range(11, 23)]}
    )
    data["y"] = np.random.default_rng(1).gamma(2, size=36)
    data["w"] = (data.index != 24).astype(int)
    settings = {"CLUSTER": "id", "WEIGHT": "w", "READING": {"shared_clusters": True}}
    output = runner.run_many_groups(data, CONTRAST=("a", "c"), **settings)
    assert output.variables["contrast"].se == pytest.approx(
        np.hypot(data.y[:12].sem(), data.y[25:].sem())
    )


def test_each_group_attributes_warnings_and_errors(runner):
    groups = ["A", "B", "B", *["St. Mary"] * 5, *["c"] * 12]
    output = runner.run_many_groups({"y": [None, 1, 2, 0, 0, 0, 1, 90, *STAYS], "g": groups})
    assert "For group “St. Mary”, the data" in output.text
    assert "for group “A”, because no row is complete" in output.text
    assert "for group “B”, because there are too few values" in output.text


def test_borrow_strength_matches_bayes_rule(runner):
    # Each group is θ (1 ± ½), so that c and the between-group variance have closed forms.
    means = np.array([8.0, 9, 10, 11, 12])
    y = [*np.outer(means, [0.5, 1.5] * 5).ravel(), 10, 30, None]
    data = {"y": y, "g": [*np.repeat([*"abcde"], 10), "two", "two", "empty"]}
    output = runner.run_small_groups(data)
    c = (2.5 * 510 + 200) / ((9 - 0.25) * 510 + 400 - 100)
    between_variance = (max(10 / c * 0.1 - 4, 0) + 2 * np.sqrt(2 * 4)) / (40 / c)
    tau = np.sqrt(between_variance + c / 50)
    theta = np.linspace(1, 60, 6000)
    density = stats.lognorm.pdf(theta, tau, scale=10 / np.sqrt(1 + tau**2))
    density *= stats.norm.pdf(20, theta, theta * np.sqrt(c / 2))
    expected = np.interp([0.025, 0.975], density.cumsum() / density.sum(), theta)
    assert output.variables["posteriors"]["two"].interval() == pytest.approx(expected, rel=1e-3)
    assert "no interval for group “empty”, because no row is complete" in output.text
    with pytest.raises(ValueError, match="none negative"):
        runner.run_small_groups(data | {"y": [-1, *y[1:]]})


def test_spread_uses_posterior_medians_under_prior(runner):
    means = np.array([80.0, 90, 100, 110, 150])
    y = [*np.outer(means, [0.5, 1.5] * 20).ravel(), 100, 240]
    data = {"y": y, "g": [*np.repeat([*"abcde"], 40), "outlier", "outlier"]}
    output = runner.run_small_groups(data, UNITS="$")
    groups = output.variables["posteriors"]
    assert groups["outlier"].estimate > groups["e"].estimate
    match = re.search(
        r"from \$([\d.]+) .*?“a” to \$([\d.]+) .*?of \$150\) in group “e”", output.text
    )
    medians = [group.median() for group in groups.values()]
    assert [*map(float, match.groups())] == pytest.approx([min(medians), max(medians)], abs=0.5)
