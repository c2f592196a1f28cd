"""Formatting of numbers and lists by `coarsened.text`."""

import math

import pytest

from coarsened import text


@pytest.mark.parametrize(
    ("values", "units", "expected"),
    [
        ((417.9, 203.2, 1832.4), "", "418 (95% credible interval 203 to 1,832)"),
        ((-37.74, -76.2, 2.04), "$", "-$38 (95% credible interval -$76 to $2.04)"),
        ((20.26, 18.5, 22.71), "£", "£20.26 (95% credible interval £18.50 to £22.71)"),
        ((68.12, 61.04, 74.96), "%", "68.1% (95% credible interval 61.0% to 75.0%)"),
        ((7.75, 4.5, 21.333), "days", "7.75 days (95% credible interval 4.50 to 21.33)"),
        ((-1e-17, -2.5, 2.5), "", "0 (95% credible interval -2.50 to 2.50)"),
        ((1000.04, 999.91, 1000.17), "", "1,000.04 (95% credible interval 999.91 to 1,000.17)"),
        ((0, 0, 0.3741), "", "0 (95% credible interval 0 to 0.374)"),
        ((math.inf, 2.6, math.inf), "", "inf (95% credible interval 2.60 to inf)"),
    ],
)
def test_result_formats_estimate_and_interval(values, units, expected):
    assert text.result(*values, units=units) == expected


def test_result_does_not_round_confidence_level():
    formatted = text.result(2, 1, 4, confidence_level=0.975, median=2.1)
    assert formatted == "2.00 (posterior median 2.10, 97.5% credible interval 1.00 to 4.00)"


def test_result_takes_precision_from_posterior():
    formatted = text.result(0.00197, 0.0753, 3.8889, median=1.8587)
    assert formatted == "0.0020 (posterior median 1.86, 95% credible interval 0.075 to 3.89)"


@pytest.mark.parametrize(
    ("value", "units", "expected"),
    [
        (-1200.4, "US$", "-US$1,200"),
        (2.2, "£", "£2.20"),
        (37.74, "€", "€38"),
        (0, "$", "$0"),
        (0.00004, "days", "0.0000400 days"),
        (2.5e-12, "mol", "2.50e-12 mol"),
        (math.nan, "", "undefined"),
    ],
)
def test_amount_formats_value_with_units(value, units, expected):
    assert text.amount(value, units) == expected


def test_chance_never_rounds_to_zero_or_one():
    formatted = list(map(text.chance, [0, 0.004, 0.5, 0.996, 0.9999]))
    assert formatted == ["below 0.001", "0.004", "0.50", "0.996", "above 0.999"]


def test_listed_truncates_and_counted_pluralizes():
    formatted = [text.listed("abcdef"[:count]) for count in (0, 1, 2, 5, 6)]
    assert formatted == ["", "a", "a and b", "a, b, c, d and e", "a, b, c, d and 2 more"]
    assert [text.counted(count, "row") for count in (1, 1200)] == ["1 row", "1,200 rows"]
