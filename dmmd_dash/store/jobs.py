"""The state of jobs. This table is the truth; the queue only carries reminders to look at it."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Update, insert, select, update

from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.schema import jobs

State = Literal["queued", "running", "done", "failed", "cancelled"]
_MOST_ATTEMPTS = 3
_GIVEN_UP = "This job or its worker was killed three times. It may be running out of memory."


@dataclass(frozen=True)
class Job:
    id: str
    comparison_id: str
    kind: str
    parameters: dict[str, Any]
    created: float
    state: State
    attempt: int
    """Counts claims. A process may only write to the attempt that it was started for."""
    crashes: int
    heartbeat: float
    stage: str
    fraction: float
    seconds_left: float | None
    error: str | None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Jobs:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def create(self, comparison: str, kind: str, parameters: dict[str, Any], *, done_as: str | None = None) -> str:
        """With `done_as`, it is the record of work that was done elsewhere under that id."""
        now = self._catalogue.now()
        state: State = "done" if done_as else "queued"
        job = Job(done_as or new_id(), comparison, kind, parameters, now, state, 0, 0, now, "", 0, None, None)
        self._catalogue.change(insert(jobs).values(vars(job)))
        return job.id

    def get(self, id_: str) -> Job | None:
        return next((Job(*row) for row in self._catalogue.rows(select(jobs).where(jobs.c.id == id_))), None)

    def finished(self, comparison: str) -> list[Job]:
        query = select(jobs).where(jobs.c.comparison_id == comparison, jobs.c.state == "done")
        return [Job(*row) for row in self._catalogue.rows(query.order_by(jobs.c.created))]

    def latest(self, comparison: str, kind: str, **parameters: str) -> Job | None:
        query = select(jobs).where(jobs.c.comparison_id == comparison, jobs.c.kind == kind)
        found = (Job(*row) for row in self._catalogue.rows(query.order_by(jobs.c.created.desc())))
        return next((job for job in found if parameters.items() <= job.parameters.items()), None)

    def claim(self, id_: str) -> Job | None:
        """Of all who try, exactly one gets the job."""
        waiting = update(jobs).where(jobs.c.id == id_, jobs.c.state == "queued")
        claim = waiting.values(state="running", attempt=jobs.c.attempt + 1, heartbeat=self._catalogue.now())
        with self._catalogue.transaction() as connection:
            row = connection.execute(claim.returning(jobs)).first()
        return Job(**row._mapping) if row else None

    def beat(self, job: Job) -> bool:
        """Say that the job is alive. False means: stop, it was cancelled, deleted or given to someone else."""
        return self._catalogue.change(_own(job).values(heartbeat=self._catalogue.now()))

    def report(self, job: Job, stage: str, fraction: float, seconds_left: float | None) -> None:
        self._catalogue.change(_own(job).values(stage=stage, fraction=fraction, seconds_left=seconds_left))

    def finish(self, job: Job, error: str | None = None) -> None:
        self._catalogue.change(_own(job).values(state="done" if error is None else "failed", error=error))

    def crashed(self, job: Job) -> bool:
        """Its process has ended. Returns whether that came without a word, and then it gets another try or fails."""
        again = job.crashes + 1 < _MOST_ATTEMPTS
        values = {"state": "queued", "crashes": job.crashes + 1} if again else {"state": "failed", "error": _GIVEN_UP}
        return self._catalogue.change(_own(job).values(values))

    def release(self, job: Job) -> None:
        """Hand the job back at an orderly shutdown, which does not count against it."""
        self._catalogue.change(_own(job).values(state="queued", heartbeat=0))

    def cancel(self, id_: str) -> None:
        active = update(jobs).where(jobs.c.id == id_, jobs.c.state.in_(["queued", "running"]))
        self._catalogue.change(active.values(state="cancelled"))

    def recover(self, silence: float) -> list[str]:
        """Requeue jobs whose worker has gone silent. Returns all that are due another reminder."""
        now = self._catalogue.now()
        silent = update(jobs).where(jobs.c.heartbeat < now - silence)
        running = silent.where(jobs.c.state == "running")
        with self._catalogue.transaction() as connection:
            connection.execute(
                running.where(jobs.c.crashes + 1 >= _MOST_ATTEMPTS).values(state="failed", error=_GIVEN_UP)
            )
            connection.execute(running.values(state="queued", crashes=jobs.c.crashes + 1))
            due = silent.where(jobs.c.state == "queued").values(heartbeat=now).returning(jobs.c.id)
            return list(connection.execute(due).scalars())


def _own(job: Job) -> Update:
    return update(jobs).where(jobs.c.id == job.id, jobs.c.state == "running", jobs.c.attempt == job.attempt)
