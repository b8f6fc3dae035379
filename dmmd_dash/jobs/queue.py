"""The Huey queues. They carry only job ids, in two lanes, so that a short job never waits for a long one."""

import logging
from functools import lru_cache
from typing import Any, Literal, get_args

from filelock import FileLock
from huey import PostgresHuey, SqliteHuey

from dmmd_dash.analysis.kinds import ALGORITHMS, APART, COMPARE, FAIRNESS
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import CONNECTION_OPTIONS
from dmmd_dash.store.jobs import Job

Lane = Literal["short", "long"]
_MANY_FILES, _MANY_BYTES, _MANY_ITEMS = 2_500, 100_000_000, 50_000

log = logging.getLogger(__name__)


class Queue:
    def __init__(self, store: Store) -> None:
        self._store, self._lanes = store, _lanes(store)

    def submit(self, comparison: str, kind: str, **parameters: Any) -> None:
        self.remind(self._store.jobs.create(comparison, kind, parameters))

    def request(self, comparison: str, kind: str, **parameters: str) -> None:
        """Start a job that is only ever needed once, unless it is under way or done. One that failed starts anew."""
        job = self._store.jobs.latest(comparison, kind, **parameters)
        if job is None or job.state in ("failed", "cancelled"):
            self.submit(comparison, kind, **(job.parameters if job else parameters))

    def remind(self, id_: str) -> None:
        if job := self._store.jobs.get(id_):
            try:
                self._lanes[self._lane(job)].enqueue(id_.encode())
            except Exception as error:  # The job is on record, and a worker will send another reminder.
                log.warning("Job %s could not be queued at once: %s", id_, error)

    def _lane(self, job: Job) -> Lane:
        try:
            return "long" if self._is_long(job) else "short"
        except OSError:
            return "short"  # It will soon fail, and say what is missing.

    def _is_long(self, job: Job) -> bool:
        if job.kind != COMPARE:
            return job.kind in (ALGORITHMS, APART, FAIRNESS) or bool(job.parameters.get("tasks"))
        if job.parameters.get("start") not in (None, "extend"):
            return len(self._store.results.earlier(job.comparison_id).atlas) > _MANY_ITEMS
        digests = self._store.comparisons.some_files(job.comparison_id, _MANY_FILES + 1)
        return len(digests) > _MANY_FILES or sum(map(self._store.files.size, digests)) > _MANY_BYTES

    def take(self, lane: Lane) -> str | None:
        found = self._lanes[lane].dequeue()
        return None if found is None else bytes(found).decode()


@lru_cache(4)
def _lanes(store: Store) -> dict[Lane, Any]:
    """Huey's storages. Its tasks and consumer would add nothing: retries and results are the jobs table's business."""
    with FileLock(store.folder / "queue.lock"):  # Each creates its tables if they are not there.
        if store.catalogue.is_shared:
            dsn = store.catalogue.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
            return {
                lane: PostgresHuey(lane, dsn=dsn, blocking=False, **CONNECTION_OPTIONS).storage
                for lane in get_args(Lane)
            }
        return {
            lane: SqliteHuey(lane, filename=str(store.folder / "queue.sqlite"), timeout=60).storage
            for lane in get_args(Lane)
        }
