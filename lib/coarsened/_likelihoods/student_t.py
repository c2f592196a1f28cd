"""The coarsened likelihood with a piecewise linear standard error, and its closed-form posterior.

The pivot T = (θ − estimate) / se(θ) has Student's t distribution, so the likelihood is
t_ν(T) / se(θ). Under the default prior, 1 / se(θ), T keeps that distribution, truncated at
1 / slope, where θ is infinite. The quantiles are then

    θ = estimate + se T / (1 − slope T).

See chapters/default.ipynb, and "Closed forms" in chapters/numerics.md.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from coarsened._estimation.estimate import Estimate
from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened.typing import Array, BoolOrMask, FloatOrArray

PAPER_REFERENCE = "Koprowicz, Emerson and Hoff 2005"
_MAX_THETA = 1e300  # replaces an infinite θ or T, at which the pivot would be ∞ / ∞
_MAX_DF = 1e15  # replaces an infinite ν
_ORIGIN_RTOL = 1e-13


@dataclass(frozen=True, kw_only=True)
class StudentTLikelihood(ClosedFormLikelihood):
    """The likelihood whose se(θ) has `lower_slope` below the estimate, and `upper_slope` above."""

    df: FloatOrArray
    lower_slope: FloatOrArray
    upper_slope: FloatOrArray
    # Under the default prior, any probability beyond an end of the support is a point mass there.
    lower_point_mass: FloatOrArray = 0.0
    upper_point_mass: FloatOrArray = 0.0

    batched_fields = (
        *Likelihood.batched_fields,
        "df",
        "lower_slope",
        "upper_slope",
        "lower_point_mass",
        "upper_point_mass",
    )

    @classmethod
    def from_linear_se(cls, estimate: Estimate) -> Self:
        """Use the se(θ) that `estimate` defines. The support ends where that reaches zero."""
        slope = estimate.slope
        short_side_slope = slope * estimate.short_side_factor
        origin = estimate.value - np.divide(estimate.se, short_side_slope)
        origin[abs(origin) < _ORIGIN_RTOL * abs(estimate.value)] = 0
        return cls(
            estimate=estimate.value,
            se=estimate.se,
            df=estimate.df,
            lower_slope=np.minimum(slope, short_side_slope),
            upper_slope=np.maximum(slope, short_side_slope),
            low=np.where(slope > 0, np.maximum(origin, estimate.low), estimate.low),
            high=np.where(slope < 0, np.minimum(origin, estimate.high), estimate.high),
        )

    @classmethod
    def from_nondecreasing_se(cls, estimate: Estimate, *slopes: Any) -> Self:
        """Use, on each side, whichever of `slopes` and 0 gives the largest se(θ).

        The standard error then never decreases away from the estimate, and θ is unrestricted.
        """
        return cls(
            estimate=estimate.value,
            se=estimate.se,
            df=estimate.df,
            lower_slope=np.fmin.reduce(slopes, initial=0),
            upper_slope=np.fmax.reduce(slopes, initial=0),
        )

    def compute_se(self, theta: FloatOrArray) -> Array:
        """Return the standard error of the estimate if the true value is `theta`."""
        offset = theta - self.estimate
        return self.se + np.maximum(self.lower_slope * offset, self.upper_slope * offset)

    def compute_pivot_log_density(self, t: Array) -> Array:
        """Return the pivot's log density at `t`, up to a constant."""
        if np.isinf(self.df).all():
            return t * t * -0.5
        df = np.minimum(self.df, _MAX_DF)
        return np.log1p(t * t / df) * (-(df + 1) / 2)

    def compute_log_likelihood(self, theta: Array) -> Array:
        se = self.compute_se(theta)
        return self.compute_pivot_log_density((theta - self.estimate) / se) - np.log(se)

    def compute_log_default_prior(self, theta: Array) -> Array:
        """Return the log of 1 / se(θ), the prior that is flat on the variance-stabilizing scale."""
        return -np.log(self.compute_se_ratio(theta))

    def pdf(self, theta: Array) -> Array:
        probability = self._compute_pivot_cdf(theta)
        is_in_point_mass = (probability < self.lower_point_mass) | (
            probability > 1 - self.upper_point_mass
        )
        return np.where(is_in_point_mass, 0, self.compute_quantile_density(probability, theta))

    def compute_quantile_density(self, q: Array, quantiles: Array) -> Array:
        return self._normalizing_constant * np.exp(self.compute_log_default_posterior(quantiles))

    def cdf(self, theta: Array) -> Array:
        probability = self._compute_pivot_cdf(theta)
        probability = probability.clip(self.lower_point_mass, 1 - self.upper_point_mass)
        return np.where(theta < self.low, 0, np.where(theta > self.high, 1, probability))

    def ppf(self, q: Array, tail: float) -> Array:
        mass_below, retained_mass = self._truncation
        t = special.stdtrit(self.df, mass_below + q * retained_mass)
        # Where SciPy cannot invert an extreme tail it returns +∞, even for the lower one.
        t = np.where(np.isinf(t), np.copysign(_MAX_THETA, q - 0.5), t)
        slope = np.where(t < 0, self.lower_slope, self.upper_slope)
        theta = self.estimate + self.se * t / np.maximum(1 - slope * t, 0)
        theta = np.where(q > 1 - self.upper_point_mass, np.inf, theta)
        theta = np.where(q < self.lower_point_mass, -np.inf, theta)
        return theta.clip(self.low, self.high)

    def get_breakpoints(self) -> list[Array]:
        # An infinite breakpoint adds no panel, so elements with no kink keep their shared nodes.
        has_kink = self.lower_slope != self.upper_slope
        return [np.where(has_kink, self.estimate, np.inf)] if np.count_nonzero(has_kink) else []

    def compute_se_ratio(self, theta: FloatOrArray) -> Array:
        return self.compute_se(theta) / self.se

    def is_unbounded(self) -> BoolOrMask:
        return self._is_proportional() & (abs(self._compute_pivot(1000 * self.estimate)) < 2)

    def get_rule(self) -> Rule:
        is_linear = self.lower_slope == self.upper_slope
        if is_linear and self.upper_slope == 0:
            return self.build_rule("constant", "constant standard error", "flat")
        if is_linear and self._is_proportional():
            return self.build_proportional_rule("θ" if self.upper_slope > 0 else "|θ|")
        kind = "rising" if self.upper_slope + self.lower_slope > 0 else "falling"
        description = f"standard error {kind} with θ"
        if not is_linear and self.lower_slope <= 0 <= self.upper_slope:
            slopes = {"below": self.lower_slope, "above": self.upper_slope}
            sides = " and ".join(side for side, slope in slopes.items() if slope)
            description = f"standard error growing {sides} the estimate"
        return self.build_rule(kind, description, "1/se(θ)")

    def build_proportional_rule(self, expression: str) -> Rule:
        """Return the rule for a standard error proportional to `expression`, such as "θ"."""
        description = f"standard error proportional to {expression}"
        return self.build_rule("proportional", description, f"1/{expression}")

    def build_rule(self, kind: str, se_description: str, default_prior: str) -> Rule:
        """Return the rule whose name is the pivot's distribution, then `se_description`."""
        family = "Normal" if np.isinf(self.df) else "t"
        return Rule(kind, f"coarsened {family}, {se_description}", default_prior, PAPER_REFERENCE)

    def get_rule_features(self) -> list[BoolOrMask]:
        return [
            self.lower_slope == self.upper_slope,
            self.lower_slope < 0,
            self.lower_slope > 0,
            self.upper_slope < 0,
            self.upper_slope > 0,
            self.lower_slope + self.upper_slope > 0,
            self._is_proportional(),
            np.isinf(self.df),
        ]

    def _compute_pivot(self, theta: FloatOrArray) -> Array:
        """Return T at `theta`, which is infinite where se(θ) would be negative."""
        return (theta - self.estimate) / np.maximum(self.compute_se(theta), 0)

    def _compute_pivot_cdf(self, theta: Array) -> Array:
        """Return the truncated t distribution's CDF at T(`theta`), ignoring the point masses."""
        mass_below, retained_mass = self._truncation
        t = self._compute_pivot(theta.clip(-_MAX_THETA, _MAX_THETA))
        return (special.stdtr(self.df, t) - mass_below) / retained_mass

    @cached_property
    def _truncation(self) -> tuple[Array, Array]:
        """Student's probability below the range of values that T can take, and within it."""
        extremes = self._compute_pivot(np.array([[-_MAX_THETA], [_MAX_THETA]]))
        lower, upper = special.stdtr(self.df, extremes)
        return lower, upper - lower

    @cached_property
    def _normalizing_constant(self) -> Array:
        """The factor that turns likelihood × default prior into the posterior density."""
        df = np.minimum(self.df, _MAX_DF)
        _, retained_mass = self._truncation
        return special.poch(df / 2, 0.5) / np.sqrt(np.pi * df) / retained_mass

    def _is_proportional(self) -> BoolOrMask:
        """Return whether se(θ) ∝ |θ|, as in the paper, on the estimate's side away from zero."""
        slope = np.where(self.estimate < 0, self.lower_slope, self.upper_slope)
        return abs(slope * self.estimate - self.se) < _ORIGIN_RTOL * self.se
