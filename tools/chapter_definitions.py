"""Load the functions that a chapter defines, for tests and benchmarks."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat

CHAPTERS_DIRECTORY = Path(__file__).parents[1] / "chapters"


def load_definitions(chapter: str) -> SimpleNamespace:
    """Execute the cells tagged "definitions" in chapters/`chapter`.ipynb; return their globals."""
    namespace: dict[str, Any] = {}
    notebook = nbformat.read(CHAPTERS_DIRECTORY / f"{chapter}.ipynb", as_version=4)
    for cell in notebook.cells:
        if "definitions" in cell.metadata.get("tags", []):
            exec(cell.source, namespace)
    return SimpleNamespace(**namespace)
