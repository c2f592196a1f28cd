"""Baselines: each job as an analyst would write it without this library.

The posteriors are those of the paper's model, with θ ~ Normal(10, 1), c = 1 and power 2:
estimate | θ ~ Normal(θ, θ² / n).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import integrate, optimize, stats
lazy import jax
lazy import numpyro
lazy import numpyro.distributions as dist
lazy from numpyro.infer import MCMC, NUTS
lazy from statsmodels.api import OLS
lazy from statsmodels.stats.proportion import confint_proportions_2indep

from coarsened.typing import Array

LIMIT_PROBABILITIES = (0.025, 0.975)
# The range of integration: seven prior standard deviations on each side of the prior mean.
MIN_THETA = 3
MAX_THETA = 17


def compute_prior_density(theta: float) -> float:
    """Return the unnormalised Normal(10, 1) density at `theta`."""
    return math.exp(-0.5 * (theta - 10) ** 2)


def compute_quad_interval(
    estimate: float,
    n: int,
    prior_density: Callable[[float], float] = compute_prior_density,
    tolerance: float = 1e-6,
) -> list[float]:
    """Return the 95% limits given `estimate`, a mean of `n` values, by `quad` and `brentq`.

    `tolerance` is relative for `quad` and absolute for `brentq`. Its default is the accuracy that
    the library documents.
    """

    def compute_density(theta: float) -> float:
        return prior_density(theta) * math.exp(-0.5 * n * (estimate / theta - 1) ** 2) / theta

    def integrate_density(upper: float) -> float:
        return integrate.quad(compute_density, MIN_THETA, upper, epsabs=0, epsrel=tolerance)[0]

    total_mass = integrate_density(MAX_THETA)

    def find_quantile(probability: float) -> float:
        return optimize.brentq(
            lambda theta: integrate_density(theta) - probability * total_mass,
            MIN_THETA,
            MAX_THETA,
            xtol=tolerance,
        )

    return [find_quantile(probability) for probability in LIMIT_PROBABILITIES]


def compile_nuts_sampler(n: int) -> Callable[[Array], Array]:
    """Return a function from means of `n` values, (count,), to their 95% limits, (count, 2).

    It runs NumPyro's NUTS, compiled and vectorised, with 500 warm-up and 1,000 retained draws.
    """

    def sample_model(estimate: Any) -> None:
        theta = numpyro.sample("theta", dist.Normal(10, 1))
        numpyro.sample("estimate", dist.Normal(theta, theta / math.sqrt(n)), obs=estimate)

    def compute_interval(key: Any, estimate: Any) -> Any:
        init_strategy = numpyro.infer.init_to_value(values={"theta": 10.0})
        kernel = NUTS(sample_model, init_strategy=init_strategy)
        chain = MCMC(kernel, num_warmup=500, num_samples=1000, progress_bar=False)
        chain.run(key, estimate)
        return jax.numpy.quantile(chain.get_samples()["theta"], np.array(LIMIT_PROBABILITIES))

    compiled = jax.jit(jax.vmap(compute_interval))

    def compute_intervals(estimates: Array) -> Array:
        keys = jax.random.split(jax.random.key(0), len(estimates))
        return np.asarray(compiled(keys, estimates))

    return compute_intervals


def compute_group_t_intervals(y: pd.Series, groups: pd.Series) -> pd.Series:
    """Return Student's 95% limits for the mean of `y` in each of `groups`."""
    return y.groupby(groups).apply(
        lambda values: stats.t.interval(0.95, len(values) - 1, values.mean(), values.sem())
    )


def compute_clustered_se(y: Array, clusters: NDArray[np.int64]) -> float:
    """Return statsmodels' cluster-robust standard error for the mean of `y`."""
    fit = OLS(y, np.ones(y.size)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    return fit.bse[0]


def compute_adjusted_se(y: Array, design_matrix: Array) -> float:
    """Return statsmodels' HC3 standard error for the second coefficient of `design_matrix`."""
    return OLS(y, design_matrix).fit(cov_type="HC3").bse[1]


def compute_score_interval(count_a: int, n_a: int, count_b: int, n_b: int) -> tuple[float, float]:
    """Return statsmodels' score limits for (`count_a` / `n_a`) / (`count_b` / `n_b`)."""
    return confint_proportions_2indep(count_a, n_a, count_b, n_b, method="score", compare="ratio")
