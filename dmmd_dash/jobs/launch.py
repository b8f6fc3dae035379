"""Making comparisons and setting the worker on them. Each function returns the new comparison's id."""

from collections.abc import Sequence

from dmmd_dash import limits
from dmmd_dash.analysis.pipeline import check_names
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.errors import InputError
from dmmd_dash.examples import Example
from dmmd_dash.ingest.paths import distinct_names
from dmmd_dash.jobs.kinds import COMPARE
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import Selection
from dmmd_dash.store.datasets import StoredDataset


class Launcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue = Queue(store)

    def compare(self, datasets: Sequence[StoredDataset], settings: Settings) -> str:
        names = distinct_names(dataset.name for dataset in datasets)
        check_names(names, settings)
        if empty := [dataset.name for dataset in datasets if not dataset.size]:
            raise InputError(f"“{empty[0]}” has no readable images. Leave it out.")
        chosen = [Selection(name, dataset.id) for name, dataset in zip(names, datasets, strict=True)]
        id_ = self._store.comparisons.create(_title(names, datasets), settings, chosen)
        self._queue.submit(id_, COMPARE)
        return id_

    def example(self, example: Example) -> str:
        id_ = self._store.comparisons.create(example.title, Settings(), [], credit=example.credit)
        self._queue.submit(id_, COMPARE, example=example.name)
        return id_

    def retry(self, comparison: str) -> str:
        job = self._store.jobs.latest(comparison, COMPARE)
        if job is None or job.state in ("failed", "cancelled"):
            self._queue.submit(comparison, COMPARE, **(job.parameters if job else {}))
        return comparison


def _title(names: Sequence[str], datasets: Sequence[StoredDataset]) -> str:
    if len(names) > 3:
        parents = {dataset.parent_folder.rpartition("/")[2].strip() for dataset in datasets}
        if len(parents) == 1 and all(parents):
            return parents.pop()[: limits.NAME_LENGTH]
        return f"{names[0]}, {names[1]} and {len(names) - 2} more"[: limits.NAME_LENGTH]
    return " vs ".join(names)[: limits.NAME_LENGTH]
