"""The Huey queues. They carry only job ids, in two lanes, so that a short job never waits for a long one."""

from functools import lru_cache
from typing import Any, Literal, get_args

from filelock import FileLock
from huey import PostgresHuey, SqliteHuey

from dmmd_dash.analysis.kinds import ALGORITHMS, APART, COMPARE, FAIRNESS
from dmmd_dash.store import Store

Lane = Literal["short", "long"]
_MANY_FILES = 2_500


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
            embeds = job.kind == COMPARE and job.parameters.get("start") in (None, "extend")
            is_long = embeds and self._store.comparisons.file_count(job.comparison_id) > _MANY_FILES
            self._lanes["long" if is_long or job.kind in (ALGORITHMS, APART, FAIRNESS) else "short"].enqueue(
                id_.encode()
            )

    def take(self, lane: Lane) -> str | None:
        found = self._lanes[lane].dequeue()
        return None if found is None else bytes(found).decode()


@lru_cache(4)
def _lanes(store: Store) -> dict[Lane, Any]:
    """Huey's storages. Its tasks and consumer would add nothing: retries and results are the jobs table's business."""
    with FileLock(store.folder / "queue.lock"):  # Each creates its tables if they are not there.
        if store.catalogue.is_shared:
            dsn = store.catalogue.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
            return {lane: PostgresHuey(lane, dsn=dsn, blocking=False).storage for lane in get_args(Lane)}
        return {
            lane: SqliteHuey(lane, filename=str(store.folder / "queue.sqlite"), timeout=60).storage
            for lane in get_args(Lane)
        }
