"""Studies of independent groups: ratios, and differences between different distributions."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

import coarsened_book as book
from benchmarks.calibration.adapters import estimate_difference, estimate_ratio
from benchmarks.calibration.comparators import compute_delta_ratio_interval, compute_welch_interval
from benchmarks.calibration.draws import DrawResult, draw_two_groups
from benchmarks.calibration.rand import POPULATIONS
from benchmarks.calibration.runner import StudySpec
from coarsened.simulation import Methods
from coarsened.typing import Array

DIFFERENCE_METHODS: Methods = {"Coarsened t": estimate_difference, "Welch": compute_welch_interval}
RATIO_METHODS: Methods = {"Coarsened t": estimate_ratio, "Delta": compute_delta_ratio_interval}
SKEWED_GROUP_SIZE = 300


def specify_independent_studies() -> dict[str, StudySpec]:
    """Return the studies of independent groups, by name."""
    return {
        "Ratio, equal sizes": specify_ratio_study({25: 25, 100: 100}),
        "Ratio, unequal sizes": specify_ratio_study({10: 50, 25: 100, 30: 270}),
        "Normal against skewed": specify_normal_and_skewed_study(sd_ratios=(1, 3, 10)),
        "Narrow against skewed": specify_normal_and_skewed_study(sd_ratios=(0.01, 0.1)),
        "Net benefit": specify_net_benefit_study(),
    }


def specify_ratio_study(group_sizes: Mapping[int, int]) -> StudySpec:
    """Return a study of a ratio of means. `group_sizes` maps the first size to the second."""
    draws = {
        name: partial(draw_ratio_groups, population, group_sizes)
        for name, population in POPULATIONS.items()
    }
    return StudySpec(draws, RATIO_METHODS, tuple(group_sizes))


def draw_ratio_groups(
    population: Array, group_sizes: Mapping[int, int], rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ = 1, and samples of `n` and of `group_sizes[n]` values from `population`."""
    return draw_two_groups(population, 1, group_sizes[n], np.divide, np.mean, rng, n, reps)


def specify_normal_and_skewed_study(sd_ratios: Sequence[float]) -> StudySpec:
    """Return a study of a small Normal group minus a large skewed one, at each of `sd_ratios`."""
    draws = {
        f"{name}, {sd_ratio} times its SD": partial(draw_normal_and_skewed, population, sd_ratio)
        for (name, population), sd_ratio in product(POPULATIONS.items(), sd_ratios)
    }
    return StudySpec(draws, DIFFERENCE_METHODS, (10, 30), null_value=0)


def draw_normal_and_skewed(
    population: Array, sd_ratio: float, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ, Normal values of shape (n, reps), and values of `population`, (300, reps).

    The Normal has mean 0, and `sd_ratio` times the standard deviation of `population`.
    """
    normal_group = rng.normal(0, sd_ratio * population.std(), (n, reps))
    skewed_group = rng.choice(population, (SKEWED_GROUP_SIZE, reps))
    return -population.mean(), normal_group, skewed_group


def specify_net_benefit_study() -> StudySpec:
    """Return a study of the simulated trial's incremental net benefit, at three prices a QALY."""
    cost_populations = {"Simulated costs": None, "Real bills": POPULATIONS["Inpatient spending"]}
    prices = (5_000, 20_000, 50_000)
    draws = {
        f"{name}, at £{price:,}": partial(draw_net_benefits, price, cost_population)
        for (name, cost_population), price in product(cost_populations.items(), prices)
    }
    return StudySpec(draws, DIFFERENCE_METHODS, (25, 75, 150), null_value=0)


def draw_net_benefits(
    price: float, cost_population: Array | None, rng: Generator, n: int, reps: int
) -> DrawResult:
    """Return θ, and `price` × QALYs − cost for each arm of the simulated trial, (n, reps).

    If `cost_population` is given, the costs are drawn from it and rescaled to the arm's mean.
    """
    trial = pd.read_csv(book.stored("data/simulated_trial.csv"))
    arm_means = []
    samples = []
    for _, arm in trial.groupby("arm"):
        cost, qaly = rng.choice(arm[["cost", "qaly"]], (reps, n)).T
        if cost_population is not None:
            unscaled_cost = rng.choice(cost_population, (n, reps))
            cost = unscaled_cost * arm["cost"].mean() / cost_population.mean()
        arm_means.append(price * arm["qaly"].mean() - arm["cost"].mean())
        samples.append(price * qaly - cost)
    return arm_means[0] - arm_means[1], *samples
