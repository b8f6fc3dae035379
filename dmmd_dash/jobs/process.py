"""The process in which one job runs."""

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name

from sqlalchemy.exc import OperationalError

from dmmd_dash import cluster
from dmmd_dash.errors import InputError, WeightsError
from dmmd_dash.logs import start_logging
from dmmd_dash.progress import Progress
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import is_full
from dmmd_dash.store.jobs import Job

log = logging.getLogger("dmmd_dash.jobs")

_REPORT_SECONDS = 0.3


class JobProgress:
    """A `Progress` that writes to the job's row, with the time left at the pace of the stage so far."""

    def __init__(self, store: Store, job: Job) -> None:
        self._store, self._job = store, job
        self._stage = ""
        self._began = self._reported = self._head_start = 0.0

    def __call__(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._began, self._head_start = stage, now, done
        elif now - self._reported < _REPORT_SECONDS:
            return
        self._reported, spent = now, now - self._began
        left = spent * (total - done) / (done - self._head_start) if spent > 1 and done > self._head_start else None
        self._store.files.check_room()
        self._store.jobs.report(self._job, stage, done / total if total else 0, left)


def run(store: Store, job: Job, perform: Callable[[Store, Job, Progress], None]) -> None:
    """Perform a job, and record how it ended."""
    try:
        with cluster.using():
            perform(store, job, JobProgress(store, job))
    except (InputError, WeightsError) as error:
        store.jobs.finish(job, str(error))
    except Exception as error:
        log.exception("Job %s failed", job.id)
        if is_full(error) or isinstance(error, OSError):
            cause = "the disk is full" if is_full(error) else getattr(error, "strerror", None) or error
            store.jobs.finish(job, f"The data folder could not be used: {cause}. Mend that, and try again.")
        elif isinstance(error, OperationalError):
            raise  # The database was away. Like a crash, that earns another try.
        else:
            store.jobs.finish(
                job, f"Something went wrong inside ({type(error).__name__}). The worker's log has details."
            )
    else:
        store.jobs.finish(job)


def _end_with_the_worker() -> None:
    """Exit when the worker does. It holds our standard input open for as long as it lives."""
    if sys.platform == "win32":  # There, a read that blocks would also block the loading of libraries.
        import _winapi
        import msvcrt

        with suppress(OSError):
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(sys.stdin.fileno()))
                time.sleep(0.5)
    else:
        os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    """Take the data folder, the job, its attempt and its performer."""
    folder, id_, attempt, performer = sys.argv[1:]
    gc.freeze()
    gc.enable()
    if hasattr(os, "nice"):
        os.nice(10)  # People who are browsing come first.
    threading.Thread(target=_end_with_the_worker, daemon=True).start()
    start_logging()
    store = Store(folder)
    if (job := store.jobs.get(id_)) and job.attempt == int(attempt):
        run(store, job, resolve_name(performer))
