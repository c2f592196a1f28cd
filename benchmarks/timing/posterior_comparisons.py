"""Compare the time and accuracy of posterior intervals with quadrature and MCMC baselines."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import coarsened as cb
from benchmarks.timing import baselines
from benchmarks.timing.timer import Comparison, Job, Record, measure_comparisons
from benchmarks.timing.workloads import SEED
from coarsened import paper
from coarsened.typing import Array

SAMPLE_SIZE = 40
BATCH_SIZE = 10_000
# Slower methods process only the first few estimates of the batch.
NUTS_COUNT = 2000
LOOP_COUNT = 200
PRIOR_PDF_COUNT = 10
ROUND_COUNT = 10


class Measurement(NamedTuple):
    """A method's time, and the largest error in a limit as a fraction of the interval's width."""

    seconds_per_interval: float
    max_relative_error: float


def compare_posterior_methods() -> list[Record]:
    """Return the seconds per interval and the largest error, for the library and each baseline."""
    rng = np.random.default_rng(SEED)
    theta = paper.PRIOR.rvs(BATCH_SIZE, random_state=rng)
    estimates = theta * rng.gamma(SAMPLE_SIZE, 1 / SAMPLE_SIZE, BATCH_SIZE)
    reference_limits = np.array(
        [
            baselines.compute_quad_interval(estimate, SAMPLE_SIZE, tolerance=1e-12)
            for estimate in estimates[:LOOP_COUNT]
        ]
    )
    comparisons = make_comparisons(estimates)
    measurements = {
        job: assess_intervals(job, seconds, reference_limits)
        for job, seconds in measure_comparisons(comparisons, ROUND_COUNT).items()
    }
    records = []
    for comparison in comparisons:
        library = measurements[comparison.library_job]
        baseline = measurements[comparison.baseline_job]
        records.append(
            {
                "job": comparison.job_name,
                "baseline": comparison.baseline_name,
                "seconds": library.seconds_per_interval,
                "error": library.max_relative_error,
                "baseline_seconds": baseline.seconds_per_interval,
                "baseline_error": baseline.max_relative_error,
            }
        )
    return records


def make_comparisons(estimates: Array) -> list[Comparison]:
    """Return pairs of jobs, each of which computes limits, (count, 2), for `estimates[:count]`."""
    compute_quad_limits = partial(baselines.compute_quad_interval, n=SAMPLE_SIZE)
    batch_job = partial(compute_library_limits, estimates)
    loop_job = make_loop_job(compute_library_limits, estimates[:LOOP_COUNT])
    quad_job = make_loop_job(compute_quad_limits, estimates[:LOOP_COUNT])
    prior_pdf_job = make_loop_job(
        partial(compute_quad_limits, prior_density=paper.PRIOR.pdf), estimates[:PRIOR_PDF_COUNT]
    )
    nuts_job = partial(baselines.compile_nuts_sampler(SAMPLE_SIZE), estimates[:NUTS_COUNT])
    return [
        Comparison("10,000 posteriors", "quad and brentq, plain density", batch_job, quad_job),
        Comparison("10,000 posteriors", "NumPyro NUTS", batch_job, nuts_job),
        Comparison("One posterior", "quad and brentq, plain density", loop_job, quad_job),
        Comparison("One posterior", "quad and brentq, the prior's pdf", loop_job, prior_pdf_job),
    ]


def compute_library_limits(estimates: Array | float) -> Array:
    """Return the library's 95% limits for `estimates`, along a new last axis."""
    posterior = cb.from_summary(estimates, SAMPLE_SIZE, c=1, prior=paper.PRIOR)
    return np.stack(posterior.interval(), axis=-1)


def make_loop_job(compute_limits: Callable[[float], Any], estimates: Array) -> Job:
    """Return a job that calls `compute_limits` separately on each of `estimates`."""
    return lambda: [compute_limits(estimate) for estimate in estimates.tolist()]


def assess_intervals(job: Job, seconds: float, reference_limits: Array) -> Measurement:
    """Return the `seconds` of `job` per interval, and its error against `reference_limits`."""
    limits = np.asarray(job())
    compared_count = min(len(limits), len(reference_limits))
    expected = reference_limits[:compared_count]
    relative_errors = abs(limits[:compared_count] - expected) / np.diff(expected)
    return Measurement(seconds / len(limits), relative_errors.max())
