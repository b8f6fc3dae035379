"""Monitors, and the versions of their references."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import ColumnElement, Row, delete, insert, select, union, update

from dmmd_dash.analysis.monitoring.rules import RULES, Rules
from dmmd_dash.errors import ConflictError
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.comparisons import Comparisons
from dmmd_dash.store.schema import batches, comparisons, monitors, reference_versions


@dataclass(frozen=True)
class Monitor:
    id: str
    name: str
    created: float
    rules: Rules
    credit: str
    notify: str | None = field(repr=False)
    """Where alerts go. It is a secret."""


@dataclass(frozen=True)
class Version:
    """One version of a monitor's reference."""

    number: int
    created: float
    comparison_id: str
    made_of: list[str]
    """The names of the datasets or batches."""
    job_id: str | None


class Monitors:
    def __init__(self, folder: Path, catalogue: Catalogue, stored: Comparisons) -> None:
        self._locks, self._catalogue, self._comparisons = folder / "locks", catalogue, stored

    def create(self, name: str, rules: Rules, notify: str | None, credit: str = "") -> Monitor:
        monitor = Monitor(new_id(), name, time.time(), rules, credit, notify)
        with self._catalogue.transaction() as connection:
            if connection.execute(select(monitors.c.id).filter_by(name=name)).first():
                raise ConflictError(f"There is a monitor “{name}” already. Choose another name, or delete that one.")
            connection.execute(insert(monitors).values(vars(monitor) | {"rules": RULES.dump(rules)}))
        return monitor

    def find(self, key: str) -> Monitor | None:
        """Look one up by its id or its name."""
        query = select(monitors).where((monitors.c.id == key) | (monitors.c.name == key)).order_by(monitors.c.id != key)
        return next(map(_monitor, self._catalogue.rows(query)), None)

    def newest(self, count: int | None = None, offset: int = 0) -> list[Monitor]:
        query = select(monitors).order_by(monitors.c.created.desc()).limit(count).offset(offset)
        return list(map(_monitor, self._catalogue.rows(query)))

    def change(self, id_: str, **values: str | None) -> None:
        """Set its `name`, or where to `notify`."""
        with self._catalogue.transaction() as connection:
            taken = select(monitors.c.id).where(monitors.c.name == values.get("name", ""), monitors.c.id != id_)
            if connection.execute(taken).first():
                raise ConflictError(f"There is a monitor “{values['name']}” already. Choose another name.")
            connection.execute(update(monitors).filter_by(id=id_).values(**values))

    def delete(self, id_: str) -> None:
        self._catalogue.change(delete(monitors).filter_by(id=id_))
        for lock in self._locks.glob(f"{id_}*"):
            with suppress(OSError):
                lock.unlink()
        self.forget_deleted()

    def forget_deleted(self) -> None:
        """Delete the comparisons of monitors that are gone."""
        self._delete_comparisons(
            comparisons.c.monitor_id.is_not(None) & comparisons.c.monitor_id.not_in(select(monitors.c.id))
        )

    @contextmanager
    def turn(self, id_: str) -> Iterator[None]:
        """Wait for the sole right to add to a monitor. Afterwards, whatever any turn left half added is removed."""
        with FileLock(self._locks / f"{id_}.lock"):
            try:
                yield
            finally:
                columns = batches.c.comparison_id, batches.c.pooled_id, reference_versions.c.comparison_id
                used = union(*(select(own).where(own.table.c.monitor_id == id_, own.is_not(None)) for own in columns))
                self._delete_comparisons((comparisons.c.monitor_id == id_) & comparisons.c.id.not_in(used))

    def sending(self, id_: str) -> FileLock:
        """Hold this while sending an alert, so that none goes twice."""
        return FileLock(self._locks / f"{id_}-alerts.lock")

    def versions(self, id_: str) -> list[Version]:
        query = select(*list(reference_versions.c)[1:]).filter_by(monitor_id=id_).order_by(reference_versions.c.number)
        return [Version(*row) for row in self._catalogue.rows(query)]

    def add_version(self, id_: str, comparison: str, made_of: Sequence[str], job: str | None) -> None:
        """Call it within a `turn`."""
        version = Version(len(self.versions(id_)) + 1, time.time(), comparison, list(made_of), job)
        self._catalogue.change(insert(reference_versions).values(monitor_id=id_, **vars(version)))

    def _delete_comparisons(self, condition: ColumnElement[bool]) -> None:
        for row in self._catalogue.rows(select(comparisons.c.id).where(condition)):
            self._comparisons.delete(row.id)


def _monitor(row: Row[*tuple[Any, ...]]) -> Monitor:
    return Monitor(row.id, row.name, row.created, RULES.load(row.rules), row.credit, row.notify)
