"""Table 4's two posteriors that model the data as an Exponential-Lognormal mixture.

λ is the mixing weight of the Exponential component. "Tables 1 to 4 in plain NumPy" in the book
(plain-tables.ipynb) gives the formulas, and computes them directly.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre

from coarsened import Posterior, from_likelihood
from coarsened._integration.chebyshev import build_chebyshev_basis
from coarsened.paper.design import PRIOR, median_c
from coarsened.typing import Array, Rows

type _LogLikelihood = Callable[[Rows, Array], Array]

MAX_SAMPLE_SIZE = 1000  # the grids below are too coarse for larger samples
_DATA_SETS_PER_CHUNK = 200  # few enough that the intermediate arrays fit in the CPU cache
_MAX_POLYNOMIAL_DEGREE = 5

# θ spans the prior's mean ± 7 SDs. Given λ, the log likelihood is smooth in log θ, so it is
# evaluated on a coarse Chebyshev grid and interpolated to a fine one.
_MIN_LOG_THETA, _MAX_LOG_THETA = np.log(PRIOR.mean() + PRIOR.std() * np.array([-7, 7]))
_LOG_THETA_CENTER = (_MAX_LOG_THETA + _MIN_LOG_THETA) / 2
_LOG_THETA_HALF_WIDTH = (_MAX_LOG_THETA - _MIN_LOG_THETA) / 2
_COARSE_BASIS = build_chebyshev_basis(24)
_FINE_BASIS = build_chebyshev_basis(64)
_COARSE_TO_FINE = (
    chebyshev.chebvander(_FINE_BASIS.nodes, _COARSE_BASIS.nodes.size - 1)
    @ _COARSE_BASIS.to_coefficients
)

# Gauss-Legendre quadrature for λ on [0, 1]. The weights are correct up to a constant factor.
_LEGENDRE_NODES, _QUADRATURE_WEIGHTS = legendre.leggauss(16)
_LAMBDA_NODES = (_LEGENDRE_NODES + 1) / 2


class _JointLikelihood(NamedTuple):
    """The likelihood of (λ, θ) on the fine grid, stored as `scaled * exp(log_scale)`.

    The factorization prevents underflow. It omits a constant factor for each data set.
    """

    scaled: Array  # shape (λ nodes, θ nodes, reps), with a maximum of 1 over λ
    log_scale: Array  # shape (θ nodes, reps), with a maximum of 0 over θ


def mixture_posteriors(y: Array) -> tuple[Posterior, Posterior]:
    """Return the "parametric" and "halfway" posteriors of the median in Table 4.

    `y` has shape (n, reps), with n at most 1,000. The parametric posterior marginalises the full
    likelihood over λ ~ Uniform(0, 1). The halfway posterior marginalises the coarsened likelihood
    of the sample median over the parametric posterior of λ (the paper's section 4.2). Both use the
    paper's prior, Normal(10, 1), for which the integration grids are built.
    """
    n = len(y)
    if n > MAX_SAMPLE_SIZE:
        raise ValueError(
            f"`y` must have at most {MAX_SAMPLE_SIZE:,} values per data set; got {n:,}."
        )
    estimate = np.median(y, axis=0)
    se = estimate * np.sqrt(median_c(0.5) / n)
    joint = _compute_joint_likelihood(y)
    parametric = _build_parametric_log_likelihood(joint)
    halfway = _build_halfway_log_likelihood(estimate, n, _compute_lambda_posterior(joint))
    return (
        from_likelihood(parametric, estimate, se, prior=PRIOR),
        from_likelihood(halfway, estimate, se, prior=PRIOR),
    )


def _compute_joint_likelihood(y: Array) -> _JointLikelihood:
    """Return the likelihood of (λ, θ) on the fine grid for each column of `y`, shape (n, reps)."""
    chunks = np.array_split(y, math.ceil(y.shape[1] / _DATA_SETS_PER_CHUNK), axis=1)
    coarse = np.concatenate([_compute_coarse_log_likelihood(chunk) for chunk in chunks], axis=-1)
    log_likelihood = _COARSE_TO_FINE @ coarse
    log_scale = log_likelihood.max(axis=0)
    log_likelihood -= log_scale
    scaled = np.exp(log_likelihood, out=log_likelihood)
    return _JointLikelihood(scaled, log_scale - log_scale.max(axis=0))


def _compute_coarse_log_likelihood(y: Array) -> Array:
    """Return the log likelihood of (λ, θ) on the coarse grid, up to a constant per data set.

    `y` has shape (n, reps), and the result has shape (λ nodes, θ nodes, reps).

    The definition is  Σ log(λ exponential(y | θ) + (1 − λ) lognormal(y | θ)).  With r the ratio of
    the two densities, the likelihood is the Lognormal's times  Π (1 − λ + λ r),  which is five
    times as fast to compute.
    """
    n = len(y)
    log_y = np.log(y)
    log_theta = _LOG_THETA_CENTER + _LOG_THETA_HALF_WIDTH * _COARSE_BASIS.nodes
    lognormal_term = np.outer(log_theta, log_y.sum(axis=0)) - n * log_theta[:, None] ** 2 / 2

    # log r is the inner product of four functions of θ with four functions of y.
    rate = np.log(2) * np.exp(-log_theta)
    intercept = log_theta**2 / 2 + np.log(rate) + np.log(2 * np.pi) / 2
    theta_factors = np.column_stack([intercept, -log_theta, -rate, np.ones_like(rate)])
    y_factors = np.stack([np.ones_like(y), log_y, y, log_y**2 / 2 + log_y], axis=1)

    product = np.ones((_LAMBDA_NODES.size, lognormal_term.size))
    for group in np.array_split(y_factors, math.ceil(n / _MAX_POLYNOMIAL_DEGREE)):
        density_ratios = np.exp(theta_factors @ group)
        product *= _multiply_mixture_factors(density_ratios.reshape(len(group), -1))
    return lognormal_term + np.log(product).reshape(-1, *lognormal_term.shape)


def _multiply_mixture_factors(density_ratios: Array) -> Array:
    """Return  Π (1 − λ + λ r)  over the rows r of `density_ratios`, at each node of λ.

    `density_ratios` has shape (d, m), and the result has shape (λ nodes, m). The product equals
    Σ e_k λ^k (1 − λ)^(d − k),  where e_k is the kth elementary symmetric polynomial of the ratios,
    so one matrix product evaluates it at every λ.
    """
    degree, column_count = density_ratios.shape
    coefficients = np.zeros((degree + 1, column_count))
    coefficients[0] = 1
    for k, ratio in enumerate(density_ratios, start=1):
        coefficients[1 : k + 1] += ratio * coefficients[:k]
    exponents = np.arange(degree + 1)
    lambdas = _LAMBDA_NODES[:, None]
    basis = lambdas**exponents * (1 - lambdas) ** exponents[::-1]
    return basis @ coefficients


def _compute_lambda_posterior(joint: _JointLikelihood) -> Array:
    """Return the unnormalised posterior mass of λ, shape (λ nodes, reps), marginalised over θ."""
    theta = np.exp(_LOG_THETA_CENTER + _LOG_THETA_HALF_WIDTH * _FINE_BASIS.nodes)
    # The grid is in log θ, so the Jacobian is θ.
    prior_mass = _FINE_BASIS.to_integrals[-1] * theta * PRIOR.pdf(theta)
    theta_weights = prior_mass[:, None] * np.exp(joint.log_scale)
    marginal_likelihood = np.einsum("ltk,tk->lk", joint.scaled, theta_weights)
    return _QUADRATURE_WEIGHTS[:, None] * marginal_likelihood


def _build_parametric_log_likelihood(joint: _JointLikelihood) -> _LogLikelihood:
    """Return the log of `joint` marginalised over λ, as a function for `from_likelihood`."""
    log_marginal = joint.log_scale + np.log(np.tensordot(_QUADRATURE_WEIGHTS, joint.scaled, 1))
    coefficients = _FINE_BASIS.to_coefficients @ log_marginal

    def compute_log_likelihood(batch_indices: Rows, theta: Array) -> Array:
        standardized = ((np.log(theta) - _LOG_THETA_CENTER) / _LOG_THETA_HALF_WIDTH).clip(-1, 1)
        batch_coefficients = coefficients.take(batch_indices, axis=1)
        return chebyshev.chebval(standardized, batch_coefficients, tensor=False)

    return compute_log_likelihood


def _build_halfway_log_likelihood(
    estimate: Array, n: int, lambda_posterior: Array
) -> _LogLikelihood:
    """Return the log of  Σ p(λ | y) Normal(estimate | θ, c(λ) θ² / n),  for `from_likelihood`.

    `estimate` holds the sample medians, shape (reps,). `lambda_posterior` holds p(λ | y), shape
    (λ nodes, reps).
    """

    def compute_log_likelihood(batch_indices: Rows, theta: Array) -> Array:
        squared_error = n * (estimate[batch_indices] / theta - 1) ** 2
        density = np.zeros(theta.shape)
        for mass, c in zip(lambda_posterior, median_c(_LAMBDA_NODES), strict=True):
            density += np.exp(squared_error * (-0.5 / c)) * (mass[batch_indices] / np.sqrt(c))
        return np.log(density / theta)

    return compute_log_likelihood
