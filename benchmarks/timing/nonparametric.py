"""Time the methods of the nonparametric Bayes chapter, using the chapter's own code."""

import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

import coarsened as cb
from coarsened import paper
from coarsened.typing import Array
from tools.chapter_definitions import load_definitions

SAMPLE_SIZE = 100
BATCH_SIZE = 1000
REPEAT_COUNT = 7


def _measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the minimum CPU time, in seconds, of `REPEAT_COUNT` calls of `function`."""
    timer = timeit.Timer(function, timer=time.process_time)
    return min(timer.repeat(repeat=REPEAT_COUNT, number=1))


def time_methods() -> dict[str, float]:
    """Return the CPU seconds per 95% interval for a mean, by method, singly and in a batch.

    The Dirichlet process must first simulate its prior. That time is included in the entry "with a
    new prior", and excluded from its other two entries.
    """
    chapter = load_definitions("nonparametric-bayes")
    rng = np.random.default_rng(paper.SEED)
    _, batch = paper.draw(rng, SAMPLE_SIZE, BATCH_SIZE, truth="mixture", target="mean")
    single_sample = batch[:, :1]
    draw_prior_means = partial(
        chapter.draw_prior_means, chapter.ALPHA, chapter.BASE_DISTRIBUTIONS["Normal"], rng
    )
    prior_means = draw_prior_means()
    methods: dict[str, Callable[[Array], object]] = {
        "Coarsened t": lambda y: cb.mean(y, prior=paper.PRIOR).interval(),
        "Bayesian bootstrap": partial(chapter.compute_dirichlet_interval, rng=rng),
        "Reweighted Bayesian bootstrap": partial(chapter.compute_reweighted_interval, rng=rng),
        "Dirichlet process": partial(
            chapter.compute_dirichlet_interval,
            rng=rng,
            alpha=chapter.ALPHA,
            prior_means=prior_means,
        ),
    }

    seconds = {}
    for name, method in methods.items():
        seconds[name] = _measure_cpu_seconds(partial(method, single_sample))
    prior_seconds = _measure_cpu_seconds(draw_prior_means)
    seconds["Dirichlet process, with a new prior"] = seconds["Dirichlet process"] + prior_seconds
    for name, method in methods.items():
        seconds[f"{name}, in a batch"] = _measure_cpu_seconds(partial(method, batch)) / BATCH_SIZE
    return seconds
