"""Show a solution's output before its code, and omit the `book.say` calls from that code."""

import ast
from functools import partial
from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform


def remove_say_calls(source: str) -> str:
    """Return the Python code `source` without its top-level `book.say(...)` statements."""
    lines = source.splitlines()
    for statement in reversed(ast.parse(source).body):
        if ast.unparse(statement).startswith("book.say("):
            del lines[statement.lineno - 1 : statement.end_lineno]
    return "\n".join(lines).strip()


def has_class(node: nodes.Node, class_name: str) -> bool:
    """Return whether `node` is an element with the class `class_name`."""
    return isinstance(node, nodes.Element) and class_name in node["classes"]


class SolutionOrderTransform(SphinxPostTransform):
    """Move the input of each cell tagged "solution" after its output."""

    default_priority = 200  # after MyST-NB collapses the cell, which requires the input first

    def run(self, **kwargs: Any) -> None:
        for cell in list(self.document.findall(partial(has_class, class_name="tag_solution"))):
            cell_input = cell.next_node(partial(has_class, class_name="cell_input"))
            parent = cell_input.parent
            parent.remove(cell_input)
            if source := remove_say_calls(cell_input.astext()):
                cell_input[:] = [nodes.literal_block(source, source, language="ipython3")]
                parent.append(cell_input)
