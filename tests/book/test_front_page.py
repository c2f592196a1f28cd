"""The front page's verdicts match the report and the errata, and the README has its figure."""

import base64
import re

import pytest

from tests.helpers.page_text import get_outputs, read_cells, read_prose
from tests.helpers.paths import CHAPTERS_DIRECTORY, ROOT


def read_front_page_verdict(chapter):
    """Return the verdict in the row of the front page's table that links to `chapter`."""
    prose = read_prose(CHAPTERS_DIRECTORY / "index.ipynb")
    (verdict,) = re.findall(rf"\]\({chapter}\.ipynb\) \| (.*) \|", prose)
    return verdict


def read_report_verdicts(caption_prefix, label=""):
    """Return the report's verdicts in tables with `caption_prefix`, for rows containing `label`."""
    verdicts = []
    for cell in read_cells(CHAPTERS_DIRECTORY / "report.ipynb"):
        for html in get_outputs(cell, "text/html"):
            if f'class="book-caption">{caption_prefix}' in html:
                verdicts += re.findall(rf"{label}.*>([^<>]*)</td></tr>", html)
    return verdicts


def format_reproduced_count(verdicts):
    """Return "k of n", where k of the n `verdicts` are "reproduced"."""
    return f"{verdicts.count('reproduced')} of {len(verdicts)}"


@pytest.mark.parametrize(
    ("table", "chapter"), [(1, "mean-variance"), (2, "mean"), (3, "median"), (4, "median")]
)
def test_table_counts_match_report(table, chapter):
    expected = format_reproduced_count(read_report_verdicts(f"Table {table},"))
    assert re.search(rf"Table {table}: {expected}\b", read_front_page_verdict(chapter))


def test_power_count_matches_report():
    expected = format_reproduced_count(read_report_verdicts("Simulation results", "KS power"))
    assert f" {expected} powers reproduced" in read_front_page_verdict("model-checking")


def test_misprint_counts_match_errata():
    chapters = {"2.3": "mean-variance", "3.1": "method", "4.1": "mean", "4.2": "median"}
    sections = re.findall(r"\((\d\.\d)\) \|", read_prose(CHAPTERS_DIRECTORY / "errata.md"))
    assert set(sections) == set(chapters)
    for section, chapter in chapters.items():
        assert f" {sections.count(section)} misprint" in read_front_page_verdict(chapter)


def test_readme_figure_matches_front_page_output():
    (cell,) = [
        cell
        for cell in read_cells(CHAPTERS_DIRECTORY / "index.ipynb")
        if "readme-figure" in cell["metadata"].get("tags", [])
    ]
    (encoded_png,) = get_outputs(cell, "image/png")
    is_current = (ROOT / "_static/table2-coverage.png").read_bytes() == base64.b64decode(
        encoded_png
    )
    assert is_current, "table2-coverage.png is stale. Run `make refresh CHAPTER=index`."
