"""Watching and cancelling jobs."""

from sqlalchemy.exc import SQLAlchemyError

from dmmd_dash.errors import NotFoundError
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job

_SILENCE_SECONDS = 5


class JobService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, id_: str) -> Job | None:
        return self._store.jobs.get(id_)

    def get(self, id_: str) -> Job:
        if (job := self.find(id_)) is None:
            raise NotFoundError("There is no such job.")
        return job

    def newest(self, count: int, offset: int = 0) -> list[Job]:
        return self._store.jobs.newest(count, offset)

    def cancel(self, id_: str) -> None:
        self._store.jobs.cancel(self.get(id_).id)

    def workers_alive(self) -> int | None:
        """Count the live workers; None if the database does not answer."""
        try:
            return self._store.workers.alive()
        except SQLAlchemyError:
            return None

    def is_stranded(self, job: Job) -> bool:
        """Whether a job waits for a worker in vain. A starting one has no heartbeat, so the job must be silent."""
        is_silent = job.active and self._store.catalogue.now() - job.heartbeat > _SILENCE_SECONDS
        return is_silent and not self.workers_alive()
