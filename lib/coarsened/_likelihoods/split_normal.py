"""The split Normal likelihood, which is determined by an estimate and an interval.

    z(θ) = (θ − estimate) / se,    log L(θ) = −z² / 2,

where se is `lower_se` below the estimate and `upper_se` above it. Unlike Student's t it is
log-concave, so a prior never discounts strong evidence as an outlier. Under the default prior,
1 / se, z is standard Normal. See "Priors on an effect" in chapters/designs.ipynb.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened._likelihoods.student_t import PAPER_REFERENCE
from coarsened.typing import Array


@dataclass(frozen=True, kw_only=True)
class SplitNormalLikelihood(ClosedFormLikelihood):
    """A Normal likelihood with one standard error on each side of the estimate."""

    lower_se: Array
    upper_se: Array

    batched_fields = (*Likelihood.batched_fields, "lower_se", "upper_se")

    @classmethod
    def from_margins(cls, estimate: Array, margins: Array, tail: float) -> Self:
        """Return the likelihood whose interval at `tail` is `estimate` ∓ `margins`.

        `margins` has shape (2, k): the distances to the lower and the upper limit.
        """
        lower_se, upper_se = margins / -special.ndtri(tail)
        se = np.minimum(lower_se, upper_se)
        return cls(estimate=estimate, se=se, lower_se=lower_se, upper_se=upper_se)

    def compute_log_likelihood(self, theta: Array) -> Array:
        return self._compute_z(theta) ** 2 * -0.5

    def compute_log_default_prior(self, theta: Array) -> Array:
        return -np.log(self._get_se(theta))

    def pdf(self, theta: Array) -> Array:
        likelihood = np.exp(self.compute_log_likelihood(theta))
        return likelihood / (np.sqrt(2 * np.pi) * self._get_se(theta))

    def cdf(self, theta: Array) -> Array:
        return special.ndtr(self._compute_z(theta))

    def ppf(self, q: Array, tail: float) -> Array:
        z = special.ndtri(q)
        return self.estimate + z * np.where(z < 0, self.lower_se, self.upper_se)

    def get_breakpoints(self) -> list[Array]:
        return [self.estimate]

    def get_rule(self) -> Rule:
        return Rule("split_normal", "split Normal likelihood", "1/se(θ)", PAPER_REFERENCE)

    def _get_se(self, theta: Array) -> Array:
        """Return the standard error on the side of the estimate where `theta` lies."""
        return np.where(theta < self.estimate, self.lower_se, self.upper_se)

    def _compute_z(self, theta: Array) -> Array:
        """Return the distance of `theta` from the estimate, in that side's standard errors."""
        return (theta - self.estimate) / self._get_se(theta)
