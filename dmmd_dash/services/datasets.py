"""Listing, previewing, renaming, merging and deleting stored datasets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dmmd_dash.analysis.inputs.assembly import assemble, with_vectors_found
from dmmd_dash.analysis.inputs.boxes import BoxRows
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.features import choose_features
from dmmd_dash.analysis.vectors.representation import check_all_mostly_read
from dmmd_dash.data.datasets import Skipped
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.tables.columns import Column
from dmmd_dash.data.tables.inference import typed_columns
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.errors import InputError, NotFoundError
from dmmd_dash.phrases import understood
from dmmd_dash.store import Store
from dmmd_dash.store.datasets import StoredDataset


@dataclass
class Preview:
    """What a comparison would make of some datasets, as far as it gets before anything is embedded."""

    has_images: bool = False
    tables: dict[str, Table] = field(default_factory=dict)
    """By dataset id."""
    columns: dict[str, Column] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why a column is not compared, by its key."""
    groups: dict[str, int] = field(default_factory=dict)
    """The sizes of the datasets that would be compared, by name."""
    understood: str = ""
    has_boxes: bool = False
    """Whether the tables hold boxes that could be the items."""
    notes: Sequence[str] = ()
    problem: str | None = None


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
        preview = Preview(has_images=not all(dataset.is_table for dataset in chosen))
        try:
            parts = []
            for dataset, name in zip(chosen, distinct_names(dataset.name for dataset in chosen), strict=True):
                parts.append(part := self._datasets.load(dataset, name))
                if isinstance(part, Table):
                    preview.tables[dataset.id] = table = with_vectors_found(part, settings)
                    columns = typed_columns(table, settings.column_types)
                    if preview.has_images and (boxes := BoxRows.of(columns)):
                        preview.has_boxes = preview.has_boxes or any(boxes.is_box)
                        columns = dict(boxes.columns) if table.made_from else columns
                    for key, column in columns.items():
                        if key not in preview.columns or column.question:
                            preview.columns[key] = column
            inputs = assemble(parts, settings)
            preview.notes, preview.groups = inputs.notes, {group.name: group.size for group in inputs.datasets}
            noun = inputs.datasets[0].noun
            preview.understood = understood(list(preview.groups.values()), noun, inputs.labels_from)
            check_all_mostly_read(inputs.datasets, settings)
            if all(group.is_plain_table for group in inputs.datasets):
                features = choose_features(inputs.datasets, settings)
                preview.left_out = {column_key(column.name): column.left_out for column in features if column.left_out}
        except InputError as error:
            preview.problem = str(error)
        return preview

    def rename(self, id_: str, name: str) -> None:
        self._datasets.rename(self.get([id_])[0].id, name)

    def merge(self, ids: Sequence[str], *, replace: bool = False) -> str:
        """Make one dataset of sub-folders that were taken for several, and return its id."""
        return self._datasets.merge([dataset.id for dataset in self.get(ids)], replace=replace)

    def delete(self, id_: str) -> None:
        self._datasets.delete(self.get([id_])[0].id)
