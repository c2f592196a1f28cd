"""Write simulated_trial.csv, the synthetic trial of the cost-effectiveness template.

Usage: python data/simulate_trial.py
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from coarsened.paper import SEED


class ArmMeans(NamedTuple):
    """An arm's population means for one year: the cost in pounds, and the QALYs."""

    cost: float
    qaly: float


ARM_MEANS = {"usual": ArmMeans(cost=4000, qaly=0.65), "new": ArmMeans(cost=4800, qaly=0.71)}
PATIENTS_PER_ARM = 150
MEAN_BASELINE_UTILITY = 0.6
BASELINE_SLOPE = 0.7  # of expected QALYs on baseline utility
COST_LOG_SD = 0.7


def simulate_arm(means: ArmMeans, rng: np.random.Generator) -> pd.DataFrame:
    """Return the baseline utility, cost and QALYs of each patient in an arm with these `means`.

    QALYs are Beta, with a mean that is linear in baseline utility. Costs are Lognormal, with a
    mean that decreases linearly in QALYs.
    """
    baseline = rng.beta(
        5 * MEAN_BASELINE_UTILITY, 5 * (1 - MEAN_BASELINE_UTILITY), PATIENTS_PER_ARM
    )
    expected_qaly = means.qaly + BASELINE_SLOPE * (baseline - MEAN_BASELINE_UTILITY)
    qaly = rng.beta(15 * expected_qaly, 15 * (1 - expected_qaly))
    # Both factors have mean 1.
    health_factor = (1.2 - qaly) / (1.2 - means.qaly)
    noise_factor = rng.lognormal(-(COST_LOG_SD**2) / 2, COST_LOG_SD, PATIENTS_PER_ARM)
    cost = means.cost * health_factor * noise_factor
    return pd.DataFrame({"baseline": baseline, "cost": cost, "qaly": qaly})


def simulate_trial() -> pd.DataFrame:
    """Return the arm and rounded outcomes of every patient, indexed by patient number from 1."""
    rng = np.random.default_rng(SEED)
    arms = {name: simulate_arm(means, rng) for name, means in ARM_MEANS.items()}
    trial = pd.concat(arms, names=["arm"]).reset_index("arm")
    trial.index = pd.RangeIndex(1, len(trial) + 1, name="patient")
    return trial.round({"baseline": 3, "cost": 2, "qaly": 3})


if __name__ == "__main__":
    simulate_trial().to_csv(Path(__file__).with_name("simulated_trial.csv"))
