"""The Huey queues. They carry only job ids, and there is one for each lane."""

import logging
import sqlite3
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, get_args

from filelock import FileLock
from huey import PostgresHuey, SqliteHuey

from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import CONNECTION_OPTIONS
from dmmd_dash.store.jobs import Job, Lane

log = logging.getLogger(__name__)


class Queue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def request(
        self, task: str, parameters: dict[str, Any], comparison: str | None, lane: Lane, monitor: str | None = None
    ) -> Job:
        """Start a job, unless the same work is under way or done. Work that failed starts anew."""
        job = self._store.jobs.request(task, parameters, comparison, lane, monitor)
        if job.state == "queued":
            self.remind(job.id)
        return job

    def remind(self, id_: str) -> None:
        if job := self._store.jobs.get(id_):
            try:
                self._lanes[job.lane].enqueue(id_.encode())
            except Exception as error:  # The job is on record, and a worker will send another reminder.
                log.warning("Job %s could not be queued at once: %s", id_, error)

    def take(self, lane: Lane) -> str | None:
        id_ = self._lanes[lane].dequeue()
        return None if id_ is None else bytes(id_).decode()

    @cached_property
    def _lanes(self) -> dict[Lane, Any]:
        return _lanes(self._store)


@lru_cache(4)
def _lanes(store: Store) -> dict[Lane, Any]:
    """Open Huey's storages. Its tasks and consumer would add nothing: the jobs table has retries and results."""
    with FileLock(store.folder / "queue.lock"):  # Each creates its tables if they are not there.
        if store.catalogue.is_shared:
            from psycopg.conninfo import make_conninfo

            # Not as a URL again, since SQLAlchemy and libpq escape differently.
            options = store.catalogue.engine.dialect.create_connect_args(store.catalogue.engine.url)[1]
            dsn = make_conninfo(**{name: value for name, value in options.items() if name != "context"})
            return {
                lane: PostgresHuey(lane, dsn=dsn, blocking=False, **CONNECTION_OPTIONS).storage
                for lane in get_args(Lane)
            }
        path = store.folder / "queue.sqlite"
        try:
            return _sqlite_lanes(path)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            log.warning("%s is damaged (%s), and is made anew. No job is lost: all are in the catalogue.", path, error)
            for part in store.folder.glob(f"{path.name}*"):
                part.unlink()
            return _sqlite_lanes(path)


def _sqlite_lanes(path: Path) -> dict[Lane, Any]:
    return {lane: SqliteHuey(lane, filename=str(path), timeout=60).storage for lane in get_args(Lane)}
