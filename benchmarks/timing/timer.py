"""Jobs, which are calls without arguments, and their wall-clock time."""

import math
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

type Job = Callable[[], Any]
# One JSON object in the results.
type Record = dict[str, Any]

MIN_SECONDS_PER_ROUND = 0.1


class Comparison(NamedTuple):
    """One task as two jobs, by this library and by a baseline, with their labels in the results."""

    job_name: str
    baseline_name: str
    library_job: Job
    baseline_job: Job


def measure_seconds[Key](jobs: Mapping[Key, Job], round_count: int = 3) -> dict[Key, float]:
    """Return the seconds for the fastest call of each of `jobs`, in `round_count` rounds.

    The jobs take turns in each round, so that a slow period on the machine does not affect one
    alone. The minimum also excludes a first call's imports and compilation.
    """
    seconds = dict.fromkeys(jobs, math.inf)
    for _ in range(round_count):
        for key, job in jobs.items():
            deadline = perf_counter() + MIN_SECONDS_PER_ROUND
            while (start_time := perf_counter()) < deadline:
                job()
                seconds[key] = min(seconds[key], perf_counter() - start_time)
    return seconds


def measure_comparisons(comparisons: Sequence[Comparison], round_count: int) -> dict[Job, float]:
    """Return `measure_seconds` for each job in `comparisons`. A job in several is timed once."""
    jobs = [job for each in comparisons for job in (each.library_job, each.baseline_job)]
    return measure_seconds({job: job for job in jobs}, round_count)


def time_at_sizes(make_jobs: Callable[[int], dict[str, Job]], sizes: Sequence[int]) -> list[Record]:
    """Return the name, size and seconds of each job in `make_jobs(size)`, for each of `sizes`."""
    return [
        {"call": name, "size": size, "seconds": seconds}
        for size in sizes
        for name, seconds in measure_seconds(make_jobs(size)).items()
    ]
