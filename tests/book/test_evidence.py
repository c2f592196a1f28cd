"""Links to evidence name a section, and alt text has no result that a rerun would leave stale."""

import re
from pathlib import Path

import pytest
import yaml

from tests.helpers.page_text import read_cells, read_prose
from tests.helpers.paths import CHAPTERS_DIRECTORY, ROOT

NOTEBOOK_PATHS = sorted(CHAPTERS_DIRECTORY.glob("*.ipynb"))
PAGE_PATHS = [*NOTEBOOK_PATHS, *sorted(CHAPTERS_DIRECTORY.glob("*.md"))]
TOC_PARTS = yaml.safe_load((ROOT / "_toc.yml").read_text())["parts"]
STUDY_CHAPTERS = {
    f"{Path(chapter['file']).name}.ipynb"
    for part in TOC_PARTS
    if part["caption"] in ("The coarsened t and its coverage", "Robustness and open questions")
    for chapter in part["chapters"]
}
# default.ipynb only defines the rules that the other chapters test.
EVIDENCE_CHAPTERS = (STUDY_CHAPTERS - {"default.ipynb"}) | {"report.ipynb", "speed.ipynb"}
# Every link on these pages supports a claim, whatever its target.
CLAIM_PAGES = {"discussion.ipynb", "when-not-to-use.ipynb"}
# These pages link to whole chapters, as further reading.
EXEMPT_PAGES = {"changelog.md"}
NOMINAL_LEVELS = {"0.95", "95%", "0.025", "2.5%", "0.975", "90%"}


def contains_chapter_title(link_text, chapter):
    """Return whether `link_text` contains the title of `chapter`, up to its first comma."""
    title = read_prose(CHAPTERS_DIRECTORY / chapter).splitlines()[0].removeprefix("# ")
    short_title = title.split(",")[0]
    return short_title.lower() in " ".join(link_text.lower().split())


@pytest.mark.parametrize(
    "page_path",
    [path for path in PAGE_PATHS if path.name not in EXEMPT_PAGES],
    ids=lambda path: path.stem,
)
def test_evidence_links_have_anchors(page_path):
    links_without_anchor = re.findall(r"\[([^][]+)\]\(([\w-]+\.ipynb)\)", read_prose(page_path))
    invalid_links = [
        (link_text, chapter)
        for link_text, chapter in links_without_anchor
        if (chapter in EVIDENCE_CHAPTERS or page_path.name in CLAIM_PAGES)
        and not contains_chapter_title(link_text, chapter)
    ]
    assert invalid_links == []


@pytest.mark.parametrize("notebook_path", NOTEBOOK_PATHS, ids=lambda path: path.stem)
def test_alt_text_quotes_only_nominal_levels(notebook_path):
    for cell in read_cells(notebook_path):
        alt_text = cell["metadata"].get("mystnb", {}).get("image", {}).get("alt", "")
        numbers = re.findall(r"\d+\.\d+%?|\d+%|per cent", alt_text)
        assert set(numbers) <= NOMINAL_LEVELS, alt_text
