"""Measurement of peak memory allocation."""

import tracemalloc
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class MemoryUsage:
    """The result of `trace_memory`. `peak_bytes` is None until the block exits."""

    peak_bytes: int | None = None


@contextmanager
def trace_memory():
    """Yield a MemoryUsage that records the peak of the memory allocated inside the block."""
    usage = MemoryUsage()
    tracemalloc.start()
    try:
        yield usage
        _, usage.peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
