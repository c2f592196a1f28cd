"""Index the text of each section and API entry, for tools/templates/search.html.

Sphinx's own search ranks whole pages, and shows their code as the excerpt.
"""

import json
import re
from collections.abc import Iterator
from typing import TypedDict

from bs4 import BeautifulSoup, Tag
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx

EXCLUDED_SELECTOR = "pre, script, style, summary, div.math, .sliders, .headerlink, .rubric"
UNICODE_BY_LATEX_COMMAND = (
    tex2unichar.mathalpha | tex2unichar.mathbin | tex2unichar.mathrel | tex2unichar.mathord
)


class SearchRecord(TypedDict):
    """A section or API entry in the search index."""

    url: str
    name: str  # an API entry's qualified name; empty for a section
    title: str
    chapter: str
    text: str


def convert_math_to_unicode(latex: str) -> str:
    r"""Return the inline formula `latex`, delimited by \( and \), as Unicode text.

    Returns an ellipsis if the formula has markup with no Unicode equivalent.
    """
    text = latex[2:-2]
    text = re.sub(
        r"\\([A-Za-z]+)", lambda match: UNICODE_BY_LATEX_COMMAND.get(match[1], match[0]), text
    )
    text = re.sub(r"\\hat ?(\w)", "\\1\N{COMBINING CIRCUMFLEX ACCENT}", text)
    text = re.sub(r"\^2(?![\d.])", "²", text)
    text = text.replace("{,}", ",")
    return "…" if re.search(r"[\\{}^_]", text) else text


def find_heading(section: Tag) -> Tag:
    """Return the first heading or API signature in `section`."""
    return section.select("h1, h2, h3, h4, h5, h6, dt", limit=1)[0]


def parse_searchable_article(html: str) -> BeautifulSoup:
    """Return the <article> of the page `html`, without code and with inline math as text."""
    start = html.index("<article")
    end = html.rindex("</article>")
    article = BeautifulSoup(html[start:end], "html.parser")
    for element in article.select(EXCLUDED_SELECTOR):
        element.extract()
    for formula in article.select("span.math"):
        formula.replace_with(convert_math_to_unicode(formula.text))
    for cell in article.select("th:not(:empty), td:not(:empty)"):
        cell.append("; ")
    return article


def extract_search_records(page_url: str, html: str) -> Iterator[SearchRecord]:
    """Yield a record for each section and API entry in `html`, the page at `page_url`."""
    sections = parse_searchable_article(html).select("section[id], dl.py:has(> dt[id])")
    chapter_title = find_heading(sections[0]).text
    # In reverse order a subsection is extracted before its parent, so no text is indexed twice.
    for section in reversed(sections):
        section.extract()
        heading = find_heading(section).extract()
        api_name = str(heading.get("id", ""))
        yield SearchRecord(
            url=f"{page_url}#{api_name or section['id']}",
            name=api_name,
            title=api_name.removeprefix("coarsened.") or heading.text,
            chapter=chapter_title,
            text=" ".join(section.text.split()),
        )


def write_search_index(app: Sphinx, exception: Exception | None) -> None:
    """Write the records of all pages to sections.js, unless the build raised `exception`."""
    if exception or app.builder.name != "html":
        return
    records: list[SearchRecord] = []
    for docname in sorted(app.env.found_docs):
        page_url = app.builder.get_target_uri(docname)
        records += extract_search_records(page_url, (app.outdir / page_url).read_text())
    # The index is a script, because a page with a file: URL cannot fetch JSON.
    (app.outdir / "sections.js").write_text(f"var sections = {json.dumps(records)};")
