"""Make the links in downloaded notebooks absolute, and add Install to the download menu."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

# The target of a Markdown link to another page, to an anchor, or to both.
RELATIVE_LINK_PATTERN = re.compile(
    r"\]\((?=[\w#])(?:(?P<page>[\w-]+)\.(?:md|ipynb))?(?:#(?P<anchor>[^)\s]+))?\)"
)


def add_install_button(
    app: Sphinx,
    page_name: str,
    template_name: str,
    context: dict[str, Any],
    doctree: nodes.document | None,
) -> None:
    """Add a link to the Install page to the download menu in a notebook page's `context`."""
    if context.get("page_source_suffix") != ".ipynb":
        return
    [menu] = [group for group in context["header_buttons"] if group["label"] == "download-buttons"]
    menu["buttons"].append(
        {
            "type": "link",
            "url": context["pathto"]("chapters/install"),
            "text": "Install",
            "tooltip": "What the notebook needs to run",
            "icon": "fas fa-box-open",
            "label": "install-button",
        }
    )


def format_absolute_link(app: Sphinx, chapter_name: str, link: re.Match[str]) -> str:
    """Return `](url)` for `link`, a match of `RELATIVE_LINK_PATTERN` in chapter `chapter_name`."""
    docname = f"chapters/{link['page'] or chapter_name}"
    url = f"{app.config.html_baseurl.rstrip('/')}/{docname}.html"
    anchor = link["anchor"]
    # A heading's Markdown slug can differ from its id in the HTML page.
    headings = app.env.metadata[docname].get("myst_slugs", {})
    if anchor in headings:
        _line_number, anchor, _title = headings[anchor]
    return f"]({url}#{anchor})" if anchor else f"]({url})"


def rewrite_notebook_links(app: Sphinx, exception: Exception | None) -> None:
    """Make the relative links in each downloadable notebook absolute, if `html_baseurl` is set.

    Links in code cells are rewritten too, so that they stay valid when the notebook is rerun.
    """
    if not app.config.html_baseurl:
        return
    for path in Path(app.outdir).glob("_sources/chapters/*.ipynb"):
        format_link = partial(format_absolute_link, app, path.stem)
        path.write_text(RELATIVE_LINK_PATTERN.sub(format_link, path.read_text()))
