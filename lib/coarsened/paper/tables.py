"""The simulations that recompute the paper's Tables 1 to 4."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from coarsened import Interval, mean, rivals
from coarsened._validation.numeric import validate_sample_size
from coarsened.paper.design import PRIOR, SEED, SIGMA, SIZES, TRUTHS, draw, plugin_median
from coarsened.paper.mixture import MAX_SAMPLE_SIZE, mixture_posteriors
from coarsened.rivals import Target
from coarsened.simulation import (
    Draw,
    Methods,
    Workers,
    quantile_with_error,
    replicate,
    simulate,
    summarise,
)
from coarsened.typing import Array, Distribution

_TABLE1_MEAN = 2.0
_TABLE4_METHODS = ("parametric", "halfway", "coarsened")
_MASS_QUANTILES = {"mass_q10": 0.1, "mass_q90": 0.9}


def _draw_table1_samples(rng: np.random.Generator, n: int, reps: int) -> tuple[float, Array]:
    """Return Table 1's true mean, and Exponential data of shape (`n`, `reps`) with that mean."""
    return _TABLE1_MEAN, rng.exponential(_TABLE1_MEAN, (n, reps))


# By table number, then by population.
_SAMPLERS: dict[int, dict[str, Draw]] = {
    1: {"exponential": _draw_table1_samples},
    2: {truth: partial(draw, truth=truth, target="mean") for truth in TRUTHS},
    3: {truth: partial(draw, truth=truth, target="median") for truth in TRUTHS},
    4: {"random_mixture": partial(draw, truth="random_mixture", target="median")},
}


def _spawn_generators(table: int, rng: Any) -> dict[str, np.random.Generator]:
    """Return an independent generator for each population of `table`, seeded from `rng`."""
    entropy = int(np.random.default_rng(rng).integers(2**63))
    truths = _SAMPLERS[table]
    generators = np.random.default_rng([entropy, table]).spawn(len(truths))
    return dict(zip(truths, generators, strict=True))


def rerun(
    table: int,
    methods: Methods,
    *,
    reps: int = 10_000,
    rng: Any = SEED,
    n: int | Sequence[int] = SIZES,
    prior: Distribution = PRIOR,
    workers: Workers = 1,
) -> pd.DataFrame:
    """Apply `methods` to the data sets that a table simulates with the same arguments.

    `table` is 1, 2, 3 or 4. `prior` is the distribution of θ in Tables 2 and 3, as for `draw`; it
    is not passed to `methods`. The other parameters and the columns of the result are as for
    `coarsened.simulation.simulate`, with the columns `table` and `truth` added.
    """
    if table not in _SAMPLERS:
        raise ValueError(f"`table` must be 1, 2, 3 or 4; got {table!r}.")
    samplers: dict[str, Callable[..., Any]] = _SAMPLERS[table]
    if table in (2, 3):
        samplers = {truth: partial(sampler, prior=prior) for truth, sampler in samplers.items()}
    elif prior is not PRIOR:
        raise ValueError(f"`table` must be 2 or 3 when `prior` is given; got {table}.")
    generators = _spawn_generators(table, rng)
    results = {}
    for truth, sampler in samplers.items():
        results[table, truth] = simulate(
            sampler, methods, n=n, reps=reps, rng=generators[truth], workers=workers
        )
    combined = pd.concat(results, names=["table", "truth"])
    return combined.reset_index(["table", "truth"]).reset_index(drop=True)


def _select_table_columns(results: pd.DataFrame) -> pd.DataFrame:
    """Return `results` with the columns that `table1` documents. Missing columns are NaN."""
    labels = ["table", "truth", "n", "method"]
    measures = ["coverage", "width", *_MASS_QUANTILES]
    standard_errors = [f"{measure}_se" for measure in measures]
    return results.reindex(columns=[*labels, *measures, *standard_errors, "too_low", "too_high"])


def _apply_to_sample_mean(compute_interval: Callable[[Array, int], Interval], y: Array) -> Interval:
    """Return `compute_interval(sample mean, n)` for each column of `y`, shape (n, reps)."""
    return compute_interval(y.mean(axis=0), len(y))


def _build_parametric_methods(target: Target, prior: Distribution) -> Methods:
    """Return functions from data to the Exponential and the Lognormal posterior of `target`."""
    return {
        "exponential": partial(rivals.exponential_posterior, prior=prior, target=target),
        "lognormal": partial(
            rivals.lognormal_posterior, prior=prior, sigma=SIGMA[target], target=target
        ),
    }


def _validate_median_sizes(n: int | Sequence[int], max_size: float = np.inf) -> None:
    """Raise unless every sample size in `n` is from 2 to `max_size`."""
    for size in validate_sample_size(n).ravel():
        if size < 2:
            raise ValueError(f"`n` must be at least 2, to bootstrap c; got {size:.0f}.")
        if size > max_size:
            raise ValueError(f"`n` must be at most {max_size:,} in this table; got {size:,.0f}.")


def table1(
    reps: int = 10_000, rng: Any = SEED, *, n: int | Sequence[int] = SIZES, workers: Workers = 1
) -> pd.DataFrame:
    """Simulate Table 1: exact, Wald and score intervals for an Exponential mean of 2.

    Parameters
    ----------
    reps : int
        The number of data sets for each population and sample size.
    rng : int or numpy.random.Generator
        The seed.
    n : int or sequence of int
        The sample sizes, by default the paper's. The rows for one size do not depend on the others.
    workers : int or map-like callable
        As for `coarsened.simulation.simulate`. The results do not depend on it.

    Returns
    -------
    pandas.DataFrame
        One row per population (`truth`), `n` and `method`, with `coverage` and mean `width`;
        `mass_q10` and `mass_q90`, which are NaN except where Table 4 prints them; a Monte Carlo
        standard error `*_se` for each; and the one-sided non-coverage rates, `too_low` and
        `too_high`.
    """
    methods: Methods = {
        "exact": partial(_apply_to_sample_mean, rivals.exact_interval),
        "wald": partial(_apply_to_sample_mean, rivals.wald_interval),
        "score": partial(_apply_to_sample_mean, rivals.score_interval),
    }
    return _select_table_columns(rerun(1, methods, reps=reps, rng=rng, n=n, workers=workers))


def table2(
    reps: int = 10_000,
    rng: Any = SEED,
    *,
    n: int | Sequence[int] = SIZES,
    prior: Distribution = PRIOR,
    workers: Workers = 1,
) -> pd.DataFrame:
    """Simulate Table 2: the mean, under two parametric models and coarsened with c = 1.

    θ is drawn from `prior`, and all three analyses use that same prior. It is a continuous SciPy
    distribution, by default the paper's Normal(10, 1), and is truncated at zero in both roles. To
    analyse with a different prior, use `rerun`. The other parameters and the result are as for
    `table1`.
    """
    methods: Methods = {
        **_build_parametric_methods("mean", prior),
        "coarsened": partial(mean, c=1, prior=prior),
    }
    results = rerun(2, methods, reps=reps, rng=rng, n=n, prior=prior, workers=workers)
    return _select_table_columns(results)


def table3(
    reps: int = 10_000,
    rng: Any = SEED,
    *,
    n: int | Sequence[int] = SIZES,
    prior: Distribution = PRIOR,
    workers: Workers = 1,
) -> pd.DataFrame:
    """Simulate Table 3: the median, under two parametric models and coarsened with a bootstrap ĉ.

    The parameters and the result are as for `table2`, but `n` must be at least 2.
    """
    _validate_median_sizes(n)
    methods: Methods = {
        **_build_parametric_methods("median", prior),
        "coarsened": partial(plugin_median, prior=prior),
    }
    results = rerun(3, methods, reps=reps, rng=rng, n=n, prior=prior, workers=workers)
    return _select_table_columns(results)


def _simulate_table4_batch(rng: np.random.Generator, n: int, reps: int) -> dict[str, Array]:
    """Return θ and each method's 95% interval for `reps` random-mixture data sets of size `n`.

    The keys are "theta", "<method> low", "<method> high" and, except for the parametric method,
    "<method> mass": the parametric posterior probability of the interval. Shapes are (reps,).
    """
    theta, y = _SAMPLERS[4]["random_mixture"](rng, n, reps)
    parametric, halfway = mixture_posteriors(y)
    coarsened = plugin_median(y, rng=rng)
    results = {"theta": theta}
    for method, posterior in zip(_TABLE4_METHODS, (parametric, halfway, coarsened), strict=True):
        low, high = posterior.interval()
        results[f"{method} low"] = low
        results[f"{method} high"] = high
        if posterior is not parametric:
            results[f"{method} mass"] = parametric.cdf(high) - parametric.cdf(low)
    return results


def _summarize_table4_method(replicates: pd.DataFrame, method: str) -> dict[str, float]:
    """Return Table 4's measures for `method`, with their Monte Carlo standard errors.

    `replicates` has one row per data set, and the keys of `_simulate_table4_batch` as columns.
    """
    low = replicates[f"{method} low"]
    high = replicates[f"{method} high"]
    summary = summarise(replicates["theta"], low, high)
    if f"{method} mass" in replicates:
        for measure, probability in _MASS_QUANTILES.items():
            quantile, se = quantile_with_error(replicates[f"{method} mass"], probability)
            summary[measure] = quantile
            summary[f"{measure}_se"] = se
    return summary


def table4(
    reps: int = 10_000, rng: Any = SEED, *, n: int | Sequence[int] = SIZES, workers: Workers = 1
) -> pd.DataFrame:
    """Simulate Table 4: the median of a random mixture; parametric, halfway and coarsened.

    The parameters and the result are as for `table1`. `mass_q10` and `mass_q90` are the 0.1 and
    0.9 quantiles of the parametric posterior probability of each of the other two intervals.

    The integration grids are built for the paper's prior and for `n` up to 1,000, so there is no
    parameter `prior`, and `n` must be from 2 to 1,000.
    """
    _validate_median_sizes(n, max_size=MAX_SAMPLE_SIZE)
    generator = _spawn_generators(4, rng)["random_mixture"]
    replicates = replicate(_simulate_table4_batch, n=n, reps=reps, rng=generator, workers=workers)
    rows = []
    for size, scenario in replicates.groupby("n", sort=False):
        for method in _TABLE4_METHODS:
            labels = {"table": 4, "truth": "random_mixture", "n": size, "method": method}
            rows.append(labels | _summarize_table4_method(scenario, method))
    return _select_table_columns(pd.DataFrame(rows))
