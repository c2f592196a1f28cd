"""Execution of the template notebooks with other settings and data than their examples."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from matplotlib.legend import Legend

from tests.helpers.paths import CHAPTERS_DIRECTORY

# A label that contains HTML, Markdown and maths syntax.
MARKUP_LABEL = r"<b>*net*_cost_ $x^$ \(y\) &amp; [a](b) `c`"
STAYS = [2, 3, 3, 4, 4, 4, 5, 6, 8, 9, 14, 31]


@dataclass(frozen=True)
class TemplateOutput:
    """What one run of a template displayed, as a browser renders it, and its variables."""

    text: str  # the report's paragraphs
    rows: dict[str, list[str]]  # the cells of each table row, by row label
    figure_texts: list[str]
    legends: list[list[str]]  # the legend entries of each figure
    variables: dict[str, Any]


class TemplateRunner:
    """Runs templates in this process, writing their input files to `directory`.

    The `runner` fixture redirects `display` to `record_display`, and `plt.show` to `record_figure`.
    """

    def __init__(self, directory: Path):
        self._directory = directory
        self._clear_records()

    def record_display(self, display_object):
        """Record the source of an IPython `HTML` or `Markdown` object."""
        self._displayed.append(display_object.data)

    def record_figure(self):
        """Render the current figure, record its text and legend entries, and close it."""
        figure = plt.gcf()
        figure.canvas.draw()  # raises if a label is wrongly parsed as maths
        self._figure_texts.extend(text.get_text() for text in figure.findobj(plt.Text))
        legends = figure.findobj(Legend)
        self._legends.append([text.get_text() for legend in legends for text in legend.texts])
        plt.close("all")

    def run_template(
        self,
        template,
        data=None,
        *,
        section="# Settings\n",
        file_name="data.csv",
        extra_code="",
        **settings,
    ):
        """Run one section of the notebook named `template`, and return a `TemplateOutput`.

        The section's settings cell starts with `section`. After that cell, `settings` override its
        variables and `extra_code` runs. Any `data` are saved as `file_name`, which becomes FILE.
        """
        if data is not None:
            settings["FILE"] = self._write_data(data, file_name)
            settings.setdefault("UNITS", None)  # the example's units are for another column
        self._clear_records()
        variables = {}
        for source in _read_section_sources(template, section):
            exec(source, variables)
            if source.startswith(section):
                assert set(settings) <= set(variables), "A setting is not in the settings cell."
                variables |= settings
                exec(extra_code, variables)
        return self._build_output(variables)

    def run_one_group(self, data, **settings):
        """Run your-data.ipynb on `data`."""
        return self.run_template("your-data", data, **settings)

    def run_two_groups(self, a, b, labels=("new", "old"), extra_columns=None, **settings):
        """Run two-groups.ipynb on the outcomes `a` and `b` of two arms named by `labels`."""
        data = {"y": [*a, *b], "arm": [labels[0]] * len(a) + [labels[1]] * len(b)}
        data |= extra_columns or {}
        defaults = {"OUTCOME": "y", "UNITS": "€", "ARM": "arm", "COMPARE": labels, "CLUSTER": None}
        return self.run_template("two-groups", data, **defaults | settings)

    def run_paired(self, data, **settings):
        """Run the paired section of two-groups.ipynb, by default on columns "a" and "b"."""
        settings = {"AFTER": "a", "BEFORE": "b"} | settings
        return self.run_template("two-groups", data, section="# Settings for paired", **settings)

    def run_many_groups(self, data, **settings):
        """Run many-groups.ipynb, by default on column "y" grouped by "g"."""
        defaults = {"COLUMN": "y", "UNITS": "", "GROUP": "g", "CONTRAST": None, "CLUSTER": None}
        return self.run_template("many-groups", data, **defaults | settings)

    def run_small_groups(self, data, **settings):
        """Run the empirical Bayes section of many-groups.ipynb on column "y" grouped by "g"."""
        settings = {"COLUMN": "y", "GROUP": "g"} | settings
        return self.run_template("many-groups", data, section="# Settings for small", **settings)

    def run_cost_effectiveness(self, data, **settings):
        """Run cost-effectiveness.ipynb, by default on arms 1 and 0 without covariates."""
        defaults = {"COMPARE": (1, 0), "UNITS": {"cost": "€"}, "COVARIATES": []}
        return self.run_template("cost-effectiveness", data, **defaults | settings)

    def run_published(self, topic, **settings):
        """Run the section of published-figures.ipynb that is headed "Settings for `topic`"."""
        return self.run_template("published-figures", section=f"# Settings for {topic}", **settings)

    def _clear_records(self):
        self._displayed = []
        self._figure_texts = []
        self._legends = []

    def _write_data(self, data, file_name):
        """Save `data` as CSV or xlsx, by the suffix of `file_name`, and return the path."""
        path = self._directory / file_name
        if path.suffix == ".xlsx":
            pd.DataFrame(data).to_excel(path, index=False)
        else:
            pd.DataFrame(data).to_csv(path, index=False)
        return path

    def _build_output(self, variables):
        """Return the records as a `TemplateOutput`, asserting that no NaN or None is displayed."""
        html = "".join(
            source if source.startswith("<div") else MarkdownIt().render(source)
            for source in self._displayed
        )
        soup = BeautifulSoup(html, "html.parser")
        assert not re.search(r"\b(nan|None|inf)\b", soup.text), soup.text
        rows = [[cell.text for cell in row.select("th, td")] for row in soup.select("tbody tr")]
        return TemplateOutput(
            text=" ".join(word for quote in soup("blockquote") for word in quote.text.split()),
            rows={row[0]: row[1:] for row in rows},
            figure_texts=self._figure_texts,
            legends=self._legends,
            variables=variables,
        )


def read_cells(template):
    """Return the cells of the notebook named `template`."""
    return nbformat.read(CHAPTERS_DIRECTORY / f"{template}.ipynb", as_version=4).cells


def _read_section_sources(template, section):
    """Yield the code of `template` before its first settings cell, and then that of `section`."""
    is_selected = True
    for cell in read_cells(template):
        if cell.source.startswith("### Does"):  # a simulation, which uses no settings
            return
        if cell.cell_type != "code" or "solution" in cell.metadata.get("tags", []):
            continue
        if cell.source.startswith("# Settings"):
            is_selected = cell.source.startswith(section)
        if is_selected:
            yield cell.source


def parse_suggested_options(error):
    """Return the values of READING that are suggested by `error`, from `pytest.raises`."""
    literals = re.findall(r"READING = (\{.*\})", str(error.value))
    return [ast.literal_eval(literal) for literal in literals]


def make_trial(patients_per_arm=40):
    """Return a trial with no treatment effect, in which arm 1 has the higher baseline `start`."""
    rng = np.random.default_rng(2)
    arm = np.repeat([1, 0], patients_per_arm)
    start = rng.normal(0.5 + 0.1 * arm, 0.15)
    qaly = start + rng.normal(0, 0.05, arm.size)
    cost = rng.lognormal(8 - qaly, 0.4)
    return pd.DataFrame({"arm": arm, "start": start, "qaly": qaly, "cost": cost})
