"""Conversion of numeric arguments to float64, and checks of their values."""

from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.labels import get_axis_labels, is_non_pandas_table
from coarsened.typing import Array, Shape

SD_UNDEFINED = Problem(
    ErrorCode.TOO_FEW_VALUES,
    "n",
    "`n` must be at least 2",
    "One observation has no standard deviation.",
)
_FRACTIONAL_SAMPLE_SIZE = Problem(
    ErrorCode.NOT_WHOLE, "n", "`n` must be a whole number", "Give the number of observations."
)


def to_float_array(values: Any, name: str) -> Array:
    """Return `values`, the argument called `name`, as float64 with NaN for any missing value."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, to_float_array(values.data, name))
    if is_non_pandas_table(values):  # as one array, its dates would become numbers
        keys = get_axis_labels(values)[1]
        columns = [to_float_array(values[key], f"{name}[{key!r}]") for key in keys]
        return np.array(columns).T
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(
            f"`{name}` must be rectangular; got rows of unequal length. Pass one group at a time, "
            "or pad with NaN and use nan_policy='omit'."
        ) from None
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)

    if array.dtype.kind not in "cmM":  # as objects, some datetimes would become integers
        array = np.asarray(values, dtype=object)
        array = np.where(pd.isna(array), np.nan, array)
    for entry_type in dict.fromkeys(map(type, array.flat)):
        if issubclass(entry_type, np.timedelta64 | timedelta):
            raise TypeError(
                f"`{name}` must contain real numbers; got durations. Divide by a unit, such as "
                "np.timedelta64(1, 'D')."
            )
        if issubclass(entry_type, str):
            raise _build_text_error(array, name, getattr(values, "columns", None))
        if not issubclass(entry_type, Real | Decimal | np.bool_):
            raise TypeError(f"`{name}` must contain real numbers; got a {entry_type.__name__}.")
    return array.astype(float)


def _build_text_error(array: Any, name: str, column_names: Any) -> ValueError:
    """Return an error that quotes a string in `array`: the first non-numeric one, if any."""
    text_indices = [index for index, entry in np.ndenumerate(array) if isinstance(entry, str)]
    parsed = pd.to_numeric([array[index] for index in text_indices], errors="coerce")
    index = text_indices[pd.isna(parsed).argmax()]
    location = "" if column_names is None else f" in column {list(column_names)[index[1]]!r}"
    return ValueError(
        f"`{name}` must contain real numbers; got the text {str(array[index])!r}{location}. "
        "Remove any units and separators, and convert with pandas.to_numeric."
    )


def validate_finite(values: ArrayLike, name: str) -> Array:
    """Return `values`, the argument called `name`, as float64; raise if any is NaN or infinite."""
    array = to_float_array(values, name)
    hint = "Replace any missing or infinite value."
    problem = Problem(ErrorCode.NOT_FINITE, name, f"`{name}` must be finite", hint)
    problem.raise_if(~np.isfinite(array), array)
    return array


def validate_positive(values: ArrayLike, name: str) -> Array:
    """Return `values`, the argument called `name`, as float64; raise unless finite and above 0."""
    array = validate_finite(values, name)
    hint = "Give a number above zero."
    problem = Problem(ErrorCode.NOT_POSITIVE, name, f"`{name}` must be positive", hint)
    problem.raise_if(array <= 0, array)
    return array


def validate_sample_size(n: ArrayLike) -> Array:
    """Return `n` as float64; raise unless it contains only positive whole numbers."""
    sample_size = validate_positive(n, "n")
    _FRACTIONAL_SAMPLE_SIZE.raise_if(sample_size % 1 != 0, sample_size)
    return sample_size


def to_tail_probability(confidence_level: float) -> float:
    """Validate `confidence_level`, and return the probability in each tail of its interval."""
    if not isinstance(confidence_level, float | Real) or not 0 < float(confidence_level) < 1:
        raise ValueError(
            "`confidence_level` must be one number strictly between 0 and 1, such as 0.95; "
            f"got {confidence_level!r}."
        )
    return (1 - float(confidence_level)) / 2


def broadcast_shapes(**shapes: Shape) -> Shape:
    """Return the shape to which `shapes` broadcast. An error names them by their keywords."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        received = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"The shapes must broadcast together; got {received}.") from None
