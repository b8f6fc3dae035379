"""Giving a monitor its reference and its batches. The command line does so at once, and the dashboard in a job."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, takewhile

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.models.prediction_tables import holds_predictions, read_predictions
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.monitoring import batches
from dmmd_dash.analysis.monitoring.judging import Past, judged
from dmmd_dash.analysis.monitoring.rules import POOLED
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.vectors.first_reading import read_through
from dmmd_dash.analysis.vectors.representation import EmbeddedInputs, embed_inputs
from dmmd_dash.data.datasets import Dataset, stacked
from dmmd_dash.data.paths import checked_name
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import ConflictError, InputError, NotFoundError
from dmmd_dash.progress import Progress
from dmmd_dash.services.alerts import AlertService
from dmmd_dash.services.saving import SavingService
from dmmd_dash.services.tasks import TaskService
from dmmd_dash.store import Store
from dmmd_dash.store.batches import Batch
from dmmd_dash.store.monitors import Monitor, Version

_MOST_FOLLOWED = 50
"""Besides those that are accepted."""
Models = Callable[[ItemTable], tuple[list[Predictions], list[str]]]
"""Returns the predictions for the items of a reference or a batch, and why any could not be read."""


@dataclass(frozen=True)
class Given:
    """What was read for a reference or a batch."""

    name: str
    parts: Sequence[Dataset | Table]
    attached: Sequence[Table] = ()
    predictions: Sequence[Table] = ()


@dataclass(frozen=True)
class Work:
    cache: Cache
    progress: Progress
    job: str | None = None


def _no_models(items: ItemTable) -> tuple[list[Predictions], list[str]]:
    return [], []


class ScoringService:
    def __init__(self, store: Store, saving: SavingService, tasks: TaskService, alerts: AlertService) -> None:
        self._store, self._saving, self._tasks, self._alerts = store, saving, tasks, alerts

    def begin(self, monitor: Monitor, given: Given, work: Work) -> None:
        """Give a monitor its first reference."""
        settings = monitor.rules.settings
        assembled = partial(batches.as_one_dataset, given.name, attached=given.attached, settings=settings)
        inputs = assembled(read_through(given.parts, assembled, settings, None, work.cache, work.progress))
        data = embed_inputs(inputs, settings, work.cache, work.progress)
        self.set_reference(monitor, data, [given.name], work, partial(_predictions, given, 0))

    def set_reference(
        self, monitor: Monitor, data: EmbeddedInputs, made_of: Sequence[str], work: Work, models: Models = _no_models
    ) -> None:
        """Add a version of the reference, unless this job has."""
        analysis = batches.summarised_reference(
            data.datasets[0], data.representation, data.notes, monitor.rules.settings, work.cache, work.progress
        )
        with self._store.monitors.turn(monitor.id):
            if not (work.job and any(own.job_id == work.job for own in self._store.monitors.versions(monitor.id))):
                id_ = self._save(monitor, "the reference", analysis, work, models)
                self._store.monitors.add_version(monitor.id, id_, made_of, work.job)

    def promote(self, monitor: Monitor, chosen: Sequence[Batch], keep_reference: bool, work: Work) -> None:
        """Make a new version of the reference out of some batches, and if asked of the present one too."""
        reference = self._store.results.analysis(self._version(monitor).comparison_id)
        parts = [*reference.items.datasets[:keep_reference], *map(self._dataset, chosen)]
        whole = stacked(
            batches.REFERENCE, [own if own.name == batches.REFERENCE else own.under_its_name() for own in parts]
        )
        data = EmbeddedInputs([replace(whole, skipped=())], representation=reference.result.method.representation)
        self.set_reference(
            monitor, data, ["the earlier reference"] * keep_reference + [own.name for own in chosen], work
        )

    def add(self, monitor: Monitor, given: Given, work: Work, *, is_named: bool = False) -> tuple[Batch, bool]:
        """Judge and keep a batch, and tell whether it is new. Unless it `is_named`, a taken name gets a number."""
        reference, name = self._store.results.analysis(self._version(monitor).comparison_id), checked_name(given.name)
        data = batches.embedded_batch(
            name, given.parts, given.attached, reference, monitor.rules.settings, work.cache, work.progress
        )
        return self.add_embedded(monitor, data, work, partial(_predictions, given, 1), is_named=is_named)

    def add_embedded(
        self, monitor: Monitor, data: Inputs, work: Work, models: Models, *, is_named: bool = False
    ) -> tuple[Batch, bool]:
        features = self._store.results.load(self._version(monitor).comparison_id).method.features
        content = batches.content_key(data.datasets[0], is_table=bool(features))
        work.progress("Waiting for the batch before", 0, 1)
        with self._store.monitors.turn(monitor.id):
            if batch := (earlier := self._store.batches.find(monitor.id, content=content)):
                # Labels and predictions often come later than their batch.
                self._tasks.attach(
                    batch.comparison_id, models(self._store.results.analysis(batch.comparison_id).items)[0]
                )
            else:
                named = replace(data.datasets[0], name=self._free_name(monitor, data.datasets[0].name, is_named))
                batch = self._judge(monitor, replace(data, datasets=[named]), content, work, models)
        work.progress("Finishing", 0, 1)
        self._alerts.send_insistently(monitor)
        return self._store.batches.find(monitor.id, number=batch.number) or batch, earlier is None

    def _judge(self, monitor: Monitor, data: Inputs, content: str, work: Work, models: Models) -> Batch:
        version, recent = self._version(monitor), self._store.batches.latest(monitor.id, POOLED - 1)
        judgement = judged(data, self._past(monitor, version, recent), monitor.rules, work.cache, work.progress)
        name, pooled = data.datasets[0].name, judgement.pooled
        batch = Batch(
            monitor_id=monitor.id,
            number=recent[-1].number + 1 if recent else 1,
            name=name,
            content=content,
            created=time.time(),
            version=version.number,
            comparison_id=self._save(monitor, name, judgement.analysis, work, models),
            pooled_id=self._save(monitor, pooled.result.names[1], pooled, work) if pooled else None,
            verdict=judgement.verdict,
            alert="due" if judgement.verdict.alarm and monitor.notify else None,
        )
        self._store.batches.add(batch, judgement.new)
        return batch

    def _past(self, monitor: Monitor, version: Version, recent: Sequence[Batch]) -> Past:
        recent = [batch for batch in recent if batch.version == version.number]
        quiet = list(takewhile(lambda batch: not batch.verdict.alarm, reversed(recent)))[::-1]
        records = self._store.batches.followed(monitor.id, version.number)
        lately = {own.followed.number for own in records[-_MOST_FOLLOWED:]}.union(
            *(own.verdict.sighted for own in recent)
        )
        return Past(
            latest=self._store.results.analysis(recent[-1].comparison_id if recent else version.comparison_id),
            quiet=list(map(self._dataset, quiet)),
            followed=[own.followed for own in records if own.accepted or own.followed.number in lately],
            accepted={own.followed.number for own in records if own.accepted},
            next_number=self._store.batches.count_followed(monitor.id) + 1,
        )

    def _save(self, monitor: Monitor, name: str, analysis: Analysis, work: Work, models: Models = _no_models) -> str:
        found, notes = models(analysis.items)
        analysis = replace(analysis, result=replace(analysis.result, warnings=[*analysis.result.warnings, *notes]))
        return self._saving.save_for_monitor(monitor, f"{monitor.name}: {name}", analysis, found, work.progress)

    def _free_name(self, monitor: Monitor, name: str, is_named: bool) -> str:
        def is_taken(option: str) -> bool:
            is_ours = option in (batches.REFERENCE, batches.EARLIER)
            return is_ours or self._store.batches.find(monitor.id, name=option) is not None

        if is_named and is_taken(name):
            raise ConflictError(f"“{name}” names other data in this monitor already. Give this batch another name.")
        return next(option for option in chain([name], (f"{name} ({n})" for n in count(2))) if not is_taken(option))

    def _version(self, monitor: Monitor) -> Version:
        if versions := self._store.monitors.versions(monitor.id):
            return versions[-1]
        if self._store.monitors.find(monitor.id) is None:
            raise NotFoundError(f"The monitor “{monitor.name}” has been deleted.")
        raise ConflictError(f"The monitor “{monitor.name}” has no reference yet.")

    def _dataset(self, batch: Batch) -> Dataset:
        return self._store.results.analysis(batch.comparison_id).items.datasets[1]


def _predictions(given: Given, position: int, items: ItemTable) -> tuple[list[Predictions], list[str]]:
    """Read the tables that were named as predictions, and failing those any that has a column of them."""
    name, models, notes = items.datasets[position].name, list[Predictions](), list[str]()
    tables = (part for part in (*given.parts, *given.attached) if isinstance(part, Table))
    for table in given.predictions or filter(holds_predictions, tables):
        try:
            models += read_predictions(table.with_column("dataset", text_array([name] * len(table))), items)
        except InputError as error:
            if given.predictions:
                raise
            notes.append(f"The predictions in {table.name} were not read. {error}")
    return models, notes
