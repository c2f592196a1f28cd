"""Measure the peak memory of large batches of posteriors."""

import tracemalloc

import numpy as np

import coarsened as cb
from benchmarks.timing.timer import Job
from benchmarks.timing.workloads import SEED, make_histogram_prior_job, make_interval_job
from coarsened import paper

BATCH_SIZES = (10**4, 10**6)


def measure_memory() -> dict[str, float]:
    """Return the peak megabytes of each batch, by its description."""
    jobs = {}
    for batch_size in BATCH_SIZES:
        estimates = np.random.default_rng(SEED).gamma(40, 0.25, batch_size)
        job = make_interval_job(cb.from_summary, estimates, 40, c=1, prior=paper.PRIOR)
        jobs[f"{batch_size:,} posteriors under a Normal prior"] = job
    jobs["1,000 under a 100-bin histogram"] = make_histogram_prior_job()
    return {name: measure_peak_megabytes(job) for name, job in jobs.items()}


def measure_peak_megabytes(job: Job) -> float:
    """Return the peak memory that one call of `job` allocates, according to tracemalloc."""
    tracemalloc.start()
    job()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6
