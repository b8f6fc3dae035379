"""The worker: takes jobs from the queue, and watches over a process for each."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from dmmd_dash import config
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.store import Store, upkeep
from dmmd_dash.store.jobs import Job, Lane

log = logging.getLogger(__name__)

_LANES: tuple[Lane, ...] = ("long", "short", "short", "import")
# Imports make no garbage, and looking for some would take a third of a job's start.
_ENTRY = "import gc; gc.disable(); from dmmd_dash.jobs.process import main; main()"
_POLL_SECONDS, _BEAT_SECONDS, _PRUNE_SECONDS, _SWEEP_SECONDS = 0.2, 0.5, 3600, 6 * 3600


class Worker:
    def __init__(self, store: Store, performer: str, chore: Callable[[], None] = lambda: None) -> None:
        """`performer` names, as module:function, what a job's process calls with the store, job and progress.

        `chore` is called every few seconds.
        """
        self._performer, self._chore = performer, chore
        self._store, self._queue, self._timeout = store, Queue(store), config.worker_timeout()
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._stopping = threading.Event()

    def run(self) -> None:
        """Work until interrupted, and then hand back what is unfinished. Must be called on the main thread."""
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        log.info("Worker %s is ready, on %s", self._name, self._store.folder)
        lanes = [self._repeat(partial(self._work, lane), _POLL_SECONDS) for lane in _LANES]
        self._repeat(self._keep_house, self._timeout / 3)
        self._repeat(self._chore, self._timeout / 3)
        self._repeat(partial(upkeep.sweep, self._store), _SWEEP_SECONDS)
        self._repeat(partial(upkeep.prune_caches, self._store), _PRUNE_SECONDS)
        try:
            while True:
                time.sleep(60)
        except KeyboardInterrupt:
            pass
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut the handing back short.
            self._stopping.set()
            for lane in lanes:
                lane.join(10)
            self._store.workers.leave(self._name)
            log.info("Worker %s has stopped", self._name)

    def _repeat(self, step: Callable[[], None], pause: float) -> threading.Thread:
        def loop() -> None:
            while not self._stopping.is_set():
                try:
                    step()
                except Exception as error:  # The database may be away, or the disk full.
                    log.error("%s: %s. Trying again.", type(error).__name__, str(error).partition("\n")[0])
                    self._stopping.wait(self._timeout / 3)
                self._stopping.wait(pause)

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread

    def _work(self, lane: Lane) -> None:
        while not self._stopping.is_set() and (id_ := self._queue.take(lane)):
            if job := self._store.jobs.claim(id_):
                self._supervise(job)

    def _supervise(self, job: Job) -> None:
        log.info(
            "Job %s (%s of %s) started, attempt %d",
            job.id,
            job.task,
            job.comparison_id or job.monitor_id or "an upload",
            job.attempt,
        )
        began, jobs = time.monotonic(), self._store.jobs
        status = self._in_a_process(job)
        if self._stopping.is_set():
            jobs.release(job)
        elif jobs.crashed(job):
            log.warning("Job %s ended without a result, with status %d", job.id, status)
            self._queue.remind(job.id)
        ended = jobs.get(job.id)
        if job.comparison_id and self._store.comparisons.get(job.comparison_id) is None:
            self._store.comparisons.discard_results(job.comparison_id)  # What it wrote after the deletion.
        outcome = f"{ended.state}{f': {ended.error}' if ended.error else ''}" if ended else "deleted"
        log.info("Job %s after %.0f s: %s", job.id, time.monotonic() - began, outcome)

    def _is_wanted(self, job: Job) -> bool:
        with suppress(SQLAlchemyError):  # An outage of the database is no reason to throw work away.
            return self._store.jobs.beat(job)
        return True

    def _in_a_process(self, job: Job) -> int:
        """Run a job while it is wanted. Its process can be stopped at any moment, and takes its crashes with it."""
        arguments = job.id, str(job.attempt), self._performer
        command = [sys.executable, "-P", "-c", _ENTRY, str(self._store.folder), *arguments]
        # It must find the very package that we run, which may be a checkout that was never installed.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        # A group of its own keeps Ctrl+C from it. A session of its own would make Linux ignore its low priority.
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, process_group=0) as process:
            try:
                while process.poll() is None and not self._stopping.is_set() and self._is_wanted(job):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_BEAT_SECONDS)
            finally:
                process.kill()
        return process.returncode

    def _keep_house(self) -> None:
        self._store.workers.beat(self._name)
        for id_ in self._store.jobs.recover(self._timeout):
            self._queue.remind(id_)
        self._store.uploads.forget_abandoned()
        upkeep.keep_reserve(self._store)
