"""A batch's estimates, likelihoods and prior, and the evaluation of its posteriors in chunks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from coarsened._array_utils import CHUNK_SIZE, BatchRecord
from coarsened._estimation.estimate import Estimate
from coarsened._exceptions import DataError, ErrorCode, Problem
from coarsened._inference.distribution import compute_hpd_interval, evaluate_pdf, evaluate_ppf
from coarsened._inference.numerical_posterior import NumericalPosterior
from coarsened._likelihoods.base import DeferredError, Likelihood, PosteriorDistribution, Rule
from coarsened._priors import Prior
from coarsened._validation.sample import Design
from coarsened.typing import Array, BoolOrMask, IndexArray, Mask

DEFAULT_TAIL = (1 - 0.95) / 2
_MAX_VALUES_PER_CALL = 3 * CHUNK_SIZE
_SLOPE_NAMES = {Design.COMMON_SLOPES: "common", Design.SEPARATE_SLOPES: "separate"}
_TYPICAL_PANEL_COUNT = 4  # per element, under a smooth prior


class Chunk(NamedTuple):
    """Batch elements that have one type of likelihood, and are evaluated together."""

    batch_indices: IndexArray
    likelihood: Likelihood
    prior: Prior | None


@dataclass(frozen=True)
class Model(BatchRecord):
    """The estimates, likelihoods and prior of a batch.

    Element i has entry `source_index[i]` of the batch `likelihoods[likelihood_index[i]]`.

    The methods that take an array take one of shape (m, k), and return the same shape.
    """

    estimate: Estimate
    likelihoods: tuple[Likelihood, ...]
    likelihood_index: IndexArray
    source_index: IndexArray
    prior: Prior | None = None
    note: str = ""  # printed after the rule, such as how c was handled

    batched_fields = ("estimate", "likelihood_index", "source_index", "prior")

    @classmethod
    def from_estimate(cls, estimate: Estimate) -> Self:
        """Return a model with no likelihoods. `replace_likelihood_where` must then supply them."""
        source_index = np.arange(estimate.value.size)
        return cls(estimate, (), np.full_like(source_index, -1), source_index)

    @classmethod
    def from_likelihood(cls, estimate: Estimate, likelihood: Likelihood, note: str = "") -> Self:
        """Return the model in which every element of `estimate` has `likelihood`."""
        source_index = np.arange(estimate.value.size)
        return cls(estimate, (likelihood,), np.zeros_like(source_index), source_index, note=note)

    @property
    def size(self) -> int:
        """The number of batch elements."""
        return self.likelihood_index.size

    def replace_likelihood_where(
        self, mask: BoolOrMask, build_likelihood: Callable[[Estimate], Likelihood]
    ) -> Self:
        """Return a model whose elements under `mask` have `build_likelihood(self.estimate)`."""
        if not np.count_nonzero(mask):
            return self
        likelihoods = (*self.likelihoods, build_likelihood(self.estimate))
        likelihood_index = np.where(mask, len(self.likelihoods), self.likelihood_index)
        return replace(self, likelihoods=likelihoods, likelihood_index=likelihood_index)

    def defer_error(
        self, mask: BoolOrMask, problem: Problem, received: Array | None = None
    ) -> Self:
        """Return a model whose elements under `mask` raise `problem` when they are evaluated."""
        return self.replace_likelihood_where(
            mask,
            lambda estimate: DeferredError(
                estimate=estimate.value, problem=problem, received=received
            ),
        )

    @cached_property
    def chunks(self) -> list[Chunk]:
        """The batch, partitioned by type of likelihood into chunks of limited size."""
        chunk_size = self._compute_chunk_size()
        chunks = []
        for likelihood_index, source in enumerate(self.likelihoods):
            chosen_indices = np.flatnonzero(self.likelihood_index == likelihood_index)
            for start in range(0, chosen_indices.size, chunk_size):
                batch_indices = chosen_indices[start : start + chunk_size]
                likelihood = source.select_elements(self.source_index[batch_indices])
                prior = self.prior and self.prior.select_elements(batch_indices)
                if prior and not np.count_nonzero(likelihood.low < 0):
                    prior = prior.truncate_at_zero()
                chunks.append(Chunk(batch_indices, likelihood, prior))
        return chunks

    def map_likelihoods(self, predicate: Callable[[Likelihood], BoolOrMask]) -> Mask:
        """Return `predicate` of each element's likelihood, in shape (k,)."""
        results = np.empty(self.size, dtype=bool)
        for chunk in self.chunks:
            results[chunk.batch_indices] = predicate(chunk.likelihood)
        return results

    def pdf(self, theta: Array) -> Array:
        """Return each element's posterior density at its column of `theta`."""
        return self._map_posteriors(evaluate_pdf, theta)

    def cdf(self, theta: Array) -> Array:
        """Return each element's posterior CDF at its column of `theta`."""
        return self._map_posteriors(lambda posterior, x: posterior.cdf(x), theta)

    def ppf(self, q: Array, tail: float = 0.5) -> Array:
        """Return each element's quantiles at its column of `q`, accurate down to `tail`."""
        return self._map_posteriors(lambda posterior, x: evaluate_ppf(posterior, x, tail), q)

    def transform_uniform(self, uniform: Array) -> Array:
        """Return posterior draws from `uniform` random numbers, by inverse transform sampling."""
        return self._map_posteriors(lambda posterior, x: posterior.ppf(x, 0.5), uniform)

    def compute_limits(self, tail: float, *inner_probabilities: float) -> Array:
        """Return the limits that leave `tail` on each side, as the first and last rows.

        Between them is a row of quantiles for each of `inner_probabilities`.
        """
        q = np.array([tail, *inner_probabilities, 1 - tail])[:, None].repeat(self.size, axis=1)
        return self._map_posteriors(lambda posterior, x: posterior.compute_limits(x, tail), q)

    def get_interval(self, tail: float = DEFAULT_TAIL) -> Array:
        """Return `compute_limits(tail)`, in shape (2, k), from a cache of the latest result."""
        if tail not in self._interval_cache:
            self._interval_cache.clear()
            self._interval_cache[tail] = self.compute_limits(tail)
        return self._interval_cache[tail].copy()

    def compute_interval_where(self, mask: Mask) -> Array:
        """Return 95% limits, in shape (2, k), for the elements under `mask`; NaN for the others."""
        if mask.all():
            return self.get_interval()
        limits = np.full((2, self.size), np.nan)
        if mask.any():
            limits[:, mask] = self.select_elements(np.flatnonzero(mask)).get_interval()
        return limits

    def compute_hpd_interval(self, tail: float) -> Array:
        """Return the shortest interval with probability 1 − 2 `tail`, in shape (2, k)."""
        return self._map_posteriors(
            lambda posterior, template: compute_hpd_interval(posterior, template.shape[1], tail),
            np.empty((2, self.size)),
        )

    def get_rules(self) -> tuple[list[Rule], IndexArray]:
        """Return the rules that occur, and each element's index among them."""
        slopes = "".join(_SLOPE_NAMES.get(design, "") for design in self.estimate.design)
        rules: list[Rule] = []
        rule_indices = np.empty(self.size, dtype=np.intp)
        for batch_indices, likelihood, _ in self.chunks:
            keys = np.zeros(batch_indices.size, dtype=np.intp)
            for feature in likelihood.get_rule_features():
                keys = 2 * keys + feature
            _, representatives, inverse = np.unique(keys, return_index=True, return_inverse=True)
            rule_indices[batch_indices] = len(rules) + inverse
            for index in representatives.tolist():
                rules.append(replace(likelihood.select_elements([index]).get_rule(), slopes=slopes))
        return rules, rule_indices

    def _map_posteriors(
        self, function: Callable[[PosteriorDistribution, Array], Array], values: Array
    ) -> Array:
        """Return `function(posterior, columns)` for each chunk and its columns of `values`.

        A `DataError` is raised only after the last chunk, so that it marks every invalid element.
        """
        results = np.empty(values.shape)
        failures: dict[ErrorCode, tuple[Problem, Mask]] = {}
        for chunk_index, chunk in enumerate(self.chunks):
            rows_per_call = _MAX_VALUES_PER_CALL // chunk.batch_indices.size
            try:
                posterior = self._get_posterior(chunk_index)
                for start in range(0, len(values), rows_per_call):
                    selection = slice(start, start + rows_per_call), chunk.batch_indices
                    results[selection] = function(posterior, values[selection])
            except DataError as error:
                if error.problem is None:
                    raise
                first_failure = error.problem, np.zeros(self.size, bool)
                _, invalid_mask = failures.setdefault(error.problem.code, first_failure)
                invalid_mask[chunk.batch_indices] = error.columns
        for problem, invalid_mask in failures.values():
            problem.raise_if(invalid_mask)
        return results

    def _compute_chunk_size(self) -> int:
        """Return the number of elements per chunk: fewer if the prior's breakpoints add panels."""
        if self.prior is None or self.size == 1:
            return CHUNK_SIZE
        breakpoints = self.prior.select_elements([0]).find_breakpoints()
        if breakpoints is None:
            return CHUNK_SIZE
        return max(
            CHUNK_SIZE * _TYPICAL_PANEL_COUNT // (_TYPICAL_PANEL_COUNT + len(breakpoints)), 1
        )

    def _get_posterior(self, chunk_index: int) -> PosteriorDistribution:
        """Return the posterior of the chunk at `chunk_index`: in closed form, or by quadrature."""
        if chunk_index not in self._posterior_cache:
            _, likelihood, prior = self.chunks[chunk_index]
            closed_form = likelihood.get_closed_form_posterior(prior)
            self._posterior_cache.clear()
            self._posterior_cache[chunk_index] = closed_form or NumericalPosterior(
                likelihood, prior
            )
        return self._posterior_cache[chunk_index]

    @cached_property
    def _interval_cache(self) -> dict[float, Array]:
        """The latest interval by its tail. The check for a diffuse prior computes it first."""
        return {}

    @cached_property
    def _posterior_cache(self) -> dict[int, PosteriorDistribution]:
        """The latest chunk's posterior. Those of a whole large batch would exhaust the memory."""
        return {}
