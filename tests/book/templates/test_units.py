"""The UNITS setting, and the units in a file."""

import numpy as np
import pytest

from tests.helpers.templates import STAYS, make_trial


@pytest.mark.parametrize("topic", ["a mean", "a coefficient", "events", "an earlier"])
def test_published_figures_accepts_no_units(runner, topic):
    outputs = [runner.run_published(topic, UNITS=units) for units in (None, "")]
    assert "credible interval" in outputs[0].text
    assert outputs[0].text == outputs[1].text


def test_validate_units_raises_on_unknown_column(runner):
    with pytest.raises(ValueError, match="UNITS names “meddol”, but you are analysing “y”"):
        runner.run_one_group({"y": STAYS}, COLUMN="y", UNITS={"meddol": "$"})


@pytest.mark.slow
@pytest.mark.parametrize("units", ["COVID-19 days", "points, -3 to +0", "in"])
def test_report_preserves_units_text(runner, units):
    output = runner.run_one_group({"y": np.subtract(STAYS, 9)}, COLUMN="y", UNITS=units, FUTURE=100)
    assert f"was −1.2 {units} (95% credible interval −" in output.text
    assert f"total is −125 {units} (95% prediction interval −" in output.text
    output = runner.run_cost_effectiveness(make_trial(), UNITS={"qaly": units})
    assert output.rows["qaly"][0].count(units) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "units", "expected"),
    [
        ("{}%", "%", "7.75% (95% credible"),
        ("{}%", None, "7.75% (95% credible"),
        ("£{}", {"y": "£"}, "£7.75 (95% credible"),
        ("{} days", None, "7.75 days (95% credible"),
        ("{}", {"y": "$"}, "$7.75 (95% credible"),
        ("{}", None, "7.75 (95% credible"),
    ],
)
def test_resolve_units_from_file_or_setting(runner, cell, units, expected):
    output = runner.run_one_group({"y": map(cell.format, STAYS)}, COLUMN="y", UNITS=units)
    assert f"“y” was {expected}" in output.text


def test_analysis_raises_on_conflicting_or_ambiguous_units(runner):
    pounds, dollars = ([f"{sign}{stay}" for stay in STAYS] for sign in "£$")
    with pytest.raises(ValueError, match=r"(?s)in £, but UNITS says \$.*UNITS = None"):
        runner.run_one_group({"y": pounds}, COLUMN="y", UNITS="$")
    with pytest.raises(ValueError, match=r"same units; got \$ and £"):
        runner.run_paired({"a": pounds, "b": dollars})
    with pytest.raises(ValueError, match="a workbook stores 50%"):
        runner.run_one_group({"y": np.divide(STAYS, 50)}, file_name="a.xlsx", COLUMN="y", UNITS="%")


def test_difference_units_are_percentage_points(runner):
    output = runner.run_two_groups(
        [f"{x + 9}%" for x in STAYS], [f"{x}%" for x in STAYS], UNITS=None
    )
    assert "was 9.00 percentage points (" in output.text
