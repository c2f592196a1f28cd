"""Alignment of arguments by their pandas, xarray or table labels."""

from typing import Any

lazy import pandas as pd

from coarsened.typing import IndexArray, Shape

# A pandas Index or None per axis. As in broadcasting, the last entry belongs to the last axis.
type AxisLabels = tuple[Any, ...]


def get_axis_labels(values: Any) -> AxisLabels:
    """Return the labels of `values`: all its axes for pandas or xarray, else a table's columns."""
    if hasattr(values, "dims") and hasattr(values, "indexes"):
        return tuple(values.indexes.get(name) for name in values.dims)
    if hasattr(values, "axes"):
        return tuple(values.axes)
    if hasattr(values, "columns"):
        return None, pd.Index(getattr(values, "column_names", values.columns))
    return ()


def is_non_pandas_table(values: Any) -> bool:
    """Return whether `values` is a table from a library such as polars or Arrow."""
    return hasattr(values, "columns") and not hasattr(values, "axes")


def align_to_labels(
    array: Any, array_labels: AxisLabels, target_labels: AxisLabels, name: str
) -> tuple[Any, AxisLabels]:
    """Reorder `array`, the argument called `name`, from `array_labels` to `target_labels`.

    Returns the reordered array, and `target_labels` with its unlabelled axes filled in from
    `array_labels`.
    """
    if not array_labels:
        return array, target_labels
    _check_axis_order(array_labels, target_labels, name)
    merged = list(pad_labels(target_labels, len(array_labels)))
    are_both_tables = len(array_labels) == len(target_labels) == 2
    for axis in range(-len(array_labels), 0):
        source = array_labels[axis]
        if merged[axis] is None:
            merged[axis] = source
        if source is None or source.equals(merged[axis]):
            continue
        if axis == -1 and are_both_tables and set(source).isdisjoint(merged[axis]):
            continue  # columns pair by position, as in a table of means and one of SDs
        array = array.take(_get_indexer(source, merged[axis], name), axis=axis)
    return array, tuple(merged)


def fit_labels_to_shape(labels: AxisLabels, shape: Shape) -> AxisLabels:
    """Return `labels` with an entry per axis of `shape`, or () if no axis is labelled.

    An axis that broadcasting has lengthened loses its labels.
    """
    fitted = tuple(
        axis if axis is not None and len(axis) == size else None
        for axis, size in zip(pad_labels(labels, len(shape)), shape, strict=True)
    )
    if len(labels) > 1 and labels[-1] is not None and fitted[-1] is None:
        raise ValueError(
            f"A table must have as many columns as the batch, {shape[-1]}; got one column, which "
            "would be crossed with every value of the other arguments. Pass that column as a "
            "Series, such as frame['mean']."
        )
    return fitted if any(axis is not None for axis in fitted) else ()


def pad_labels(labels: AxisLabels, ndim: int) -> AxisLabels:
    """Return `labels` with None prepended, up to a length of `ndim`."""
    return (None,) * (ndim - len(labels)) + labels


def _check_axis_order(labels: AxisLabels, target_labels: AxisLabels, name: str) -> None:
    """Raise if the axes or levels of `labels` are named as in `target_labels`, but permuted."""
    names = _get_level_names(labels)
    target_names = _get_level_names(target_labels)
    if names != target_names and None not in names and set(names) == set(target_names):
        raise ValueError(
            f"`{name}` must have its axes in the order of the other arguments, {target_names}; "
            f"got {names}. Reorder it."
        )


def _get_level_names(labels: AxisLabels) -> list[Any]:
    """Return the name of every index level of every labelled axis in `labels`."""
    return [name for axis in labels if axis is not None for name in axis.names]


def _get_indexer(source: Any, target: Any, name: str) -> IndexArray:
    """Return the position in `source` of each label of `target`; raise unless they match 1:1."""
    unmatched = source.symmetric_difference(target, sort=False).tolist()
    if not unmatched and source.is_unique and target.is_unique:
        return source.get_indexer(target)
    if unmatched:
        received = f"{unmatched[0]!r} in only one of them"
    else:
        received = "repeated labels in different orders"
    raise ValueError(
        f"`{name}` must have the same labels as the other arguments; got {received}. Give them "
        "the same labels, or pass an array to pair them by position."
    )
