"""The power of a Kolmogorov-Smirnov test to distinguish the paper's two models (section 2.1)."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from coarsened import paper
from coarsened.simulation import quantile_with_error, replicate
from coarsened.typing import Array, Distribution

ALPHA = 0.05
SIGMA = paper.SIGMA["mean"]
MODELS = {  # both have mean 1 and variance 1; the test does not depend on the scale
    "exponential": stats.expon(),
    "lognormal": stats.lognorm(SIGMA, scale=np.exp(-(SIGMA**2) / 2)),
}
OTHER_MODEL = {"exponential": "lognormal", "lognormal": "exponential"}


def fit_model(model: str, y: Array) -> Distribution:
    """Return `model`, a key of `MODELS`, fitted to each column of `y`, shape (n, reps)."""
    if model == "exponential":
        return stats.expon(scale=y.mean(axis=0))
    log_y = np.log(y)
    return stats.lognorm(log_y.std(axis=0, ddof=1), scale=np.exp(log_y.mean(axis=0)))


def compute_ks_statistic(y: Array, null: Distribution) -> Array:
    """Return the KS statistic of each column of `y`, shape (n, reps), against `null`."""
    return stats.ks_1samp(null.cdf(y), stats.uniform.cdf, axis=0, method="asymp").statistic


def _simulate_ks_statistics(
    model: str, rng: np.random.Generator, n: int, reps: int
) -> dict[str, Array]:
    """Return three arrays of `reps` KS statistics against `model`, for samples of size `n`.

    "known" and "fitted" are for data from the other model, without and with estimated parameters.
    "fitted under the null" is for data from `model`, with estimated parameters.
    """
    y_alternative = MODELS[OTHER_MODEL[model]].rvs((n, reps), random_state=rng)
    y_null = MODELS[model].rvs((n, reps), random_state=rng)
    return {
        "known": compute_ks_statistic(y_alternative, MODELS[model]),
        "fitted": compute_ks_statistic(y_alternative, fit_model(model, y_alternative)),
        "fitted under the null": compute_ks_statistic(y_null, fit_model(model, y_null)),
    }


def _estimate_power(statistics: pd.DataFrame, n: int, parameters: str) -> dict[str, float]:
    """Return the `critical` value, `power` and `power_se` of the test at sample size `n`.

    `statistics` has the keys of `_simulate_ks_statistics` as columns, and `parameters` is "known"
    or "fitted". `power_se` includes the Monte Carlo error of a simulated critical value.
    """
    if parameters == "known":
        critical_value = stats.kstwo.isf(ALPHA, n)
        critical_value_se = 0.0
    else:
        null_statistics = statistics["fitted under the null"]
        critical_value, critical_value_se = quantile_with_error(null_statistics, 1 - ALPHA)

    alternative_statistics = statistics[parameters]
    power = (alternative_statistics > critical_value).mean()
    binomial_se = np.sqrt(power * (1 - power) / len(statistics))
    # Propagate the critical value's error by a central difference over ±2 standard errors.
    max_power = (alternative_statistics > critical_value - 2 * critical_value_se).mean()
    min_power = (alternative_statistics > critical_value + 2 * critical_value_se).mean()
    power_se = np.hypot(binomial_se, (max_power - min_power) / 4)
    return {"critical": critical_value, "power": power, "power_se": power_se}


def simulate_power(
    n: Sequence[int] = (40,), reps: int = 10_000, rng: int = paper.SEED
) -> pd.DataFrame:
    """Return the power at level `ALPHA` to reject each `model` when the other is the `truth`.

    There is a row for each model, sample size in `n` and value of `parameters`: "known" (the null
    is fully specified) or "fitted" (with Lilliefors's simulated critical values). Each row uses
    `reps` data sets from the seed `rng`, and does not depend on the other sample sizes in `n`.
    """
    generators = np.random.default_rng(rng).spawn(len(MODELS))
    rows = []
    for model, generator in zip(MODELS, generators, strict=True):
        simulate_batch = partial(_simulate_ks_statistics, model)
        statistics = replicate(simulate_batch, n=n, reps=reps, rng=generator)
        truth = OTHER_MODEL[model]
        for parameters, size in product(("known", "fitted"), n):
            labels = {"truth": truth, "model": model, "parameters": parameters, "n": size}
            estimates = _estimate_power(statistics[statistics["n"] == size], size, parameters)
            rows.append(labels | estimates)
    return pd.DataFrame(rows)
