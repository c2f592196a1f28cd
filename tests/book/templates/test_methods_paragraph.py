"""The method that the Methods paragraph names and cites, for each main branch of the templates."""

import re

import numpy as np
import pytest
from scipy import stats

import coarsened as cb
import coarsened_book as book
from tests.helpers.templates import STAYS

METHOD_PATTERN = re.compile(
    "coarsened t method|coarsened Normal|split Normal|MOVER|order statistics|score method|Binomial"
)
LONG_STAYS = np.multiply(STAYS, 4)
POSITIVE_PRIOR = stats.lognorm(0.5, scale=5)
SIGNED_PRIOR = stats.norm(0, 10)
EVENTS = [True, False, False] * 4


@pytest.mark.parametrize(
    ("estimator", "prior", "expected_methods"),
    [
        pytest.param(lambda **kw: cb.mean(STAYS, **kw), None, {"coarsened t method"}, id="mean"),
        pytest.param(
            lambda **kw: cb.mean(STAYS, **kw),
            SIGNED_PRIOR,
            {"coarsened t method", "split Normal"},
            id="mean-signed-prior",
        ),
        pytest.param(
            lambda **kw: cb.mean(STAYS, c=1, **kw), None, {"coarsened Normal"}, id="known-c"
        ),
        pytest.param(
            lambda **kw: cb.mean(STAYS, c="plugin", **kw), None, {"coarsened Normal"}, id="plug-in"
        ),
        pytest.param(
            lambda **kw: cb.from_estimate(3, se=1, **kw), None, {"coarsened Normal"}, id="known-se"
        ),
        pytest.param(
            lambda **kw: cb.from_interval(3, 1, 6, **kw), None, {"split Normal"}, id="published"
        ),
        pytest.param(lambda **kw: cb.mean(EVENTS, **kw), None, {"Binomial"}, id="proportion"),
        pytest.param(
            lambda **kw: cb.difference(cb.mean(EVENTS), cb.mean(EVENTS[1:]), **kw),
            None,
            {"score method"},
            id="risk-difference",
        ),
        pytest.param(lambda **kw: cb.median(STAYS, **kw), None, {"order statistics"}, id="median"),
        pytest.param(
            lambda **kw: cb.median(np.arange(1, 12), **kw),
            POSITIVE_PRIOR,
            {"coarsened t method"},
            id="median-prior",
        ),
        pytest.param(
            lambda **kw: cb.difference(cb.median(LONG_STAYS), cb.median(STAYS), **kw),
            SIGNED_PRIOR,
            {"MOVER", "split Normal"},
            id="median-difference-prior",
        ),
    ],
)
def test_write_names_method_and_cites_paper_only_if_coarsened(
    estimator, prior, expected_methods, monkeypatch
):
    displayed = []
    monkeypatch.setattr("coarsened_book.display.text.display", displayed.append)
    report = book.Report()
    report.add("the estimand", estimator(prior=prior), prior=prior)
    report.write([])
    paragraph = displayed[0].data
    assert set(METHOD_PATTERN.findall(paragraph)) == expected_methods
    assert ("extends Koprowicz" in paragraph) == ("coarsened t method" in expected_methods)
    assert ("of Koprowicz" in paragraph) == ("coarsened Normal" in expected_methods)
    assert paragraph.count("Koprowicz") == paragraph.count("used the coarsened")


def test_two_groups_lists_results_only_if_methods_differ(runner):
    text = runner.run_two_groups(LONG_STAYS, STAYS).text
    assert "We used the coarsened t method" in text
    text = runner.run_two_groups(LONG_STAYS, STAYS, TARGET="geometric mean").text
    assert "For group “new” and group “old”, we used the coarsened t method" in text


def test_two_groups_reports_correlation_only_for_paired_proportions(runner):
    reversed_events = EVENTS[::-1]
    assert "correlation" in runner.run_paired({"a": EVENTS, "b": reversed_events}).text
    assert "correlation" not in runner.run_two_groups(EVENTS, reversed_events).text


@pytest.mark.parametrize(("values", "is_tied"), [(range(1, 12), False), ([4, 5] * 20, True)])
def test_one_group_describes_median_under_prior(runner, values, is_tied):
    settings = {"COLUMN": "y", "TARGET": "median", "PRIOR": POSITIVE_PRIOR}
    text = runner.run_one_group({"y": values}, **settings).text
    assert ("reweighted by the prior" in text) == is_tied
    assert ("bootstrap" in text) != is_tied


def test_one_group_names_method_of_predicted_total(runner):
    text = runner.run_one_group({"y": STAYS}, COLUMN="y", TARGET="median", FUTURE=10).text
    _, median_methods, total_methods = text.split("Methods.")
    assert "coarsened t" not in median_methods
    assert "coarsened t" in total_methods


@pytest.mark.parametrize("weight", [None, "w"])
def test_many_groups_reports_linearization_only_for_survey_design(runner, weight):
    data = {"y": STAYS, "w": [1, 2] * 6}
    text = runner.run_many_groups(data, GROUP=None, WEIGHT=weight).text
    assert ("linearisation" in text) == (weight is not None)
