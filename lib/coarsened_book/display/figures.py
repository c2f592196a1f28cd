"""The Matplotlib style, and the color of each method."""

from pathlib import Path

import matplotlib as mpl
from cycler import cycler
from matplotlib import style
from matplotlib.axes import Axes

# Okabe and Ito's palette, with Tol's wine replacing a yellow that has too little contrast on white.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PINK = "#CC79A7"
SKY = "#56B4E9"
WINE = "#882255"
BLACK = "#222222"
GREY = "#808080"

PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, WINE, BLACK)

# Two methods have the same color only if they never appear in the same figure.
COLOURS = {
    "coarsened": BLUE,
    "plug-in": SKY,
    "paper": BLACK,
    "truth": BLACK,
    # Parametric models
    "exponential": VERMILION,
    "lognormal": GREEN,
    "mixture": PINK,
    "parametric": ORANGE,
    "halfway": WINE,
    # Frequentist intervals
    "exact": BLACK,
    "wald": ORANGE,
    "score": PINK,
    "t": ORANGE,
    "welch": ORANGE,
    "delta": ORANGE,
    "bca": PINK,
    "bootstrap-t": VERMILION,
    "percentile": WINE,
    "cox": GREEN,
    "angus": WINE,
    "naive": GREY,
    # Other likelihoods, and nonparametric Bayes
    "fixed-variance": ORANGE,
    "bootstrap-likelihood": PINK,
    "empirical-likelihood": WINE,
    "bayesian-bootstrap": PINK,
    "dirichlet-process": WINE,
    # Stopping rules
    "obrien-fleming": VERMILION,
    "posterior-probability": BLUE,
    # The components of one posterior
    "prior": GREY,
    "likelihood": ORANGE,
    "posterior": BLUE,
}

WIDTH = 7.0  # inches; the text of a wider figure is too small on a phone


def use_style() -> None:
    """Apply the book's style to Matplotlib's global `rcParams`."""
    style.use(Path(__file__).with_name("book.mplstyle"))
    mpl.rcParams["figure.figsize"] = (WIDTH, 4.0)
    mpl.rcParams["axes.prop_cycle"] = cycler(color=PALETTE)


def reference_line(ax: Axes, y: float = 0.95) -> None:
    """Draw a dashed horizontal line on `ax` at `y`, by default the nominal coverage."""
    ax.axhline(y, color=GREY, linestyle="--", linewidth=1, zorder=1)
