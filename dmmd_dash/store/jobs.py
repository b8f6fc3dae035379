"""The state of jobs. This table is the truth; the queue only carries reminders to look at it."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any, Literal

from sqlalchemy import Row, Select, Update, delete, insert, select, update

from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.schema import jobs

State = Literal["queued", "running", "done", "failed", "cancelled"]
Lane = Literal["short", "long", "import"]
"""Each has a queue of its own, so that neither a short job nor an import waits for a long one."""
_MOST_ATTEMPTS = 3
_GIVEN_UP = "This job or its worker was killed three times. It may be running out of memory."


@dataclass(frozen=True)
class Job:
    """A task with its parameters, and how far it is. The fields are in the order of the table's columns."""

    id: str
    comparison_id: str | None
    task: str
    parameters: dict[str, Any]
    created: float
    state: State
    attempt: int = 0
    """Counts claims. A process may only write to the attempt that it was started for."""
    crashes: int = 0
    heartbeat: float = 0
    stage: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    error: str | None = None
    lane: Lane = "short"
    monitor_id: str | None = None
    outcome: dict[str, Any] | None = None
    """What it made, where that is no artifact."""

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Jobs:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def request(
        self, task: str, parameters: dict[str, Any], comparison: str | None, lane: Lane, monitor: str | None = None
    ) -> Job:
        """Return the job for this work, making one unless it is under way or done. Two who ask at once get one."""
        now = self._catalogue.now()
        with self._catalogue.transaction() as connection:
            job = _matching(
                connection.execute(_newest_first(comparison, task).filter_by(monitor_id=monitor)), parameters
            )
            if job is None or job.state in ("failed", "cancelled"):
                job = Job(
                    new_id(), comparison, task, parameters, now, "queued", heartbeat=now, lane=lane, monitor_id=monitor
                )
                connection.execute(insert(jobs).values(astuple(job)))
        return job

    def record_done(self, id_: str, task: str, parameters: dict[str, Any], comparison: str) -> None:
        """Record work that was done elsewhere."""
        job = Job(id_, comparison, task, parameters, self._catalogue.now(), "done")
        self._catalogue.change(insert(jobs).values(astuple(job)))

    def get(self, id_: str) -> Job | None:
        return next((Job(*row) for row in self._catalogue.rows(select(jobs).where(jobs.c.id == id_))), None)

    def finished(self, comparison: str) -> list[Job]:
        query = select(jobs).where(jobs.c.comparison_id == comparison, jobs.c.state == "done")
        return [Job(*row) for row in self._catalogue.rows(query.order_by(jobs.c.created))]

    def latest(self, comparison: str, task: str, parameters: dict[str, Any] | None = None) -> Job | None:
        """Return the newest job of a task with these parameters, or by default with any."""
        return _matching(self._catalogue.rows(_newest_first(comparison, task)), parameters)

    def newest(self, count: int, offset: int = 0) -> list[Job]:
        query = select(jobs).order_by(jobs.c.created.desc(), jobs.c.id).limit(count).offset(offset)
        return [Job(*row) for row in self._catalogue.rows(query)]

    def of_monitor(self, monitor: str) -> list[Job]:
        """List a monitor's jobs of the last few days, oldest first."""
        query = select(jobs).filter_by(monitor_id=monitor).order_by(jobs.c.created)
        return [Job(*row) for row in self._catalogue.rows(query)]

    def claim(self, id_: str) -> Job | None:
        """Take a queued job. Of all who try, exactly one gets it."""
        waiting = update(jobs).where(jobs.c.id == id_, jobs.c.state == "queued")
        claim = waiting.values(state="running", attempt=jobs.c.attempt + 1, heartbeat=self._catalogue.now())
        with self._catalogue.transaction() as connection:
            row: Any = connection.execute(claim.returning(jobs)).first()
        return Job(*row) if row else None

    def beat(self, job: Job) -> bool:
        """Say that the job is alive. False means: stop, it was cancelled, deleted or given to someone else."""
        return self._catalogue.change(_own(job).values(heartbeat=self._catalogue.now()))

    def report(self, job: Job, stage: str, fraction: float, seconds_left: float | None) -> None:
        self._catalogue.change(_own(job).values(stage=stage, fraction=fraction, seconds_left=seconds_left))

    def leave(self, job: Job, outcome: dict[str, Any] | None) -> None:
        self._catalogue.change(_own(job).values(outcome=outcome))

    def finish(self, job: Job, error: str | None = None) -> None:
        self._catalogue.change(_own(job).values(state="done" if error is None else "failed", error=error))

    def disown(self, job: Job, error: str) -> None:
        """Record that a job that was done has failed after all."""
        self._catalogue.change(update(jobs).where(jobs.c.id == job.id).values(state="failed", error=error))

    def crashed(self, job: Job) -> bool:
        """Record that a job's process has ended, and tell whether it crashed.

        If so, the job gets another try or fails.
        """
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
        """Requeue jobs whose worker has gone silent, and return all whose ids must be sent to the queue again."""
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

    def forget_imports(self, before: float) -> None:
        """Delete the old, ended jobs that have no comparison to be deleted with."""
        ended = jobs.c.state.not_in(["queued", "running"])
        self._catalogue.change(delete(jobs).where(jobs.c.comparison_id.is_(None), ended, jobs.c.created < before))


def _newest_first(comparison: str | None, task: str) -> Select[*tuple[Any, ...]]:
    return select(jobs).where(jobs.c.comparison_id == comparison, jobs.c.task == task).order_by(jobs.c.created.desc())


def _matching(rows: Iterable[Row[*tuple[Any, ...]]], parameters: dict[str, Any] | None) -> Job | None:
    return next((Job(*row) for row in list(rows) if parameters is None or row.parameters == parameters), None)


def _own(job: Job) -> Update:
    return update(jobs).where(jobs.c.id == job.id, jobs.c.state == "running", jobs.c.attempt == job.attempt)
