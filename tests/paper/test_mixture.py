"""Tests of Table 4's parametric and halfway posteriors."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy import special, stats

from coarsened import paper
from tests.helpers.paper_reference import plain_tables


def compute_limit_errors(sample, limits, method):
    """Return the errors of the two 95% `limits` of `method`, relative to the interval's width.

    The chapter's grid is too coarse for this, so it is replaced by Gauss-Legendre nodes on each of
    the three segments that `limits` define. An error is one Newton step on the posterior CDF.
    """
    nodes, node_weights = special.roots_sh_legendre(80)
    edges = np.array([1, *limits, 22])
    lengths = np.diff(edges)[:, None]
    # The limits are appended with weight 0, to get the density there.
    theta = np.r_[(edges[:-1, None] + lengths * nodes).ravel(), limits]
    weights = np.r_[(lengths * node_weights).ravel(), 0, 0]
    prior_pdf = stats.norm.pdf(theta, 10, 1)

    compute_log_likelihoods = plain_tables.compute_mixture_log_likelihoods
    chapter_globals = compute_log_likelihoods.__globals__
    with patch.dict(chapter_globals, THETA=theta, PRIOR_PDF=prior_pdf * weights):
        log_likelihood = compute_log_likelihoods(sample, node_count=64)[method]

    density = np.exp(log_likelihood) * prior_pdf
    segment_mass = (density * weights)[:-2].reshape(3, -1).sum(axis=1)
    cumulative_mass = segment_mass.cumsum()
    excess_mass = cumulative_mass[:2] - plain_tables.TAILS * cumulative_mass[2]
    return excess_mass / density[-2:] / lengths[1]


@pytest.mark.parametrize("n", paper.SIZES)
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
def test_mixture_posteriors_match_dense_integration(n):
    _, y = paper.draw(np.random.default_rng(n), n, 2000, truth="random_mixture", target="median")
    # Keep the first five data sets, and those with the extreme values of each statistic.
    statistics = np.array([np.median(y, axis=0), y.mean(0), y.min(0), y.max(0), np.log(y).std(0)])
    y = y[:, np.r_[:5, statistics.argmin(1), statistics.argmax(1)]]
    posteriors = paper.mixture_posteriors(y)
    for method, posterior in zip(["parametric", "halfway"], posteriors, strict=True):
        for sample, limits in zip(y.T, np.transpose(posterior.interval()), strict=True):
            assert np.abs(compute_limit_errors(sample, limits, method)).max() < 1e-6


def test_mixture_posteriors_limits_sample_size():
    _, y = paper.draw(np.random.default_rng(0), 1001, 2, truth="random_mixture", target="median")
    for posterior in paper.mixture_posteriors(y[1:]):
        assert np.isfinite(posterior.interval()).all()
    with pytest.raises(ValueError, match="at most 1,000 values per data set; got 1,001"):
        paper.mixture_posteriors(y)
