"""Priors with gaps, discontinuities and spikes; pickled priors; and `prior_from_interval`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import coarsened as cb
from coarsened import rivals
from tests.helpers.memory import trace_memory

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")


def compute_histogram_limits(counts, edges, estimate, se, df):
    """Return the exact 95% limits under a histogram prior with `counts` in equal bins.

    Within each bin of `edges`, the posterior is proportional to t(`df`, `estimate`, `se`).
    """
    likelihood = stats.t(df, estimate, se)

    def compute_mass_below(x):
        return counts @ np.diff(likelihood.cdf(np.minimum(edges, x)))

    total_mass = compute_mass_below(np.inf)
    bracket = edges[[0, -1]]
    return [
        optimize.brentq(lambda x, q=q: compute_mass_below(x) / total_mass - q, *bracket)
        for q in (0.025, 0.975)
    ]


def test_from_estimate_handles_histogram_with_empty_bins():
    prior = stats.rv_histogram(([5, 0, 1, 0, 2, 2, 0, 1], np.arange(100, 901, 100)), density=False)
    limits = cb.from_estimate(450, se=25, df=8, prior=prior).interval()
    assert limits == pytest.approx((358.3, 554.8), abs=0.05)


@pytest.mark.parametrize("seed", range(12))
def test_from_estimate_matches_exact_limits_for_histograms(seed):
    rng = np.random.default_rng(seed)
    bin_count = rng.integers(3, 40)
    counts = rng.integers(0, 6, bin_count) * (rng.random(bin_count) < 0.6)
    counts[1] += 1  # at least one bin has mass
    edges = rng.choice([-300, 0, 100]) + np.linspace(0, 800, bin_count + 1)
    estimates = rng.uniform(edges[0], edges[-1], 4)
    se = rng.uniform(5, 100)
    prior = stats.rv_histogram((counts, edges), density=False)
    limits = np.transpose(cb.from_estimate(estimates, se=se, df=8, prior=prior).interval())
    df = 8
    if prior.ppf(0.25) <= 0 <= prior.ppf(0.75):  # the Normal with the same 95% limits applies
        se *= stats.t.isf(0.025, df) / stats.norm.isf(0.025)
        df = np.inf
    exact = np.array(
        [compute_histogram_limits(counts, edges, estimate, se, df) for estimate in estimates]
    )
    assert (abs(limits - exact) < 1e-6 * np.diff(exact)).all()


@pytest.mark.slow
def test_interval_memory_is_bounded_with_histogram_prior(rng):
    prior = stats.rv_histogram((rng.integers(0, 9, 100), np.linspace(1, 30, 101)), density=False)
    with trace_memory() as memory:
        cb.mean(rng.gamma(1.5, 7, (40, 1000)), prior=prior).interval()
    assert memory.peak_bytes < 60e6


class SpikeAndSlab(stats.rv_continuous):
    """A mixture of Normal(0, 5²) and, with `spike_weight`, Normal(`spike_location`, 0.0001²)."""

    def _argcheck(self, spike_weight, spike_location):
        return spike_weight > 0

    def _pdf(self, x, spike_weight, spike_location):
        slab = (1 - spike_weight) * stats.norm.pdf(x, 0, 5)
        return slab + spike_weight * stats.norm.pdf(x, spike_location, 1e-4)

    def _cdf(self, x, spike_weight, spike_location):
        slab = (1 - spike_weight) * stats.norm.cdf(x, 0, 5)
        return slab + spike_weight * stats.norm.cdf(x, spike_location, 1e-4)


@pytest.mark.parametrize(
    ("spike_weight", "spike_location", "shift"),
    [(0.002, 3.3, 0), (0.002, 3.3, np.array([0, 0.4])), ([0.002, 0.02], [3.3, 1.7], 0)],
    ids=["shared", "shifted", "per-element shapes"],
)
def test_cdf_includes_mass_of_narrow_spike(spike_weight, spike_location, shift):
    prior = SpikeAndSlab()(spike_weight, spike_location, loc=shift)
    posterior = cb.from_estimate(3, se=1, prior=prior)
    spike_weight = np.array(spike_weight)
    spike = spike_location + shift * np.ones_like(spike_location)
    slab = stats.norm((3 + shift / 25) / 1.04, 1.04**-0.5)
    odds = spike_weight * stats.norm.pdf(3, spike, np.hypot(1, 1e-4))
    odds /= (1 - spike_weight) * stats.norm.pdf(3, shift, np.hypot(1, 5))
    x = spike + 0.01
    assert_allclose(posterior.cdf(x), (slab.cdf(x) + odds) / (1 + odds), atol=1e-7)


def test_from_estimate_finds_low_weight_mixture_component():
    components = [stats.Normal(mu=0, sigma=1), stats.Normal(mu=60, sigma=1e-3)]
    prior = stats.Mixture(components, weights=[1 - 1e-10, 1e-10])
    assert cb.from_estimate(40, se=3, prior=prior).median() == pytest.approx(60, abs=1e-3)


@pytest.mark.parametrize(
    "prior",
    [
        stats.Normal(mu=30, sigma=9),
        stats.Mixture([stats.Normal(mu=30, sigma=9), stats.Normal(mu=20, sigma=2)]),
        stats.truncate(stats.Normal(mu=30, sigma=9), 20, 50),
        stats.make_distribution(stats.gamma)(a=25),
        stats.rv_histogram(([1, 2], [10, 20, 40]), density=False),
    ],
    ids=["Normal", "Mixture", "truncated", "make_distribution", "histogram"],
)
def test_posterior_with_prior_survives_pickling(prior):
    y = np.random.default_rng(0).exponential(25, 30)
    for posterior in cb.mean(y, prior=prior), rivals.exponential_posterior(y, prior=prior):
        assert pickle.loads(pickle.dumps(posterior)).interval(0.9) == posterior.interval(0.9)


@pytest.mark.parametrize("log", [False, True])
def test_prior_from_interval_has_given_quantiles(log):
    prior = cb.prior_from_interval(2, 50, confidence_level=0.8, log=log)
    assert_allclose(prior.interval(0.8), (2, 50))
    assert prior.median() == pytest.approx(10 if log else 26)
