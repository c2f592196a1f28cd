"""Simulations on several workers: the same results, errors and interrupts as in one process."""

import os
import re
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest
from distributed import Client
from pandas.testing import assert_frame_equal
from scipy import stats

import coarsened as cb
from coarsened import paper
from coarsened.simulation import resample, simulate
from tests.helpers.simulation_study import DRAW, run_study

STARTUP_TIMEOUT_SECONDS = 300
# The interrupted study needs 500 s to finish: 2,000 blocks of 0.5 s on two workers.
SHUTDOWN_TIMEOUT_SECONDS = 240
INTERRUPTED_SCRIPT = """
import sys, time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from coarsened.simulation import replicate

def run_slow_block(rng, n, reps):
    time.sleep(0.5)
    return {"x": rng.random(reps)}

if __name__ == "__main__":
    with ExitStack() as stack:
        workers = 2
        if sys.argv[1] == "pool":
            workers = stack.enter_context(ProcessPoolExecutor(2)).map
        if sys.argv[1] == "dask":
            from distributed import Client
            client = Client(
                n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
            )
            workers = stack.enter_context(client).get_executor().map
        try:
            replicate(run_slow_block, n=1, reps=2_000_000, workers=workers, progress=True)
        except KeyboardInterrupt:
            print("interrupted")
            if sys.argv[1] == "dask":
                print("rows", len(replicate(run_slow_block, n=1, reps=5, workers=workers)))
"""
# Starting a backend costs seconds of CPU, so only the default one runs with the fast tests.
BACKENDS = [
    "processes",
    pytest.param("pool", marks=pytest.mark.slow),
    pytest.param("dask", marks=pytest.mark.slow),
]


@pytest.fixture(scope="module", params=BACKENDS)
def workers(request):
    """Yield a `workers` argument that runs two processes on each backend in turn."""
    if request.param == "processes":
        yield 2
    elif request.param == "pool":
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            yield pool.map
    else:
        local_options = {"host": "127.0.0.1", "dashboard_address": None}
        with Client(n_workers=2, threads_per_worker=1, **local_options) as client:
            yield client.get_executor().map


def wait_for_first_block(process, stderr_path):
    """Wait until the progress bar that `process` writes to `stderr_path` counts a block."""
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while not re.search(rb"\b[1-9]\d*/2000\b", stderr := stderr_path.read_bytes()):
        assert process.poll() is None, stderr
        assert time.monotonic() < deadline, stderr
        time.sleep(0.05)


@pytest.mark.slow
def test_simulate_is_independent_of_workers(workers):
    assert_frame_equal(run_study(workers), run_study(), check_exact=True)
    for table in paper.table2, paper.table4:
        assert_frame_equal(table(50, workers=workers), table(50), check_exact=True)


def test_simulate_propagates_worker_error_and_keeps_workers_usable(workers):
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        run_study(workers, {"broken": np.linalg.inv})
    assert len(run_study(workers)) == 4


def test_simulate_sends_normal_prior_parameters_to_workers(workers):
    def draw_samples(rng, n, reps):
        return 30, rng.exponential(30, (n, reps))

    methods = {"mean": partial(cb.mean, prior=stats.Normal(mu=30, sigma=9))}
    source = resample(draw_samples(np.random.default_rng(0), 5000, 1)[1].ravel())
    serial = simulate(source, methods, n=20, reps=1500, rng=1, workers=1)
    parallel = simulate(source, methods, n=20, reps=1500, rng=1, workers=workers)
    assert_frame_equal(parallel, serial, check_exact=True)
    assert parallel["coverage"].item() > 0.9


def test_simulate_on_threads_preserves_warning_filters():
    def fit_with_conflicting_prior(y):
        time.sleep(0.02)
        return cb.mean(y, prior=stats.norm(1e3, 1))

    with warnings.catch_warnings(record=True) as records, ThreadPoolExecutor(4) as pool:
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        simulate(
            DRAW, {"": fit_with_conflicting_prior}, n=range(10, 18), reps=5, rng=0, workers=pool.map
        )
        assert (warnings.filters, records) == (filters, [])
        fit_with_conflicting_prior(np.arange(1.0, 11))
    assert [warning.category for warning in records] == [cb.PriorWarning]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("backend", ["processes", "pool", "dask"])
def test_replicate_cancels_pending_blocks_on_sigint(backend, tmp_path):
    (tmp_path / "study.py").write_text(INTERRUPTED_SCRIPT)
    stderr_path = tmp_path / "stderr.txt"
    with (
        stderr_path.open("wb") as stderr,
        subprocess.Popen(
            [sys.executable, "study.py", backend],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process,
    ):
        try:
            # An executor's `map` cannot be cancelled until it has submitted every block, which
            # takes seconds under load. The progress bar advances only after that.
            wait_for_first_block(process, stderr_path)
            time.sleep(0.25)
            process.send_signal(signal.SIGINT)
            # stdout closes only when every worker has exited.
            stdout, _ = process.communicate(timeout=SHUTDOWN_TIMEOUT_SECONDS)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # the script and its workers
            raise
    expected = ["interrupted", "rows", "5"] if backend == "dask" else ["interrupted"]
    assert stdout.split() == expected, stderr_path.read_bytes()
    assert process.returncode == 0
