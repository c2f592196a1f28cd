"""The figures of coverage against n, for the front page and the mean and median chapters."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

import coarsened_book as book
from coarsened import paper
from coarsened_book.reproduction.comparison import LABELS, compare_with_paper

_LINE_STYLES = {"exponential": "--", "lognormal": "-.", "coarsened": "-"}


def plot_coverage(results: pd.DataFrame, zoom_limits: tuple[float, float]) -> None:
    """Plot the coverage in `results` (Table 2 or 3) against n, in one column per population.

    The y axis spans 0 to 1 in the top row, and `zoom_limits` in the bottom row.
    """
    cells = compare_with_paper(results).query("measure == 'coverage'")
    figure, axes = plt.subplots(
        2, 3, sharex=True, sharey="row", figsize=(book.WIDTH, 5.2), height_ratios=[3, 2]
    )
    for (full_ax, zoom_ax), truth in zip(axes.T, paper.TRUTHS, strict=True):
        for ax in full_ax, zoom_ax:
            _plot_panel(ax, cells[cells["truth"] == truth])
        full_ax.set(title=f"{LABELS[truth]} data", ylim=(0, 1))
        zoom_ax.set(xlabel="Sample size, n", ylim=zoom_limits)
    axes[0, 0].set_ylabel("Coverage")
    axes[1, 0].set_ylabel("Coverage, enlarged")
    _add_paper_legend_entry(axes[0, 0])
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def plot_misspecified_coverage(results: pd.DataFrame) -> None:
    """Plot the Lognormal and coarsened coverage on Exponential data in `results` (Table 2)."""
    cells = compare_with_paper(results).query("measure == 'coverage' and truth == 'exponential'")
    labels = {"coarsened": "Coarsened posterior", "lognormal": "Misspecified model (Lognormal)"}
    _, ax = plt.subplots(figsize=(book.WIDTH, 2.7))
    for method, label in labels.items():
        _plot_method(ax, cells, method, label)
    _add_paper_legend_entry(ax)
    _format_axes(ax)
    ax.set(
        title="Coverage of 95% intervals for the mean of Exponential data",
        xlabel="Sample size, n",
        ylabel="Coverage",
        ylim=(0, 1.02),
        yticks=[0, 0.25, 0.5, 0.75, 0.95],
    )
    ax.legend(loc="lower left")


def _add_paper_legend_entry(ax: Axes) -> None:
    """Add an empty series to `ax`, as the legend entry for the published values."""
    ax.plot([], "o", color=book.COLOURS["paper"], markerfacecolor="none", label="Paper")


def _plot_method(ax: Axes, cells: pd.DataFrame, method: str, label: str) -> None:
    """Plot the `cells` of `method` on `ax`: recomputed values as a line, published as circles."""
    rows = cells[cells["method"] == method]
    color = book.COLOURS[method]
    ax.plot(rows["n"], rows["recomputed"], _LINE_STYLES[method], color=color, label=label)
    ax.plot(rows["n"], rows["paper"], "o", color=color, markerfacecolor="none")


def _plot_panel(ax: Axes, cells: pd.DataFrame) -> None:
    """Plot one population's `cells` on `ax`, for every method."""
    for method in _LINE_STYLES:
        label = LABELS[method] if method == "coarsened" else f"{LABELS[method]} model"
        _plot_method(ax, cells, method, label)
    _format_axes(ax)


def _format_axes(ax: Axes) -> None:
    """Draw the nominal coverage on `ax`, and put the paper's sample sizes on a log x axis."""
    book.reference_line(ax)
    ax.set_xscale("log")
    ax.set_xticks(paper.SIZES, map(str, paper.SIZES))
    ax.minorticks_off()
