"""tools/execute_notebooks.py, run on small notebooks."""

import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.helpers.paths import ROOT
from tools.execute_notebooks import execute_notebook

pytestmark = pytest.mark.slow


def write_notebook(path, **source_by_cell_id):
    """Write a notebook with a code cell for each keyword argument, and return `path`."""
    cells = [new_code_cell(source, id=cell_id) for cell_id, source in source_by_cell_id.items()]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def run_script(*arguments):
    """Run execute_notebooks.py with `arguments`, and return the completed process."""
    command = [sys.executable, ROOT / "tools/execute_notebooks.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_execute_notebook_returns_kernel_usage(tmp_path):
    notebook = new_notebook(cells=[new_code_cell("buffer = b'x' * 200 * 2**20")])
    usage = execute_notebook(notebook, tmp_path)
    assert 0 < usage.cpu_seconds < 60
    assert 200 < usage.peak_megabytes < 20_000
    assert len(notebook.cells) == 1


def test_main_stores_outputs_and_preserves_cell_ids(tmp_path):
    path = write_notebook(tmp_path / "chapter.ipynb", inserted="x = 6", old="print(7 * x)")
    assert run_script(path, "--jobs=1").returncode == 0
    cells = nbformat.read(path, as_version=4).cells
    assert [cell.id for cell in cells] == ["inserted", "old"]
    assert cells[1].outputs[0].text == "42\n"


def test_main_exports_readme_figure_only_without_into(tmp_path):
    for directory in "chapters", "_static":
        (tmp_path / directory).mkdir()
    source = "display({'image/png': 'YWJj'}, raw=True)"  # b"abc" in Base64
    cells = [
        new_code_cell(source, metadata={"tags": ["readme-figure"]}),
        new_code_cell("display({'image/png': 'eHl6'}, raw=True)"),
    ]
    path = tmp_path / "chapters/index.ipynb"
    nbformat.write(new_notebook(cells=cells), path)
    png_path = tmp_path / "_static/table2-coverage.png"
    assert run_script(path, "--jobs=1", "--into", tmp_path / "output").returncode == 0
    assert not png_path.exists()
    assert run_script(path, "--jobs=1").returncode == 0
    assert png_path.read_bytes() == b"abc"


def test_main_reports_failure_and_runs_other_notebooks(tmp_path):
    paths = [
        write_notebook(tmp_path / "bad.ipynb", a="1 / 0"),
        write_notebook(tmp_path / "good.ipynb", a="1"),
    ]
    original_contents = [path.read_bytes() for path in paths]
    output_directory = tmp_path / "output"
    result = run_script(*paths, "--into", output_directory)
    assert result.returncode == 1
    assert "bad failed" in result.stdout
    assert "ZeroDivisionError" in result.stdout
    assert [path.name for path in output_directory.iterdir()] == ["good.ipynb"]
    assert [path.read_bytes() for path in paths] == original_contents
