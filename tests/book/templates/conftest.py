"""The fixture that runs a template."""

import matplotlib.pyplot as plt
import pytest

from tests.helpers.templates import TemplateRunner


@pytest.fixture
def runner(tmp_path, monkeypatch):
    """A `TemplateRunner` that receives all displayed text, tables and figures."""
    runner = TemplateRunner(tmp_path)
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", runner.record_figure)
    monkeypatch.setattr("coarsened_book.display.text.display", runner.record_display)
    monkeypatch.setattr("coarsened_book.display.tables.display", runner.record_display)
    # These two settings only shorten the rendering time.
    monkeypatch.setitem(plt.rcParams, "figure.dpi", 20)
    monkeypatch.setitem(plt.rcParams, "figure.constrained_layout.use", False)
    return runner
