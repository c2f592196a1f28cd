"""Bayes' rule by quadrature: the choice of an axis and of breakpoints for likelihood × prior.

See "Quadrature" in chapters/numerics.md.
"""

import numpy as np

from coarsened._exceptions import ErrorCode, Problem
from coarsened._integration.quadrature import (
    DEFAULT_TOLERANCE,
    EPSILON,
    NormalApproximation,
    PiecewiseDensity,
    integrate_densities,
)
from coarsened._likelihoods.base import Likelihood, PosteriorDistribution
from coarsened._priors import DISJOINT_SUPPORT, Prior
from coarsened.typing import Array, FloatOrArray, IndexArray

# In approximate posterior SDs. One panel on each side of the center suffices out to the first.
_CENTRAL_HALF_WIDTH = 8.5
_POSITIVE_OFFSETS = np.array([_CENTRAL_HALF_WIDTH, 15, 100, 1e5, 1e12, np.inf])
_BREAKPOINT_OFFSETS = np.concatenate([-_POSITIVE_OFFSETS[::-1], [0], _POSITIVE_OFFSETS])[:, None]
_INWARD_SIGNS = np.array([[1], [-1]])
_NORMAL_IQR = 1.349
_MIN_TAIL_PROBABILITY = 1e-8
_MIN_COLUMNS_TO_DEDUPLICATE = 32
_INACCURATE = Problem(
    ErrorCode.INACCURATE,
    "prior",
    "The posterior under `prior` cannot be integrated to 1e-6 of its width",
    "The prior may be in other units than the data, too narrow for floating point, or concentrated "
    "at an end of its support; or the requested tail probability is too small.",
)


class NumericalPosterior(PosteriorDistribution):
    """The posterior under `likelihood` and `prior`, or the default prior if that is None.

    It is integrated on the axis x = log(θ / unit) if θ is positive, and x = θ / unit otherwise.
    """

    def __init__(self, likelihood: Likelihood, prior: Prior | None) -> None:
        self.likelihood = likelihood
        self.prior = prior
        self.low = np.maximum(likelihood.low, prior.low if prior else -np.inf)
        self.high = np.minimum(likelihood.high, prior.high if prior else np.inf)
        self._is_log_axis = bool(((prior.low if prior else self.low) >= np.float64(0)).all())
        self._max_x = 600 if self._is_log_axis else 1e150  # beyond this, floats overflow
        self._unit = likelihood.estimate[0]
        if not (self._is_log_axis and self._unit > 0):
            self._unit = np.ravel(likelihood.se)[0]
        self._prior_breakpoints = prior.find_breakpoints() if prior else None
        if self._prior_breakpoints is not None:  # the posterior may be multimodal
            self.hpd_grid_size = 41
        self._density_by_tolerance: dict[float, PiecewiseDensity] = {}

    def pdf(self, theta: Array) -> Array:
        log_density = self._compute_log_density(None, self._to_x(theta))
        density = np.exp(log_density - self._get_density().log_normalizer)
        return density / (theta if self._is_log_axis else self._unit)

    def cdf(self, theta: Array) -> Array:
        probability = self._get_density().cdf(self._to_x(theta))
        return np.where(theta <= self.low, 0, np.where(theta < self.high, probability, 1))

    def ppf(self, q: Array, tail: float) -> Array:
        if tail < _MIN_TAIL_PROBABILITY:
            raise ValueError(
                f"The tail probability must be at least {_MIN_TAIL_PROBABILITY:g}; got {tail}, "
                "which is too small to locate accurately."
            )
        density = self._get_density(min(DEFAULT_TOLERANCE, tail * 1e-6))
        return self._to_theta(density.ppf(q))

    def integrate_density(self, tolerance: float) -> PiecewiseDensity:
        """Return the density of x to within `tolerance`, without checking that it was reached."""
        approximation, modes = self._approximate_posterior()
        endpoints = np.empty((2, approximation.center.size))
        endpoints[0] = self._to_x(self.low)
        endpoints[1] = self._to_x(self.high)
        is_unbounded = abs(endpoints) > self._max_x
        inset = 2 * EPSILON * (1 + abs(endpoints))  # the prior's density may be infinite at an end
        finite_endpoints = endpoints + inset * _INWARD_SIGNS
        low, high = np.where(is_unbounded, np.sign(endpoints) * self._max_x, finite_endpoints)
        breakpoints = self._build_breakpoints(approximation, modes)
        return integrate_densities(
            self._compute_log_density,
            breakpoints=np.sort(np.minimum(np.maximum(breakpoints, low), high), axis=0),
            approximation=approximation,
            truncated_width=np.where(is_unbounded, self._max_x, 6 * inset),
            tolerance=tolerance,
            evaluate_all_panels=self._prior_breakpoints is not None,
        )

    def _get_density(self, tolerance: float = DEFAULT_TOLERANCE) -> PiecewiseDensity:
        """Return the cached density of x at `tolerance`; raise if it cannot be reached."""
        if tolerance not in self._density_by_tolerance:
            DISJOINT_SUPPORT.raise_if(self.low >= self.high)
            density = self.integrate_density(tolerance)
            _INACCURATE.raise_if(~(density.relative_error < 30 * tolerance))
            self._density_by_tolerance[tolerance] = density
        return self._density_by_tolerance[tolerance]

    def _to_x(self, theta: FloatOrArray) -> Array:
        """Return `theta` on the axis of integration."""
        scaled = np.divide(theta, self._unit)
        return np.log(np.maximum(scaled, 0)) if self._is_log_axis else scaled

    def _to_theta(self, x: Array) -> Array:
        """Return the θ at `x` on the axis of integration."""
        return (np.exp(x) if self._is_log_axis else x) * self._unit

    def _compute_log_density(self, batch_indices: IndexArray | None, x: Array) -> Array:
        """Return log prior + log likelihood at `x`, the unnormalized log posterior density of x.

        Column j of `x` belongs to element `batch_indices[j]`, or to element j if that is None.
        """
        likelihood = self.likelihood
        prior = self.prior
        if batch_indices is not None and likelihood.estimate.size > 1:
            likelihood = likelihood.select_elements(batch_indices)
            prior = prior and prior.select_elements(batch_indices)
        inverse = None
        if prior and prior.is_shared:  # a panel's endpoints determine its nodes
            x, inverse = _deduplicate_columns(x, x if batch_indices is None else x[[0, -1]])
        theta = self._to_theta(x)
        log_prior = prior.logpdf(theta) if prior else likelihood.compute_log_default_prior(theta)
        if self._is_log_axis:  # the Jacobian
            log_prior = log_prior + x
        if inverse is not None:
            theta = theta.take(inverse, axis=1)
            log_prior = log_prior.take(inverse, axis=1)
        return log_prior + likelihood.compute_log_likelihood(theta)

    def _approximate_posterior(self) -> tuple[NormalApproximation, list[Array]]:
        """Return the posterior of x if likelihood and prior were Normal, and their two modes."""
        estimate = self.likelihood.estimate
        se = self.likelihood.se
        if self._is_log_axis:
            estimate = np.where(estimate > 0, estimate, se)
        center = self._to_x(estimate)
        scale = np.minimum(se / estimate, 1) if self._is_log_axis else se / self._unit
        modes = [center]
        if prior := self.prior:
            quartiles = np.array([prior.lower_quartile, prior.median, prior.upper_quartile])
            lower, median, upper = self._to_x(quartiles).clip(-self._max_x, self._max_x)
            prior_scale = np.where(upper > lower, (upper - lower) / _NORMAL_IQR, np.inf)
            center = center + (median - center) / (1 + (prior_scale / scale) ** 2)
            scale = 1 / np.hypot(1 / scale, 1 / prior_scale)
            modes.append(median)
        # Rounding gives similar elements the same nodes, at which the prior is evaluated once.
        scale = 2 ** (np.rint(4 * np.log2(scale)) / 4)
        center = np.rint(2 * center / scale) * scale / 2
        return NormalApproximation(center, scale), modes

    def _build_breakpoints(self, approximation: NormalApproximation, modes: list[Array]) -> Array:
        """Return unsorted breakpoints on x, in shape (points, k).

        They lie around `approximation`, at any of `modes` that is far from it, and wherever the
        likelihood or the prior is not smooth.
        """
        center, scale = approximation
        breakpoints = [center + scale * _BREAKPOINT_OFFSETS]
        for mode in modes:
            is_distant = abs(mode - center) > _CENTRAL_HALF_WIDTH * scale
            breakpoints.append(np.where(is_distant, mode, center))
        breakpoints += map(self._to_x, self.likelihood.get_breakpoints())
        if self._prior_breakpoints is not None:
            breakpoints.append(self._to_x(self._prior_breakpoints) + np.zeros_like(center))
        return np.vstack(breakpoints)


def _deduplicate_columns(x: Array, keys: Array) -> tuple[Array, IndexArray | None]:
    """Return a column of `x` per distinct column of `keys`, and the indices that restore `x`.

    Evaluating a SciPy prior only there makes a large batch nearly twice as fast. A small `x` is
    returned as it is, with None for the indices.
    """
    if x.shape[1] < _MIN_COLUMNS_TO_DEDUPLICATE:
        return x, None
    middle = len(keys) // 2
    hashes = keys[middle - 1] + np.pi * keys[middle]
    unique_hashes, inverse = np.unique(hashes, return_inverse=True)
    representatives = np.empty(unique_hashes.size, dtype=np.intp)
    representatives[inverse] = np.arange(hashes.size)
    collisions = np.flatnonzero((keys.take(representatives[inverse], axis=1) != keys).any(0))
    inverse[collisions] = representatives.size + np.arange(collisions.size)
    return x[:, np.append(representatives, collisions)], inverse
