"""Formatting of numbers, lists and results, for printed output, error messages and reports."""

import math
import re
from collections.abc import Callable, Iterable

_CURRENCY_PATTERN = re.compile(r"[A-Z]{0,2}[$£€¥₹]")


def listed(items: Iterable[object], most: int = 5) -> str:
    """Join `items` as ``a, b and c``. A list longer than `most` ends with a count of the rest."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def counted(count: float, noun: str) -> str:
    """Format `count` with its `noun`, as in ``1 row`` or ``1,200 rows``."""
    return f"{count:,.0f} {noun}" if count == 1 else f"{count:,.0f} {noun}s"


def chance(probability: float) -> str:
    """Format `probability` without rounding it to 0 or 1, as in ``0.97`` or ``above 0.999``."""
    if probability < 0.001:
        return "below 0.001"
    if probability > 0.999:
        return "above 0.999"
    return f"{probability:.2f}" if 0.01 <= probability <= 0.99 else f"{probability:.3f}"


def rounding(
    estimate: float, low: float, high: float, *, units: str = "", decimals: int | None = None
) -> Callable[[float], str]:
    """Return a function that formats `estimate` and its limits, `low` and `high`, consistently.

    It shows three significant digits of the estimate, and two of the interval's width and
    of each value. A currency sign or ``%`` in `units` is attached to each number. `decimals` fixes
    the number of decimal places, as for a column of a table.
    """
    width = high - low
    reference_size = min(abs(estimate) or width, 10 * width or abs(estimate))
    last_digit_exponent = _get_exponent(reference_size) - 2
    zero_atol = 0.0
    if low < 0 < high:
        last_digit_exponent = max(last_digit_exponent, _get_exponent(width) - 2)
        zero_atol = 1e-12 * min(-low, high)
    prefix = units if _CURRENCY_PATTERN.fullmatch(units) else ""
    suffix = "%" if units == "%" else ""

    def format_magnitude(magnitude: float) -> str:
        if magnitude == 0 or magnitude < zero_atol:
            return f"{0:.{decimals or 0}f}"
        exponent = min(last_digit_exponent, _get_exponent(magnitude) - 1)
        if prefix and exponent == -1:  # currency amounts have two decimals or none
            exponent = -2 if magnitude < 10 or width < 10 else 0
        if exponent > -8 and _get_exponent(magnitude) < 12:
            precision = max(-exponent, 0) if decimals is None else decimals
            return f"{magnitude:,.{precision}f}"
        return f"{magnitude:.{_get_exponent(magnitude) - exponent}e}"

    def format_value(value: float) -> str:
        if math.isnan(value):
            return "undefined"
        sign = "-" if value < -zero_atol else ""
        return f"{sign}{prefix}{format_magnitude(abs(value))}{suffix}"

    return format_value


def amount(value: float, units: str = "", *, decimals: int | None = None) -> str:
    """Format `value` with its `units`, as in ``3.50 days``: to three digits, or to `decimals`."""
    format_value = rounding(value, 0, abs(value), units=units, decimals=decimals)
    return _append_unit_name(format_value(value), units)


def result(
    estimate: float,
    low: float,
    high: float,
    *,
    confidence_level: float = 0.95,
    median: float | None = None,
    units: str = "",
    kind: str = "credible",
    remark: str = "",
) -> str:
    """Format an estimate with its interval, as in ``418 (95% credible interval 203 to 1,832)``."""
    format_value = rounding(estimate if median is None else median, low, high, units=units)
    estimate_text = _append_unit_name(format_value(estimate), units)
    median_text = "" if median is None else f"posterior median {format_value(median)}, "
    interval_name = f"{100 * confidence_level:g}% {kind} interval"
    limits_text = f"{format_value(low)} to {format_value(high)}"
    remark_text = f"; {remark}" if remark else ""
    return f"{estimate_text} ({median_text}{interval_name} {limits_text}{remark_text})"


def _append_unit_name(number: str, units: str) -> str:
    """Return `number` followed by `units`, unless they are a symbol that `rounding` has added."""
    is_symbol = units in ("", "%") or _CURRENCY_PATTERN.fullmatch(units)
    return number if is_symbol else f"{number} {units}"


def _get_exponent(value: float) -> int:
    """Return the base-10 exponent of the leading digit of `value`; 0 if it is 0 or not finite."""
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
