"""Work on a Dask cluster. Dask is imported only when a scheduler is named and there is something to send to it."""

import logging
import math
import pickle
import time
from asyncio import CancelledError, run_coroutine_threadsafe
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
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
_clients: ContextVar[set[Any]] = ContextVar("clients")


@contextmanager
def using(scheduler: str | None = None) -> Iterator[None]:
    """Within the block, this thread's work goes to a scheduler: by default `DMMD_SCHEDULER`, if that is set."""
    token = _scheduler.set(config.scheduler() if scheduler is None else scheduler)
    clients_token = _clients.set(clients := set[Any]())
    try:
        yield
    finally:
        _scheduler.reset(token)
        _clients.reset(clients_token)
        while clients:  # A traceback keeps unfinished maps alive, and with them their work on the cluster.
            _close(clients.pop())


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
        underway, unsent = _Underway(client), chain([first], parcels)
        while True:
            while underway.has_room() and (parcel := next(unsent, None)):
                underway.add(_Sent(_submit(client, _open, parcel), len(parcel)))
            if not underway:
                return
            yield from underway.take(in_order=True)[1]


def in_two_steps(
    load: Callable[[Task], tuple[Told, Held]],
    tasks: Iterable[Task],
    plan: Callable[[Told], Iterable[Callable[[Held], Value]]],
) -> Iterator[Value]:
    """Have the workers `load` each task's data and hold it, until `plan` has said here what to do with it.

    If a worker dies meanwhile, the scheduler has another one load it again. Each task goes on as soon as it is ready.
    If they waited for each other, an idle worker would load all that were held back, and be left with their work.
    """
    parcels = (pickle.dumps((load, [task])) for task in tasks)
    with _connected(_scheduler.get()) as client:
        underway = _Underway(client)
        while True:
            while underway.has_room() and (parcel := next(parcels, None)):
                loaded = _submit(client, _open, parcel)
                underway.add(_Sent(client.submit(_told, loaded, pure=False), len(parcel), loaded))
            if not underway:
                return
            sent, answer = underway.take(in_order=False)
            if sent.loaded is None:
                yield from answer
            elif planned := list(plan(answer)):
                parcel = pickle.dumps(planned)
                underway.add(_Sent(_submit(client, _go_on, parcel, sent.loaded), len(parcel)))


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


class _Underway:
    """The parcels that are with the workers."""

    def __init__(self, client: Any) -> None:
        self._client, self._threads, self._counted = client, 1, -math.inf
        self._parcels = dict[Future[Any], _Sent]()

    def __len__(self) -> int:
        return len(self._parcels)

    def has_room(self) -> bool:
        """Tell whether more are needed to keep the workers busy."""
        if time.monotonic() > self._counted + 1:  # Workers come and go.
            self._threads, self._counted = _threads(self._client) or 1, time.monotonic()
        return len(self) < _AHEAD * self._threads and sum(own.weight for own in self._parcels.values()) < _BYTES_AHEAD

    def add(self, sent: _Sent) -> None:
        sent.future.add_done_callback((ended := Future[Any]()).set_result)
        self._parcels[ended] = sent

    def take(self, *, in_order: bool) -> tuple[_Sent, Any]:
        """Wait for the oldest parcel, or for any, and return it with its results."""
        sent = self._parcels.pop(self._first_done(list(islice(self._parcels, 1 if in_order else None))))
        # Dask's own timeout cancels a wait, and with it any transfer that has begun, which then breaks the next wait.
        gathering = self._client.gather(sent.future, asynchronous=True)
        return sent, self._first_done([run_coroutine_threadsafe(gathering, self._client.loop.asyncio_loop)]).result()

    def _first_done(self, futures: list[Future[Any]]) -> Future[Any]:
        """Wait for as long as any worker is there."""
        seen = time.monotonic()
        while time.monotonic() - seen < 4 * config.worker_timeout():
            if done := wait(futures, _PATIENCE, FIRST_COMPLETED).done:
                return next(future for future in futures if future in done)
            if _threads(self._client):
                seen = time.monotonic()
        address = _scheduler.get()
        raise ClusterError(f"The Dask scheduler at {address} has no workers, or none with memory left. {_KEPT}")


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
        (clients := _clients.get()).add(client)
        try:
            yield client
        except KilledWorker as error:
            raise ClusterError(f"Several Dask workers died on one task, perhaps for want of memory. {_KEPT}") from error
        except (FutureCancelledError, ClosedClientError, CommClosedError) as error:
            raise ClusterError(f"The Dask scheduler at {address} was lost. {_KEPT} Start it, and try again.") from error
        except ImportError as error:
            raise ClusterError(f"Dask's scheduler and workers all need dmmd-dash {VERSION}: {error}.") from error
        finally:
            clients.discard(client)
            _close(client)


def _close(client: Any) -> None:
    """Closing cancels any try to reconnect, which Dask would log with a traceback."""

    def is_news(record: logging.LogRecord) -> bool:
        return not isinstance(record.msg, CancelledError)

    (log := logging.getLogger("distributed.client")).addFilter(is_news)
    try:
        client.close()
    finally:
        log.removeFilter(is_news)


def _threads(client: Any) -> int:
    from distributed.comm.core import CommClosedError

    try:
        return sum(client.sync(client.scheduler.ncores_running).values())  # Not of those that pause for memory.
    except (OSError, AttributeError) as error:  # A client that is reconnecting has no scheduler to ask.
        raise CommClosedError from error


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
