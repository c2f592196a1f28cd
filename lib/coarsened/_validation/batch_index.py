"""The shape and labels of a batch. The rest of the library sees only flat batch indices."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from coarsened._exceptions import DataError
from coarsened._validation.labels import (
    AxisLabels,
    align_to_labels,
    fit_labels_to_shape,
    get_axis_labels,
    pad_labels,
)
from coarsened._validation.numeric import broadcast_shapes, to_float_array
from coarsened.text import listed
from coarsened.typing import Array, IndexArray, Mask, Shape


class BatchIndex(NamedTuple):
    """The `shape` and `labels` of a batch. A single posterior has the shape ``()``."""

    shape: Shape = ()
    labels: AxisLabels = ()

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def broadcast_arguments(self, **arguments: Any) -> tuple[BatchIndex, list[Array]]:
        """Return this batch broadcast with `arguments`, and each as floats aligned by label."""
        labels = self.labels
        arrays = {}
        for name, values in arguments.items():
            array = to_float_array(values, name)
            arrays[name], labels = align_to_labels(array, get_axis_labels(values), labels, name)
            if not array.size:
                raise ValueError(f"`{name}` must have at least one value; got an empty array.")
        shapes = {name: array.shape for name, array in arrays.items()}
        shape = broadcast_shapes(batch=self.shape, **shapes)
        return BatchIndex(shape, fit_labels_to_shape(labels, shape)), list(arrays.values())

    def broadcast_and_flatten(self, values: Any) -> Any:
        """Return a copy of `values`, broadcast to `shape` and flattened to shape (k,)."""
        return np.full(self.shape, values).ravel()

    def get_source_indices(self, source: BatchIndex) -> IndexArray:
        """Return each element's flat index in `source`, a batch that broadcasts to this one."""
        return self.broadcast_and_flatten(np.arange(source.size).reshape(source.shape))

    def apply_flattened(self, function: Callable[[Array], Array], values: Array) -> Array:
        """Apply an elementwise `function` of arrays of shape (m, k) to `values`.

        `values` is broadcast against the batch, and the result has the broadcast shape.
        """
        values = np.broadcast_to(values, broadcast_shapes(argument=values.shape, batch=self.shape))
        batch_axes = [axis for axis in range(-len(self.shape), 0) if self.shape[axis] > 1]
        trailing_axes = range(-len(batch_axes), 0)
        transposed = np.moveaxis(values, batch_axes, trailing_axes)
        result = function(transposed.reshape(-1, self.size))
        return np.moveaxis(result.reshape(transposed.shape), trailing_axes, batch_axes)

    def to_pandas(self) -> Any:
        """Return a pandas Index with an entry per element. An unlabelled axis gets positions."""
        labels = pad_labels(self.labels, len(self.shape))
        axes = [
            pd.RangeIndex(size) if axis is None else axis
            for size, axis in zip(self.shape, labels, strict=True)
        ]
        if len(axes) > 1:
            return pd.MultiIndex.from_product(axes)
        return axes[0] if axes else pd.RangeIndex(1)

    def select_by_label(self, key: Any) -> tuple[BatchIndex, IndexArray]:
        """Return the batch that `key` selects, and its flat indices in this one.

        `key` is positional if the batch has no labels.
        """
        if not self.labels:
            selected = np.arange(self.size).reshape(self.shape)[key]
            return BatchIndex(selected.shape), selected.ravel()
        index = self.to_pandas()
        positions = pd.Series(np.arange(self.size), index)
        try:
            if isinstance(key, tuple) and index.nlevels == 1:  # .loc would read two labels
                selected = index.get_loc(key)
            elif isinstance(key, list) and index.dtype == bool:  # .loc would read a mask
                selected = positions.iloc[list(map(index.get_loc, key))]
            else:
                selected = positions.loc[key]
        except KeyError:
            labels = listed(map(repr, index.tolist()), most=10)
            raise KeyError(f"No element is labelled {key!r}. The labels are {labels}.") from None
        return BatchIndex(np.shape(selected), get_axis_labels(selected)), np.ravel(selected)

    def format_label(self, batch_index: int) -> str:
        """Return the repr of the label, or else the position, of the element at `batch_index`."""
        return repr(self.to_pandas()[[batch_index]].tolist()[0])

    def format_location(self, mask: Mask) -> str:
        """Return a phrase such as " in group 'a' (and 2 more)" for the elements under `mask`."""
        if self.size == 1 and not self.labels:
            return ""
        first, *others = np.flatnonzero(mask).tolist()
        noun = "column" if self.to_pandas().names[-1] is None else "group"
        remainder = f" (and {len(others)} more)" if others else ""
        return f" in {noun} {self.format_label(first)}{remainder}"

    @contextmanager
    def add_error_context(self) -> Iterator[None]:
        """Add the invalid elements' labels and the batch's shape to a `DataError` raised within.

        NumPy's floating-point warnings are off within, where overflow and 1/0 are expected.
        """
        try:
            with np.errstate(all="ignore"):
                yield
        except DataError as error:
            if error.problem and error.columns.shape == (self.size,):
                error.args = (error.problem.format_message(self.format_location(error.columns)),)
                error.columns = error.columns.reshape(self.shape)
            raise
