"""`Posterior.plot` on a batch."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from tests.helpers.samples import fit_proportion


def read_plot(posterior):
    """Return the axes of `posterior.plot`, its tick labels, and its intervals in shape (2, k)."""
    ax = posterior.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    intervals = np.array(ax.collections[0].get_segments())[:, :, 0].T
    return ax, [label.get_text() for label in ax.get_yticklabels()], intervals


def test_plot_draws_labelled_intervals_as_plain_text():
    estimates = pd.Series({r"from $5 to $\x": 3.0, "other": 5.0})
    posterior = cb.from_estimate(estimates, se=1)
    ax, labels, intervals = read_plot(posterior)
    assert labels == list(estimates.index)
    assert_allclose(intervals, posterior.interval())
    assert_allclose(ax.lines[0].get_xdata(), estimates)


def test_plot_labels_sensitivity_analysis_by_prior():
    posterior = cb.from_estimate(2, se=1, prior=stats.norm(0, [1, 3]))
    ax, labels, _ = read_plot(posterior)
    assert labels == ["norm(loc=0, scale=1)", "norm(loc=0, scale=3)"]
    assert_allclose(ax.lines[0].get_xdata(), [1, 1.8], rtol=1e-6)


def test_plot_extends_infinite_limit_to_edge():
    ax, _, intervals = read_plot(cb.ratio(fit_proportion([4, 6], 20), fit_proportion([0, 5], 20)))
    assert intervals[1, 0] == ax.get_xlim()[1]
    assert list(ax.lines[1].get_xdata()) == [1, 1]
