"""The standard error, skewness and degrees of freedom that influence values imply.

An estimate's error is approximately the sum of its independent units' influence values. See
chapters/default.ipynb for the formulas.
"""

from typing import NamedTuple, Self

import numpy as np

from coarsened.typing import Array, FloatOrArray


class Moments(NamedTuple):
    """The `norm` of the influence values, and sums of powers of the values divided by it."""

    norm: Array
    sum_of_cubes: Array
    sum_of_fourth_powers: Array

    @classmethod
    def from_influence_values(cls, influence_values: Array) -> Self:
        """Return the moments of `influence_values` along their last axis."""
        norm = np.sqrt(np.vecdot(influence_values, influence_values))
        standardized = influence_values / norm[..., None]
        squares = standardized * standardized
        return cls(norm, np.vecdot(squares, standardized), np.vecdot(squares, squares))

    def compute_skewness(self, n: FloatOrArray) -> Array:
        """Return G / √n, where G is the bias-corrected skewness of the `n` values; 0 if all are 0.

        This is the skewness of their sum.
        """
        return np.where(self.norm > 0, np.sqrt(n * (n - 1)) / (n - 2) * self.sum_of_cubes, 0)

    def compute_df(self, n: FloatOrArray) -> Array:
        """Return the degrees of freedom of a χ² as variable as the variance of the `n` values.

        That is 2 / (2 / (n − 1) + max(κ, 0) / n), where κ is the bias-corrected excess kurtosis.
        """
        scaled_fourth_moment = n * (n + 1) * (n - 1) * self.sum_of_fourth_powers
        kurtosis = (scaled_fourth_moment - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3))
        positive_kurtosis = np.where(n > 3, np.fmax(kurtosis, 0), 0)
        return (n - 1) / (1 + positive_kurtosis * (n - 1) / (2 * n))
