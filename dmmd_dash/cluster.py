"""Work on a Dask cluster. Dask is imported only when a scheduler is named and there is something to send to it."""

import asyncio
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from dmmd_dash import config
from dmmd_dash.errors import ClusterError, InputError, WeightsError, missing_extra
from dmmd_dash.version import VERSION

Task = TypeVar("Task")
Value = TypeVar("Value")
Told = TypeVar("Told")
Held = TypeVar("Held")

_DECIDING = ("numpy", "onnxruntime", "pillow", "pillow-heif")
"""The packages whose version may change a vector."""
_AHEAD, _BYTES_AHEAD = 3, 500_000_000
"""Parcels on their way for each of the workers' threads, and the most that they may weigh together."""
_PATIENCE = 1.0
"""Seconds between checks that there still are workers."""
_KEPT = "What was computed so far is cached."

_scheduler: ContextVar[str] = ContextVar("scheduler", default="")


@contextmanager
def using(scheduler: str | None = None) -> Iterator[None]:
    """Within the block, this thread's work goes to a scheduler: by default `DMMD_SCHEDULER`, if that is set."""
    token = _scheduler.set(config.scheduler() if scheduler is None else scheduler)
    try:
        yield
    finally:
        _scheduler.reset(token)


def is_used() -> bool:
    return bool(_scheduler.get())


def on_workers(work: Callable[[Task], Value], tasks: Iterable[Task], at_once: int = 1) -> Iterator[Value]:
    """Map `work` over `tasks` on the cluster, in parcels of `at_once`, yielding the results in order.

    A parcel holds all that it needs, and the scheduler keeps it until it is done. So a killed worker loses nothing.
    """
    waiting = iter(tasks)
    parcels = (pickle.dumps((work, some)) for some in iter(lambda: list(islice(waiting, at_once)), []))
    if (first := next(parcels, None)) is None:
        return
    with _connected(_scheduler.get()) as client:
        sent = (_Sent(_submit(client, _open, parcel), len(parcel)) for parcel in chain([first], parcels))
        for _, values in _in_order(client, sent):
            yield from values


def in_two_steps(
    load: Callable[[Task], tuple[Told, Held]],
    tasks: Iterable[Task],
    plan: Callable[[Told], Iterable[Callable[[Held], Value]]],
) -> Iterator[Value]:
    """Have the workers `load` each task's data and hold it, until `plan` has said here what to do with it.

    If a worker dies meanwhile, the scheduler has another one load it again.
    """

    def loads(client: Any) -> Iterator[_Sent]:
        for task in tasks:
            loaded = _submit(client, _open, parcel := pickle.dumps((load, [task])))
            yield _Sent(client.submit(_told, loaded, pure=False), len(parcel), loaded)

    def steps(client: Any) -> Iterator[_Sent]:
        for sent, told in _in_order(client, loads(client)):
            if planned := list(plan(told)):
                yield _Sent(_submit(client, _go_on, parcel := pickle.dumps(planned), sent.loaded), len(parcel))

    with _connected(_scheduler.get()) as client:
        for _, values in _in_order(client, steps(client)):
            yield from values


def holds_on_every_worker(check: Callable[[], bool]) -> bool:
    """Ask the workers that there are now. If there are none, the answer is no."""
    with _connected(_scheduler.get()) as client:
        answers = client.run(check, on_error="return")
    return bool(answers) and all(answer is True for answer in answers.values())


class _Sent(NamedTuple):
    future: Any
    weight: int
    loaded: Any = None
    """A future whose data is to stay on its worker."""


def _submit(client: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    return client.submit(function, _versions(), *arguments, pure=False)


def _in_order(client: Any, submissions: Iterator[_Sent]) -> Iterator[tuple[_Sent, Any]]:
    """Draw as many as keep the workers busy, and yield each with its result."""
    sent, threads, counted = deque[_Sent](), 1, -1.0
    while True:
        if time.monotonic() > counted + 1:  # Workers come and go.
            threads, counted = _threads(client) or 1, time.monotonic()
        while len(sent) < _AHEAD * threads and sum(own.weight for own in sent) < _BYTES_AHEAD:
            if (another := next(submissions, None)) is None:
                break
            sent.append(another)
        if not sent:
            return
        yield (first := sent.popleft()), _awaited(client, first.future)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Open a client. When it closes, or its process is killed, the scheduler drops its tasks."""
    try:
        import dask
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError, FutureCancelledError
        from distributed.comm.core import CommClosedError
    except ImportError as error:
        raise ClusterError(missing_extra("A scheduler", "cluster")) from error

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": 10 * _BYTES_AHEAD}):
        try:
            client = Client(address, timeout=config.worker_timeout(), set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(f"The Dask scheduler at {address} cannot be reached: {error}") from error
        try:
            yield client
        except KilledWorker as error:
            raise ClusterError(f"Several Dask workers died on one task, perhaps for want of memory. {_KEPT}") from error
        except (FutureCancelledError, ClosedClientError, CommClosedError) as error:
            raise ClusterError(f"The Dask scheduler at {address} was lost. {_KEPT} Start it, and try again.") from error
        except ImportError as error:
            raise ClusterError(f"Dask's scheduler and workers all need dmmd-dash {VERSION}: {error}.") from error
        finally:
            client.close()


def _threads(client: Any) -> int:
    from distributed.comm.core import CommClosedError

    try:
        return sum(client.sync(client.scheduler.ncores_running).values())  # Not of those that pause for memory.
    except (OSError, AttributeError) as error:  # A client that is reconnecting has no scheduler to ask.
        raise CommClosedError from error


def _awaited(client: Any, future: Any) -> Any:
    """Wait for a parcel's results, for as long as any worker is there to make them."""
    # Dask's own timeout cancels the wait, and with it any transfer that has begun, which then breaks the next wait.
    result = asyncio.run_coroutine_threadsafe(client.gather(future, asynchronous=True), client.loop.asyncio_loop)
    seen = time.monotonic()
    while time.monotonic() - seen < 4 * config.worker_timeout():
        if wait([result], _PATIENCE).done:
            return result.result()
        if _threads(client):
            seen = time.monotonic()
    raise ClusterError(f"The Dask scheduler at {_scheduler.get()} has no workers, or none with memory left. {_KEPT}")


@cache
def _versions() -> dict[str, str]:
    return {"dmmd-dash": VERSION} | {name: version(name) for name in _DECIDING}


def _open(expected: dict[str, str], parcel: bytes) -> list[Any]:
    """Do a parcel's work, on a worker. Other versions call this too, so its name and arguments must stay."""
    with _as_worker(expected):
        work, tasks = pickle.loads(parcel)
        return list(map(work, tasks))


def _told(loaded: list[tuple[Told, Any]]) -> Told:
    return loaded[0][0]


def _go_on(expected: dict[str, str], parcel: bytes, loaded: list[tuple[Any, Any]]) -> list[Any]:
    with _as_worker(expected):
        return [step(loaded[0][1]) for step in pickle.loads(parcel)]


@contextmanager
def _as_worker(expected: dict[str, str]) -> Iterator[None]:
    """Check this worker's versions, and name it in its errors."""
    from distributed import get_worker

    worker = f"The Dask worker at {get_worker().address}"
    for name, own in _versions().items():
        if own != expected.get(name):
            raise ClusterError(f"{worker} has {name} {own}, and this machine {expected.get(name)}. Install the same.")
    try:
        yield
    except (InputError, WeightsError) as error:
        raise ClusterError(f"{worker} cannot do its part. {error}") from error
