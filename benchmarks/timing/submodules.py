"""Time the functions of the public submodules. A job's name starts with its function's."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import coarsened as cb
from benchmarks.timing.timer import Job, Record, time_at_sizes
from benchmarks.timing.workloads import (
    BATCH_SAMPLE_SIZE,
    BATCH_SIZES,
    NORMAL_PRIOR,
    SEED,
    draw_sample_pair,
    make_interval_job,
)
from coarsened import paper, rivals, simulation
from coarsened.typing import Array


def time_submodules() -> list[Record]:
    """Return the seconds for each function, at each of BATCH_SIZES."""
    with TemporaryDirectory() as directory:
        return time_at_sizes(partial(make_submodule_jobs, directory=Path(directory)), BATCH_SIZES)


def make_submodule_jobs(size: int, directory: Path) -> dict[str, Job]:
    """Return a job for each function, on `size` data sets, or a file in `directory`."""
    y, _ = draw_sample_pair(BATCH_SAMPLE_SIZE, size)
    reps = max(size, 2)  # a Monte Carlo standard error needs two
    return (
        {"io.read_table": make_reader_job(size, directory / "costs.csv")}
        | make_comparator_jobs(y)
        | make_simulation_jobs(reps)
        | make_paper_jobs(reps)
    )


def make_reader_job(row_count: int, path: Path) -> Job:
    """Write a CSV file of `row_count` rows to `path`; return a job that reads it."""
    rng = np.random.default_rng(SEED)
    arms = rng.choice(["new", "usual"], row_count)
    costs = rng.lognormal(7, 1, row_count).round(2)
    pd.DataFrame({"arm": arms, "cost": costs}).to_csv(path, index=False)
    return partial(cb.io.read_table, path, numbers="cost", labels="arm")


def make_comparator_jobs(y: Array) -> dict[str, Job]:
    """Return a job for each function of `rivals`, on `y`, (40,) or (40, batch_size)."""
    n = len(y)
    estimate = y.mean(axis=0)
    log_mean = np.log(y).mean(axis=0)
    log_sd = np.log(y).std(axis=0, ddof=1)
    return {
        "rivals.wald_interval": partial(rivals.wald_interval, estimate, n),
        "rivals.score_interval": partial(rivals.score_interval, estimate, n),
        "rivals.exact_interval": partial(rivals.exact_interval, estimate, n),
        "rivals.t_interval": partial(rivals.t_interval, y),
        "rivals.bootstrap_t_interval": partial(rivals.bootstrap_t_interval, y, rng=SEED),
        "rivals.cox_interval": partial(rivals.cox_interval, log_mean, log_sd, n),
        "rivals.exponential_posterior": make_interval_job(
            rivals.exponential_posterior, y, prior=NORMAL_PRIOR
        ),
        "rivals.lognormal_posterior": make_interval_job(
            rivals.lognormal_posterior, y, prior=NORMAL_PRIOR, sigma=1
        ),
    }


def make_simulation_jobs(reps: int) -> dict[str, Job]:
    """Return a job for each function of `simulation`, on `reps` data sets of 40 values."""
    rng = np.random.default_rng(SEED)
    population = rng.lognormal(size=5000)
    draw = simulation.resample(population)
    theta, estimates = rng.normal(size=(2, reps))

    def run_experiment(rng: np.random.Generator, n: int, reps: int) -> dict[str, Array]:
        return {"mean": rng.normal(size=(n, reps)).mean(axis=0)}

    return {
        "simulation.simulate, a mean": partial(
            simulation.simulate, draw, {"": cb.mean}, n=BATCH_SAMPLE_SIZE, reps=reps, rng=SEED
        ),
        "simulation.resample": lambda: simulation.resample(population)(
            rng, BATCH_SAMPLE_SIZE, reps
        ),
        "simulation.replicate": partial(
            simulation.replicate, run_experiment, n=BATCH_SAMPLE_SIZE, reps=reps, rng=SEED
        ),
        "simulation.summarise": partial(simulation.summarise, theta, estimates - 2, estimates + 2),
        "simulation.quantile_with_error": partial(simulation.quantile_with_error, estimates, 0.9),
    }


def make_paper_jobs(reps: int) -> dict[str, Job]:
    """Return a job for each function of `paper` but the tables, on `reps` data sets of 40."""
    rng = np.random.default_rng(SEED)
    draw = partial(paper.draw, rng, BATCH_SAMPLE_SIZE, reps, truth="mixture", target="median")
    _, y = draw()
    return {
        "paper.draw": draw,
        "paper.rerun, Table 2, a mean": partial(
            paper.rerun, 2, {"": cb.mean}, reps=reps, n=BATCH_SAMPLE_SIZE
        ),
        "paper.plugin_median": make_interval_job(paper.plugin_median, y, rng=SEED),
        "paper.mixture_posteriors": lambda: [
            posterior.interval() for posterior in paper.mixture_posteriors(y)
        ],
        "paper.bootstrap_c": partial(paper.bootstrap_c, y, rng=SEED),
        "paper.median_c": partial(paper.median_c, rng.random(reps)),
    }
