"""Exact coverage for binary outcomes: every count's interval, weighted by its probability."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import coarsened as cb
from benchmarks.calibration.columns import read_columns
from benchmarks.calibration.comparators import (
    compute_wald_difference_interval,
    compute_wald_ratio_interval,
)
from benchmarks.calibration.runner import Tables
from coarsened import paper
from coarsened.typing import Array, Mask

# One row of the stored table, by column heading.
type TableRow = dict[str, Any]


def calibrate_proportions() -> Tables:
    """Return the table "binary", at the binary columns' true proportions, singly and in pairs."""
    binary_columns = [values for values in read_columns().values() if values.dtype == bool]
    proportions = np.array([values.mean() for values in binary_columns])
    rows = {("mean", "Binomial", str(n)): evaluate_one_group(n, proportions) for n in paper.SIZES}
    for n_a, n_b in product(paper.SIZES, repeat=2):
        for (contrast, method), row in evaluate_two_groups(n_a, n_b, proportions).items():
            rows[contrast, method, f"{n_a} and {n_b}"] = row
    table = pd.DataFrame.from_dict(rows, orient="index")
    return {"binary": table.rename_axis(["quantity", "method", "n"])}


def evaluate_one_group(n: int, proportions: Array) -> TableRow:
    """Return the Jeffreys interval's coverage for `n` trials, summarised over `proportions`."""
    low, high = cb.mean(enumerate_samples(n)).interval()
    is_covered = (low <= proportions[:, None]) & (proportions[:, None] <= high)
    coverage = (compute_count_probabilities(n, proportions) * is_covered).sum(axis=1)
    return summarize_coverage(coverage, proportions)


def evaluate_two_groups(n_a: int, n_b: int, proportions: Array) -> dict[tuple[str, str], TableRow]:
    """Return each contrast's and method's coverage, summarised over all pairs of `proportions`.

    The groups have `n_a` and `n_b` trials. The score method's rows also have "discrepancy": the
    maximum, over all pairs of counts, of |P(difference ≤ 0) − P(ratio ≤ 1)|. "Power" is the mean
    over the pairs of unequal `proportions`.
    """
    posterior_a = cb.mean(enumerate_samples(n_a)[:, :, None])
    posterior_b = cb.mean(enumerate_samples(n_b)[:, None, :])
    difference = cb.difference(posterior_a, posterior_b)
    ratio = cb.ratio(posterior_a, posterior_b)
    discrepancy = {"discrepancy": np.max(abs(difference.cdf(0) - ratio.cdf(1)))}

    counts_a = np.arange(n_a + 1.0)[:, None]
    counts_b = np.arange(n_b + 1.0)
    wald_difference_limits = compute_wald_difference_interval(counts_a, n_a, counts_b, n_b)
    wald_ratio_limits = compute_wald_ratio_interval(counts_a, n_a, counts_b, n_b)

    probabilities_a = compute_count_probabilities(n_a, proportions)
    probabilities_b = compute_count_probabilities(n_b, proportions)

    def evaluate_limits(limits: Any, contrast: np.ufunc) -> TableRow:
        """Return the coverage and power of `limits`, (2, n_a + 1, n_b + 1), for `contrast`."""
        low, high = limits
        coverage = np.empty((proportions.size, proportions.size))
        for (i, j), theta in np.ndenumerate(contrast.outer(proportions, proportions)):
            is_covered = (low <= theta) & (theta <= high)
            coverage[i, j] = probabilities_a[i] @ is_covered @ probabilities_b[j]
        null_value = contrast(1, 1)
        probability_above = probabilities_a @ (low > null_value) @ probabilities_b.T
        probability_below = probabilities_a @ (high < null_value) @ probabilities_b.T
        differences = np.subtract.outer(proportions, proportions)
        power = np.where(differences > 0, probability_above, probability_below)
        return summarize_coverage(coverage, proportions) | {"Power": power[differences != 0].mean()}

    return {
        ("difference", "Score"): evaluate_limits(difference.interval(), np.subtract) | discrepancy,
        ("difference", "Wald"): evaluate_limits(wald_difference_limits, np.subtract),
        ("ratio", "Score"): evaluate_limits(ratio.interval(), np.divide) | discrepancy,
        ("ratio", "Wald"): evaluate_limits(wald_ratio_limits, np.divide),
    }


def enumerate_samples(n: int) -> Mask:
    """Return binary samples, of shape (n, n + 1), in which column k has k successes."""
    return np.arange(n)[:, None] < np.arange(n + 1)


def compute_count_probabilities(n: int, proportions: Array) -> Array:
    """Return the Binomial probabilities of 0 to `n` successes, (len(proportions), n + 1)."""
    return stats.binom.pmf(np.arange(n + 1), n, proportions[:, None])


def summarize_coverage(coverage: Array, proportions: Array) -> TableRow:
    """Return the mean and minimum of `coverage`, and the true proportions at the minimum.

    `coverage` has an axis for each group, with an element for each of `proportions`.
    """
    min_indices = np.unravel_index(coverage.argmin(), coverage.shape)
    return {
        "Coverage": coverage.mean(),
        "Minimum coverage": coverage.min(),
        "risks": " and ".join(f"{proportions[index]:.3f}" for index in min_indices),
    }
