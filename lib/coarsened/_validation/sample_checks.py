"""Requirements that an estimator places on a `Sample`."""

import numpy as np

from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.sample import Sample
from coarsened.typing import BoolOrMask, Mask

NO_EVENTS_HINT = (
    "For no events in an exposure T, the posterior of the rate under Jeffreys' prior is "
    "scipy.stats.gamma(0.5, scale=1 / T)."
)
_CONSTANT_SAMPLE = Problem(
    ErrorCode.CONSTANT,
    "y",
    "`y` must have at least 2 distinct values; got a constant",
    "Its variability cannot be estimated; give c if you know it. A binary outcome that is passed "
    "as True and False, as in y == 1, gets an interval. As one group of a call with by=, it can "
    "still go into difference.",
)
_ALL_ZEROS = _CONSTANT_SAMPLE._replace(
    message="`y` must have at least 2 distinct values; got all zeros",
    hint=f"{_CONSTANT_SAMPLE.hint} {NO_EVENTS_HINT}",
)


def check_nonnegative(sample: Sample, power: float) -> None:
    """Raise if `sample` has a negative value and `power` is above 0, which implies θ > 0."""
    message = f"The minimum of `y` must not be negative when power={power:g}"
    hint = "That model rules out θ ≤ 0; use power=0, or leave out power and c."
    problem = Problem(ErrorCode.NEGATIVE, "y", message, hint)
    problem.raise_if((sample.minimum < 0) & (power > 0), sample.minimum)


def check_min_size(sample: Sample, min_size: int, exempt_mask: BoolOrMask = False) -> None:
    """Raise if an element of `sample` outside `exempt_mask` has fewer than `min_size` values."""
    message = f"`y` must have at least {min_size} values"
    hint = "That many are needed to estimate the variance; give c if you know it."
    problem = Problem(ErrorCode.TOO_FEW_VALUES, "y", message, hint)
    problem.raise_if((sample.n < min_size) & np.logical_not(exempt_mask), sample.n)


def find_constant(sample: Sample, exempt_mask: BoolOrMask = False) -> tuple[Mask, Problem]:
    """Return a mask of the constant elements outside `exempt_mask`, and the problem to report."""
    is_constant = (sample.minimum == sample.maximum) & np.logical_not(exempt_mask)
    problem = _CONSTANT_SAMPLE if sample.maximum[is_constant].any() else _ALL_ZEROS
    return is_constant, problem
