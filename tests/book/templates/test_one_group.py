"""The template your-data.ipynb."""

import re

import numpy as np
import pytest
from scipy import stats

import coarsened as cb
import coarsened_book as book
from tests.helpers.templates import MARKUP_LABEL, STAYS


@pytest.mark.slow
def test_one_group_reads_workbook_with_total_row_and_markup(runner):
    data = {"id": [*range(13), "Total"], MARKUP_LABEL: [*STAYS, None, sum(STAYS)]}
    prior = cb.prior_from_interval(2, 18, log=True)
    output = runner.run_one_group(
        data, file_name="a.xlsx", COLUMN=MARKUP_LABEL, UNITS="days", PRIOR=prior
    )
    assert "Results. We analysed 12 of 13 observations, excluding 1 with a missing" in output.text
    assert (
        f"The mean of “{MARKUP_LABEL}” was {output.variables['posterior'].median():.2f} days ("
        in output.text
    )
    assert "a posterior median, from a raw estimate of 7.75)" in output.text
    assert "Lognormal (median 6.00, 95% between 2.00 and 18.00)" in output.text
    assert "row 15" in output.text.partition("File.")[2]
    assert output.rows["Without row 13"][:2] == ["11", "5.64"]
    assert f"Mean of {MARKUP_LABEL} (days)" in output.figure_texts
    assert np.median(output.variables["draws"]) == pytest.approx(
        output.variables["posterior"].median(), rel=0.02
    )


@pytest.mark.slow
def test_one_group_binary_outcome_without_events(runner):
    output = runner.run_one_group({"id": range(31), "died": ["no"] * 30 + [None]}, COLUMN="died")
    assert f"to {stats.beta(0.5, 30.5).ppf(0.975):.4f})" in output.text
    assert "The proportion of “died” was 0 (" in output.text
    assert "Jeffreys'" in output.text


@pytest.mark.slow
@pytest.mark.parametrize("prior", [None, stats.uniform(-9, 9)])
def test_one_group_tied_negative_median(runner, prior):
    data = {"y": [-3] * 45 + [-4] * 55}
    output = runner.run_one_group(data, COLUMN="y", UNITS="$", TARGET="Median", PRIOR=prior)
    assert re.search(r"median of “y” was −\$4.00 \(.*interval −\$4.00 to −\$3.00[;)]", output.text)
    assert ("prior" in output.text.lower()) == (prior is not None)


@pytest.mark.parametrize(
    ("values", "target", "reason"),
    [
        ([5, 9, 2], "mean", "there are too few values"),
        ([5, 9, 2, 7, 1], "median", "there are too few values"),
        ([7] * 4, "mean", "the data show no variation"),
    ],
)
def test_one_group_raises_without_interval(runner, values, target, reason):
    # `Report.noting` writes this message, and the error has no `cause`.
    with pytest.raises(cb.DataError, match=f"no interval for the {target}, because {reason}"):
        runner.run_one_group({"id": range(len(values)), "y": values}, COLUMN="y", TARGET=target)


@pytest.mark.slow
def test_one_group_reports_geometric_mean(runner):
    output = runner.run_one_group({"y": STAYS}, COLUMN="y", TARGET="Geometric mean")
    assert f"The geometric mean of “y” was {stats.gmean(STAYS):.2f} (" in output.text
    assert "We used the log scale for the geometric mean." in output.text
    assert "ratio" not in output.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prior", "measure", "units"),
    [(stats.lognorm(1, scale=2), "mean", "visits"), (None, "proportion", "")],
)
def test_one_group_reads_measure_from_result(runner, prior, measure, units):
    output = runner.run_one_group({"y": [0, 1, 1] * 8}, COLUMN="y", UNITS="visits", PRIOR=prior)
    assert re.search(rf"The {measure} of “y” was [\d.]+ ?{units} \(95%", output.text)
    assert ("Mean of y (visits)" if units else "Proportion of y") in output.figure_texts


def test_one_group_reports_prior_conflict(runner):
    output = runner.run_one_group({"y": np.arange(100, 140)}, COLUMN="y", PRIOR=stats.norm(10, 5))
    assert "For the mean, the prior and the data conflict." in output.text


def test_predict_total_matches_normal_prediction_interval(runner):
    y = np.arange(-9.0, 16)
    output = runner.run_one_group({"y": y}, COLUMN="y", FUTURE=10)
    expected = stats.t(24, 10 * y.mean(), 10 * y.std(ddof=1) * np.sqrt(1 / 25 + 1 / 10))
    low, high = (book.number(limit, ".0f") for limit in expected.interval(0.95))
    assert f"total is 30 (95% prediction interval {low} to {high})" in output.text


@pytest.mark.slow
def test_predict_total_clips_to_binary_range(runner):
    output = runner.run_one_group({"y": ["yes", "no"] * 20}, COLUMN="y", FUTURE=2)
    assert "prediction interval 0 to 2.00)" in output.text


@pytest.mark.slow
def test_one_group_reports_total_only_if_future_is_set(runner):
    changes = {"y": np.subtract(STAYS, 9)}
    assert "total" not in runner.run_one_group(changes, COLUMN="y").text
    output = runner.run_one_group(changes, COLUMN="y", FUTURE=100, TARGET="median")
    assert "For 100 future patients, the expected total is −125 (" in output.text
