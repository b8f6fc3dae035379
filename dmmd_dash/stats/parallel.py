"""A thread pool with one thread per core and single-threaded BLAS, which beats a threaded BLAS on small tiles."""

import math
import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded before the controller looks for it.
from threadpoolctl import ThreadpoolController

from dmmd_dash import cluster, config

Argument = TypeVar("Argument")
Value = TypeVar("Value")
Told = TypeVar("Told")
Held = TypeVar("Held")

_CGROUP = Path("/sys/fs/cgroup")
_SPARE_THREADS, _LOADERS = 2, 4
_turn = threading.Lock()
_controller = cache(ThreadpoolController)


def cores() -> int:
    """Return the number of threads to use."""
    if threads := config.threads():
        return threads
    return _usable_cores()


@cache
def _usable_cores() -> int:
    """Count those that affinity and a container's quota allow. joblib would, but takes 0.3 s to import."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # Versions 2 and 1 of cgroups.
        with suppress(OSError, ValueError):  # With no quota, it is "max" or −1.
            quota, period = map(int, " ".join((_CGROUP / name).read_text() for name in names).split())
            count = min(count, math.ceil(quota / period)) if quota > 0 else count
    return count


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread within the block."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def in_turn(wanted: bool = True) -> AbstractContextManager[object]:
    """Let one thread at a time into a block of many small calls, such as NumPy’s.

    Each call lets go of the interpreter's lock, and threads that pass it to and fro are slower than one alone.
    """
    return _turn if wanted else nullcontext()


def in_parallel(
    work: Callable[[Argument], Value],
    tasks: Iterable[Argument],
    ahead: int = 0,
    most_threads: int | None = None,
    *,
    takes_turns: bool = False,
) -> Generator[Value, None, None]:
    """Map `work` over `tasks` in threads, yielding the results in order.

    Only a few tasks (or `ahead`) run before their turn, so memory stays flat. Work that `takes_turns` gets spare
    threads, which keep the cores busy while others wait; but not past a number that the user has set.
    """
    pending: deque[Future[Value]] = deque()
    threads = min(cores(), most_threads or cores()) + (_SPARE_THREADS if takes_turns and not config.threads() else 0)
    with single_threaded_blas(), ThreadPoolExecutor(threads) as pool:
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > max(ahead, 2 * threads):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)  # The caller may have seen enough.


def anywhere(
    work: Callable[[Argument], Value],
    tasks: Iterable[Argument],
    at_once: int = 1,
    *,
    is_large: bool = True,
    takes_turns: bool = False,
) -> Iterator[Value]:
    """Map as `in_parallel` does; or on the cluster, `at_once` tasks to a parcel, if one is in use and it is worth it.

    The work and the tasks must be fit to be pickled.
    """
    if is_large and cluster.is_used():
        return cluster.on_workers(work, tasks, at_once)
    return in_parallel(work, tasks, takes_turns=takes_turns)


def anywhere_in_two_steps(
    load: Callable[[Argument], tuple[Told, Held]],
    tasks: Iterable[Argument],
    plan: Callable[[Told], Iterable[Callable[[Held], Value]]],
) -> Iterator[Value]:
    """Load each task's data, `plan` here from what that tells, and do what is planned where the data is held.

    Plans and results may come in any order.
    """
    if cluster.is_used():
        yield from cluster.in_two_steps(load, tasks, plan)
        return
    with single_threaded_blas(), closing(in_parallel(load, tasks, most_threads=_LOADERS)) as loaded:
        steps = (partial(step, held) for told, held in loaded for step in plan(told))
        yield from in_parallel(operator.call, steps, takes_turns=True)
