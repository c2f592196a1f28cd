"""Marginalization of the variance constant c over its prior. See chapters/variance-power.ipynb."""

from functools import lru_cache

import numpy as np

from coarsened._inference.numerical_posterior import NumericalPosterior
from coarsened._likelihoods.base import CustomLikelihood
from coarsened._likelihoods.scale_mixture import ScaleMixture
from coarsened._priors import Prior, read_prior
from coarsened._validation.batch_index import BatchIndex
from coarsened.typing import Array, Distribution, IndexArray

_GRID_STEP = 1 / 16  # of log |t|
_TAIL_GRID_OFFSETS = np.cumsum(_GRID_STEP * 1.1 ** np.arange(40))
_DIFFUSE_QUARTILE_RATIO = 5e11


def marginalize_variance_constant(distribution: Distribution) -> ScaleMixture:
    """Return the distribution of the pivot when `distribution` is the prior on c."""
    prior, batch = read_prior(distribution, BatchIndex(), "c")
    if prior is None or batch.shape:
        raise ValueError(
            "A prior on `c` must have scalar parameters, as one prior serves a whole batch; "
            f"got shape {batch.shape}."
        )
    return _tabulate_scale_mixture(prior.truncate_at_zero("c"))


@lru_cache(maxsize=16)
def _tabulate_scale_mixture(prior: Prior) -> ScaleMixture:
    """Integrate Normal(t; 0, c / reference c) over the `prior` on c, on a grid of log |t|.

    The result depends on neither θ nor the data, so one table serves every batch.
    """
    # The median of a diffuse prior can be many orders of magnitude from any plausible c.
    is_diffuse = prior.upper_quartile >= _DIFFUSE_QUARTILE_RATIO * prior.lower_quartile
    reference_c = float(np.clip(prior.median, 1e-6, 1e6) if is_diffuse else prior.median)
    if prior.cdf(1e-24 * reference_c) > 2e-7:  # a spike at the estimate, too narrow for floats
        raise ValueError(
            "The prior on `c` cannot be integrated: it must not be concentrated at zero, which "
            f"says that the estimate may be exact; got {prior.label}. Use an inverse Gamma, or a "
            "narrower prior."
        )

    log_t = _build_pivot_grid(prior, reference_c)
    c_mle = reference_c * np.exp(2 * log_t)

    def compute_log_likelihood(batch_indices: IndexArray, c: Array) -> Array:
        return -(c_mle[batch_indices] / c + np.log(c)) / 2

    likelihood = CustomLikelihood(
        estimate=c_mle,
        se=np.sqrt(2) * c_mle,
        low=0,
        function=compute_log_likelihood,
        batch_indices=np.arange(c_mle.size),
    )
    integral = NumericalPosterior(likelihood, prior).integrate_density(1e-10)
    log_density = integral.log_normalizer - integral.log_normalizer[np.searchsorted(log_t, 0)]

    # Far in the tail the density is lost in rounding, so the table stops there.
    is_accurate = np.logical_and.accumulate(integral.relative_error < 1e-7 * (1 + abs(log_density)))
    is_accurate &= log_density > -1e9
    if not (log_t[is_accurate] >= 1.5).any():
        raise ValueError(
            f"The prior on `c` cannot be integrated accurately; got {prior.label}. Use a smoother "
            "prior, or give the value of c."
        )
    return ScaleMixture(log_t[is_accurate], log_density[is_accurate], reference_c, prior.label)


def _build_pivot_grid(prior: Prior, reference_c: float) -> Array:
    """Return a grid of log |t|: fine where t² × `reference_c` is plausible under the `prior` on c.

    Its spacing grows in the tails, where the log density is nearly linear.
    """
    plausible = np.array([prior.lower_tail_quantile, prior.upper_tail_quantile]) / reference_c
    lowest, highest = np.log(plausible.clip(1e-170, 1e20)) / 2
    fine_grid = np.arange(min(lowest, 0) - 1, max(highest, 0) + 2, _GRID_STEP)
    lower_tail = fine_grid[0] - _TAIL_GRID_OFFSETS[::-1]
    upper_tail = fine_grid[-1] + _TAIL_GRID_OFFSETS
    return np.concatenate([lower_tail, fine_grid, upper_tail])
