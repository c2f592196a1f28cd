"""Measure the run time and memory of the book's notebooks."""

import os
import timeit
from pathlib import Path

import nbformat

from benchmarks.timing.timer import Record
from tools.execute_notebooks import execute_notebook

CHAPTERS_DIRECTORY = Path(__file__).parents[2] / "chapters"


def measure_chapters() -> list[Record]:
    """Return the wall-clock seconds and the kernel's peak memory for one run of each notebook."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the kernels inherit it; Binder has one core
    records = []
    for path in sorted(CHAPTERS_DIRECTORY.glob("*.ipynb")):
        if path.stem == "speed":  # it only displays these results
            continue
        start_time = timeit.default_timer()
        usage = execute_notebook(nbformat.read(path, as_version=4), path.parent)
        seconds = timeit.default_timer() - start_time
        records.append(
            {"chapter": path.stem, "seconds": seconds, "peak_megabytes": usage.peak_megabytes}
        )
    return records
