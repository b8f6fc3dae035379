"""Starting, listing, naming and deleting comparisons. Whatever starts one returns its id."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

from dmmd_dash import config
from dmmd_dash.analysis.inputs.assembly import check_names
from dmmd_dash.analysis.inputs.grouping import parse_group_by
from dmmd_dash.analysis.models.predictions import latest
from dmmd_dash.analysis.reference import settings_for_extension
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.result_format import load_result
from dmmd_dash.analysis.settings import SETTINGS, Settings, checked_settings
from dmmd_dash.analysis.tasks import classifiers, describe, fairness, two_sample
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.errors import DamagedError, InputError, NotFoundError
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.phrases import counted, listed
from dmmd_dash.render.words import versus
from dmmd_dash.serialisation import Schema
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import ComparisonInput, ComparisonRecord
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.jobs import Job, Lane
from dmmd_dash.store.results import inherited_by

INHERITED_MODELS, INHERITED_NAMES = "models", "names"
"""Where a comparison keeps its parent's models and exemplars' names, until it has numbered its own items."""
NAMES = Schema(list[tuple[int, str]], {})
COMPARE = "compare"
"""The task of the job that makes a comparison."""
_MANY_FILES, _MANY_BYTES, _MANY_ITEMS = 2_500, 100_000_000, 50_000
OF_EXAMPLES = Settings(precision="int8")
"""Their vectors are shipped in that precision."""
FIRST_LOOK = "first_look"
"""Its key in the outcome of the job, until that is done."""


@dataclass(frozen=True)
class Plan:
    """The parameters of that job."""

    recipe: Literal["fresh", "extend", "resize", "test", "fairness"] = "fresh"
    example: str | None = None
    """A bundled example to import first."""
    job: str | None = None
    """The parent's job whose learned kernel or fair features it builds on."""
    level: int = 0


PLAN = Schema(Plan, {Plan: "start=recipe example job level"})


class ComparisonService:
    def __init__(self, store: Store, queue: Queue) -> None:
        self._store, self._queue = store, queue

    def start(
        self,
        datasets: Sequence[StoredDataset],
        settings: Settings,
        pool: str | None = None,
        candidates: Sequence[str] = (),
        reference: str | None = None,
        generated: Sequence[str] = (),
    ) -> str:
        """Compare stored datasets. `pool`, `candidates`, `reference` and `generated` are the ids of some of them."""
        if settings.encoder not in BUILT_IN:  # A browser has no business naming a file on the server.
            raise InputError(f"Choose one of the encoders {', '.join(BUILT_IN)}.")
        if not {*candidates, *([pool] if pool else [])} <= {dataset.id for dataset in datasets}:
            raise InputError("The exemplars must come from datasets that are in the comparison.")
        inputs = _inputs(datasets, [], pool)
        compared = [given for given in inputs if not given.is_pool]
        if candidates:
            settings = replace(settings, candidates=tuple(own.name for own in compared if own.dataset_id in candidates))
        names = [given.name for given in compared]
        if reference:
            if not (named := [given.name for given in compared if given.dataset_id == reference]):
                raise InputError("The reference must be one of the datasets that are compared.")
            settings = replace(settings, reference=named[0])
        if generated:
            if not set(generated) <= {given.dataset_id for given in compared}:
                raise InputError("A generated dataset must be one of those that are compared.")
            settings = replace(settings, generated=tuple(own.name for own in compared if own.dataset_id in generated))
        if not settings.group_by:
            check_names(names, settings)
        id_ = self._store.comparisons.create(_title(names, datasets, settings), settings, inputs)
        return self._launch(id_, Plan(), self._lane_by_files(id_))

    def start_example(self, name: str) -> str:
        if name not in EXAMPLES:
            raise InputError(f"There is no example “{name}”. Choose one of: {', '.join(EXAMPLES)}.")
        id_ = self._store.comparisons.create(EXAMPLES[name].title, OF_EXAMPLES, [], credit=EXAMPLES[name].credit)
        return self._launch(id_, Plan(example=name), "short")

    def extend(self, parent: str, datasets: Sequence[StoredDataset]) -> str:
        record = self.finished(parent)
        added = _inputs(datasets, [given.name for given in self.inputs(parent)])
        settings = settings_for_extension(self._store.results.load(parent))
        id_ = self._child(record, f"+ {listed([given.name for given in added])}", settings, added)
        results, schema = self._store.results, classifiers.TASK.artifact
        jobs = (job for job in self._store.jobs.finished(parent) if job.task == classifiers.TASK.name)
        models = latest(model for job in jobs for model in results.artifact(parent, job.id, schema))
        results.save_artifact(inherited_by(id_), INHERITED_MODELS, schema, [own for own in models if own.classes])
        return self._launch(id_, Plan("extend"), self._lane_by_files(id_))

    def resize(self, parent: str, exemplars: int) -> str:
        record, results = self.finished(parent), self._store.results
        settings = checked_settings(SETTINGS.dump(record.settings) | {"exemplars": exemplars})
        id_ = self._child(record, f"· {counted(exemplars, 'exemplar')}", settings, [])
        for job in self._store.jobs.finished(parent):
            if job.task == classifiers.TASK.name:  # The items are the same, and so is what a model says of them.
                models = results.artifact(parent, job.id, classifiers.TASK.artifact)
                self._store.record_run(id_, classifiers.TASK, classifiers.TASK.parameters.load(job.parameters), models)
        return self._launch(id_, Plan("resize"), self._lane_by_items(parent))

    def derive(self, parent: str, job_id: str, level: int = 0) -> str:
        """Compare by what a finished job has learnt: a test's kernel, or fair features at a `level` of their weight."""
        record, job = self.finished(parent), self._store.jobs.get(job_id)
        task = job.task if job and job.comparison_id == parent and job.state == "done" else None
        if task == two_sample.TASK.name:
            suffix, plan = "· by a learned kernel", Plan("test", job=job_id)
        elif task == fairness.TASK.name and 0 <= level < len(fairness.MULTIPLES):
            suffix, plan = "· by fair features", Plan("fairness", job=job_id, level=level)
        else:
            raise InputError("There is nothing learnt to compare by.")
        return self._launch(self._child(record, suffix, record.settings, [], job_id), plan, self._lane_by_items(parent))

    def retry(self, id_: str) -> None:
        """Start again a comparison that failed or was cancelled."""
        if (job := self.job(self.record(id_).id)) is None:
            # The server stopped while making it, and only its job would have known what it was to be.
            raise InputError("This comparison was never fully set up. Delete it, and make it again.")
        self._queue.request(COMPARE, job.parameters, id_, job.lane)

    def record(self, id_: str) -> ComparisonRecord:
        if (record := self._store.comparisons.get(id_)) is None:
            raise NotFoundError("There is no such comparison. It may have been deleted.")
        return record

    def finished(self, id_: str) -> ComparisonRecord:
        """Return a comparison's record, or raise if it has no result yet."""
        record, job = self.record(id_), self.job(id_)
        if job is None or job.state != "done":
            raise NotFoundError("This comparison is not finished.")
        return record

    def with_its_words(self, id_: str, settings: Settings) -> Settings:
        """Ask for words in what is made from a comparison, if that was described after it was made."""
        for job in self._store.jobs.finished(id_):
            if job.task == describe.TASK.name:
                vocabulary = describe.TASK.parameters.load(job.parameters).vocabulary
                settings = replace(settings, describe=True, vocabulary=vocabulary)
        return settings

    def job(self, id_: str) -> Job | None:
        return self._store.jobs.latest(id_, COMPARE)

    def first_look(self, id_: str) -> Result | None:
        """Return the provisional summary of a comparison that is being computed, if there is one yet."""
        job = self.job(id_)
        return load_result(job.outcome[FIRST_LOOK]) if job and job.outcome and FIRST_LOOK in job.outcome else None

    def settings_as_used(self, record: ComparisonRecord) -> Settings:
        """Return a comparison's settings with the precision that it got, so that what is made like it gets that too."""
        with suppress(DamagedError):  # It is not finished.
            if self.result(record.id).precision == "full":
                return replace(record.settings, precision="full")
        return record.settings

    def result(self, id_: str) -> Result:
        """Read only the result of a finished comparison, which is quicker than opening it."""
        return self._store.results.load(id_)

    def inputs(self, id_: str) -> list[ComparisonInput]:
        return self._store.comparisons.inputs(id_)

    def newest(self, count: int, offset: int = 0) -> list[ComparisonRecord]:
        return self._store.comparisons.newest(count, offset)

    def thumbnail(self, id_: str, picture: str, size: str) -> bytes:
        """Return one of the comparison's own pictures as WebP."""
        if not self._store.comparisons.holds(id_, picture.partition("@")[0]):
            raise NotFoundError("There is no such picture.")
        return self._store.files.thumbnail(picture, size)

    def rename(self, id_: str, title: str) -> None:
        self._store.comparisons.rename(self.record(id_).id, title)

    def name_exemplar(self, id_: str, exemplar: int, name: str) -> None:
        """Give an exemplar a name. An empty one removes the name that it has."""
        if not 0 <= exemplar < len(self.result(self.finished(id_).id).exemplars):
            raise NotFoundError("There is no such exemplar.")
        self._store.comparisons.name_exemplar(id_, exemplar, name)

    def delete(self, id_: str) -> None:
        if self.record(id_).monitor_id:
            raise InputError("This comparison belongs to a monitor, and is deleted with it.")
        self._store.comparisons.delete(id_)

    def _launch(self, id_: str, plan: Plan, lane: Lane) -> str:
        self._queue.request(COMPARE, PLAN.dump(plan), id_, lane)
        return id_

    def _lane_by_files(self, id_: str) -> Lane:
        digests = self._store.comparisons.some_files(id_, _MANY_FILES + 1)
        try:
            is_long = len(digests) > _MANY_FILES or sum(map(self._store.files.size, digests)) > _MANY_BYTES
        except OSError:
            return "short"  # It will soon say what is missing.
        return "long" if is_long else "short"

    def _lane_by_items(self, parent: str) -> Lane:
        return "long" if sum(dataset.size for dataset in self.result(parent).datasets) > _MANY_ITEMS else "short"

    def _child(
        self,
        parent: ComparisonRecord,
        suffix: str,
        settings: Settings,
        added: Sequence[ComparisonInput],
        job: str | None = None,
    ) -> str:
        if parent.monitor_id:
            raise InputError("This comparison belongs to a monitor, so no other can be made from it.")
        # A child of a child replaces the suffix, or following production would lengthen the title every week.
        stem = parent.title.partition(f" {suffix[0]} ")[0] if parent.parent_id else parent.title
        title = f"{stem} {suffix}"[: config.NAME_LENGTH]
        settings = self.with_its_words(parent.id, settings)
        id_ = self._store.comparisons.create(title, settings, added, credit=parent.credit, parent=parent.id)
        self._store.results.inherit(id_, parent.id, job)
        names = list(self._store.comparisons.exemplar_names(parent.id).items())
        self._store.results.save_artifact(inherited_by(id_), INHERITED_NAMES, NAMES, names)
        return id_


def _inputs(datasets: Sequence[StoredDataset], taken: list[str], pool: str | None = None) -> list[ComparisonInput]:
    if not datasets:
        raise InputError("Choose at least one dataset.")
    if empty := [dataset.name for dataset in datasets if not dataset.size]:
        raise InputError(f"“{empty[0]}” has no readable images. Leave it out.")
    names = distinct_names([*taken, *(dataset.name for dataset in datasets)])[len(taken) :]
    return [
        ComparisonInput.of(dataset, name, is_pool=dataset.id == pool)
        for name, dataset in zip(names, datasets, strict=True)
    ]


def _title(names: Sequence[str], datasets: Sequence[StoredDataset], settings: Settings) -> str:
    """Title a comparison. Tables beside images only describe them, and go unnamed."""
    images = [dataset for dataset in datasets if not dataset.is_table]
    metadata = {dataset.name for dataset in datasets if dataset.is_table and images}
    names = [name for name in names if name not in metadata] or names
    parents = {_place(dataset) for dataset in images or datasets}
    title = listed(names) if settings.group_by else versus(names)
    if len(names) > 3 and len(parents) == 1 and all(parents):
        title = parents.pop()
    column, unit = parse_group_by(settings.group_by or "")
    by = column if unit is None else unit if column.lower() in ("date", "exif", "year") else f"{unit} of {column}"
    return (f"{title}, by {by}" if settings.is_split else title)[: config.NAME_LENGTH]


def _place(dataset: StoredDataset) -> str:
    """Say where a dataset lay, as in “art / by_decade”. Viewers see it, so a server's path gives only its end."""
    is_dropped = not PurePath(dataset.parent_folder).anchor and dataset.parent_folder.count("/") == 1
    return (dataset.parent_folder.replace("/", " / ") if is_dropped else dataset.parent_name).strip()
