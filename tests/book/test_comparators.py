"""The book's batched BCa interval, against SciPy's."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

import coarsened_book as book
from coarsened_book.comparators import compute_bca_interval, compute_bca_limits


def test_compute_bca_limits_matches_scipy(rng):
    populations = [*book.rand_populations().values(), np.arange(-3.0, 4)]
    y = np.hstack([rng.choice(population, (25, 10)) for population in populations])
    expected = stats.bootstrap((y,), np.mean, n_resamples=999, rng=rng)
    limits = compute_bca_limits(y, expected.bootstrap_distribution)
    assert_allclose(limits, expected.confidence_interval)


def test_compute_bca_interval_on_normal_and_constant_columns(rng):
    normal_column = rng.normal(size=400)
    limits = compute_bca_interval(np.column_stack([normal_column, np.full(400, 0.1)]), rng)
    t_limits = stats.ttest_1samp(normal_column, 0).confidence_interval()
    assert_allclose(limits[:, 0], t_limits, atol=0.3 * stats.sem(normal_column))
    assert np.isnan(limits[:, 1]).all()
