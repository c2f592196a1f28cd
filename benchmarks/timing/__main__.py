"""Time the library and its baselines, and write the results that chapters/speed.ipynb shows.

Run it on an otherwise idle machine. To compare two versions of the library, run the same sections
with each version's lib/ directory in PYTHONPATH and a different --output.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from pathlib import Path

import coarsened as cb
from benchmarks.timing.batches import time_batch_sizes
from benchmarks.timing.chapters import measure_chapters
from benchmarks.timing.data_comparisons import compare_data_jobs
from benchmarks.timing.machine import describe_machine
from benchmarks.timing.memory import measure_memory
from benchmarks.timing.methods import time_posterior_methods, time_posterior_types
from benchmarks.timing.nonparametric import time_methods
from benchmarks.timing.other_jobs import time_other_jobs
from benchmarks.timing.posterior_comparisons import compare_posterior_methods
from benchmarks.timing.samples import time_sample_sizes
from benchmarks.timing.submodules import time_submodules

STORED_RESULTS_PATH = Path(__file__).parents[1] / "results.json"
# Sections always run in this order. A notebook's kernel inherits this process's peak memory, so
# "chapters" is early. JAX's threads outlive their work, so "posterior_comparisons" is last.
SECTIONS: dict[str, Callable[[], object]] = {
    "machine": describe_machine,
    "chapters": measure_chapters,
    "batches": time_batch_sizes,
    "methods": time_posterior_methods,
    "posterior_types": time_posterior_types,
    "submodules": time_submodules,
    "samples": time_sample_sizes,
    "memory": measure_memory,
    "other_jobs": time_other_jobs,
    "nonparametric": time_methods,
    "data_comparisons": compare_data_jobs,
    "posterior_comparisons": compare_posterior_methods,
}


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    """Return the `sections` and the `output` path that `argv` selects, or exit with an error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="by default, every section")
    parser.add_argument(
        "--output", type=Path, help="the JSON file to write; by default, benchmarks/results.json"
    )
    arguments = parser.parse_args(argv)
    if arguments.sections and arguments.output is None:
        parser.error(
            "`--output` is required with section names, because the stored results must come "
            f"from one complete run; got only {' '.join(arguments.sections)}."
        )
    arguments.sections = arguments.sections or list(SECTIONS)
    arguments.output = arguments.output or STORED_RESULTS_PATH
    if arguments.output.is_dir() or not arguments.output.parent.is_dir():
        parser.error(f"`--output` must be a file in an existing directory; got {arguments.output}.")
    return arguments


def main(argv: list[str] | None = None) -> None:
    """Run the sections that `argv` selects, and write their results as one JSON object."""
    arguments = parse_arguments(argv)
    results = {}
    with warnings.catch_warnings(action="ignore", category=cb.PriorWarning):
        for name, run_section in SECTIONS.items():
            if name in arguments.sections:
                print(f"Timing {name}", flush=True)
                results[name] = run_section()
    arguments.output.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
