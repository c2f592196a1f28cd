"""Add the cross-references and source links that Sphinx omits from the API pages."""

from pkgutil import resolve_name

from docutils.nodes import Element
from sphinx.addnodes import desc, desc_signature, pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.ext.viewcode import viewcode_anchor


def resolve_public_name(
    app: Sphinx, env: BuildEnvironment, reference: pending_xref, link_text: Element
) -> Element | None:
    """Return a link with `link_text` to the API entry that `reference` names, or None.

    The target is looked up in `coarsened`, so that `Posterior` and `cb.mean(y)` resolve in the
    docstrings of every module.
    """
    if reference.get("refdomain") != "py":
        return None
    name = reference["reftarget"].removeprefix("cb.").partition("(")[0]
    return env.get_domain("py").resolve_xref(
        env, reference["refdoc"], app.builder, "obj", f"coarsened.{name}", reference, link_text
    )


def get_defining_module(app: Sphinx, module_name: str, qualified_name: str) -> str:
    """Return the name of the module that defines `qualified_name`, which `module_name` exports.

    For a class member this is the class's module, because a property has no `__module__`.
    """
    top_level_name = qualified_name.partition(".")[0]
    return resolve_name(f"{module_name}:{top_level_name}").__module__


def add_attribute_source_links(app: Sphinx, doctree: Element) -> None:
    """Link each attribute in `doctree` to its class's source, since it has no `def` to link to."""
    for entry in doctree.findall(desc):
        for signature in entry.findall(desc_signature):
            if not signature.next_node(viewcode_anchor):
                signature += entry.next_node(viewcode_anchor).deepcopy()
