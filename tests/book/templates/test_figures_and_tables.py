"""The labels and number formats of the templates' figures and tables."""

import re

import numpy as np
import pytest
from scipy import stats

from tests.helpers.templates import STAYS, make_trial


@pytest.mark.slow
def test_plot_labels_binary_mean_as_proportion(runner):
    data = {"y": ["yes", "no", "no"] * 8, "g": [*"ab"] * 12, "w": [1, 2, 3, 4] * 6}
    assert "Proportion of y by g" in runner.run_many_groups(data, WEIGHT="w").figure_texts
    assert "Proportion of y" in runner.run_one_group(data, COLUMN="y").figure_texts


@pytest.mark.slow
def test_plot_legend_names_every_element(runner):
    plane, curves = runner.run_cost_effectiveness(make_trial()).legends
    assert plane == ["50% region", "95% region", "Estimate", "Threshold"]
    assert curves == ["95% interval", "Threshold"]
    assert runner.run_many_groups({"y": STAYS, "g": [*"ab"] * 6}).legends == [
        ["Overall", "95% interval"]
    ]
    assert runner.run_two_groups(STAYS, STAYS).legends == [
        ["Prior", "Likelihood", "Posterior", "95% interval"]
    ]
    output = runner.run_published("an earlier")
    assert output.legends == [["Earlier study", "95% interval"]]


@pytest.mark.slow
def test_plot_keeps_long_group_labels(runner):
    names = [f"The Royal University Hospitals Foundation Trust, site {i}" for i in range(54)]
    output = runner.run_many_groups(
        {"y": np.add.outer(range(54), STAYS).ravel(), "g": np.repeat(names, 12)}
    )
    assert {*names, "Overall"} <= {" ".join(label.split()) for label in output.figure_texts}


@pytest.mark.parametrize(("units", "decimals"), [("$", 2), ("%", 1), ("", 1)])
def test_table_shares_decimals_within_scale(runner, units, decimals):
    y = [*np.multiply(STAYS, 100), *np.arange(40.0, 52)]
    output = runner.run_many_groups({"y": y, "g": [*"a" * 12, *"b" * 12]}, UNITS=units)
    cells = " ".join(cell for row in output.rows.values() for cell in row[1:3])
    assert [len(digits) for digits in re.findall(r"\.(\d+)", cells)] == [decimals] * 9
    assert output.rows["a"][1].strip(units) == f"{775:.{decimals}f}"


@pytest.mark.slow
def test_table_decimals_ignore_small_limits_and_ratios(runner):
    a = np.arange(1000.0, 3400, 200)
    shift = stats.ttest_ind(a, a).confidence_interval().high + 0.004
    rows = runner.run_two_groups(a + shift, a).rows
    assert rows["Difference"][2].startswith("€0 to ")
    rows = runner.run_two_groups(a + shift, a, UNITS="", EFFECT="ratio").rows
    assert rows["old"][1] == "2,100"
    assert rows["Ratio"][1] == f"{1 + shift / 2100:.2f}"
