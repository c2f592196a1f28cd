"""Resolve `[Efron (1987)](references.md#efron1987)` to the entry with that key in the .bib file.

JupyterLab renders such a link, whereas it shows sphinxcontrib-bibtex's roles as raw text.
"""

from typing import Any

from docutils import nodes
from pybtex.database import Entry
from pybtex.style.formatting import plain
from pybtex.style.template import (
    Node,
    field,
    first_of,
    href,
    join,
    names,
    optional,
    sentence,
    tag,
    words,
)
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinxcontrib.bibtex.nodes import bibliography


def build_entry_template(*parts: Node) -> Node:
    """Return a template of the authors and year, a sentence for each of `parts`, and a link.

    The link is the entry's DOI or, if it has none, its URL.
    """
    authors = names("author", sep=", ", sep2=" and ", last_sep=" and ")
    authors_and_year = join[authors, " (", field("year"), ")."]
    sentences = [sentence[part] for part in parts]
    doi = field("doi", raw=True)
    doi_link = href(join["https://doi.org/", doi])[join["doi:", doi]]
    url = field("url", raw=True)
    link = first_of[optional[doi_link], optional[href(url)[url]]]
    return words[authors_and_year, *sentences, link]


class AuthorYearStyle(plain.Style):  # type: ignore[misc]
    """A bibliography style in which the year follows the authors. pybtex has no such style."""

    default_name_style = "lastfirst"

    def get_article_template(self, entry: Entry) -> Node:
        """Return the template for an `@article` entry."""
        pages = field("pages", apply_func=lambda text: str(text).replace("--", "–"))
        source = join[tag("em")[field("journal")], " ", field("volume"), ", ", pages]
        return build_entry_template(field("title"), source)

    def get_book_template(self, entry: Entry) -> Node:
        """Return the template for a `@book` entry."""
        edition = optional[words[field("edition"), "edition"]]
        return build_entry_template(tag("em")[field("title")], edition, field("publisher"))

    def get_techreport_template(self, entry: Entry) -> Node:
        """Return the template for a `@techreport` entry."""
        report_number = words[field("type"), field("number")]
        return build_entry_template(field("title"), report_number, field("institution"))


def register_citation_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Register each citation key as an anchor of the page, if `doctree` has the bibliography.

    MyST then resolves links to those keys, and warns of links to unknown ones.
    """
    if doctree.next_node(bibliography):
        citation_keys = app.env.domaindata["cite"]["bibdata"].data.entries
        anchors = app.env.metadata[app.env.docname]["myst_slugs"]
        # MyST's format is {slug: (line number, element id, title)}.
        anchors.update({key: (0, key, key) for key in citation_keys})


class CitationTargetTransform(SphinxPostTransform):
    """Copy each list item's ids to a target node: the LaTeX writer drops those of a list item."""

    default_priority = 6  # after sphinxcontrib-bibtex builds the list
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        for item in self.document.findall(nodes.list_item):
            if item["ids"]:
                item[0].insert(0, nodes.target(ids=item["ids"]))
