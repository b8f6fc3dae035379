"""Putting a comparison into the store."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dmmd_dash import config
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.comparison import Comparison
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.paths import checked_name
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import UnreadableError
from dmmd_dash.progress import Progress
from dmmd_dash.services.comparisons import COMPARE, PLAN, ComparisonService, Plan
from dmmd_dash.services.tasks import TaskService
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import new_id
from dmmd_dash.store.comparisons import ComparisonInput
from dmmd_dash.store.monitors import Monitor


class SavingService:
    def __init__(self, store: Store, comparisons: ComparisonService, tasks: TaskService) -> None:
        self._store, self._comparisons, self._tasks = store, comparisons, tasks

    def save_new(
        self,
        comparison: Comparison,
        title: str,
        settings: Settings,
        parts: Sequence[Dataset | Table],
        pool: Dataset | Table | None,
        progress: Progress,
    ) -> str:
        """Save one that was made in Python. What it was made from becomes datasets, as if that had been uploaded."""
        store, title, inputs = self._store, checked_name(title), []
        for part in parts if pool is None else [*parts, pool]:
            upload = store.uploads.begin()
            if isinstance(part, Dataset):
                for done in store.uploads.adding_images(upload, part):
                    progress(f"Saving {part.name}", done, part.size)
            (dataset,) = store.datasets.get(store.uploads.finish(upload, [part]))
            inputs.append(ComparisonInput.of(dataset, part.name, is_pool=part is pool))
        id_ = store.comparisons.create(title, settings, inputs)
        try:
            self.save_analysis(id_, comparison.analysis, progress)
            for run in comparison.runs:
                store.record_run(id_, run.task, run.parameters, run.load_artifact())
        except BaseException:
            store.comparisons.delete(id_)
            raise
        store.jobs.record_done(new_id(), COMPARE, PLAN.dump(Plan()), id_)
        self._tasks.queue_map(id_)
        return id_

    def save_for_monitor(
        self, monitor: Monitor, title: str, analysis: Analysis, models: list[Predictions], progress: Progress
    ) -> str:
        """Save a monitor's reference or batch. It is listed with the monitor alone, and gets a map only on request."""
        store, title = self._store, title[: config.NAME_LENGTH]
        id_ = store.comparisons.create(title, analysis.result.settings, [], credit=monitor.credit, monitor=monitor.id)
        store.comparisons.keep_images(id_, analysis.items.datasets, progress)
        self.save_analysis(id_, analysis, progress)
        self._tasks.attach(id_, models)
        store.jobs.record_done(new_id(), COMPARE, PLAN.dump(Plan()), id_)
        return id_

    def save_additions(self, comparison: Comparison, title: str) -> str:
        """Save the tests, predictions and other artifacts that an opened comparison has gained, and a new title."""
        id_ = self._comparisons.finished(str(comparison.id)).id
        if title != comparison.title:
            self._comparisons.rename(id_, title)
            comparison.title = checked_name(title)
        for place, run in enumerate(comparison.runs):
            if run.job is None:
                job = self._store.record_run(id_, run.task, run.parameters, run.load_artifact())
                comparison.runs[place] = replace(run, job=job)
        return id_

    def save_analysis(self, id_: str, analysis: Analysis, progress: Progress) -> None:
        """Write a comparison's files, and the thumbnails that its first views need."""
        result = analysis.result
        items = [*result.exemplars, *(criticism for dataset in result.datasets for criticism in dataset.criticisms)]
        pictures = list({item.picture for item in items if item.picture})

        def prepare(picture: str) -> None:
            with suppress(UnreadableError):  # It came with a vector of its own.
                self._store.files.thumbnail(picture, "small")

        for done, _ in enumerate(in_parallel(prepare, pictures)):
            progress("Preparing the pictures", done, len(pictures))
        self._store.results.save(id_, analysis)
