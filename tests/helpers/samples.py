"""Small samples and proportions that several of the library's test modules share."""

import numpy as np

import coarsened as cb

# Twelve right-skewed costs. The two samples differ only in their minimum.
POSITIVE_COSTS = [120, 340, 95, 1800, 410, 30, 260, 75, 930, 150, 620, 215]
COSTS_WITH_ZERO = np.array([120, 340, 95, 1800, 410, 0, 260, 75, 930, 150, 620, 215])
TIED_COUNTS = [2] * 30 + [3] * 8 + [1] * 7 + [9]


def fit_proportion(event_count, n):
    """Return the posterior of a proportion with `event_count` events in `n` trials."""
    return cb.mean(np.greater.outer(event_count, np.arange(n)), axis=-1)


def fit_clustered_proportion(event_counts):
    """Return the posterior of a proportion in four clusters of ten, with these `event_counts`."""
    outcomes = np.greater.outer(event_counts, range(10)).ravel()
    return cb.mean(outcomes, cluster=np.arange(40) // 10)
