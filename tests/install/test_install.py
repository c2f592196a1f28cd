"""Install the project as a user would, and use it in an empty directory.

`make test-downloads` runs every chapter in the same way.
"""

import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import nbformat
import pytest

from tests.helpers.paths import CHAPTERS_DIRECTORY, DATA_DIRECTORY, ROOT

pytestmark = pytest.mark.network

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
UV_COMMAND = [sys.executable, "-m", "uv", "--quiet"]

README = (ROOT / "README.md").read_text()
FRONT_PAGE_CELLS = [
    cell.source
    for cell in nbformat.read(CHAPTERS_DIRECTORY / "index.ipynb", as_version=4).cells
    if cell.cell_type == "code"
]
TABLE_2_SCRIPT = """
import pickle
import sys
from importlib.resources import files

import coarsened as cb
from coarsened import paper

assert cb.__file__.startswith(sys.prefix)
assert (files("coarsened") / "py.typed").is_file()
table = paper.table2(reps=1000, rng=1, workers=2)
assert len(table) == 45
assert abs(table.query("method == 'coarsened'")["coverage"].mean() - 0.95) < 0.02
assert cb.mean([3, 5, 9, 14, 40]).plot().lines
assert pickle.loads(pickle.dumps(cb.from_estimate(3, se=1))).median() == 3
"""
README_EXAMPLE = re.findall(r"```python\n(.*?)```", README, re.DOTALL)[0]
FRONT_PAGE_EXAMPLE = next(source for source in FRONT_PAGE_CELLS if "spending = [" in source)
LIBRARY_SCRIPTS = [FRONT_PAGE_EXAMPLE, README_EXAMPLE, TABLE_2_SCRIPT]


def run_command(*command):
    """Run `command`, and raise CalledProcessError if it fails."""
    subprocess.run(command, check=True)


def get_git_url(clone):
    """Return the URL from which pip can install `clone`. Fail the test if `clone` is shallow."""
    command = ["git", "-C", clone, "rev-parse", "--is-shallow-repository"]
    if subprocess.check_output(command, text=True).strip() != "false":
        pytest.fail(
            "This clone is shallow. If pip installed from it, git would spawn itself recursively. "
            "Run `git fetch --unshallow` first."
        )
    return f"git+file://localhost{clone.as_posix()}"  # older versions of pip require a host


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Return the interpreter of a new virtual environment, and change to an empty directory."""
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run_command(*UV_COMMAND, "venv", "--python", sys.executable, tmp_path / "env")
    return tmp_path / "env" / Path(sys.executable).relative_to(sys.prefix)


def test_pip_installs_book_from_last_commit(python):
    requirement = f"coarsened-bayes[book] @ {get_git_url(ROOT)}"
    run_command(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement
    )
    for code in [*LIBRARY_SCRIPTS, "\n".join(FRONT_PAGE_CELLS)]:
        run_command(python, "-c", code)


def test_wheel_contains_data_and_runs_at_lower_bounds(python, tmp_path):
    run_command(*UV_COMMAND, "build", "--out-dir", tmp_path, ROOT)  # via the source distribution
    [wheel] = tmp_path.glob("*.whl")
    files = [
        DATA_DIRECTORY / "README.md",
        *DATA_DIRECTORY.glob("*.csv"),
        ROOT / "benchmarks/results.json",
    ]
    for file in files:
        relative_path = file.relative_to(ROOT).as_posix()
        packaged_file = zipfile.Path(wheel, f"coarsened_book/_stored/{relative_path}")
        assert packaged_file.read_bytes() == file.read_bytes()
    [metadata] = [path for path in zipfile.Path(wheel).iterdir() if path.name.endswith("-info")]
    for version in [2, 3]:  # the epilepsy data's licence
        text = (metadata / f"licenses/data/GPL-{version}.txt").read_text()
        assert f"GNU GENERAL PUBLIC LICENSE Version {version}," in " ".join(text.split())

    minimum_requirements = [
        requirement.replace(">=", "==") for requirement in PROJECT["dependencies"]
    ]
    run_command(
        *UV_COMMAND,
        "pip",
        "install",
        "--python",
        python,
        "--only-binary",
        ":all:",
        wheel,
        *minimum_requirements,
    )
    for code in LIBRARY_SCRIPTS:
        run_command(python, "-c", code)


def test_get_git_url_fails_on_shallow_clone(tmp_path):
    full = tmp_path / "full"
    shallow = tmp_path / "shallow"
    run_command("git", "init", full)
    for message in ["first", "second"]:
        author = ["-c", "user.name=Test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        run_command("git", "-C", full, *author, "commit", "--allow-empty", "-m", message)
    run_command("git", "clone", "--depth=1", full.as_uri(), shallow)

    assert get_git_url(full).endswith("/full")
    with pytest.raises(pytest.fail.Exception, match="git fetch --unshallow"):
        get_git_url(shallow)
