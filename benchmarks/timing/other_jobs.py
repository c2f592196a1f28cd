"""Time the paper's tables, random draws, text formatting and imports."""

import subprocess
import sys
from functools import partial

import coarsened as cb
from benchmarks.timing.timer import Job, measure_seconds
from benchmarks.timing.workloads import make_histogram_prior_job
from coarsened import paper, text


def time_other_jobs() -> dict[str, float]:
    """Return the seconds for each job, by its description."""
    posterior = cb.from_summary(9, 40, sd=8, prior=paper.PRIOR)
    jobs: dict[str, Job] = {
        "Tables 1 to 4, one process": partial(compute_paper_tables, workers=1),
        "Tables 1 to 4, workers=2": partial(compute_paper_tables, workers=2),
        "A million draws from one posterior": partial(posterior.rvs, 10**6),
        "A 100-bin histogram prior on 1,000 columns": make_histogram_prior_job(),
        "Each function of coarsened.text once": call_text_functions,
        "Python importing coarsened": partial(import_in_subprocess, "coarsened"),
        "Python importing scipy.stats": partial(import_in_subprocess, "scipy.stats"),
    }
    return measure_seconds(jobs)


def compute_paper_tables(workers: int) -> None:
    """Compute Tables 1 to 4 at full size in `workers` processes, and discard them."""
    for compute_table in paper.table1, paper.table2, paper.table3, paper.table4:
        compute_table(workers=workers)


def call_text_functions() -> None:
    """Call each function of `coarsened.text` once, on scalars."""
    text.result(418.2, 201.7, 1803.5, units="$")
    text.rounding(418.2, 201.7, 1803.5)
    text.amount(418.2, "$")
    text.chance(0.37)
    text.listed(["new", "usual"])
    text.counted(12, "row")


def import_in_subprocess(module_name: str) -> None:
    """Start a Python interpreter that imports `module_name` and exits."""
    subprocess.run([sys.executable, "-c", f"import {module_name}"], check=True)
