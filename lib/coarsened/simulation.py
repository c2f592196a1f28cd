"""Simulation studies of interval methods, with results that do not depend on how work is split."""

import contextvars
import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coarsened._diagnostics import suppress_prior_warnings
from coarsened._exceptions import DataError
from coarsened._parallel import Workers as Workers
from coarsened._parallel import run_tasks
from coarsened._validation.numeric import to_tail_probability, validate_finite, validate_sample_size
from coarsened._validation.sample import read_complete_array
from coarsened.typing import Array

type Draw = Callable[[np.random.Generator, int, int], tuple[Any, ...]]
type Experiment = Callable[[np.random.Generator, int, int], Mapping[Any, ArrayLike]]
type Methods = Mapping[str, Callable[..., Any]]

_MAX_REPS_PER_BLOCK = 1000
_MAX_VALUES_PER_BLOCK = 1_000_000
_MAX_TOTAL_REPS = 10**8  # every replicate is stored, and this many take gigabytes


class _Block(NamedTuple):
    """One task: `reps` replicates at sample size `n`, from an independent `seed`."""

    seed: np.random.SeedSequence
    n: int
    reps: int


def simulate(
    draw: Draw,
    methods: Methods,
    *,
    n: int | Sequence[int],
    reps: int = 10_000,
    confidence_level: float = 0.95,
    rng: Any = None,
    workers: Workers = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Measure the coverage and width of interval methods, all on the same data sets.

    Parameters
    ----------
    draw : callable
        `draw(rng, n, reps)` returns `(theta, y)`: the true value, as one number or one per data
        set, and an array with one data set per column. For two groups return `(theta, a, b)`.
        `resample` makes such a function from a population.
    methods : dict of callables
        Each is called as `method(y)` or `method(a, b)`, and returns a `Posterior` or limits
        `(low, high)`. It is also passed `rng` and `confidence_level` if it has parameters of
        those names; a level that is bound with ``functools.partial`` is kept. To report failure on
        a data set, it returns NaN limits, or raises a `DataError` whose `columns` selects that data
        set, as this library's estimators do.
    n : int or sequence of int
        The sample sizes.
    reps : int
        The number of replicates at each sample size, up to 100 million in all.
    confidence_level : float
        The nominal level.
    rng : int or numpy.random.Generator, optional
        The seed.
    workers : int or map-like callable
        The number of processes (-1 for all cores), or a function like `map`, such as a Dask
        client's `client.get_executor().map`. The results do not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default one appears after two seconds in a terminal or
        a live notebook, and never when a notebook is run unattended.

    Returns
    -------
    pandas.DataFrame
        One row per n and method, with the columns of `summarise`.

    Examples
    --------
    >>> from coarsened.simulation import simulate
    >>> def exponential(rng, n, reps):
    ...     return 2.0, rng.exponential(2.0, (n, reps))
    ...
    >>> results = simulate(exponential, {"Coarsened t": cb.mean}, n=[25, 100], rng=1)
    >>> results[["n", "coverage", "coverage_se"]].round(3)
         n  coverage  coverage_se
    0   25     0.952        0.002
    1  100     0.950        0.002
    """
    to_tail_probability(confidence_level)
    if not isinstance(methods, Mapping) or not methods:
        raise TypeError(
            "`methods` must be a dict of functions, such as {'mean': coarsened.mean}; "
            f"got {methods!r}."
        )
    experiment = partial(compute_intervals, draw, methods, confidence_level)
    results = replicate(experiment, n=n, reps=reps, rng=rng, workers=workers, progress=progress)
    return pd.DataFrame(
        {"n": size, "method": name}
        | summarise(scenario["theta"], scenario[f"{name} low"], scenario[f"{name} high"])
        for size, scenario in results.groupby("n", sort=False)
        for name in methods
    )


def replicate(
    experiment: Experiment,
    *,
    n: int | Sequence[int],
    reps: int = 10_000,
    rng: Any = None,
    workers: Workers = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Run any experiment in independently seeded blocks, and keep every replicate.

    `experiment(rng, n, reps)` returns a dict of arrays, each with one value per replicate. The
    result has those columns and `n`. The other parameters are those of `simulate`, which draws
    the same data sets from the same seed. `PriorWarning` is suppressed: among thousands of data
    sets some will conflict with any prior.
    """
    sizes = [int(size) for size in validate_sample_size(n).ravel()]
    if not sizes:
        raise ValueError(f"`n` must have at least one sample size; got {n!r}.")
    if len(set(sizes)) < len(sizes):
        raise ValueError(f"`n` must not list a sample size twice; got {sizes}.")
    if not isinstance(reps, Real) or not float(reps).is_integer() or reps < 2:
        raise ValueError(f"`reps` must be a whole number of at least 2; got {reps!r}.")
    reps = int(reps)
    if reps * len(sizes) > _MAX_TOTAL_REPS:
        raise ValueError(
            f"`reps` must be at most {_MAX_TOTAL_REPS:,} over all sizes; got "
            f"{reps * len(sizes):,}. Split the study into calls with different seeds."
        )
    entropy = np.random.default_rng(rng).integers(2**63, size=2).tolist()
    blocks = []
    for size in sizes:
        reps_per_block = max(1, min(_MAX_REPS_PER_BLOCK, _MAX_VALUES_PER_BLOCK // size))
        for start in range(0, reps, reps_per_block):
            seed = np.random.SeedSequence(entropy, spawn_key=(size, start))
            blocks.append(_Block(seed, size, min(reps_per_block, reps - start)))
    results = run_tasks(partial(_run_block, experiment), blocks, workers, progress)
    columns = {key: np.concatenate([result[key] for result in results]) for key in results[0]}
    return pd.DataFrame(columns, copy=False)


def summarise(theta: ArrayLike, low: ArrayLike, high: ArrayLike) -> dict[str, float]:
    """The coverage and width of a set of intervals, with Monte Carlo standard errors.

    Returns
    -------
    dict
        `failed` is the fraction of data sets with no interval, which the other entries exclude.
        `coverage` is the fraction of intervals that cover θ. `too_low` and `too_high` are the
        one-sided non-coverage: the fractions wholly below θ, and wholly above it. `width` and
        `median_width` are the mean and median width. `coverage_se` and `width_se` are Monte Carlo
        standard errors. If every data set failed, all but `failed` are NaN.
    """
    arrays = np.broadcast_arrays(*map(np.asarray, (theta, low, high)))
    has_interval = ~(np.isnan(arrays[1]) | np.isnan(arrays[2]))
    truth, lower, upper = (array[has_interval] for array in arrays)
    count = has_interval.sum()
    width = upper - lower
    with np.errstate(all="ignore"):
        coverage = ((lower <= truth) & (truth <= upper)).sum() / count
        mean_width = width.sum() / count
        width_sd = np.sqrt(((width - mean_width) ** 2).sum() / (count - 1))
        measures = {
            "coverage": coverage,
            "coverage_se": np.sqrt(coverage * (1 - coverage) / count),
            "too_low": (upper < truth).sum() / count,
            "too_high": (lower > truth).sum() / count,
            "width": mean_width,
            "width_se": np.inf if np.isinf(mean_width) else width_sd / np.sqrt(count),
            "median_width": np.median(width) if count else np.nan,
            "failed": 1 - has_interval.mean(),
        }
    return {name: float(value) for name, value in measures.items()}


def quantile_with_error(values: ArrayLike, q: float) -> tuple[float, float]:
    """A quantile of simulated values, and its Monte Carlo standard error, from order statistics."""
    values = np.asarray(values)
    margin = 2 * np.sqrt(q * (1 - q) / values.size)  # two Binomial standard errors
    lower, quantile, upper = np.quantile(values, np.clip([q - margin, q, q + margin], 0, 1))
    return quantile, (upper - lower) / 4


def resample(population: ArrayLike, statistic: Callable[[Array], Any] = np.mean) -> Draw:
    """A `draw` that samples a population with replacement; θ is the population's statistic."""
    values = read_complete_array(population)
    if values.ndim != 1:
        raise ValueError(f"`population` must be one column of values; got shape {values.shape}.")
    typed_values = values.astype(bool) if np.asarray(population).dtype == bool else values
    return partial(_draw_with_replacement, typed_values, float(statistic(values)))


def _draw_with_replacement(
    population: Any, theta: float, rng: np.random.Generator, n: int, reps: int
) -> tuple[float, Array]:
    """Return `theta`, and samples from `population` in shape (`n`, `reps`)."""
    return theta, rng.choice(population, (reps, n)).T


def _run_block(experiment: Experiment, block: _Block) -> dict[Any, Any]:
    """Return the columns of `experiment` and `n` for `block`, with `PriorWarning` suppressed."""
    context = contextvars.copy_context()
    context.run(suppress_prior_warnings.set, True)
    rng = np.random.default_rng(block.seed)
    results = context.run(experiment, rng, block.n, block.reps)
    if "n" in results:
        raise ValueError(
            "`experiment` must not return a column named 'n', which holds the sample size; got "
            f"{list(results)}. Rename that column."
        )
    columns = {"n": block.n, **results}
    for key, values in columns.items():
        if np.shape(values) not in ((), (block.reps,)):
            raise ValueError(
                f"`experiment` must return one value per data set; got shape {np.shape(values)} "
                f"for {key!r}."
            )
    return {key: np.broadcast_to(values, block.reps) for key, values in columns.items()}


def compute_intervals(
    draw: Draw,
    methods: Methods,
    confidence_level: float,
    rng: np.random.Generator,
    n: int,
    reps: int,
) -> dict[str, Array]:
    """Draw `reps` data sets; return the columns "theta", "<method> low" and "<method> high"."""
    theta, groups = _draw_datasets(draw, rng, n, reps)
    # A square array has the right shape even if it is transposed, so check another shape too.
    if any(group.shape[-2:] == (reps, reps) for group in groups):
        _draw_datasets(draw, copy.deepcopy(rng), n, 3 if reps == 2 else 2)
    columns = {"theta": validate_finite(theta, "theta")}
    for name, method in methods.items():
        level = getattr(method, "keywords", {}).get("confidence_level", confidence_level)
        options = {"rng": copy.deepcopy(rng), "confidence_level": level}
        parameters = inspect.signature(method).parameters
        accepted = {key: value for key, value in options.items() if key in parameters}
        limits = _compute_limits(partial(method, **accepted), groups, level)
        columns[f"{name} low"], columns[f"{name} high"] = limits
    return columns


def _draw_datasets(
    draw: Draw, rng: np.random.Generator, n: int, reps: int
) -> tuple[Any, list[Array]]:
    """Return θ and a read-only array per group from `draw`; each must have `reps` columns."""
    theta, *groups = draw(rng, n, reps)
    groups = [np.asarray(group).view() for group in groups]
    if not groups or any(group.shape[-1:] != (reps,) for group in groups):
        raise ValueError(
            f"`draw` must return (theta, y), with one data set in each of the {reps:,} columns of "
            f"y; got shapes {[group.shape for group in groups]}."
        )
    for group in groups:
        group.flags.writeable = False  # no method may alter the next one's input
    return theta, groups


def _compute_limits(
    method: Callable[..., Any], groups: list[Array], confidence_level: float
) -> Array:
    """Return the limits of `method(*groups)` in shape (2, reps); NaN for rejected data sets."""
    limits = np.full((2, groups[0].shape[-1]), np.nan)
    valid_indices = np.arange(limits.shape[1])
    while valid_indices.size:
        try:
            result = method(*groups)
            interval = result.interval(confidence_level) if hasattr(result, "interval") else result
        except DataError as error:
            if error.columns.shape != valid_indices.shape or not error.columns.any():
                raise
            valid_indices = valid_indices[~error.columns]
            groups = [group[..., ~error.columns] for group in groups]
            continue
        if np.shape(interval) != (2, valid_indices.size):
            raise ValueError(
                "Each of `methods` must return a Posterior or (low, high) for every column, in "
                f"shape {(2, valid_indices.size)}; got shape {np.shape(interval)}."
            )
        limits[:, valid_indices] = interval
        break
    return limits
