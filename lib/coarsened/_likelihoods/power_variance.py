"""The paper's model:  estimate | θ ~ Normal(θ, c θ^power / n).

See Koprowicz, Emerson and Hoff (2005), section 3, and chapters/method.ipynb. If c is known or
plugged in, `df` is infinite. If c is estimated, the Normal becomes Student's t, and if c has a
prior, a scale mixture. At any power above 0, θ is positive.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coarsened._estimation.estimate import Estimate
from coarsened._likelihoods.base import PosteriorDistribution, Rule
from coarsened._likelihoods.scale_mixture import ScaleMixture
from coarsened._likelihoods.student_t import StudentTLikelihood
from coarsened._priors import Prior
from coarsened.typing import Array, FloatOrArray


@dataclass(frozen=True, kw_only=True)
class PowerVarianceLikelihood(StudentTLikelihood):
    """The likelihood with se(θ) ∝ θ^(power / 2), which is linear at powers 0 and 2."""

    power: float
    mixture: ScaleMixture | None = None  # replaces Student's t if c has a prior

    @classmethod
    def from_estimate(
        cls, estimate: Estimate, power: float, mixture: ScaleMixture | None = None
    ) -> Self:
        """Return the likelihood whose se(θ) equals `estimate.se` at `estimate.value`."""
        slope = estimate.se / estimate.value if power else 0.0
        return cls(
            estimate=estimate.value,
            se=estimate.se,
            df=estimate.df,
            lower_slope=slope,
            upper_slope=slope,
            low=0.0 if power else -np.inf,
            power=power,
            mixture=mixture,
        )

    def compute_se(self, theta: FloatOrArray) -> Array:
        exponent = self.power / 2
        return self.se / self.estimate**exponent * theta**exponent

    def compute_pivot_log_density(self, t: Array) -> Array:
        if self.mixture:
            return self.mixture.compute_log_density(t)
        return super().compute_pivot_log_density(t)

    def get_closed_form_posterior(self, prior: Prior | None) -> PosteriorDistribution | None:
        return None if prior or self.mixture or 0 < self.power < 2 else self

    def get_rule(self) -> Rule:
        if 0 < self.power < 2:
            return self.build_proportional_rule(f"θ^{self.power / 2:g}")
        return super().get_rule()
