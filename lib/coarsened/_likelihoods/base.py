"""The interfaces of a likelihood and of a posterior distribution.

`theta` and `q` have shape (m, k), with a column for each of the k batch elements.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from coarsened._array_utils import BatchRecord
from coarsened._exceptions import Problem
from coarsened._priors import Prior
from coarsened.typing import Array, BoolOrMask, FloatOrArray, IndexArray


@dataclass(frozen=True)
class Rule:
    """The likelihood behind a posterior, as `Posterior.method` gives it.

    Attributes
    ----------
    kind : str
        A code that does not change between releases. For the coarsened t or Normal likelihood, it
        describes the standard-error function: "constant", "proportional" (to a power of θ),
        "rising", "falling" or "log" (on the log scale). Otherwise it is "split_normal",
        "binomial", "score" (for two proportions), "ranks" (order statistics), "mover", "custom",
        or "none" for an element with no interval.
    name : str
        The method in words.
    default_prior : str
        The noninformative prior that applies if none is given; empty if the method needs none.
    reference : str
        The authors and year of the work that the method follows or extends, as listed in
        :doc:`references`.
    slopes : str
        With `adjust`, whether the groups' slopes on the covariates were "separate" or "common";
        otherwise empty.
    """

    kind: str
    name: str
    default_prior: str = ""
    reference: str = ""
    slopes: str = ""


class PosteriorDistribution(Protocol):
    """A batch of distributions of θ, each with support from `low` to `high`."""

    low: FloatOrArray
    high: FloatOrArray
    hpd_grid_size: int = 5  # the number of intervals from which the search for the shortest starts

    @abstractmethod
    def pdf(self, theta: Array) -> Array:
        """Return the density at `theta`. Outside the support the result is unspecified."""

    @abstractmethod
    def cdf(self, theta: Array) -> Array:
        """Return the probability of a value at or below `theta`."""

    @abstractmethod
    def ppf(self, q: Array, tail: float) -> Array:
        """Return the quantiles at 0 < `q` < 1, accurate for tail probabilities down to `tail`."""

    def compute_limits(self, q: Array, tail: float) -> Array:
        """Return `ppf`, where the first and last rows of `q` are those of an interval's limits."""
        return self.ppf(q, tail)

    def compute_quantile_density(self, q: Array, quantiles: Array) -> Array:
        """Return `pdf` at `quantiles`, which are known to be those at the probabilities `q`."""
        return self.pdf(quantiles)


@dataclass(frozen=True, kw_only=True)
class Likelihood(BatchRecord, Protocol):
    """A batch of likelihoods of θ, each positive from `low` to `high`.

    Each peaks within a few `se` of its `estimate`. Log densities may omit an additive constant.
    """

    estimate: Array
    se: FloatOrArray = np.nan  # NaN if the likelihood cannot be integrated numerically
    low: FloatOrArray = -np.inf
    high: FloatOrArray = np.inf

    batched_fields: ClassVar[tuple[str, ...]] = ("estimate", "se", "low", "high")

    @abstractmethod
    def compute_log_likelihood(self, theta: Array) -> Array:
        """Return the log likelihood at `theta`."""

    @abstractmethod
    def get_rule(self) -> Rule:
        """Return the description of a batch that has one element."""

    def get_rule_features(self) -> list[BoolOrMask]:
        """Return the properties of each element that `get_rule` depends on."""
        return []

    def compute_log_default_prior(self, theta: Array) -> Array:
        """Return the log density at `theta` of the prior that applies if none is given."""
        return np.zeros_like(theta)

    def compute_log_default_posterior(self, theta: Array) -> Array:
        """Return the log density at `theta` of the posterior under the default prior."""
        return self.compute_log_likelihood(theta) + self.compute_log_default_prior(theta)

    def get_closed_form_posterior(self, prior: Prior | None) -> PosteriorDistribution | None:
        """Return the posterior under `prior`; None if it must be integrated numerically."""
        return None

    def get_breakpoints(self) -> list[Array]:
        """Return the values of θ at which the likelihood is not smooth."""
        return []

    def compute_se_ratio(self, theta: FloatOrArray) -> FloatOrArray:
        """Return the standard error at `theta` divided by that at the estimate."""
        return 1.0

    def is_unbounded(self) -> BoolOrMask:
        """Return whether even a very large θ is within two of its standard errors of the data."""
        return False


@dataclass(frozen=True, kw_only=True)
class ClosedFormLikelihood(Likelihood, PosteriorDistribution):
    """A likelihood whose `pdf`, `cdf` and `ppf` give its posterior under the default prior."""

    def compute_log_default_prior(self, theta: Array) -> Array:
        return np.log(self.pdf(theta)) - self.compute_log_likelihood(theta)

    def get_closed_form_posterior(self, prior: Prior | None) -> PosteriorDistribution | None:
        return None if prior else self


@dataclass(frozen=True, kw_only=True)
class DeferredError(Likelihood):
    """A placeholder for an estimate that can enter a contrast, but has no posterior of its own.

    It raises `problem`, reporting `received`, when the posterior is requested.
    """

    problem: Problem
    received: Array | None

    batched_fields = (*Likelihood.batched_fields, "received")

    def compute_log_likelihood(self, theta: Array) -> Array:
        return np.zeros_like(theta)

    def get_rule(self) -> Rule:
        return Rule("none", "")

    def get_closed_form_posterior(self, prior: Prior | None) -> None:
        self.problem.raise_if(True, self.received)


@dataclass(frozen=True, kw_only=True)
class CustomLikelihood(Likelihood):
    """A log likelihood that is given as `function(batch_indices, theta)`."""

    function: Callable[[IndexArray, Array], Array]
    batch_indices: IndexArray

    batched_fields = (*Likelihood.batched_fields, "batch_indices")

    def compute_log_likelihood(self, theta: Array) -> Array:
        return self.function(np.broadcast_to(self.batch_indices, theta.shape[-1]), theta)

    def get_rule(self) -> Rule:
        return Rule("custom", "full likelihood")
