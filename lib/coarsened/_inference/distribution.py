"""Quantities that any `PosteriorDistribution` implies. Arrays have a column per batch element."""

import numpy as np

from coarsened._integration.roots import find_root
from coarsened._likelihoods.base import PosteriorDistribution
from coarsened.typing import Array

_HPD_ATOL = 1e-6  # of the fraction of the excluded probability that lies below the interval
_HPD_RTOL = 1e-9


def evaluate_pdf(posterior: PosteriorDistribution, theta: Array) -> Array:
    """Return the density of `posterior` at any `theta`, with 0 outside its support."""
    density = posterior.pdf(theta)
    is_in_support = (posterior.low <= theta) & (theta <= posterior.high)
    return np.where(is_in_support & (density > 0), density, 0)


def evaluate_ppf(posterior: PosteriorDistribution, q: Array, tail: float) -> Array:
    """Return the quantiles of `posterior` at `q`, with the ends of its support at 0 and 1.

    `tail` is the smallest tail probability for which they must be accurate.
    """
    quantiles = posterior.ppf(np.where((q > 0) & (q < 1), q, 0.5), tail)
    return np.where(q <= 0, posterior.low, np.where(q >= 1, posterior.high, quantiles))


def compute_hpd_interval(posterior: PosteriorDistribution, batch_size: int, tail: float) -> Array:
    """Return the shortest interval with probability 1 − 2 `tail`, in shape (2, `batch_size`).

    The unknown is the fraction of the excluded probability that lies below the interval. A grid
    search locates it roughly, and a root finder then equates the densities at the two limits.
    """

    def compute_probabilities(fractions: Array) -> Array:
        return np.vstack([2 * tail * fractions, 1 - 2 * tail * (1 - fractions)])

    def compute_limits(fractions: Array) -> Array:
        limits = evaluate_ppf(posterior, compute_probabilities(fractions), tail)
        return limits.reshape(2, *fractions.shape)

    min_fraction, max_fraction = _find_continuous_range(posterior, batch_size, tail)
    grid = np.linspace(min_fraction, max_fraction, posterior.hpd_grid_size)
    grid_limits = compute_limits(grid)
    grid_widths = grid_limits[1] - grid_limits[0]
    neighbors = grid_widths.argmin(0) + np.array([[-1], [0], [1]])
    bracket = np.take_along_axis(grid, neighbors.clip(0, len(grid) - 1), axis=0)
    max_width = grid_widths.min(0) * (1 + _HPD_RTOL)

    def compare_densities(fractions: Array) -> Array:
        """Return a bounded value that is positive where `fractions` should be smaller."""
        limits = compute_limits(fractions)
        q = compute_probabilities(fractions)
        densities = posterior.compute_quantile_density(q, limits.reshape(q.shape))
        imbalance = np.arctan2(*np.fmax(densities, 0).reshape(limits.shape)) - np.pi / 4
        # With several modes, this keeps the search among intervals as short as the grid's best.
        is_longer = limits[1] - limits[0] > max_width
        return np.where(is_longer, np.copysign(imbalance, fractions - bracket[1]), imbalance)

    root = find_root(compare_densities, bracket, _HPD_ATOL)

    # The fractions 1 and 0 include a point mass. If every width is infinite, 1 starts highest.
    fractions = np.array([np.ones(batch_size), root, np.zeros(batch_size)])
    candidates = np.hstack([compute_limits(fractions), grid_limits])
    widths = candidates[1] - candidates[0]
    widths[1] /= 1 + _HPD_RTOL  # the root is preferred, unless another is shorter beyond rounding
    return candidates[:, widths.argmin(0), np.arange(batch_size)]


def _find_continuous_range(posterior: PosteriorDistribution, batch_size: int, tail: float) -> Array:
    """Return the least and greatest fraction at which neither limit lies in a point mass.

    A fraction is as in `compute_hpd_interval`, and the result has shape (2, `batch_size`).
    """
    ends = np.empty((2, batch_size))
    ends[0] = posterior.low
    ends[1] = np.nextafter(posterior.high, -np.inf)
    lower_cdf, upper_cdf = posterior.cdf(ends)
    mass_fractions = np.array([lower_cdf, 1 - upper_cdf]) * (1 + _HPD_RTOL) / (2 * tail)
    lower, upper = np.where(mass_fractions > _HPD_ATOL, np.minimum(mass_fractions, 1), 0)
    return np.sort([lower, 1 - upper], axis=0)
