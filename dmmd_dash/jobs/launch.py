"""Making comparisons and setting the worker on them. What makes a comparison returns its id."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePath

from dmmd_dash import config
from dmmd_dash.analysis.kinds import COMPARE, FAIRNESS, MODELS, TEST
from dmmd_dash.analysis.models.prediction_tables import read_predictions
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.pipeline import check_names, settings_for_extension
from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.examples import Example
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.jobs.saving import record
from dmmd_dash.jobs.work import KINDS
from dmmd_dash.render.words import counted, listed, versus
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import Comparison, Selection
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.jobs import Job


class Launcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue = Queue(store)

    def compare(self, datasets: Sequence[StoredDataset], settings: Settings, pool: str | None = None) -> str:
        """`pool` is the id of one of `datasets` that only gives exemplars."""
        chosen = _selections(datasets, [], pool)
        names = [selection.name for selection in chosen if not selection.is_pool]
        if not settings.group_by:
            check_names(names, settings)
        id_ = self._store.comparisons.create(_title(names, datasets, settings), settings, chosen)
        self._queue.submit(id_, COMPARE)
        return id_

    def extend(self, parent: Comparison, datasets: Sequence[StoredDataset]) -> str:
        earlier = self._store.results.load(parent.id)
        chosen = _selections(datasets, [each.name for each in self._store.comparisons.selections(parent.id)])
        names = [selection.name for selection in chosen]
        id_ = self._child(parent, f"+ {listed(names)}", settings_for_extension(earlier), chosen)
        self._queue.submit(id_, COMPARE, start="extend")
        return id_

    def resize(self, parent: Comparison, exemplars: int) -> str:
        settings = checked_settings(asdict(parent.settings) | {"exemplars": exemplars})
        id_ = self._child(parent, f"· {counted(exemplars, 'exemplar')}", settings, [])
        for job in self._store.jobs.finished(parent.id):
            if job.kind == MODELS:  # The items are the same, and so is what a model says of them.
                record(self._store, id_, MODELS, self._store.results.attachment(parent.id, job.id), job.parameters)
        self._queue.submit(id_, COMPARE, start="resize")
        return id_

    def derive(self, parent: Comparison, job: Job, level: int) -> str:
        """From what a finished job has learnt: a test's kernel, or fair features at a `level` of their weight."""
        if job.comparison_id != parent.id or job.state != "done" or job.kind not in (TEST, FAIRNESS):
            raise InputError("There is nothing learnt to compare by.")
        suffix = "· by a learned kernel" if job.kind == TEST else "· by fair features"
        id_ = self._child(parent, suffix, parent.settings, [], job.id)
        self._queue.submit(id_, COMPARE, start=job.kind, job=job.id, level=level)
        return id_

    def example(self, example: Example) -> str:
        id_ = self._store.comparisons.create(example.title, Settings(), [], credit=example.credit)
        self._queue.submit(id_, COMPARE, example=example.name)
        return id_

    def attach_predictions(self, comparison: str, table: Table) -> list[Predictions]:
        """Quick enough to need no worker, so that what is wrong with the table is said at once."""
        models = read_predictions(table, self._store.results.atlas(comparison))
        record(self._store, comparison, MODELS, [vars(model) for model in models])
        return models

    def request(self, comparison: str, kind: str, **parameters: str) -> None:
        if kind not in KINDS:
            raise InputError(f"There is no job “{kind}”.")
        if kind == COMPARE and self._store.jobs.latest(comparison, kind) is None:
            # The server stopped while making it, and only its job would have known what it was to be.
            raise InputError("This comparison was never fully set up. Delete it, and make it again.")
        self._queue.request(comparison, kind, **parameters)

    def _child(
        self, parent: Comparison, suffix: str, settings: Settings, added: Sequence[Selection], job: str | None = None
    ) -> str:
        # A child of a child replaces the suffix, or following production would lengthen the title every week.
        stem = parent.title.partition(f" {suffix[0]} ")[0] if parent.parent_id else parent.title
        title = f"{stem} {suffix}"[: config.NAME_LENGTH]
        id_ = self._store.comparisons.create(title, settings, added, credit=parent.credit, parent=parent.id)
        self._store.results.inherit(id_, parent.id, job)
        return id_


def _selections(datasets: Sequence[StoredDataset], taken: list[str], pool: str | None = None) -> list[Selection]:
    if not datasets:
        raise InputError("Choose at least one dataset.")
    if empty := [dataset.name for dataset in datasets if not dataset.size]:
        raise InputError(f"“{empty[0]}” has no readable images. Leave it out.")
    names = distinct_names([*taken, *(dataset.name for dataset in datasets)])[len(taken) :]
    return [
        Selection.of(dataset, name, is_pool=dataset.id == pool) for name, dataset in zip(names, datasets, strict=True)
    ]


def _title(names: Sequence[str], datasets: Sequence[StoredDataset], settings: Settings) -> str:
    """Tables beside images only describe them, and go unnamed."""
    images = [dataset for dataset in datasets if not dataset.is_table]
    names = [name for name in names if name not in {each.name for each in datasets if each.is_table and images}]
    parents = {_place(dataset) for dataset in images or datasets}
    title = listed(names) if settings.group_by else versus(names)
    if len(names) > 3 and len(parents) == 1 and all(parents):
        title = parents.pop()
    return (f"{title}, by {settings.group_by}" if settings.group_by else title)[: config.NAME_LENGTH]


def _place(dataset: StoredDataset) -> str:
    """Such as “watercolours / by_decade”. Viewers see it, so a path on this machine gives only its last folder."""
    is_dropped = not PurePath(dataset.parent_folder).anchor and dataset.parent_folder.count("/") == 1
    return (dataset.parent_folder.replace("/", " / ") if is_dropped else dataset.parent_name).strip()
