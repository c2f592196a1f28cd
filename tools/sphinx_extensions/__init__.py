"""The book's Sphinx extension. Each module adds one feature, and `setup` registers them all."""

import os

from pybtex.plugin import register_plugin
from sphinx.application import Sphinx

from . import api_links, build_metadata, citations, downloads, search, solutions, supplement


def setup(app: Sphinx) -> None:
    """Register the event handlers and transforms of every module with `app`.

    Handlers of one event run in ascending order of `priority`, whose default is 500.
    """
    app.connect("viewcode-follow-imported", api_links.get_defining_module)
    app.connect(
        "doctree-read", api_links.add_attribute_source_links, priority=600
    )  # after viewcode
    app.connect("missing-reference", api_links.resolve_public_name)

    app.add_config_value("executed_notebook_directory", os.environ.get("BOOK_OUTPUTS", ""), "env")
    app.connect("config-inited", build_metadata.configure_build_metadata)
    app.connect("source-read", build_metadata.read_executed_notebook)

    register_plugin("pybtex.style.formatting", "author-year", citations.AuthorYearStyle)
    app.connect("doctree-read", citations.register_citation_anchors)
    app.add_post_transform(citations.CitationTargetTransform)

    app.connect("html-page-context", downloads.add_install_button, priority=600)  # after the theme
    app.connect("build-finished", downloads.rewrite_notebook_links)

    app.connect("build-finished", search.write_search_index)

    app.add_post_transform(solutions.SolutionOrderTransform)

    app.add_post_transform(supplement.LatexOutputTransform)
    app.connect("config-inited", supplement.override_latex_config, priority=900)
