"""Read the prose of the book's pages."""

import json


def read_cells(notebook_path):
    """Return a notebook's cells as plain JSON, in which a text is a list of lines."""
    return json.loads(notebook_path.read_text(encoding="utf-8"))["cells"]


def get_outputs(cell, mime_type):
    """Return the text of each stored output of `cell` that has `mime_type`."""
    bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
    return ["".join(bundle[mime_type]) for bundle in bundles if mime_type in bundle]


def read_prose(page_path):
    """Return a Markdown file's text, or a notebook's Markdown cells and Markdown outputs."""
    if page_path.suffix == ".md":
        return page_path.read_text(encoding="utf-8")
    parts = []
    for cell in read_cells(page_path):
        if cell["cell_type"] == "markdown":
            parts.append("".join(cell["source"]))
        parts += get_outputs(cell, "text/markdown")
    return "\n".join(parts)
