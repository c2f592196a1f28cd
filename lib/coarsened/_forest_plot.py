"""The forest plot of a batch of posteriors."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import matplotlib.pyplot as plt
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import LogLocator

from coarsened._estimation.estimate import Estimand
from coarsened._formatting import format_estimand
from coarsened._inference.model import DEFAULT_TAIL, Model
from coarsened._plotting import POSTERIOR_COLOR
from coarsened._validation.batch_index import BatchIndex

_MAX_LABELED_INTERVALS = 150
_MAX_LABEL_WIDTH = 32  # characters per line
_NULL_VALUES = {Estimand.DIFFERENCE: 0, Estimand.RATIO: 1, Estimand.ODDS_RATIO: 1}


def plot_batch(model: Model, batch: BatchIndex, ax: Axes | None) -> Axes:
    """Draw the 95% interval of each element of `model` on `ax`, and return the axes.

    Each has a point at its estimate, or under a prior at its posterior median.
    """
    low, median, high = model.compute_limits(DEFAULT_TAIL, 0.5)
    null_value = _NULL_VALUES.get(model.estimate.estimand)
    return plot_intervals(
        labels=_build_labels(model, batch),
        centers=median if model.prior else model.estimate.value,
        intervals=np.column_stack([low, high]),
        axis_label=f"{format_estimand(model.estimate)}, θ",
        reference=None if null_value is None else ("No effect", null_value),
        ax=ax,
    )


def plot_intervals(
    labels: Sequence[str],
    centers: ArrayLike,
    intervals: ArrayLike,
    axis_label: str,
    reference: tuple[str, float] | None,
    ax: Axes | None = None,
) -> Axes:
    """Draw horizontal 95% intervals from top to bottom, and return the axes.

    Parameters
    ----------
    labels, centers, intervals : sequence
        The tick label, point estimate and ``(low, high)`` limits of each interval. The labels are
        omitted if there are more than 150. An infinite limit runs to the edge of the axes.
    axis_label : str
        The label of the x axis.
    reference : (str, float) or None
        The legend label and the x coordinate of a dashed vertical line.
    ax : Axes, optional
        By default, those of a new figure that is tall enough for `labels`.
    """
    is_labeled = len(labels) <= _MAX_LABELED_INTERVALS
    tick_labels = [textwrap.fill(label, _MAX_LABEL_WIDTH) for label in labels] if is_labeled else []
    if ax is None:
        height = _compute_figure_height(tick_labels) if is_labeled else 6
        size = plt.rcParams["figure.figsize"][0], height
        _, ax = plt.subplots(figsize=size, layout="constrained")

    y = np.arange(len(labels))
    limits = np.reshape(intervals, (-1, 2))
    point_color = POSTERIOR_COLOR if is_labeled else "#222222"
    ax.plot(centers, y, "o", color=point_color, markersize=6 if is_labeled else 2, zorder=3)
    ax.update_datalim(np.column_stack([limits.ravel(), y.repeat(2)]))
    if reference:
        name, value = reference
        ax.axvline(value, color="#808080", linestyle="--", linewidth=1, zorder=1, label=name)
        ax.update_datalim([(value, 0)])
    _format_x_axis(ax, axis_label)
    low, high = limits.clip(*ax.get_xlim()).T
    line_width = 2 if is_labeled else 0.6
    ax.hlines(y, low, high, color=POSTERIOR_COLOR, linewidth=line_width, label="95% interval")

    if is_labeled:
        ax.set_yticks(y, tick_labels, parse_math=False)
    else:
        ax.set(yticks=[], ylabel=f"{len(labels):,} intervals, in order")
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x")
    return ax


def _build_labels(model: Model, batch: BatchIndex) -> list[str]:
    """Return each element's label; or, if `batch` has none and its priors differ, its prior."""
    if not batch.labels and model.prior and not model.prior.is_shared:
        return [model.prior.select_elements([index]).label for index in range(batch.size)]
    labels: list[Any] = batch.to_pandas().tolist()
    return [", ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in labels]


def _compute_figure_height(tick_labels: Sequence[str]) -> float:
    """Return the height in inches at which the multiline `tick_labels` do not overlap."""
    max_line_count = max((label.count("\n") + 1 for label in tick_labels), default=1)
    row_height = 0.06 + 0.18 * max_line_count
    return 1.8 + row_height * len(tick_labels)


def _format_x_axis(ax: Axes, label: str) -> None:
    """Set the `label`, scale, tick format and limits of the x axis of `ax`, from its data limits.

    The scale is logarithmic if the data are positive and span more than a factor of 10, since one
    long interval would compress the others on a linear scale.
    """
    x_min, x_max = ax.dataLim.intervalx
    if 0 < 10 * x_min < x_max:
        label += ", on a log scale"
        tick_multiples = (1, 2, 5) if x_max < 100 * x_min else (1,)
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=tick_multiples))
        ax.minorticks_off()
    ax.xaxis.set_major_formatter(lambda x, _: f"{x:z,.10g}".replace("-", "−"))
    ax.set_xlabel(label, parse_math=False)
    ax.autoscale_view()
    ax.set_autoscalex_on(False)
