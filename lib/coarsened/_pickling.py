"""Serialization of results and functions, to send them to another process."""

import io
from collections import ChainMap
from typing import Any, ClassVar

import cloudpickle
from scipy import stats


def _reduce_normal(distribution: Any) -> tuple[Any, ...]:
    """Return the reduce tuple of a `stats.Normal`, bypassing its `__new__`.

    Unpickling calls `__new__` with no arguments, which returns the standard Normal's class.
    """
    return object.__new__, (type(distribution),), vars(distribution)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle's pickler, with a private dispatch table that restores `stats.Normal`."""

    dispatch_table: ClassVar = ChainMap(
        {stats.Normal: _reduce_normal}, cloudpickle.Pickler.dispatch_table
    )


def serialize_object(value: object) -> bytes:
    """Return a pickle of `value`, which may contain local functions and SciPy distributions."""
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()
