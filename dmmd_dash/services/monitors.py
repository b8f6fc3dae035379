"""Making, reading, changing and deleting monitors. What takes time is started here as a job."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dmmd_dash.analysis.findings.members import listed
from dmmd_dash.analysis.monitoring.courses import Course
from dmmd_dash.analysis.monitoring.records import VERDICT, Sighting
from dmmd_dash.analysis.monitoring.rules import Rules, for_one_reference
from dmmd_dash.data.paths import checked_name, distinct_names
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.errors import InputError, NotFoundError
from dmmd_dash.examples.weekly import WEEKLY
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.serialisation import Schema
from dmmd_dash.services.alerts import checked_destination
from dmmd_dash.services.comparisons import OF_EXAMPLES, ComparisonService
from dmmd_dash.services.imports import IMPORT_KEYS, ImportParameters
from dmmd_dash.store import Store
from dmmd_dash.store.batches import Batch, FollowedRecord
from dmmd_dash.store.comparisons import ComparisonRecord
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.jobs import Job
from dmmd_dash.store.monitors import Monitor, Version

BEGIN, ADD, PROMOTE = "monitor", "batch", "promote"
"""The tasks of a monitor's jobs."""


@dataclass(frozen=True)
class Origin:
    """What a reference or a batch is made of: the first of these that is given."""

    example: bool = False
    comparison: str | None = None
    """The dataset with this `name` becomes the reference, and the others become batches."""
    datasets: tuple[str, ...] = ()
    files: ImportParameters | None = None
    name: str | None = None


@dataclass(frozen=True)
class Promotion:
    batches: tuple[int, ...]
    keep_reference: bool
    after: int
    """The version that it was asked of, so that asking again later is new work."""


ORIGIN = Schema(Origin, {Origin: "example comparison datasets files name", **IMPORT_KEYS})
PROMOTION = Schema(Promotion, {Promotion: "batches keep_reference after"})


@dataclass(frozen=True)
class History:
    """All that has happened to a monitor."""

    monitor: Monitor
    versions: list[Version]
    batches: list[Batch]
    followed: list[FollowedRecord]

    def course(self, record: FollowedRecord) -> Course:
        return Course.of(record.followed, {batch.name: batch.verdict for batch in self.batches})


class MonitorService:
    def __init__(self, store: Store, queue: Queue, comparisons: ComparisonService) -> None:
        self._store, self._queue, self._comparisons = store, queue, comparisons

    def create(self, name: str, rules: Rules, notify: str | None = None, credit: str = "") -> Monitor:
        """Record a monitor that has no reference yet."""
        return self._store.monitors.create(checked_name(name), rules, checked_destination(notify), credit)

    def start_from_datasets(
        self, name: str, datasets: Sequence[StoredDataset], rules: Rules, notify: str | None
    ) -> Job:
        if rules.settings.encoder not in BUILT_IN:  # A browser has no business naming a file on the server.
            raise InputError(f"Choose one of the encoders {', '.join(BUILT_IN)}.")
        if not datasets:
            raise InputError("Give the datasets that make the reference, or a comparison.")
        return self._start(BEGIN, self.create(name, rules, notify), Origin(datasets=tuple(own.id for own in datasets)))

    def start_from_comparison(
        self, name: str, comparison: str, reference: str | None, horizon: int, min_share: float, notify: str | None
    ) -> Job:
        record, result = self._comparisons.finished(comparison), self._comparisons.result(comparison)
        if record.monitor_id:
            raise InputError("This comparison belongs to a monitor already.")
        if reference not in (None, *result.names):
            raise InputError(f"The reference cannot be “{reference}”: the datasets are {', '.join(result.names)}.")
        settings = for_one_reference(self._comparisons.with_its_words(comparison, record.settings))
        monitor = self.create(name, Rules(settings, horizon, min_share), notify, record.credit)
        return self._start(
            BEGIN, monitor, Origin(comparison=comparison, name=reference or result.names[result.reference])
        )

    def start_example(self, example: str) -> Job:
        if example != WEEKLY.name:
            raise InputError(f"There is no example “{example}”. The only one is “{WEEKLY.name}”.")
        name = distinct_names([*(monitor.name for monitor in self.newest()), WEEKLY.title])[-1]
        return self._start(BEGIN, self.create(name, Rules(OF_EXAMPLES), credit=WEEKLY.credit), Origin(example=True))

    def start_batch(self, monitor: Monitor, origin: Origin) -> Job:
        if origin.name is not None:
            checked_name(origin.name)
        return self._start(ADD, monitor, origin)

    def start_promotion(self, monitor: Monitor, numbers: Sequence[int], keep_reference: bool) -> Job:
        if not numbers:
            raise InputError("Choose at least one batch.")
        chosen = tuple(self.batch(monitor, number).number for number in sorted(set(numbers)))
        promotion = Promotion(chosen, keep_reference, len(self.versions(monitor)))
        return self._queue.request(PROMOTE, PROMOTION.dump(promotion), None, "long", monitor.id)

    def find(self, key: str) -> Monitor | None:
        return self._store.monitors.find(key)

    def get(self, key: str) -> Monitor:
        """Look one up by its id or its name."""
        if (monitor := self.find(key)) is None:
            raise NotFoundError(f"There is no monitor “{key}”. It may have been deleted.")
        return monitor

    def newest(self, count: int | None = None, offset: int = 0) -> list[Monitor]:
        return self._store.monitors.newest(count, offset)

    def versions(self, monitor: Monitor) -> list[Version]:
        return self._store.monitors.versions(monitor.id)

    def history(self, monitor: Monitor) -> History:
        # In this order, each finds what it refers to, although a batch may arrive in between.
        followed, batches = self._store.batches.followed(monitor.id), self.batches(monitor)
        return History(monitor, self.versions(monitor), batches, followed)

    def batches(self, monitor: Monitor, count: int | None = None, offset: int = 0) -> list[Batch]:
        return self._store.batches.oldest(monitor.id, count, offset)

    def latest(self, monitor: Monitor, count: int) -> list[Batch]:
        return self._store.batches.latest(monitor.id, count)

    def sightings_in(self, record: ComparisonRecord) -> list[Sighting]:
        """List the findings of one of a monitor's comparisons that the monitor follows."""
        find = partial(self._store.batches.find, record.monitor_id or "")
        batch = find(comparison_id=record.id) or find(pooled_id=record.id)
        return [own for own in batch.verdict.sightings if batch.source(own) == record.id] if batch else []

    def batch(self, monitor: Monitor, number: int) -> Batch:
        if not 0 < number < 2**31 or (batch := self._store.batches.find(monitor.id, number=number)) is None:
            raise NotFoundError(f"The monitor has no batch {number}.")
        return batch

    def jobs(self, monitor: Monitor) -> list[Job]:
        return self._store.jobs.of_monitor(monitor.id)

    def described(self, batch: Batch, *, with_items: bool = True) -> dict[str, Any]:
        """Return a batch's public JSON. `docs/monitoring.md` lists the keys."""
        verdict, findings = batch.verdict, []
        for sighting, written in zip(verdict.sightings, VERDICT.dump(verdict)["sightings"], strict=True):
            findings.append(written.pop("finding") | written | {"text": sighting.text})
            if with_items:
                analysis = self._store.results.analysis(batch.source(sighting))
                members = analysis.items.members[analysis.result.findings.index(sighting.finding)]
                findings[-1]["items"] = listed(analysis.items, members)
        return {
            "name": batch.name,
            "size": verdict.size,
            "alarm": verdict.alarm,
            "p_value": verdict.p_value,
            "findings": findings,
            "number": batch.number,
            "slow": verdict.is_slow,
            "pooled": verdict.pooled,
            "skipped": verdict.skipped,
            "reference": batch.version,
            "comparison": batch.comparison_id,
        }

    def about(self, history: History) -> dict[str, Any]:
        """Return a monitor's public JSON, but for its batches. It never holds where alerts go."""
        monitor, courses = history.monitor, map(history.course, history.followed)
        return {
            "id": monitor.id,
            "name": monitor.name,
            "alpha": monitor.rules.settings.alpha,
            "horizon": monitor.rules.horizon,
            "min_share": monitor.rules.min_share,
            "notifies": monitor.notify is not None,
            "unsent": [batch.name for batch in history.batches if batch.alert == "due"],
            "references": [
                {"number": own.number, "made_of": own.made_of, "comparison": own.comparison_id}
                for own in history.versions
            ],
            "followed": [
                {
                    "number": own.followed.number,
                    "name": own.name,
                    "accepted": own.accepted,
                    "course": course.text,
                    "counts": course.counts,
                }
                for own, course in zip(history.followed, courses, strict=True)
            ],
        }

    def rename(self, monitor: Monitor, name: str) -> None:
        self._store.monitors.change(monitor.id, name=checked_name(name))

    def set_destination(self, monitor: Monitor, url: str) -> None:
        """Say where alerts go. With an empty URL there are none, and the unsent ones are dropped."""
        self._store.monitors.change(monitor.id, notify=checked_destination(url))
        if not url:
            self._store.batches.drop_alerts(monitor.id)

    def change_followed(self, monitor: Monitor, number: int, name: str | None, accepted: bool | None) -> None:
        """Name a finding, or accept it as the new normal or take that back. What is None stays."""
        if not 1 <= number <= self._store.batches.count_followed(monitor.id):
            raise NotFoundError(f"The monitor follows no finding {number}.")
        if name is not None:
            self._store.batches.change_followed(monitor.id, number, name=checked_name(name) if name.strip() else "")
        if accepted is not None:
            self._store.batches.change_followed(monitor.id, number, accepted=accepted)

    def delete(self, monitor: Monitor) -> None:
        self._store.monitors.delete(monitor.id)

    def _start(self, task: str, monitor: Monitor, origin: Origin) -> Job:
        # One lane, so that batches are judged after their reference is made, and in the order asked.
        return self._queue.request(task, ORIGIN.dump(origin), None, "long", monitor.id)
