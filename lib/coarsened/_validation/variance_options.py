"""The arguments `c` and `power` of the paper's variance, c θ^power / n."""

from numbers import Real
from typing import Any


def resolve_power(power: float | None, c: Any = None) -> float | None:
    """Validate `power` and `c`, and return the power; None if the data are to determine it.

    If only `c` is given, the power is the paper's, 2.
    """
    if isinstance(c, str) and c != "plugin":
        raise ValueError(f"`c` must be None, 'plugin', a number or a distribution; got {c!r}.")
    if power is None:
        return None if c is None else 2.0
    if not isinstance(power, Real) or not 0 <= power <= 2:
        raise ValueError(
            "`power` must be None, or one number from 0 (constant variance) to 2 (constant "
            f"coefficient of variation); got {power!r}. Above 2 the approximate likelihood has a "
            "spurious second mode."
        )
    return float(power)


def is_estimated(c: Any) -> bool:
    """Return whether `c` is to be estimated from the data: it is None or "plugin"."""
    return c is None or isinstance(c, str)


def is_distribution(c: Any) -> bool:
    """Return whether `c` is a prior distribution."""
    return hasattr(c, "cdf")
