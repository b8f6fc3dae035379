"""A monitor's batches with their alerts, and the findings that it follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Select, Update, func, insert, select, update

from dmmd_dash.analysis.monitoring.records import FOLLOWED, VERDICT, Followed, Sighting, Verdict
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import batches, followed

Alert = Literal["due", "sent"]


@dataclass(frozen=True)
class Batch:
    monitor_id: str
    number: int
    """From 1, in the order in which they were judged."""
    name: str
    content: str
    """A hash of its items."""
    created: float
    version: int
    """Of the reference."""
    comparison_id: str
    pooled_id: str | None
    """The comparison of the last batches together, if that showed slow drift."""
    verdict: Verdict
    alert: Alert | None = None
    alert_attempts: int = 0
    alert_due: float = 0

    def source(self, sighting: Sighting) -> str:
        """Return the id of the comparison that one of its findings is in."""
        return self.pooled_id if sighting.slow and self.pooled_id else self.comparison_id


@dataclass(frozen=True)
class FollowedRecord:
    """A followed finding, with what the owner has made of it."""

    followed: Followed
    version: int
    name: str
    accepted: bool


class Batches:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def add(self, batch: Batch, new: Sequence[Followed]) -> None:
        """Record a batch and the findings that began with it, all or nothing."""
        with self._catalogue.transaction() as connection:
            connection.execute(insert(batches).values(vars(batch) | {"verdict": VERDICT.dump(batch.verdict)}))
            for own in new:
                row = {"number": own.number, "version": batch.version, "content": FOLLOWED.dump(own)}
                connection.execute(insert(followed).values(monitor_id=batch.monitor_id, name="", accepted=False, **row))

    def oldest(self, monitor: str, count: int | None = None, offset: int = 0) -> list[Batch]:
        return self._listed(_of(monitor).order_by(batches.c.number).limit(count).offset(offset))

    def latest(self, monitor: str, count: int) -> list[Batch]:
        """Return the last few, oldest first."""
        return self._listed(_of(monitor).order_by(batches.c.number.desc()).limit(count))[::-1]

    def find(self, monitor: str, **values: str | int) -> Batch | None:
        """Look one up by a field, such as its `number`, `name` or `content`."""
        return next(iter(self._listed(_of(monitor).filter_by(**values))), None)

    def followed(self, monitor: str, version: int | None = None) -> list[FollowedRecord]:
        query = select(followed).filter_by(monitor_id=monitor).order_by(followed.c.number)
        rows = self._catalogue.rows(query if version is None else query.filter_by(version=version))
        return [FollowedRecord(FOLLOWED.load(row.content), row.version, row.name, row.accepted) for row in rows]

    def count_followed(self, monitor: str) -> int:
        return int(self._catalogue.rows(select(func.count()).where(followed.c.monitor_id == monitor))[0][0])

    def change_followed(self, monitor: str, number: int, **values: str | bool) -> None:
        """Set its `name`, or whether it is `accepted`."""
        self._catalogue.change(update(followed).filter_by(monitor_id=monitor, number=number).values(**values))

    def unsent(self, monitor: str | None = None) -> list[Batch]:
        query = select(batches) if monitor is None else _of(monitor)
        return self._listed(query.filter_by(alert="due").order_by(batches.c.created))

    def count_alert(self, batch: Batch, again_at: float) -> None:
        """Count an attempt to send its alert."""
        self._catalogue.change(_row(batch).values(alert_attempts=batch.alert_attempts + 1, alert_due=again_at))

    def drop_alerts(self, monitor: str) -> None:
        self._catalogue.change(update(batches).filter_by(monitor_id=monitor, alert="due").values(alert=None))

    def alert_sent(self, batch: Batch) -> None:
        self._catalogue.change(_row(batch).values(alert="sent"))

    def _listed(self, query: Select[*tuple[Any, ...]]) -> list[Batch]:
        rows = (row._asdict() for row in self._catalogue.rows(query))
        return [Batch(verdict=VERDICT.load(row.pop("verdict")), **row) for row in rows]


def _of(monitor: str) -> Select[*tuple[Any, ...]]:
    return select(batches).filter_by(monitor_id=monitor)


def _row(batch: Batch) -> Update:
    return update(batches).filter_by(monitor_id=batch.monitor_id, number=batch.number)
