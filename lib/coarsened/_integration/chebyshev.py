"""Polynomials represented by their values at Chebyshev nodes, one polynomial per column.

See "Quadrature" in chapters/numerics.md.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from coarsened.typing import Array


class ChebyshevBasis(NamedTuple):
    """Chebyshev nodes on [-1, 1], and matrices that act on a function's values at those nodes."""

    nodes: Array
    to_coefficients: Array
    to_integrals: Array  # from -1 to each node


def build_chebyshev_basis(node_count: int) -> ChebyshevBasis:
    """Return the basis on `node_count` nodes. They include -1 and 1, so panels leave no gaps."""
    nodes = chebyshev.chebpts2(node_count)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(nodes, node_count - 1)).astype(float)
    antiderivative = chebyshev.chebint(to_coefficients, lbnd=-1)
    to_integrals = chebyshev.chebvander(nodes, node_count) @ antiderivative
    return ChebyshevBasis(nodes, to_coefficients, to_integrals.astype(float))


_BASIS = build_chebyshev_basis(42)
_NODES = _BASIS.nodes[:, None]
_ENDPOINTS_TO_NODES = np.hstack([1 - _NODES, 1 + _NODES]) / 2
_TO_AREA_AND_LAST_COEFFICIENTS = np.vstack([_BASIS.to_integrals[-1], _BASIS.to_coefficients[-4:]])
_BARYCENTRIC_WEIGHTS = (-1.0) ** np.arange(len(_NODES))[:, None]
_BARYCENTRIC_WEIGHTS[[0, -1]] /= 2
_MAX_NEWTON_ITERATIONS = 40


def compute_nodes(endpoints: Array) -> Array:
    """Return the nodes, shape (nodes, panels), of panels with `endpoints` of shape (2, panels)."""
    return _ENDPOINTS_TO_NODES @ endpoints


def compute_area_and_error(values: Array) -> tuple[Array, Array]:
    """Return the integral over [-1, 1] of each column of `values`, and an estimate of its error.

    The estimate is the sum of the last four coefficients' magnitudes.
    """
    products = _TO_AREA_AND_LAST_COEFFICIENTS @ values
    return products[0], abs(products[1:]).sum(0)


def integrate_up_to(values: Array, t: Array) -> Array:
    """Return the integral of each column of `values` from -1 to the matching entry of `t`."""
    weights = _compute_interpolation_weights(t)
    return _dot_columns(weights, _BASIS.to_integrals @ values) / weights.sum(0)


def invert_integral(values: Array, area: Array) -> Array:
    """Return the t at which the integral of each column of `values` from -1 equals `area`.

    Newton's method starts between the two nodes that bracket the root, and bisects if a step
    leaves the bracket.
    """
    residuals = _BASIS.to_integrals @ values
    residuals -= area
    left_node = (residuals[1:-1] < 0).sum(0, dtype=np.uint8)
    bracket_nodes = left_node + np.array([[0], [1]])
    low, high = _BASIS.nodes[bracket_nodes]
    low_residual, high_residual = residuals[bracket_nodes, np.arange(area.size)]
    fraction = low_residual / (low_residual - high_residual)
    t = low + (high - low) * np.fmin(np.fmax(fraction, 0), 1)

    for _ in range(_MAX_NEWTON_ITERATIONS):
        weights = _compute_interpolation_weights(t)
        step = _dot_columns(weights, residuals) / _dot_columns(weights, values)
        low = np.where(step < 0, t, low)
        high = np.where(step > 0, t, high)
        t = t - step
        is_bracketed = (low <= t) & (t <= high)
        t = np.where(is_bracketed, t, (low + high) / 2)
        if np.where(is_bracketed, abs(step) < 1e-5, high - low < 1e-10).all():
            break
    return t


def _compute_interpolation_weights(t: Array) -> Array:
    """Return the nodes' unnormalized barycentric weights at `t`, shape (nodes, len(t))."""
    distance = t - _NODES
    distance += 1e-200  # if t is a node, that node takes all the weight
    return np.divide(_BARYCENTRIC_WEIGHTS, distance, out=distance)


def _dot_columns(a: Array, b: Array) -> Array:
    """Return the dot product of each column of `a` with the same column of `b`."""
    return np.einsum("ij,ij->j", a, b)
