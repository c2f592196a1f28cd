"""The `Estimate` of a median, with its exact bootstrap standard error.

`sorted_values` has shape (data sets, n), and each row is in increasing order. See "Bootstrap
medians without resampling" in chapters/numerics.md.
"""

from dataclasses import replace
from typing import Any
from uuid import uuid4

import numpy as np
from scipy import special

from coarsened._estimation.estimate import Estimand, Estimate
from coarsened._validation.sample import Sample, SampleBlock
from coarsened.typing import Array, IndexArray


def sort_sample(sample: Sample) -> Sample:
    """Return `sample` with the values of each data set in increasing order."""
    blocks = [block._replace(values=np.sort(block.values)) for block in sample.blocks]
    return replace(sample, blocks=blocks)


def estimate_median(sorted_sample: Sample, is_table: bool) -> Estimate:
    """Return the sample median of each element of `sorted_sample`, with no standard error.

    `is_table` says that the elements are columns of one table, whose rows may be pairs.
    """

    def compute_median(block: SampleBlock) -> Array:
        n = block.values.shape[1]
        return block.values[:, (n - 1) // 2] / 2 + block.values[:, n // 2] / 2

    median = sorted_sample.map_blocks(compute_median)
    return Estimate.from_sample(
        Estimand.MEDIAN,
        median,
        sorted_sample,
        sorted_sample.n,
        se=np.full(median.size, np.nan),
        has_own_limits=True,
        table_id=uuid4().int if is_table else None,
    )


def compute_log_gap_probability(k: IndexArray, n: IndexArray | int) -> Array:
    """Return the log probability that exactly `k` of `n` values lie below the true median.

    That is the Binomial(n, ½) probability of k.
    """
    return -np.log(n + 1) - special.betaln(k + 1, n - k + 1) - n * np.log(2)


def get_central_ranks(n: Any) -> tuple[Any, Any]:
    """Return the ranks 20 standard deviations below and above the middle of `n` values.

    The probability that the median lies outside them is negligible.
    """
    first = np.maximum(n // 2 - (10 * np.sqrt(n)).astype(np.intp), 0)
    return first, n - first


def compute_tied_probability(sorted_values: Array) -> Array:
    """Return the total probability of the zero-width gaps in each row of `sorted_values`."""
    n = sorted_values.shape[1]
    first, last = get_central_ranks(n)
    central = sorted_values[:, first:last]
    is_tied = central[:, 1:] == central[:, :-1]
    return is_tied @ np.exp(compute_log_gap_probability(np.arange(first + 1, last), n))


def compute_bootstrap_se(sorted_values: Array) -> Array:
    """Return the SD of the median over all possible resamples of each row of `sorted_values`.

    If ties give nearly every resample the same median, the result is at least 1e-4 of the distance
    to the next distinct value, so that the posterior has a width that floats can represent.
    """
    n = sorted_values.shape[1]
    offsets = sorted_values - sorted_values[:, [n // 2]]
    unit = np.min(abs(offsets), axis=1, where=offsets != 0, initial=np.inf)
    first, last = get_central_ranks(n)
    x = offsets[:, first:last] / unit[:, None]
    ecdf = np.arange(first, last + 1) / n

    # A resample's k-th smallest value is at most x_(i) with probability I_{i/n}(k, n + 1 − k).
    middle_ranks = (n + 1) // 2, n // 2 + 1
    lower, upper = (np.diff(special.betainc(k, n + 1 - k, ecdf)) for k in middle_ranks)
    probabilities = (lower + upper) / 2
    variance = (x - (x @ probabilities)[:, None]) ** 2 @ probabilities
    if n % 2 == 0:
        variance -= _compute_mean_squared_gap(np.diff(x), ecdf[1:-1], n) / 4
    return unit * np.sqrt(np.maximum(variance, 1e-8))


def _compute_mean_squared_gap(gaps: Array, ecdf: Array, n: int) -> Array:
    """Return E (B − A)², where A ≤ B are the middle two values of a resample of even size `n`.

    `gaps` are the differences of the sorted values, and `ecdf` is the empirical CDF in each gap.
    A and B enclose gaps i ≤ j with probability C(n, n/2) ecdf_i^(n/2) (1 − ecdf_j)^(n/2).
    """
    half = n // 2
    log_gaps = np.log(gaps)
    log_lower = log_gaps + half * np.log(2 * ecdf)
    log_upper = log_gaps + half * np.log(2 - 2 * ecdf)
    ordered_pairs = np.exp(np.logaddexp.accumulate(log_lower, axis=1) + log_upper)
    all_pairs = 2 * ordered_pairs - np.exp(log_lower + log_upper)
    return special.poch(half + 1, -0.5) / np.sqrt(np.pi) * all_pairs.sum(1)
