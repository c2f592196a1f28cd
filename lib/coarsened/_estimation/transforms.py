"""The `Estimate` of a function of θ, by the delta method."""

from dataclasses import replace

import numpy as np
from scipy import special

from coarsened._estimation.estimate import Estimate
from coarsened.typing import Array


def transform_to_log(estimate: Estimate) -> Estimate:
    """Return the estimate of log θ."""
    return _apply_delta_method(estimate, np.log(estimate.value), 1 / estimate.value)


def transform_to_exp(estimate: Estimate) -> Estimate:
    """Return the estimate of exp θ."""
    value = np.exp(estimate.value)
    return _apply_delta_method(estimate, value, value)


def transform_to_log_odds(proportion: Estimate) -> Estimate:
    """Return the estimate of log(θ / (1 − θ))."""
    p = proportion.value
    return _apply_delta_method(proportion, special.logit(p), 1 / (p * (1 - p)))


def _apply_delta_method(estimate: Estimate, value: Array, derivative: Array) -> Estimate:
    """Return `estimate` at the new `value`, with its errors multiplied by `derivative`."""
    influence = None if estimate.influence is None else estimate.influence * derivative
    return replace(estimate, value=value, se=estimate.se * derivative, influence=influence)
