"""The distribution of the pivot when c has a prior: a scale mixture of Normals."""

import numpy as np
lazy from scipy import interpolate

from coarsened.typing import Array


class ScaleMixture:
    """The marginal density of t, where t | c ~ Normal(0, c / `reference_c`).

    It is interpolated from `log_density` on the grid `log_t` of log |t|, and continued beyond the
    grid as a power law. `_inference.marginalization` computes that table.
    """

    def __init__(self, log_t: Array, log_density: Array, reference_c: float, label: str) -> None:
        self.reference_c = reference_c
        self.label = label  # of the prior on c
        self._grid_range = log_t[0], log_t[-1]
        self._tail_exponent = (log_density[-1] - log_density[-2]) / (log_t[-1] - log_t[-2])
        # In a light tail, the log of −log density is linear in log t. The offset keeps it finite.
        offset = log_density.max() + 10
        spline = interpolate.make_interp_spline(log_t, np.log(offset - log_density), k=7)
        self._spline = interpolate.PPoly.from_spline(spline)  # faster to evaluate

    def compute_log_density(self, t: Array) -> Array:
        """Return the log density at `t`, up to a constant."""
        log_t = np.log(abs(t) + 1e-300)
        excess = np.maximum(log_t - self._grid_range[1], 0)
        return self._tail_exponent * excess - np.exp(self._spline(log_t.clip(*self._grid_range)))
