"""The benchmark's command line, with stubs in place of its sections; its timer; and its jobs."""

import json
import re
from functools import partial
from types import SimpleNamespace

import pytest

import coarsened as cb
from benchmarks.timing import __main__ as timing
from benchmarks.timing import timer
from benchmarks.timing.batches import make_batch_jobs
from benchmarks.timing.methods import make_method_jobs
from benchmarks.timing.submodules import make_submodule_jobs
from tests.helpers.paths import CHAPTERS_DIRECTORY


@pytest.fixture(autouse=True)
def stored_path(tmp_path, monkeypatch):
    path = tmp_path / "results.json"
    monkeypatch.setattr(timing, "STORED_RESULTS_PATH", path)
    monkeypatch.setattr(timing, "SECTIONS", {"a": lambda: 1, "b": lambda: 2, "c": lambda: 3})
    return path


def test_main_stores_every_section_by_default(stored_path):
    timing.main([])
    assert json.loads(stored_path.read_text()) == {"a": 1, "b": 2, "c": 3}


def test_main_writes_named_sections_in_fixed_order(stored_path, tmp_path):
    output_path = tmp_path / "output.json"
    timing.main(["c", "a", "--output", str(output_path)])
    assert list(json.loads(output_path.read_text()).items()) == [("a", 1), ("c", 3)]
    assert not stored_path.exists()


@pytest.mark.parametrize(
    "argv",
    [["a"], ["d", "--output", "output.json"], ["--output", "missing/out.json"], ["--output", "."]],
    ids=["no output", "unknown section", "missing directory", "output is directory"],
)
def test_main_rejects_invalid_arguments(argv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as exit_info:
        timing.main(argv)
    assert exit_info.value.code == 2
    assert list(tmp_path.iterdir()) == []


def test_measure_seconds_alternates_jobs_and_keeps_fastest_call(monkeypatch):
    calls = []
    durations = iter([5, 7, 2, 9])
    clock = SimpleNamespace(seconds=0)

    def run_job(name):
        calls.append(name)
        clock.seconds += next(durations)

    monkeypatch.setattr(timer, "perf_counter", lambda: clock.seconds)
    jobs = {name: partial(run_job, name) for name in "ab"}
    assert timer.measure_seconds(jobs, round_count=2) == {"a": 2, "b": 7}
    assert calls == ["a", "b", "a", "b"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")
@pytest.mark.parametrize("size", [1, 3])
def test_jobs_call_every_documented_function(size, tmp_path):
    jobs = make_batch_jobs(size) | make_submodule_jobs(size, tmp_path)
    for job in jobs.values():
        job()
    api_page = (CHAPTERS_DIRECTORY / "api.md").read_text()
    documented_names = set(re.findall(r"autofunction:: coarsened\.(\S+)", api_page))
    timed_names = {name.split(",")[0] for name in jobs}
    assert documented_names - timed_names == {f"paper.table{number}" for number in range(1, 5)}


def test_method_jobs_call_every_public_member_of_posterior():
    jobs = make_method_jobs(3, prior=None)
    for job in jobs.values():
        job()
    timed_names = {name for names in jobs for name in names.split(", ")}
    assert {name for name in vars(cb.Posterior) if not name.startswith("_")} <= timed_names
