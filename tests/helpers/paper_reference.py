"""Definitions of the paper's design that are independent of `coarsened.paper`."""

import numpy as np
from scipy import stats

from tools.chapter_definitions import load_definitions

# The direct computation of the tables, from the book.
plain_tables = load_definitions("plain-tables")

LOG2 = np.log(2)
MIXING_WEIGHTS = {"exponential": 1, "lognormal": 0, "mixture": 0.5}
COMPONENTS = {  # by target: the Exponential and the Lognormal at θ = 1
    "mean": (stats.expon(), stats.lognorm(np.sqrt(LOG2), scale=np.sqrt(0.5))),
    "median": (stats.expon(scale=1 / LOG2), stats.lognorm(1)),
}
