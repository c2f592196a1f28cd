"""A small simulation study that the tests of `coarsened.simulation` share."""

import numpy as np

import coarsened as cb
from coarsened import rivals
from coarsened.simulation import resample, simulate

DRAW = resample(np.random.default_rng(0).lognormal(size=500))
METHODS = {"coarsened": cb.mean, "bootstrap-t": rivals.bootstrap_t_interval}


def run_study(workers=1, methods=METHODS, n=(10, 30)):
    """Return the results of 2,500 seeded replications of `methods` at each sample size in `n`."""
    return simulate(DRAW, methods, n=n, reps=2500, rng=1, workers=workers)
