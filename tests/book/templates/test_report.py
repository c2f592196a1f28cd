"""`Report` and `Analysis` used directly, and the API page that documents them."""

import doctest
import re

import pandas as pd
import pytest

import coarsened as cb
import coarsened_book as book
from tests.helpers.paths import CHAPTERS_DIRECTORY
from tests.helpers.templates import STAYS, read_cells


def test_noting_ignores_error_message():
    with pytest.raises(cb.DataError) as caught:
        cb.mean([1.5, 2.5])
    error = caught.value
    error.args = ("Reworded.",)
    error.reason = ("Reworded", "Reworded.")
    report = book.Report()
    with report.noting("the mean", optional=True):
        raise error
    assert report.refused == {"the mean": "there are too few values"}


def test_state_preserves_capitals_in_name():
    report = book.Report()
    report.add("the stay in ICU", cb.from_estimate(3, se=1))
    assert report.state("the stay in ICU").startswith("The stay in ICU was")


def test_report_docstring_example_passes_without_globals():
    docstrings = doctest.DocTestFinder().find(book.Report, globs={})
    (example,) = [docstring for docstring in docstrings if docstring.examples]
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


def test_analysis_properties_are_read_only():
    analysis = book.Analysis(book.stored("data/epilepsy.csv"), "seizures", group="treatment")
    with pytest.raises(AttributeError):
        analysis.rows = analysis.rows.head()
    analysis.groups.clear()
    assert analysis.groups == ["placebo", "progabide"]


def test_each_group_raises_without_group_column():
    analysis = book.Analysis(book.stored("data/epilepsy.csv"), "seizures")
    with pytest.raises(ValueError, match="requires a `group` column"):
        analysis.each_group(cb.mean)


def test_each_group_names_refused_group_in_compare_order(tmp_path):
    path = tmp_path / "data.csv"
    data = pd.DataFrame({"y": [1, 2, 4, *STAYS], "arm": ["treated"] * 3 + ["control"] * 12})
    data.to_csv(path, index=False)
    analysis = book.Analysis(path, "y", group="arm", compare=("treated", "control"))
    posteriors = analysis.each_group(lambda by: cb.mean(data.y.array, by=by, nan_policy="omit"))
    assert list(analysis.refused) == ["group “treated”"]
    assert list(posteriors) == ["control"]
    assert posteriors["control"].estimate == pytest.approx(7.75)


@pytest.mark.parametrize("refused", [{}, {"the mean": "there are too few values"}])
def test_table_displays_without_results(refused, monkeypatch):
    displayed = []
    monkeypatch.setattr("coarsened_book.display.tables.display", displayed.append)
    report = book.Report()
    report.refused |= refused
    report.table("Caption.")
    assert displayed[0].data.count("<td>–</td>") == 2 * len(refused)


@pytest.mark.parametrize(
    "template",
    [
        "your-data",
        "two-groups",
        "many-groups",
        "cost-effectiveness",
        "published-figures",
        "planning",
        "larger-studies",
    ],
)
def test_api_page_documents_names_used_by_template(template):
    source = "\n".join(cell.source for cell in read_cells(template) if cell.cell_type == "code")
    used_names = set(re.findall(r"\b(?:book|text)\.\w+", source))
    api_page = (CHAPTERS_DIRECTORY / "api-templates.md").read_text()
    autodoc_entries = re.findall(r":: coarsened[._]([\w.]+)", api_page)
    constants = re.findall(r"^\| `(book\.\w+)`", api_page, flags=re.MULTILINE)
    assert used_names <= {*autodoc_entries, *constants}
