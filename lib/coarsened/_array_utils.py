"""Array operations for batches.

A batch holds many problems of one kind. The last axis of an array indexes the batch elements, and
a scalar applies to every element. In docstrings, `k` is the number of elements.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Protocol, Self

import numpy as np
lazy import pandas as pd

from coarsened.typing import Array, IndexArray

# Batch elements per chunk: enough to amortize Python's overhead, few enough to stay in the cache.
CHUNK_SIZE = 2048

# Freeing one large array raises glibc's mmap threshold. Otherwise each chunk's memory is returned
# to the system and page-faulted in again, which makes a large batch about 1.5 times as slow.
np.empty(2**21)


@dataclass(frozen=True, eq=False)
class BatchRecord(Protocol):
    """A frozen dataclass whose `batched_fields` have one entry per batch element."""

    batched_fields: ClassVar[tuple[str, ...]] = ()

    def select_elements(self, batch_indices: IndexArray | list[int]) -> Self:
        """Return a copy that holds only the elements at `batch_indices`."""
        selected = {
            name: _select_field(getattr(self, name), batch_indices) for name in self.batched_fields
        }
        return replace(self, **selected)


def _select_field(field: Any, batch_indices: IndexArray | list[int]) -> Any:
    """Return `field` at `batch_indices`, if it is an array, a dict of them or a `BatchRecord`."""
    if getattr(field, "ndim", 0):
        return field.take(batch_indices, axis=-1)
    if isinstance(field, dict):
        return {name: _select_field(value, batch_indices) for name, value in field.items()}
    if hasattr(field, "batched_fields"):
        return field.select_elements(batch_indices)
    return field


def bisect_right(
    get_value: Callable[[IndexArray], Array], start: IndexArray | int, stop: IndexArray, x: Array
) -> IndexArray:
    """Return, for each entry of `x`, the first index in [start, stop) whose value exceeds it.

    `get_value(index)` must be nondecreasing on that range. The result is `stop` if no value does.
    """
    start = start + np.zeros(x.shape, dtype=np.intp)
    while (is_active := start < stop).any():
        middle = (start + stop - 1) // 2
        is_above_middle = is_active & (get_value(middle) <= x)
        start = np.where(is_above_middle, middle + 1, start)
        stop = np.where(is_above_middle, stop, middle)
    return start


def factorize_labels(labels: Any, sort: bool = False) -> tuple[IndexArray, Any]:
    """Return an integer code for each of `labels` (-1 if missing), and the unique labels."""
    # By default the hash table has a slot for every label, which is several times slower.
    return pd.factorize(labels, sort=sort, size_hint=min(len(labels), 2**16))


def split_indices_by_code(codes: IndexArray, code_count: int) -> list[IndexArray]:
    """Return the indices at which `codes` equals each of 0 to `code_count` - 1, in order."""
    # A stable argsort gives the same order, but takes five times as long.
    order = np.sort(codes * codes.size + np.arange(codes.size)) % codes.size
    boundaries = np.bincount(codes + 1, minlength=code_count + 1).cumsum()
    return [order[start:stop] for start, stop in pairwise(boundaries.tolist())]


def sum_by_code(codes: IndexArray, matrix: Array, code_count: int) -> Array:
    """Sum the columns of `matrix` that have equal `codes`; return shape (rows, `code_count`)."""
    flat_codes = codes + code_count * np.arange(len(matrix))[:, None]
    sums: Any = np.bincount(flat_codes.ravel(), matrix.ravel(), code_count * len(matrix))
    return sums.reshape(-1, code_count)
