"""The Huey queue. It carries job ids and nothing else."""

from collections.abc import Callable
from typing import Any

from huey import SqliteHuey

from dmmd_dash.store import Store


class Queue:
    def __init__(self, store: Store, handle: Callable[[str], None] = lambda job: None) -> None:
        """Only a worker needs `handle`."""
        self._store = store
        self.huey = SqliteHuey("dmmd", filename=str(store.folder / "queue.sqlite"), results=False, timeout=60)
        self.remind = self.huey.task(name="run")(lambda job: handle(job))

    def submit(self, comparison: str, kind: str, **parameters: Any) -> None:
        self.remind(self._store.jobs.create(comparison, kind, parameters))

    def request(self, comparison: str, kind: str, **parameters: str) -> None:
        """Start a job that is only ever needed once, unless it is under way or done. One that failed starts anew."""
        job = self._store.jobs.latest(comparison, kind, **parameters)
        if job is None or job.state in ("failed", "cancelled"):
            self.submit(comparison, kind, **(job.parameters if job else parameters))
