"""Checks of the stored notebooks that nbval does not make."""

import json
import re
from functools import cache
from itertools import pairwise

import nbformat
import pytest
from pybtex.database import parse_file

from tests.helpers.paths import CHAPTERS_DIRECTORY, ROOT
from tools.sphinx_extensions.downloads import RELATIVE_LINK_PATTERN

NOTEBOOK_PATHS = sorted(CHAPTERS_DIRECTORY.glob("*.ipynb"))
MACHINE_SPECIFIC_PATTERN = re.compile(
    r"(?<![\w.])/(home|Users|root|tmp|work|usr)/|site-packages| at 0x"
)


@cache
def read_cells(path):
    """Return the cells of the notebook at `path`."""
    return nbformat.read(path, as_version=4).cells


@pytest.fixture(params=NOTEBOOK_PATHS, ids=lambda path: path.stem)
def cells(request):
    return read_cells(request.param)


def get_outputs(cells):
    """Return the outputs of all `cells`, in order."""
    return [output for cell in cells for output in cell.get("outputs", [])]


def is_figure(output):
    return "image/png" in output.get("data", {})


def test_toc_lists_every_page():
    toc_entries = re.findall(r"chapters/(\S+)", (ROOT / "_toc.yml").read_text())
    page_paths = [*NOTEBOOK_PATHS, *CHAPTERS_DIRECTORY.glob("*.md")]
    assert sorted(toc_entries) == sorted(path.stem for path in page_paths)


def test_citations_match_bibliography():
    prose = [path.read_text() for path in CHAPTERS_DIRECTORY.glob("*.md")]
    for path in NOTEBOOK_PATHS:
        cells = read_cells(path)
        prose += [cell.source for cell in cells if cell.cell_type == "markdown"]
        prose += [output.get("data", {}).get("text/markdown", "") for output in get_outputs(cells)]
    citations = re.findall(r"\[([^][]+)\]\(references\.md#(\w+)\)", "\n".join(prose))
    entries = parse_file(CHAPTERS_DIRECTORY / "references.bib").entries
    assert {key for _, key in citations} == set(entries)
    for text, key in citations:
        assert re.findall(r"\d{4}", text) in ([], [entries[key].fields["year"]]), text


def test_execution_counts_are_consecutive(cells):
    execution_counts = [cell.execution_count for cell in cells if cell.cell_type == "code"]
    assert execution_counts == list(range(1, len(execution_counts) + 1))


def test_cells_have_no_nbval_exemption(cells):
    assert not re.findall(r"nbval[-_]\w+|raises-exception", json.dumps(cells), flags=re.IGNORECASE)


def test_outputs_have_no_errors_or_machine_specific_text(cells):
    for output in get_outputs(cells):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        if not is_figure(output):
            assert not MACHINE_SPECIFIC_PATTERN.search(json.dumps(output))


def test_tables_use_book_style(cells):
    # pandas' own HTML hides rows from nbval, and is omitted from the PDF.
    for output in get_outputs(cells):
        assert 'class="dataframe"' not in str(output.get("data"))


def test_figures_have_caption_and_alt_text(cells):
    for cell in cells:
        if any(map(is_figure, cell.get("outputs", []))):
            options = cell.metadata.get("mystnb", {})
            assert options.get("figure", {}).get("caption"), cell.source
            assert options.get("image", {}).get("alt"), cell.source
            assert len(cell.outputs) == 1, cell.source


def test_exercises_have_executed_solutions(cells):
    for cell, next_cell in pairwise([*cells, nbformat.v4.new_markdown_cell()]):
        if cell.cell_type == "markdown" and "**Exercise" in cell.source:
            assert cell.source.count("**Exercise") == 1, cell.source
            assert "solution" in next_cell.metadata.get("tags", []), cell.source
            assert next_cell.outputs, cell.source


def test_markdown_has_no_syntax_unsupported_by_jupyterlab(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert not re.findall(r"\{[a-z:]+\}`|```\{|:::|(?<!<span>)\\\$", prose)


def test_output_links_are_literals_in_code(cells):
    """Only literal links are made absolute in a download, so others would break on a rerun."""
    markdown = [output.get("data", {}).get("text/markdown", "") for output in get_outputs(cells)]
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    output_links = RELATIVE_LINK_PATTERN.findall("".join(markdown))
    code_links = RELATIVE_LINK_PATTERN.findall("".join(code))
    assert set(output_links) <= set(code_links)
