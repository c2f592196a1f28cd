"""Time the methods and attributes of `Posterior`. Each job also builds its posterior."""

import pickle
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

lazy from matplotlib.figure import Figure

import coarsened as cb
from benchmarks.timing.timer import Job, Record, measure_seconds, time_at_sizes
from benchmarks.timing.workloads import (
    BATCH_SAMPLE_SIZE,
    BATCH_SIZES,
    NORMAL_PRIOR,
    draw_sample_pair,
)

type Method = Callable[[cb.Posterior], Any]
type PosteriorFactory = Callable[[], cb.Posterior]

TYPE_BATCH_SIZE = 1000
# The methods whose algorithm depends on the type of likelihood.
DISTRIBUTION_METHODS: dict[str, Method] = {
    "interval": lambda posterior: posterior.interval(),
    "hpd": lambda posterior: posterior.hpd(),
    "pdf": lambda posterior: posterior.pdf(0.9 * posterior.estimate),
    "cdf": lambda posterior: posterior.cdf(0.9 * posterior.estimate),
    "rvs": lambda posterior: posterior.rvs(),
}
METHODS: dict[str, Method] = DISTRIBUTION_METHODS | {
    "sf": lambda posterior: posterior.sf(10),
    "ppf": lambda posterior: posterior.ppf(0.9),
    "median": lambda posterior: posterior.median(),
    "to_frame": lambda posterior: posterior.to_frame(),
    "plot": lambda posterior: posterior.plot(Figure().subplots()),
    "rule": attrgetter("rule"),
    "method": attrgetter("method"),
    "estimate, se, df, n, omitted": attrgetter("estimate", "se", "df", "n", "omitted"),
    "repr": repr,
    "pickle and unpickle": lambda posterior: pickle.loads(pickle.dumps(posterior)),
}


def time_posterior_methods() -> dict[str, list[Record]]:
    """Return the seconds for each of METHODS on a mean, at each batch size, under two priors."""
    return {
        "Noninformative prior": time_at_sizes(partial(make_method_jobs, prior=None), BATCH_SIZES),
        "Normal prior": time_at_sizes(partial(make_method_jobs, prior=NORMAL_PRIOR), BATCH_SIZES),
    }


def make_method_jobs(batch_size: int, prior: Any) -> dict[str, Job]:
    """Return a job for each of METHODS, on `batch_size` means under `prior`."""
    y, _ = draw_sample_pair(BATCH_SAMPLE_SIZE, batch_size)
    build_posterior = partial(cb.mean, y, prior=prior)
    return {name: partial(call_method, method, build_posterior) for name, method in METHODS.items()}


def time_posterior_types() -> list[Record]:
    """Return the seconds for each of DISTRIBUTION_METHODS, on each other type of posterior."""
    y, z = draw_sample_pair(BATCH_SAMPLE_SIZE, TYPE_BATCH_SIZE)
    factories: dict[str, PosteriorFactory] = {
        "Proportion": lambda: cb.mean(y > 9),
        "Median": lambda: cb.median(y),
        "Difference of means": lambda: cb.difference(cb.mean(y), cb.mean(z)),
        "Ratio of means": lambda: cb.ratio(cb.mean(y), cb.mean(z)),
        "Risk difference": lambda: cb.difference(cb.mean(y > 9), cb.mean(z > 9)),
        "Risk ratio": lambda: cb.ratio(cb.mean(y > 9), cb.mean(z > 9)),
        "Difference of medians": lambda: cb.difference(cb.median(y), cb.median(z)),
        "Ratio, c known": lambda: cb.ratio(cb.mean(y, c=0.7), cb.mean(z, c=0.7)),
    }
    jobs = {
        (type_name, method_name): partial(call_method, method, build_posterior)
        for type_name, build_posterior in factories.items()
        for method_name, method in DISTRIBUTION_METHODS.items()
    }
    return [
        {"posterior": type_name, "call": method_name, "seconds": seconds}
        for (type_name, method_name), seconds in measure_seconds(jobs).items()
    ]


def call_method(method: Method, build_posterior: PosteriorFactory) -> Any:
    """Return `method` of a new posterior, which has no cached results."""
    return method(build_posterior())
