"""Describe the hardware and software of a benchmark run."""

import os
import platform
from importlib.metadata import version

lazy import cpuinfo

from benchmarks.timing.timer import Record


def describe_machine() -> Record:
    """Return the processor, core count, operating system, and Python and package versions."""
    package_versions = {name: version(name) for name in ("numpy", "scipy", "numpyro", "jax")}
    return {
        "processor": cpuinfo.get_cpu_info()["brand_raw"],
        "cores": os.cpu_count(),
        "system": platform.system(),
        "software": {"Python": platform.python_version(), **package_versions},
    }
