"""The worker: takes jobs from the queue, and watches over a process for each."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress

from dmmd_dash.jobs.queue import Queue
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job

log = logging.getLogger(__name__)

_JOBS_AT_ONCE = 2
_BEAT_SECONDS = 0.5
_SILENCE_SECONDS = 15


class Worker:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue = Queue(store, self.supervise)
        self._running: dict[str, Job] = {}
        self._stopping = threading.Event()

    def run(self) -> None:
        """Work until interrupted. Must be called on the main thread, which Huey needs for signals."""
        threading.Thread(target=self._keep_house, daemon=True).start()
        consumer = self._queue.huey.create_consumer(
            workers=_JOBS_AT_ONCE, periodic=False, max_delay=0.3, shutdown_timeout=0
        )
        try:
            consumer.run()
        finally:
            self._stopping.set()
            for job in list(self._running.values()):
                self._store.jobs.release(job)

    def supervise(self, id_: str) -> None:
        job = None if self._stopping.is_set() else self._store.jobs.claim(id_)
        if job is None:
            return
        log.info("Job %s (%s) started", job.id, job.kind)
        self._running[job.id] = job
        # A process of its own can be stopped at any moment, and takes its memory and crashes with it.
        command = [sys.executable, "-P", "-m", "dmmd_dash.jobs.process", str(self._store.folder), job.id]
        with subprocess.Popen(
            [*command, str(job.attempt)], env=_environment(), stdin=subprocess.PIPE, start_new_session=True
        ) as process:
            try:
                while process.poll() is None and self._store.jobs.beat(job):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_BEAT_SECONDS)
            finally:
                process.kill()
                del self._running[job.id]
        # This changes nothing if the job has said how it ended.
        self._store.jobs.finish(
            job, f"The job stopped without a result (status {process.returncode}). Is memory short?"
        )
        ended = self._store.jobs.get(job.id)
        if ended is None:
            self._store.results.delete(job.comparison_id)  # Whatever it wrote after the comparison was deleted.
        log.info("Job %s %s", job.id, ended.state if ended else "deleted")

    def _keep_house(self) -> None:
        while True:
            try:
                for id_ in self._store.jobs.recover(_SILENCE_SECONDS):
                    self._queue.remind(id_)
                self._store.uploads.forget_abandoned()
            except Exception:
                log.exception("Housekeeping failed, and will be tried again")
            if self._stopping.wait(_SILENCE_SECONDS / 3):
                return


def _environment() -> dict[str, str]:
    """The job must find the very package that we run, which may be a checkout that was never installed."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
