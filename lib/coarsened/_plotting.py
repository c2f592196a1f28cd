"""The plot of one posterior. `element` is a `Model` with one batch element."""

import numpy as np
lazy import matplotlib.pyplot as plt
lazy from matplotlib.axes import Axes

from coarsened._formatting import format_estimand
from coarsened._inference.model import Model
from coarsened._likelihoods.base import Likelihood
from coarsened.typing import Array

POSTERIOR_COLOR = "#0072B2"
_LIKELIHOOD_COLOR = "#E69F00"
_PRIOR_COLOR = "#6E6E6E"


def plot_posterior(element: Model, ax: Axes | None) -> Axes:
    """Draw the densities of `element` on `ax`, or its CDF if the interval may hold a point mass."""
    low, high = element.get_interval().ravel()
    ((_, likelihood, prior),) = element.chunks
    ax = ax or plt.subplots(layout="constrained")[1]
    theta = _build_theta_grid(element, likelihood)
    if np.isfinite(likelihood.se) and likelihood.low < low and high < likelihood.high:
        curve = element.pdf(theta[:, None]).ravel()
        log_prior = prior.logpdf(theta) if prior else likelihood.compute_log_default_prior(theta)
        prior_curve = _normalize_curve(theta, log_prior)
        likelihood_curve = _normalize_curve(theta, likelihood.compute_log_likelihood(theta))
        ax.plot(theta, prior_curve, ":", color=_PRIOR_COLOR, label="Prior")
        ax.plot(theta, likelihood_curve, "--", color=_LIKELIHOOD_COLOR, label="Likelihood")
        ax.set(ylabel="Density", ylim=(0, 1.4 * curve[np.isfinite(curve)].max()))
    else:
        curve = element.cdf(theta[:, None]).ravel()
        ax.set_ylabel("Posterior probability of θ or less")

    ax.plot(theta, curve, color=POSTERIOR_COLOR, label="Posterior")
    in_interval = (low <= theta) & (theta <= high)
    ax.fill_between(
        theta[in_interval],
        curve[in_interval],
        color=POSTERIOR_COLOR,
        alpha=0.2,
        label="95% interval",
    )
    ax.set(xlabel=f"{format_estimand(element.estimate)}, θ", xlim=(theta[0], theta[-1]))
    ax.legend()
    return ax


def _build_theta_grid(element: Model, likelihood: Likelihood) -> Array:
    """Return values of θ that span the 95% interval and the estimate, densest where the mass is."""
    quantiles = element.ppf(np.linspace(0.03, 0.97, 200)[:, None])
    quantiles = np.append(quantiles, element.get_interval())
    if np.isinf(quantiles).any():  # a ratio with no upper limit
        quantiles = quantiles[quantiles < 10 * likelihood.estimate]
    points = np.append(quantiles, likelihood.estimate)
    minimum = points.min()
    maximum = points.max()
    margin = 0.6 * (maximum - minimum) or 1.0
    start = np.fmax(minimum - margin, likelihood.low + (minimum - likelihood.low) / 3)
    stop = np.fmin(maximum + margin, likelihood.high - (likelihood.high - maximum) / 3)
    return np.union1d(np.linspace(start, stop, 400), quantiles)


def _normalize_curve(theta: Array, log_curve: Array) -> Array:
    """Return exp(`log_curve`) scaled to an area of 1 over `theta`, since it may be improper."""
    curve = np.exp(log_curve - log_curve.max(where=np.isfinite(log_curve), initial=-np.inf))
    curve = np.nan_to_num(curve)  # NaN where se(θ) would be negative
    return curve / np.trapezoid(curve, theta)
