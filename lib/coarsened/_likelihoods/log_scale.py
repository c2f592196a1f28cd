"""The likelihood of a positive θ, such as a ratio, from a likelihood of log θ."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened.typing import Array, BoolOrMask, FloatOrArray


@dataclass(frozen=True, kw_only=True)
class LogScaleLikelihood(ClosedFormLikelihood):
    """The likelihood of θ, given `inner`, that of log θ."""

    inner: ClosedFormLikelihood

    hpd_grid_size = 21  # Student's t on the log scale has a second mode, at zero
    batched_fields = (*Likelihood.batched_fields, "inner")

    @classmethod
    def from_inner(cls, inner: ClosedFormLikelihood) -> Self:
        """Return the likelihood of θ, with its standard error by the delta method."""
        estimate = np.exp(inner.estimate)
        return cls(estimate=estimate, se=estimate * inner.se, low=0.0, inner=inner)

    def compute_log_likelihood(self, theta: Array) -> Array:
        return self.inner.compute_log_likelihood(np.log(theta))

    def pdf(self, theta: Array) -> Array:
        return self.inner.pdf(np.log(theta)) / theta

    def cdf(self, theta: Array) -> Array:
        return self.inner.cdf(np.log(theta.clip(0)))

    def ppf(self, q: Array, tail: float) -> Array:
        return np.exp(self.inner.ppf(q, tail))

    def get_breakpoints(self) -> list[Array]:
        return [np.exp(point) for point in self.inner.get_breakpoints()]

    def compute_se_ratio(self, theta: FloatOrArray) -> Array:
        return theta / self.estimate

    def get_rule_features(self) -> list[BoolOrMask]:
        return self.inner.get_rule_features()

    def get_rule(self) -> Rule:
        rule = self.inner.get_rule()
        default_prior = "1/θ" if rule.kind == "constant" else rule.default_prior
        kind = "split_normal" if rule.kind == "split_normal" else "log"
        return Rule(kind, f"{rule.name} on the log scale", default_prior, rule.reference)
