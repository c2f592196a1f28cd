"""The method of variance estimates recovery (MOVER; Zou and Donner 2008).

It combines two independent groups' own limits, and so keeps the asymmetry of each. With m the
posterior medians, and l and u the groups' limits at the same level, the lower limit of a − b is

    m_a − m_b − √((m_a − l_a)² + (u_b − m_b)²).

Applied at every level, this is a quantile function. See "Contrasts of medians" in
chapters/designs.ipynb.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from coarsened._inference.model import Model
from coarsened._integration.roots import find_root, make_search_grid
from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened.typing import Array, Mask

_MAX_Z = 8  # beyond this Normal quantile, 1 − q is lost in rounding
_DERIVATIVE_STEP = 1e-4  # of z
_Z_ATOL = 1e-11


@dataclass(frozen=True, kw_only=True)
class MoverContrast(ClosedFormLikelihood):
    """A contrast of the groups `a` and `b`, which are models under their default priors."""

    a: Model
    b: Model

    hpd_grid_size = 41  # a median's density jumps at every observation
    batched_fields = (*Likelihood.batched_fields, "a", "b")

    @abstractmethod
    def combine_margins(self, margin_a: Array, margin_b: Array, is_lower: Mask) -> Array:
        """Return a limit of the contrast: the lower where `is_lower`, and else the upper.

        The margins are the distances from each group's median to its relevant limit.
        """

    def ppf(self, q: Array, tail: float) -> Array:
        median_a, median_b = self._medians
        margin_a = abs(self.a.ppf(q, tail) - median_a)
        margin_b = abs(self.b.ppf(1 - q, tail) - median_b)
        return self.combine_margins(margin_a, margin_b, q < 0.5)

    def cdf(self, theta: Array) -> Array:
        z = self._find_z(theta)
        return special.ndtr(np.where(abs(z) < _MAX_Z, z, z * np.inf))

    def pdf(self, theta: Array) -> Array:
        return self._compute_density(self._find_z(theta))

    def compute_quantile_density(self, q: Array, quantiles: Array) -> Array:
        return self._compute_density(special.ndtri(q).clip(-_MAX_Z, _MAX_Z))

    def compute_log_likelihood(self, theta: Array) -> Array:
        """Return −z² / 2, where z is the Normal quantile of `cdf`. Only plots and checks use it."""
        return -(self._find_z(theta) ** 2) / 2

    def compute_log_default_posterior(self, theta: Array) -> Array:
        return np.log(self.pdf(theta))

    def get_rule(self) -> Rule:
        name = "each group's limits, combined by MOVER"
        return Rule("mover", name, "", "Zou and Donner 2008")

    def _compute_quantiles(self, z: Array) -> Array:
        """Return `ppf` at the Normal probabilities of `z`, whose last axis is the batch."""
        q = special.ndtr(z).reshape(-1, self.estimate.size)
        return self.ppf(q, 0.5).reshape(z.shape)

    def _compute_density(self, z: Array) -> Array:
        """Return the density at the quantiles for `z`, by a central difference."""
        below, above = self._compute_quantiles(
            np.array([z - _DERIVATIVE_STEP, z + _DERIVATIVE_STEP])
        )
        derivative = (above - below) / (2 * _DERIVATIVE_STEP)
        density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / derivative
        return np.where(abs(z) < _MAX_Z, density, 0)

    def _find_z(self, theta: Array) -> Array:
        """Return the largest z, up to ±`_MAX_Z`, whose quantile is at most `theta`."""
        grid = make_search_grid(_MAX_Z, theta.shape)
        return find_root(lambda z: self._compute_quantiles(z) - theta, grid, _Z_ATOL)

    @cached_property
    def _medians(self) -> tuple[Array, Array]:
        """The posterior medians of a and b, each of shape (1, k)."""
        half = np.full((1, self.estimate.size), 0.5)
        return self.a.ppf(half), self.b.ppf(half)


class MoverDifference(MoverContrast):
    """The contrast a − b."""

    def combine_margins(self, margin_a: Array, margin_b: Array, is_lower: Mask) -> Array:
        median_a, median_b = self._medians
        margin = np.hypot(margin_a, margin_b)
        return median_a - median_b + np.where(is_lower, -margin, margin)


class MoverRatio(MoverContrast):
    """The contrast a / b. With constant standard errors, its limits are Fieller's."""

    def combine_margins(self, margin_a: Array, margin_b: Array, is_lower: Mask) -> Array:
        median_a, median_b = self._medians
        relative_a = margin_a / median_a
        relative_b = margin_b / median_b
        lower_factor = _compute_lower_factor(relative_a, relative_b)
        upper_factor = 1 / _compute_lower_factor(relative_b, relative_a)
        return median_a / median_b * np.where(is_lower, lower_factor, upper_factor)


def _compute_lower_factor(numerator_margin: Array, denominator_margin: Array) -> Array:
    """Return the lower limit of a ratio, as a fraction of the ratio of the medians.

    Each margin is relative to its group's median. The limit ρ is where the MOVER limit of
    numerator − ρ × denominator is 0, so a difference and a ratio agree on which group is lower.
    """
    product = 1 - numerator_margin**2
    root = np.sqrt(numerator_margin**2 + product * denominator_margin**2)
    return np.where(product > 0, product / (1 + root), 0)
