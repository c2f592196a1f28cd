"""Execution of independent tasks in this process, a pool or a cluster, with a progress bar."""

import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from coarsened._pickling import serialize_object

type Workers = int | Callable[..., Iterable[Any]]

_PROGRESS_DELAY_SECONDS = 2


@dataclass(frozen=True, eq=False)
class _PortableFunction:
    """A wrapper that makes any executor pickle `function` with `serialize_object`."""

    function: Callable[[Any], Any]

    def __call__(self, task: Any) -> Any:
        return self.function(task)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_portable_function, (serialize_object(self.function),)


def _load_portable_function(payload: bytes) -> _PortableFunction:
    """Return the function in `payload`, wrapped again: a scheduler may pickle it a second time."""
    return _PortableFunction(pickle.loads(payload))


def run_tasks(
    function: Callable[[Any], Any], tasks: Sequence[Any], workers: Workers, progress: bool | None
) -> list[Any]:
    """Return `function(task)` for each of `tasks`, in order.

    `workers` and `progress` are as in `coarsened.simulation.simulate`.
    """
    results = _map_tasks(_PortableFunction(function), tasks, workers)
    show_progress = _is_interactive() if progress is None else progress
    progress_bar = tqdm(
        results,
        total=len(tasks),
        unit="block",
        delay=_PROGRESS_DELAY_SECONDS if progress is None else 0,
        leave=False,
        disable=not show_progress,
    )
    try:
        return list(progress_bar)
    finally:
        if hasattr(results, "close"):
            results.close()  # cancels pending tasks if this process was interrupted


def _map_tasks(
    function: Callable[[Any], Any], tasks: Sequence[Any], workers: Workers
) -> Iterable[Any]:
    """Return an iterator over the results of `function`, from the executor that `workers` names."""
    if callable(workers):
        return workers(function, tasks)
    if not isinstance(workers, Integral) or not (workers >= 1 or workers == -1):
        raise ValueError(
            "`workers` must be a number of processes, -1 for all cores, or a function like map; "
            f"got {workers!r}."
        )
    if workers == 1:
        return map(function, tasks)
    # joblib stops its workers when a task raises.
    return Parallel(workers, return_as="generator")(map(delayed(function), tasks))


def _is_interactive() -> bool:
    """Return whether output goes to a terminal, or to a notebook kernel that accepts input.

    The kernels that nbval and the site's build start accept none.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        return sys.stderr.isatty()
    return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
