"""Listing, previewing, renaming, merging and deleting stored datasets."""

from collections.abc import Sequence

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Skipped
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError, NotFoundError
from dmmd_dash.services.previews import Preview, preview
from dmmd_dash.store import Store
from dmmd_dash.store.datasets import StoredDataset


class DatasetService:
    def __init__(self, store: Store) -> None:
        self._store, self._datasets = store, store.datasets

    def existing(self, ids: Sequence[str]) -> list[StoredDataset]:
        """Return those of `ids` that exist, in the same order."""
        return self._datasets.get(ids)

    def get(self, ids: Sequence[str]) -> list[StoredDataset]:
        if len(datasets := self._datasets.get(ids)) < len(set(ids)):
            raise NotFoundError("There is no such dataset. It may have been deleted.")
        return datasets

    def newest(self, count: int, offset: int = 0) -> list[StoredDataset]:
        return self._datasets.newest(count, offset)

    def samples(self, dataset: StoredDataset, count: int) -> list[str]:
        """Return the digests of a few of its images."""
        return [] if dataset.is_table else self._datasets.samples(dataset.id, count)

    def skipped(self, id_: str, count: int) -> list[Skipped]:
        return self._datasets.skipped(id_, count)

    def used_by(self, id_: str) -> list[str]:
        """Return the titles of the comparisons made from it."""
        return self._datasets.used_by(id_)

    def thumbnail(self, id_: str, digest: str, size: str) -> bytes:
        if not self._datasets.holds(id_, digest):
            raise NotFoundError("There is no such picture.")
        return self._store.files.thumbnail(digest, size)

    def column_names(self, dataset: StoredDataset) -> list[str]:
        """List a table's columns; none for images, or for a table that cannot be read, of which the preview tells."""
        try:
            table = self._datasets.load(dataset, dataset.name) if dataset.is_table else None
        except InputError:
            return []
        return table.column_names if isinstance(table, Table) else []

    def preview(self, chosen: Sequence[StoredDataset], settings: Settings) -> Preview:
        return preview(self._store, chosen, settings)

    def rename(self, id_: str, name: str) -> None:
        self._datasets.rename(self.get([id_])[0].id, name)

    def merge(self, ids: Sequence[str], *, replace: bool = False) -> str:
        """Make one dataset of sub-folders that were taken for several, and return its id."""
        return self._datasets.merge([dataset.id for dataset in self.get(ids)], replace=replace)

    def delete(self, id_: str) -> None:
        self._datasets.delete(self.get([id_])[0].id)
