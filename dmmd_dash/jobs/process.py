"""The process in which one job runs."""

import logging
import os
import sys
import threading
import time

from dmmd_dash.errors import InputError, WeightsError
from dmmd_dash.jobs.work import perform
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job

_REPORT_SECONDS = 0.3


class Reporter:
    """A `Progress` that writes to the job's row, with the time left at the pace of the stage so far."""

    def __init__(self, store: Store, job: Job) -> None:
        self._jobs, self._job = store.jobs, job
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
        self._jobs.report(self._job, stage, done / total if total else 0, left)


def run(store: Store, job: Job) -> None:
    try:
        perform(store, job, Reporter(store, job))
    except (InputError, WeightsError) as error:
        store.jobs.finish(job, str(error))
    except OSError as error:
        logging.exception("Job %s failed", job.id)
        store.jobs.finish(job, f"The data folder could not be used: {error.strerror}. Mend that, and try again.")
    except Exception as error:
        logging.exception("Job %s failed", job.id)
        store.jobs.finish(job, f"Something went wrong inside ({type(error).__name__}). The worker's log has details.")
    else:
        store.jobs.finish(job)


def _end_with_the_worker() -> None:
    """The worker holds our input open, so its end means that nobody watches over us any more."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main(folder: str, id_: str, attempt: str) -> None:
    threading.Thread(target=_end_with_the_worker, daemon=True).start()
    store = Store(folder)
    job = store.jobs.get(id_)
    if job and job.attempt == int(attempt):
        run(store, job)


if __name__ == "__main__":
    _main(*sys.argv[1:])
