"""The numbers that are hard-coded in the README and the front page match their sources."""

import json
import re

import pytest

from coarsened_book.calibration import read_calibration
from tests.helpers.page_text import get_outputs, read_cells, read_prose
from tests.helpers.paths import ROOT

README_MAX_STANDARD_ERROR = 0.01


def read_normalized_prose(page):
    """Return the prose of `page`, a path from the root, with whitespace collapsed to spaces."""
    return " ".join(read_prose(ROOT / page).split())


def read_output_table(page, caption):
    """Return the table of `page` that contains `caption`, by row label and then by heading."""
    (html,) = [
        html
        for cell in read_cells(ROOT / page)
        for html in get_outputs(cell, "text/html")
        if caption in html
    ]
    headings, *rows = [re.findall(r">([^<>]*)</t[hd]>", row) for row in re.findall("<tr.*", html)]
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def format_two_digits(value):
    """Return `value` to two significant digits, with thousands separators."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,g}"


@pytest.mark.parametrize("page", ["chapters/index.ipynb", "README.md"])
def test_reproduction_counts_match_report(page):
    report = read_normalized_prose("chapters/report.ipynb")
    ((total, reproduced),) = re.findall(r"Of the (\d+) numbers in the tables, (\d+) are", report)
    (emulated,) = re.findall(rf"Then (\d+) of the {total} numbers are reproduced", report)
    assert (
        f"Of the {total} numbers in its four tables, {reproduced} reproduce within Monte Carlo "
        f"error, and {emulated} do once we"
    ) in read_normalized_prose(page)


def test_readme_cost_coverage_matches_chapter():
    cost_table = read_output_table("chapters/evidence-mean.ipynb", "for the mean on RAND")
    coarsened_t, bootstrap, student = (
        float(cost_table[method]["Coverage"])
        for method in ("Coarsened t", "Bootstrap-t", "Student's t")
    )
    width = float(cost_table["Coarsened t"]["Median width"])
    min_coverage = float(cost_table["Coarsened t"]["Minimum coverage"])
    readme = read_normalized_prose("README.md")
    assert (
        f"{coarsened_t:.1%} of the time, against {bootstrap:.1%} for the bootstrap-t and "
        f"{student:.1%} for Student's t. They are {width:.2f} times as wide"
    ) in readme
    assert f"{min_coverage:.1%} at worst on the RAND" in readme
    _, *standard_errors = cost_table["Monte Carlo SE ≤"].values()
    assert max(map(float, standard_errors)) < README_MAX_STANDARD_ERROR


def test_readme_tail_error_matches_calibration():
    overall = read_calibration("mean").sort_index().loc["evaluation set", "all", "Coarsened t"]
    assert (
        f"{overall['Relative error']:.2f} of the bootstrap-t's, with intervals "
        f"{overall['Median width']:.2f} times as wide"
    ) in read_normalized_prose("README.md")
    assert overall[["Relative error se", "Median width se"]].max() < README_MAX_STANDARD_ERROR


def test_readme_welch_comparison_matches_calibration():
    overall = read_calibration("difference").sort_index().loc["any", "all", "Coarsened t"]
    assert (
        f"{overall['Relative excess']:.2f} of Welch's, with intervals "
        f"{overall['Median width']:.2f} times as wide"
    ) in read_normalized_prose("README.md")
    assert overall[["Relative excess se", "Median width se"]].max() < README_MAX_STANDARD_ERROR


def test_readme_timings_match_benchmark():
    results = json.loads((ROOT / "benchmarks/results.json").read_text())
    batch, single = [
        record
        for record in results["posterior_comparisons"]
        if "plain density" in record["baseline"]
    ]
    microseconds = format_two_digits(batch["seconds"] * 1e6)
    batch_speedup = format_two_digits(batch["baseline_seconds"] / batch["seconds"])
    single_speedup = format_two_digits(single["baseline_seconds"] / single["seconds"])
    table_seconds = format_two_digits(results["other_jobs"]["Tables 1 to 4, one process"])
    assert (
        f"takes {microseconds} µs, which is {batch_speedup} times as fast as integrating each with "
        f"SciPy's `quad`. A single interval runs at {single_speedup} times the speed of `quad`. "
        f"Simulating all four tables takes {table_seconds} s"
    ) in read_normalized_prose("README.md")
