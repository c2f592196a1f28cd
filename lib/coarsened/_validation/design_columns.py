"""The arguments that accompany `y`: `by`, `weights`, `cluster`, `strata` and `adjust`."""

from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from coarsened._array_utils import factorize_labels
from coarsened._validation.labels import align_to_labels, get_axis_labels
from coarsened._validation.numeric import to_float_array
from coarsened.typing import Array

_MAX_COVARIATES = 1000
_MAX_COVARIATE_ENTRIES = 10**8


class DesignColumn(NamedTuple):
    """One entry per observation: a number, or a code that indexes `categories` (-1 if missing).

    For `adjust`, `values` has shape (covariates, observations).
    """

    values: Any
    categories: Any = None  # a pandas Index


def read_design_column(
    argument: Any, name: str, row_count: int, row_labels: Any
) -> tuple[DesignColumn, Any]:
    """Validate `argument`, called `name`, and align it with the `row_count` observations.

    Returns the column, and `row_labels` or, if that is None, the labels of `argument`.
    """
    if name == "weights":
        column = DesignColumn(to_float_array(argument, name))
    elif name == "adjust":
        column = DesignColumn(_build_covariate_matrix(argument))
    else:
        column = _encode_categories(argument, name)
    argument_labels = get_axis_labels(argument)[:1]
    values, (row_labels,) = align_to_labels(column.values, argument_labels, (row_labels,), name)
    if name != "adjust":
        values = values.ravel()
    if values.shape[-1] != row_count:
        raise ValueError(
            f"`{name}` must have one entry for each of the {row_count:,} observations; got "
            f"{values.shape[-1]:,}. Pass the column itself, such as frame['arm']."
        )
    return DesignColumn(values, column.categories), row_labels


def _split_into_series(argument: Any, name: str) -> list[Any]:
    """Return a pandas Series per column of `argument`, a table or a single column."""
    if isinstance(argument, pd.DataFrame):
        return [column for _, column in argument.items()]
    if hasattr(argument, "columns"):
        column_names = get_axis_labels(argument)[1]
        return [_to_series(argument[key]).rename(key) for key in column_names]
    if getattr(argument, "ndim", 1) > 1:
        if name in ("cluster", "strata"):  # it may be meant as a design per column of y
            raise TypeError(
                f"`{name}` must be one column for all of `y`, or a DataFrame of labels; got an "
                f"array of shape {argument.shape}."
            )
        return _split_into_series(pd.DataFrame(argument), name)
    is_nonempty_list = isinstance(argument, list | tuple) and argument
    if is_nonempty_list and isinstance(argument[0], list | np.ndarray | pd.Series):
        raise TypeError(
            f"`{name}` must be one column or a table; got a list of {len(argument):,} sequences. "
            "For several columns, pass a DataFrame: frame[['a', 'b']]."
        )
    return [_to_series(argument)]


def _to_series(column: Any) -> Any:
    """Return `column` as a pandas Series, in which distinct integers stay distinct."""
    series = pd.Series(column, copy=False)
    # A missing value turns integers into floats, which are exact only up to 2⁵³.
    if series.dtype.kind == "f" and (series.abs() >= 2**53).any():
        entries = column.to_pylist() if hasattr(column, "to_pylist") else list(column)
        return pd.Series(entries, series.index, dtype=object, name=series.name)
    return series


def _encode_categories(argument: Any, name: str) -> DesignColumn:
    """Return integer codes for the labels in `argument`, or for their combinations in a table."""
    first, *others = _split_into_series(argument, name)
    if others:
        grouped = first.groupby([first, *others], observed=True)
        return DesignColumn(grouped.ngroup().fillna(-1).to_numpy(np.intp), grouped.size().index)
    codes, categories = factorize_labels(first, sort=name == "by")
    index_name = "group" if first.name is None else first.name
    return DesignColumn(codes, pd.Index(categories, name=index_name))


def _build_covariate_matrix(adjust: Any) -> Array:
    """Return `adjust` in shape (covariates, observations), with an indicator per category."""
    series = _split_into_series(adjust, "adjust")
    if not series:
        raise ValueError("`adjust` must have a column; got none. Give one, or leave `adjust` out.")
    columns = [
        _encode_categories(column, "adjust")
        if pd.api.types.infer_dtype(column) in ("string", "categorical")
        else DesignColumn(column)
        for column in series
    ]
    count = sum(1 if column.categories is None else len(column.categories) for column in columns)
    if count > _MAX_COVARIATES or count * len(series[0]) > _MAX_COVARIATE_ENTRIES:
        raise ValueError(
            f"`adjust` must have at most {_MAX_COVARIATES:,} covariates, counting each category, "
            f"and {_MAX_COVARIATE_ENTRIES:,} entries; got {count:,} covariates of "
            f"{len(series[0]):,} rows. Is a number stored as text?"
        )
    return np.vstack([_expand_covariate(column) for column in columns])


def _expand_covariate(column: DesignColumn) -> Array:
    """Return the numbers in `column`, or a row of indicators per category; NaN where missing."""
    if column.categories is None:
        return to_float_array(column.values, "adjust")
    indicators = column.values == np.arange(max(len(column.categories), 1))[:, None]
    return np.where(column.values < 0, np.nan, indicators)
