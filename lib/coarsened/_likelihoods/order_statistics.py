"""The posterior of a median from the order statistics.

Gap k lies between the k-th smallest value and the next. It contains the median with probability
Binomial(k; n, ½). The interpolation within a gap makes the quantiles Hettmansperger and Sheather's
(1986) confidence limits. Gaps 0 and n are point masses at the extremes, and no limit may lie in
them. In this module `k` is a gap or a rank, with a column per batch element.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special

from coarsened._array_utils import bisect_right
from coarsened._estimation.estimate import Estimate
from coarsened._estimation.median import compute_log_gap_probability, get_central_ranks
from coarsened._exceptions import ErrorCode, Problem
from coarsened._likelihoods.base import ClosedFormLikelihood, Likelihood, Rule
from coarsened._priors import DISJOINT_SUPPORT, Prior
from coarsened._validation.sample import Sample
from coarsened.typing import Array, IndexArray, Mask

_TIED_VALUES = Problem(
    ErrorCode.TIES,
    "y",
    "`y` must have no ties for the median to have a density; got ties",
    "The posterior then has point masses; use interval or cdf.",
)
_MIN_ALLOWED_PROBABILITY = 1e-8  # of the gaps that a prior allows: the data rule out any less
_PRIOR_MASS_RTOL = 1e-9


@dataclass(frozen=True, kw_only=True)
class OrderStatisticLikelihood(ClosedFormLikelihood):
    """Each element's `n` sorted values are stored in one shared array, from index `start`."""

    get_stored_value: Callable[[Any], Array]  # by index in that array
    start: IndexArray
    n: IndexArray
    has_ties: Mask

    hpd_grid_size = 101  # the density jumps at every observation
    batched_fields: ClassVar[tuple[str, ...]] = (
        *Likelihood.batched_fields,
        "start",
        "n",
        "has_ties",
    )

    @classmethod
    def from_sample(cls, sorted_sample: Sample, median: Estimate) -> Self:
        """Return the likelihood for `sorted_sample`, whose sample median is `median`."""
        matrices = [block.values for block in sorted_sample.blocks]
        stored_values = np.concatenate([values.ravel() for values in matrices])
        sizes = np.concatenate([np.full(len(values), values.shape[1]) for values in matrices])
        return cls(
            estimate=median.value,
            get_stored_value=stored_values.take,
            start=(sizes.cumsum() - sizes)[sorted_sample.dataset_index],
            n=sizes[sorted_sample.dataset_index],
            has_ties=sorted_sample.map_blocks(lambda block: _detect_ties(block.values)),
        )

    def get_order_statistic(self, k: IndexArray | int) -> Array:
        """Return the `k`-th smallest value. Ranks 0 and n + 1 give the extremes."""
        return self.get_stored_value(self.start + np.minimum(np.maximum(k, 1), self.n) - 1)

    def count_at_most(self, theta: Array) -> IndexArray:
        """Return the number of values at or below `theta`, which is the gap that contains it."""
        stop = self.start + self.n
        return bisect_right(self.get_stored_value, self.start, stop, theta) - self.start

    def count_below(self, theta: Array) -> IndexArray:
        """Return the number of values strictly below `theta`."""
        return self.count_at_most(np.nextafter(theta, -np.inf))

    def compute_mass_before(self, k: IndexArray) -> Array:
        """Return the total probability of the gaps before gap `k`."""
        return special.betainc(self.n + 1 - k, k, 0.5)

    def to_gap_fraction(self, k: IndexArray, theta: Array) -> Array:
        """Return the position of `theta` in gap `k`, from 0 at its left end to 1 at its right."""
        left = self.get_order_statistic(k)
        return (theta - left) / (self.get_order_statistic(k + 1) - left)

    def from_gap_fraction(self, k: IndexArray, fraction: Array) -> Array:
        """Return the θ at `fraction` of gap `k`: the inverse of `to_gap_fraction`."""
        left = self.get_order_statistic(k)
        return left + fraction * (self.get_order_statistic(k + 1) - left)

    def pdf(self, theta: Array) -> Array:
        _TIED_VALUES.raise_if(self.has_ties)
        n = self.n
        k = self.count_at_most(theta)
        gap_mass = self.compute_mass_before(k + 1) - self.compute_mass_before(k)
        gap_width = self.get_order_statistic(k + 1) - self.get_order_statistic(k)
        # The derivative of the inverse of `_interpolate_fraction`.
        derivative = k * (n - k) / (n - k - self.to_gap_fraction(k, theta) * (n - 2 * k)) ** 2
        return np.where((k > 0) & (k < n), gap_mass / gap_width * derivative, 0)

    def cdf(self, theta: Array) -> Array:
        n = self.n
        k = self.count_at_most(theta)
        mass_before = self.compute_mass_before(k)
        gap_mass = self.compute_mass_before(k + 1) - mass_before
        mass_fraction = _interpolate_fraction(self.to_gap_fraction(k, theta), n - k, n)
        return np.where((k > 0) & (k < n), mass_before + mass_fraction * gap_mass, k / n)

    def ppf(self, q: Array, tail: float) -> Array:
        min_size = int(np.ceil(-np.log2(tail)))
        message = f"`y` must have at least {min_size} values for a tail probability of {tail:.3g}"
        hint = "Lower the level, or give a prior and a power."
        Problem(ErrorCode.TOO_FEW_VALUES, "y", message, hint).raise_if(self.n < min_size, self.n)
        k = bisect_right(self.compute_mass_before, 2, self.n, q) - 1
        mass_before = self.compute_mass_before(k)
        mass_fraction = (q - mass_before) / (self.compute_mass_before(k + 1) - mass_before)
        return self.from_gap_fraction(k, _interpolate_fraction(mass_fraction, k, self.n))

    def compute_log_likelihood(self, theta: Array) -> Array:
        """Return the sign test's Normal approximation, counting ties in favor of `theta`."""
        half = self.n / 2
        excess = np.maximum(self.count_below(theta) - half, half - self.count_at_most(theta))
        minimum = self.get_order_statistic(1)
        maximum = self.get_order_statistic(self.n)
        is_within_range = (minimum <= theta) & (theta <= maximum)
        return np.where(is_within_range, -2 * np.maximum(excess, 0) ** 2 / self.n, -np.inf)

    def get_closed_form_posterior(self, prior: Prior | None) -> OrderStatisticLikelihood:
        if prior is None:
            return self
        return ReweightedOrderStatistics(
            estimate=self.estimate,
            low=prior.low,
            high=prior.high,
            get_stored_value=self.get_stored_value,
            start=self.start,
            n=self.n,
            has_ties=self.has_ties,
            prior=prior,
        )

    def get_rule(self) -> Rule:
        name = "interpolated order statistics"
        return Rule("ranks", name, "", "Hettmansperger and Sheather 1986")


@dataclass(frozen=True, kw_only=True)
class ReweightedOrderStatistics(OrderStatisticLikelihood):
    """The posterior under a `prior`, which weights each gap or tie by its mean density there.

    Position within a gap is measured in prior probability, so a flat prior changes nothing.
    """

    prior: Prior

    batched_fields = (*OrderStatisticLikelihood.batched_fields, "prior")

    def compute_mass_before(self, k: IndexArray) -> Array:
        cumulative_mass, offsets = self._cumulative_gap_mass
        starts = offsets[:-1]
        stops = offsets[1:]
        first_gap, _ = get_central_ranks(self.n)
        index = (starts + k - first_gap).clip(starts, stops)
        baseline = cumulative_mass[starts]
        return (cumulative_mass[index] - baseline) / (cumulative_mass[stops] - baseline)

    def to_gap_fraction(self, k: IndexArray, theta: Array) -> Array:
        left_cdf, prior_mass = self._compute_gap_prior_mass(k)
        fraction = (self._compute_shifted_prior_cdf(k, theta) - left_cdf) / prior_mass
        return np.where(prior_mass > 0, fraction, super().to_gap_fraction(k, theta))

    def from_gap_fraction(self, k: IndexArray, fraction: Array) -> Array:
        left_cdf, prior_mass = self._compute_gap_prior_mass(k)
        tail = abs(left_cdf + fraction * prior_mass)
        left = self.get_order_statistic(k)
        theta = np.where(left > self.prior.median, self.prior.isf(tail), self.prior.ppf(tail))
        theta = theta.clip(left, self.get_order_statistic(k + 1))
        return np.where(prior_mass > 0, theta, super().from_gap_fraction(k, fraction))

    def _compute_shifted_prior_cdf(self, k: IndexArray, theta: Array) -> Array:
        """Return the prior's CDF at `theta`, less 1 for precision if gap `k` is past its median."""
        is_upper = self.get_order_statistic(k) > self.prior.median
        return np.where(is_upper, -self.prior.sf(theta), self.prior.cdf(theta))

    def _compute_gap_prior_mass(self, k: IndexArray) -> tuple[Array, Array]:
        """Return the shifted prior CDF at the left end of gap `k`, and the prior mass in the gap.

        A mass that is lost in rounding is returned as 0.
        """
        endpoints = self.get_order_statistic(np.array([k, k + 1]))
        left_cdf, right_cdf = self._compute_shifted_prior_cdf(k, endpoints)
        mass = right_cdf - left_cdf
        return left_cdf, np.where(mass > _PRIOR_MASS_RTOL * abs(left_cdf), mass, 0)

    @cached_property
    def _cumulative_gap_mass(self) -> tuple[Array, IndexArray]:
        """The cumulative unnormalized mass of all elements' gaps, and each element's offset."""
        first_gap, last_gap = get_central_ranks(self.n)
        gap_counts = last_gap + 1 - first_gap
        offsets = np.append(0, np.cumsum(gap_counts))
        batch_indices = np.arange(self.n.size).repeat(gap_counts)
        k = np.arange(batch_indices.size) + (first_gap - offsets[:-1])[batch_indices]
        gaps = self.select_elements(batch_indices)  # a batch with one element per gap

        log_prior = gaps._compute_log_mean_prior(k)
        log_probability = compute_log_gap_probability(k, gaps.n)
        allowed = np.bincount(batch_indices, np.exp(log_probability) * (log_prior > -np.inf))
        DISJOINT_SUPPORT.raise_if(allowed < _MIN_ALLOWED_PROBABILITY)
        log_mass = log_prior + log_probability
        max_log_mass = np.fmax.reduceat(log_mass, offsets[:-1])
        return np.append(0, np.nancumsum(np.exp(log_mass - max_log_mass[batch_indices]))), offsets

    def _compute_log_mean_prior(self, k: IndexArray) -> Array:
        """Return the log of the prior's mean density over gap `k`, given one gap per element."""
        left = self.get_order_statistic(k)
        right = self.get_order_statistic(k + 1)
        midpoint = left / 2 + right / 2
        log_density = self.prior.logpdf(midpoint)
        if np.isneginf(log_density).any():
            log_density = np.fmax(log_density, self.prior.compute_logpdf_limit(midpoint))

        untied = np.flatnonzero(left < right)
        _, mass = self.select_elements(untied)._compute_gap_prior_mass(k[untied])
        log_mean = np.log(mass / (right - left)[untied])
        log_density[untied] = np.where(mass > 0, log_mean, log_density[untied])

        poles = np.flatnonzero(np.isposinf(log_density))
        if poles.size:
            log_density[poles] = self.select_elements(poles)._smooth_log_prior(left[poles])
        return log_density

    def _smooth_log_prior(self, tied_value: Array) -> Array:
        """Return the log of the prior's mean density from `tied_value` halfway to its neighbors.

        This replaces a density that is infinite at a tie.
        """
        ranks = np.array([self.count_below(tied_value), self.count_at_most(tied_value) + 1])
        midpoints = (tied_value + self.get_order_statistic(ranks)) / 2
        left, right = midpoints.clip(self.low, self.high)
        mean_density = (self.prior.cdf(right) - self.prior.cdf(left)) / (right - left)
        return np.where(left < right, np.log(mean_density), 0)


def _detect_ties(sorted_values: Array) -> Mask:
    """Return whether each row of `sorted_values` has two equal values."""
    return (sorted_values[:, 1:] == sorted_values[:, :-1]).any(1)


def _interpolate_fraction(mass_fraction: Array, k: IndexArray, n: IndexArray) -> Array:
    """Return the fraction of gap `k`'s width that holds `mass_fraction` of its probability.

    This is Hettmansperger and Sheather's interpolation. Passing n − k for `k` gives its inverse.
    """
    mass_fraction = np.fmin(np.fmax(mass_fraction, 0), 1)
    return np.fmin((n - k) * mass_fraction / (k + (n - 2 * k) * mass_fraction), 1)
