"""The Binomial likelihood of one proportion. The count is sufficient, so nothing is coarsened.

The default prior is Jeffreys', Beta(½, ½), which is again 1 / se(θ). The interval is that of
Brown, Cai and DasGupta (2001).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special
lazy from scipy import stats

from coarsened._estimation.estimate import Estimate
from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened._priors import Prior
from coarsened.typing import Array, FloatOrArray

_JEFFREYS_SHAPE = 0.5


def approximate_jeffreys_posterior(
    proportion: FloatOrArray, sample_size: FloatOrArray
) -> tuple[Array, Array]:
    """Return the mean and approximate SD of Jeffreys' posterior. Both are positive at 0 events."""
    mean = np.divide(proportion * sample_size + _JEFFREYS_SHAPE, sample_size + 1)
    return mean, np.sqrt(mean * (1 - mean) / (sample_size + 1))


@dataclass(frozen=True, kw_only=True)
class BinomialLikelihood(ClosedFormLikelihood):
    """The likelihood of `successes` and `failures`, which need not be whole numbers."""

    successes: Array
    failures: Array

    batched_fields = (*Likelihood.batched_fields, "successes", "failures")

    @classmethod
    def from_estimate(cls, proportion: Estimate) -> Self:
        """Return the likelihood of `proportion` at its effective sample size."""
        sample_size = proportion.effective_sample_size
        center, se = approximate_jeffreys_posterior(proportion.value, sample_size)
        successes = proportion.value * sample_size
        failures = sample_size - successes
        return cls(estimate=center, se=se, low=0, high=1, successes=successes, failures=failures)

    def compute_log_likelihood(self, theta: Array) -> Array:
        return special.xlogy(self.successes, theta) + special.xlog1py(self.failures, -theta)

    def get_closed_form_posterior(self, prior: Prior | None) -> Self | None:
        if prior is None:
            return self
        if not (prior.has_family("beta") and np.all((prior.loc == 0) & (prior.scale == 1))):
            return None
        a, b = prior.shapes  # a Beta prior is Jeffreys' prior after some more trials
        return replace(
            self,
            successes=self.successes + (a - _JEFFREYS_SHAPE),
            failures=self.failures + (b - _JEFFREYS_SHAPE),
        )

    @property
    def _beta_shapes(self) -> tuple[Array, Array]:
        """The shape parameters of the Beta posterior."""
        return self.successes + _JEFFREYS_SHAPE, self.failures + _JEFFREYS_SHAPE

    def pdf(self, theta: Array) -> Array:
        return stats.beta.pdf(theta, *self._beta_shapes)

    def cdf(self, theta: Array) -> Array:
        return special.betainc(*self._beta_shapes, theta.clip(0, 1))

    def ppf(self, q: Array, tail: float) -> Array:
        return special.betaincinv(*self._beta_shapes, q)

    def compute_limits(self, q: Array, tail: float) -> Array:
        """Return `ppf`, with a lower limit of 0 if there is no success, and likewise at 1."""
        limits = self.ppf(q, tail)
        limits[0, self.successes == 0] = 0
        limits[-1, self.failures == 0] = 1
        return limits

    def get_rule(self) -> Rule:
        name = "Binomial likelihood, for a binary outcome"
        return Rule("binomial", name, "Beta(½, ½)", "Brown, Cai and DasGupta 2001")
