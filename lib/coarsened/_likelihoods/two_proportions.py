"""Contrasts of two proportions, by the score method of Miettinen and Nurminen (1985).

As in the paper, the variance at each θ is the one that θ implies: here, at the maximum likelihood
estimates (MLE) of the two proportions constrained to give that θ. A difference of 0, a ratio of 1
and an odds ratio of 1 are the same constraint, so all three agree on which proportion is lower.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from coarsened._estimation.estimate import Estimate
from coarsened._integration.roots import find_root, make_search_grid
from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened._likelihoods.binomial import approximate_jeffreys_posterior
from coarsened.typing import Array, BoolOrMask, FloatOrArray

_MAX_LOG_ODDS_RATIO = 20  # beyond this, 1 − p is lost in rounding
_ROOT_ATOL = 1e-12


class ConstrainedFit(NamedTuple):
    """The constrained MLE at some θ, and the numerator of the score statistic there."""

    proportion_a: Array
    proportion_b: Array
    score: Array  # zero at the observed θ, and increasing in θ
    coefficient_b: FloatOrArray  # the factor of b's observed proportion in `score`


@dataclass(frozen=True, kw_only=True)
class ScoreLikelihood(ClosedFormLikelihood):
    """Under the default prior, the score statistic is standard Normal.

    Any probability beyond the statistic's range is a point mass at that end of θ's support.
    """

    # Shape (2, k), with a row for a and one for b.
    proportions: Array
    sample_sizes: Array
    correlation: Array

    batched_fields = (*Likelihood.batched_fields, "proportions", "sample_sizes", "correlation")

    @classmethod
    def from_estimates(cls, a: Estimate, b: Estimate, difference_se: FloatOrArray) -> Self:
        """Return the likelihood for proportions `a` and `b`, whose a − b has `difference_se`."""
        row_counts = np.vstack([a.counts.group_sizes, b.counts.group_sizes])
        # One more event per group, in different units, keeps the correlation away from ±1.
        padded_se = np.hypot([a.se, b.se], 1 / row_counts)
        covariance = (a.se**2 + b.se**2 - difference_se**2) / 2
        proportions = np.array([a.value, b.value])
        sample_sizes = np.array([a.effective_sample_size, b.effective_sample_size])
        sample_sizes *= 1 - 1 / row_counts.sum(0)  # Miettinen and Nurminen's (N − 1) / N
        centers, errors = approximate_jeffreys_posterior(proportions, sample_sizes)
        return cls(
            **cls.locate_likelihood(centers, errors),
            proportions=proportions,
            sample_sizes=sample_sizes,
            correlation=covariance / padded_se.prod(0),
        )

    @staticmethod
    @abstractmethod
    def locate_likelihood(centers: Array, errors: Array) -> dict[str, Any]:
        """Return θ's support, `estimate` and `se`, from the proportions' `centers` and `errors`."""

    @abstractmethod
    def map_to_support(self, u: Array) -> Array:
        """Return a θ that increases across its support as `u` goes from −1 to 1."""

    @abstractmethod
    def fit_constrained_mle(self, theta: Array) -> ConstrainedFit:
        """Return the most likely proportions among those whose contrast is `theta`."""

    def is_uninformative(self) -> BoolOrMask:
        """Return whether the observed contrast is undefined, as 0 / 0 is."""
        return False

    def compute_score_statistic(self, theta: Array) -> Array:
        """Return the score at `theta` divided by its standard error there."""
        fit = self.fit_constrained_mle(theta)
        _, variance = self._compute_score_variances(fit)
        return np.where(fit.score == 0, 0, fit.score / np.sqrt(variance))

    def compute_log_likelihood(self, theta: Array) -> Array:
        """Return the Binomial profile log likelihood at `theta`, scaled for the correlation.

        The Normal density of the score statistic is not used, because its tails are too heavy.
        """
        fit = self.fit_constrained_mle(theta)
        independent_variance, variance = self._compute_score_variances(fit)
        fitted = fit.proportion_a.clip(0, 1), fit.proportion_b.clip(0, 1)
        half_deviance = 0
        for observed, expected, n in zip(self.proportions, fitted, self.sample_sizes, strict=True):
            event_term = special.rel_entr(observed, expected)
            nonevent_term = special.rel_entr(1 - observed, 1 - expected)
            half_deviance += n * (event_term + nonevent_term)
        return -half_deviance * np.where(variance > 0, independent_variance / variance, 1)

    def pdf(self, theta: Array) -> Array:
        boundary_distance = np.minimum(theta - self.low, self.high - theta)
        step = 1e-5 * np.minimum(boundary_distance, self.se + abs(theta - self.estimate))
        z_above = self.compute_score_statistic(theta + step)
        z_below = self.compute_score_statistic(theta - step)
        derivative = (z_above - z_below) / (2 * step)
        z = self.compute_score_statistic(theta)
        return derivative * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)

    def cdf(self, theta: Array) -> Array:
        probability = special.ndtr(self.compute_score_statistic(theta))
        return np.where(theta < self.low, 0, np.where(theta < self.high, probability, 1))

    def ppf(self, q: Array, tail: float) -> Array:
        """Invert the score statistic numerically. One that is out of range gives an end."""
        # Far from the estimate the statistic grows exponentially in u, which arcsinh undoes.
        target = np.arcsinh(special.ndtri(q))

        def compute_residual(u: Array) -> Array:
            return np.arcsinh(self.compute_score_statistic(self.map_to_support(u))) - target

        u = find_root(compute_residual, make_search_grid(1, q.shape), _ROOT_ATOL)
        theta = np.where(u == -1, self.low, np.where(u == 1, self.high, self.map_to_support(u)))
        # If the data do not inform θ, the score is always 0, and every θ is a median.
        return np.where((q == 0.5) & self.is_uninformative(), np.nan, theta)

    def get_rule(self) -> Rule:
        name = "score method for two proportions"
        return Rule("score", name, "flat in the score statistic", "Miettinen and Nurminen 1985")

    def _compute_score_variances(self, fit: ConstrainedFit) -> tuple[Array, Array]:
        """Return the score's variance at `fit` if a and b are independent, and if correlated."""
        n_a, n_b = self.sample_sizes
        se_a = np.sqrt(abs(fit.proportion_a * (1 - fit.proportion_a)) / n_a)
        se_b = np.sqrt(abs(fit.proportion_b * (1 - fit.proportion_b)) / n_b) * fit.coefficient_b
        independent_variance = se_a**2 + se_b**2
        return independent_variance, independent_variance - 2 * self.correlation * se_a * se_b


class RiskDifferenceLikelihood(ScoreLikelihood):
    """The score likelihood of θ = a − b."""

    @classmethod
    def from_estimates(cls, a: Estimate, b: Estimate, difference_se: FloatOrArray) -> Self:
        """Count whichever outcome is rarer, since proportions near 0 are the more precise floats.

        Counting the other outcome and swapping the groups leaves the difference unchanged.
        """
        likelihood = super().from_estimates(a, b, difference_se)
        proportions = likelihood.proportions
        sample_sizes = likelihood.sample_sizes
        is_common = ((proportions - 0.5) * sample_sizes).sum(0) > 0
        return replace(
            likelihood,
            proportions=np.where(is_common, 1 - proportions[::-1], proportions),
            sample_sizes=np.where(is_common, sample_sizes[::-1], sample_sizes),
        )

    @staticmethod
    def locate_likelihood(centers: Array, errors: Array) -> dict[str, Any]:
        return {"low": -1, "high": 1, "estimate": centers[0] - centers[1], "se": np.hypot(*errors)}

    def map_to_support(self, u: Array) -> Array:
        return u

    def fit_constrained_mle(self, theta: Array) -> ConstrainedFit:
        theta = theta.clip(-1, 1)
        a, b = self.proportions
        weight_a = self.sample_sizes[0] / self.sample_sizes.sum(0)
        pooled = weight_a * a + (1 - weight_a) * b

        # The MLE for a is the middle root of  p³ − s1 p² + s2 p − s3.
        s1 = 1 + pooled + theta * (1 + weight_a)
        s2 = pooled + theta * (1 + weight_a * (theta + 2 * a))
        s3 = weight_a * a * theta * (1 + theta)
        # The trigonometric formula gives the largest root, and Vieta's formulas the other two.
        radius = np.sqrt(s1**2 / 9 - s2 / 3)
        cosine = np.fmax(np.fmin((s1**3 / 27 - s1 * s2 / 6 + s3 / 2) / radius**3, 1), -1)
        largest_root = s1 / 3 + 2 * radius * np.cos(np.arccos(cosine) / 3)
        root_product = s3 / largest_root
        root_sum = (s2 - root_product) / largest_root
        mle_a = (root_sum + np.sqrt(np.maximum(root_sum**2 - 4 * root_product, 0))) / 2
        mle_a = np.fmin(np.fmax(mle_a, np.maximum(theta, 0)), np.minimum(1 + theta, 1))
        return ConstrainedFit(mle_a, mle_a - theta, score=theta - (a - b), coefficient_b=1)


class RiskRatioLikelihood(ScoreLikelihood):
    """The score likelihood of θ = a / b."""

    @staticmethod
    def locate_likelihood(centers: Array, errors: Array) -> dict[str, Any]:
        ratio = centers[0] / centers[1]
        return {"low": 0, "estimate": ratio, "se": ratio * np.hypot(*errors / centers)}

    def map_to_support(self, u: Array) -> Array:
        return np.exp(60 * u)

    def is_uninformative(self) -> BoolOrMask:
        return (self.proportions == 0).all(0)

    def fit_constrained_mle(self, theta: Array) -> ConstrainedFit:
        theta = theta.clip(0, 1e100)
        a, b = self.proportions
        n_a, n_b = self.sample_sizes
        events_a, events_b = self.proportions * self.sample_sizes

        # The MLE for b is the smaller root of  quadratic p² − linear p + constant.
        quadratic = theta * (n_a + n_b)
        linear = theta * (n_a + events_b) + n_b + events_a
        constant = events_a + events_b
        discriminant = np.maximum(linear**2 - 4 * quadratic * constant, 0)
        mle_b = 2 * constant / (linear + np.sqrt(discriminant))
        return ConstrainedFit(theta * mle_b, mle_b, score=theta * b - a, coefficient_b=theta)


class OddsRatioLikelihood(ScoreLikelihood):
    """The score likelihood of θ = (a / (1 − a)) / (b / (1 − b))."""

    @staticmethod
    def locate_likelihood(centers: Array, errors: Array) -> dict[str, Any]:
        odds = centers / (1 - centers)
        log_odds_se = errors / (centers * (1 - centers))
        ratio = odds[0] / odds[1]
        return {"low": 0, "estimate": ratio, "se": ratio * np.hypot(*log_odds_se)}

    def map_to_support(self, u: Array) -> Array:
        return np.exp(_MAX_LOG_ODDS_RATIO * u)

    def is_uninformative(self) -> BoolOrMask:
        return (self.proportions == 0).all(0) | (self.proportions == 1).all(0)

    def fit_constrained_mle(self, theta: Array) -> ConstrainedFit:
        theta = theta.clip(*self.map_to_support(np.array([-1.0, 1.0])))
        a, b = self.proportions
        n_a, n_b = self.sample_sizes
        # The fitted proportions give the observed total of events.
        mle_a = _solve_odds_constraint(1 / theta, n_b, n_a, a * n_a + b * n_b)
        mle_b = _solve_odds_constraint(theta, n_a, n_b, a * n_a + b * n_b)
        coefficient_b = theta / (1 - mle_b + theta * mle_b) ** 2  # the derivative of a in b
        score = (mle_a - a) + coefficient_b * (b - mle_b)
        return ConstrainedFit(
            mle_a, mle_b, np.where(self.is_uninformative(), 0, score), coefficient_b
        )


def _solve_odds_constraint(theta: Array, n_other: Array, n: Array, event_count: Array) -> Array:
    """Return the proportion p, in a group of `n`, at which two groups expect `event_count` events.

    The other group has size `n_other`, and `theta` times the odds of p.
    """
    # p is the root in [0, 1] of  quadratic p² + linear p − event_count.
    quadratic = n * (theta - 1)
    linear = n_other * theta + n - event_count * (theta - 1)
    root = np.sqrt(np.maximum(linear**2 + 4 * quadratic * event_count, 0))
    # Each form avoids cancellation for one sign of `linear`.
    return np.where(
        linear > 0, 2 * event_count / (linear + root), (root - linear) / (2 * quadratic)
    )
