"""Execute notebooks in parallel, and store their outputs with deterministic metadata.

Usage: python tools/execute_notebooks.py [--into DIR] [--jobs N] [chapters/mean.ipynb ...]

Without --into, the figure of the cell tagged "readme-figure" is also written to
_static/table2-coverage.png, which the README shows.
"""

import argparse
import base64
import sys
import time
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import nbformat
from joblib import Parallel, delayed, parallel_config
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

CHAPTERS_DIRECTORY = Path(__file__).parents[1] / "chapters"
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3", "file_extension": ".py"},
}
PRESERVED_CELL_METADATA_KEYS = ("tags", "mystnb")
README_FIGURE_TAG = "readme-figure"
README_FIGURE_PATH = Path("../_static/table2-coverage.png")  # relative to the notebook's directory
CELL_TIMEOUT_SECONDS = 600
HIDDEN_INPUT_TAGS = {"hide-input", "remove-input", "hide-cell"}
# Runs in the kernel. Linux reports peak memory in kilobytes; macOS and Windows, in bytes.
RESOURCE_USAGE_SOURCE = """
import sys, time
if sys.platform == "win32":
    import psutil
    peak = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.process_time(), peak / (2**10 if sys.platform == "linux" else 2**20))
"""


class ResourceUsage(NamedTuple):
    """The CPU time and peak resident memory of a notebook's kernel process."""

    cpu_seconds: float
    peak_megabytes: float


class ExecutionResult(NamedTuple):
    """Whether a notebook ran without error, and a message with its timing or its traceback."""

    succeeded: bool
    message: str


def execute_notebook(notebook: NotebookNode, working_directory: Path) -> ResourceUsage:
    """Execute `notebook` in place, in `working_directory`, and return its kernel's usage."""
    notebook.cells.append(nbformat.v4.new_code_cell(RESOURCE_USAGE_SOURCE))
    NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=CELL_TIMEOUT_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
        resources={"metadata": {"path": working_directory}},
    ).execute()
    usage_cell = notebook.cells.pop()
    cpu_seconds, peak_megabytes = usage_cell.outputs[0].text.split()
    return ResourceUsage(float(cpu_seconds), float(peak_megabytes))


def normalize_metadata(notebook: NotebookNode) -> None:
    """Reset the metadata of `notebook` and its cells, in place.

    Cells that the site collapses are marked as collapsed for JupyterLab too.
    """
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    notebook.nbformat_minor = 5
    for cell in notebook.cells:
        cell.setdefault("id", uuid4().hex[:8])
        cell.metadata = {
            key: cell.metadata[key] for key in PRESERVED_CELL_METADATA_KEYS if key in cell.metadata
        }
        tags = set(cell.metadata.get("tags", []))
        if tags & HIDDEN_INPUT_TAGS:
            cell.metadata["jupyter"] = {"source_hidden": True}
        if "solution" in tags:
            cell.metadata["jupyter"] = {"source_hidden": True, "outputs_hidden": True}
            cell.metadata.setdefault("mystnb", {}).update(
                code_prompt_show="Show the solution", code_prompt_hide="Hide the solution"
            )


def export_readme_figure(notebook: NotebookNode, png_path: Path) -> None:
    """Write the figure in `notebook` that is tagged `README_FIGURE_TAG`, if any, to `png_path`."""
    for cell in notebook.cells:
        if README_FIGURE_TAG in cell.metadata.get("tags", []):
            (output,) = cell.outputs
            png_path.write_bytes(base64.b64decode(output.data["image/png"]))


def execute_notebook_file(input_path: Path, output_path: Path) -> ExecutionResult:
    """Execute the notebook at `input_path` and, if it succeeds, write it to `output_path`."""
    start_time = time.perf_counter()
    notebook = nbformat.read(input_path, as_version=4)
    try:
        usage = execute_notebook(notebook, input_path.parent)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        return ExecutionResult(succeeded=False, message=f"{input_path.stem} failed\n{error}")
    normalize_metadata(notebook)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, output_path)
    if output_path == input_path:
        export_readme_figure(notebook, input_path.parent / README_FIGURE_PATH)
    elapsed_seconds = time.perf_counter() - start_time
    message = (
        f"{input_path.stem:<22}{elapsed_seconds:6.1f} s "
        f"(kernel: {usage.cpu_seconds:.1f} s CPU, {usage.peak_megabytes:.0f} MB peak)"
    )
    return ExecutionResult(succeeded=True, message=message)


def parse_arguments() -> argparse.Namespace:
    """Return the command-line arguments: `notebooks`, `output_directory` and `jobs`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: every chapter")
    parser.add_argument(
        "--into",
        dest="output_directory",
        metavar="DIR",
        type=Path,
        help="output directory (default: overwrite each notebook)",
    )
    parser.add_argument(
        "--jobs", metavar="N", type=int, default=-1, help="number of processes (default: all cores)"
    )
    return parser.parse_args()


def main() -> None:
    """Execute the notebooks on the command line, and exit with status 1 if any fails."""
    arguments = parse_arguments()
    input_paths = arguments.notebooks or sorted(CHAPTERS_DIRECTORY.glob("*.ipynb"))
    tasks = []
    for input_path in input_paths:
        output_directory = arguments.output_directory or input_path.parent
        tasks.append(delayed(execute_notebook_file)(input_path, output_directory / input_path.name))
    print(f"Running {len(tasks)} of the chapters", flush=True)
    failure_count = 0
    with parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(arguments.jobs, batch_size=1, return_as="generator_unordered")(tasks)
        for completed_count, result in enumerate(results, start=1):
            print(f"[{completed_count:2}/{len(tasks)}] {result.message}", flush=True)
            if not result.succeeded:
                failure_count += 1
    if failure_count:
        sys.exit(f"{failure_count} of {len(tasks)} failed.")


if __name__ == "__main__":
    main()
