"""Datasets that are kept for use in comparisons."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, delete, func, insert, literal, select, update

from dmmd_dash import config
from dmmd_dash.data.datasets import Dataset, Skipped
from dmmd_dash.data.paths import checked_name
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.files import FileRow, Files
from dmmd_dash.store.loading import load
from dmmd_dash.store.schema import comparison_inputs, comparisons, dataset_files, datasets


@dataclass(frozen=True)
class StoredDataset:
    id: str
    name: str
    created: float
    origin: str
    folder: str
    is_table: bool
    size: int
    skipped: int

    @property
    def parent_folder(self) -> str:
        return self.folder.rpartition("/")[0]

    @property
    def parent_name(self) -> str:
        return self.parent_folder.rpartition("/")[2]


class Datasets:
    def __init__(self, catalogue: Catalogue, files: Files) -> None:
        self._catalogue = catalogue
        self._files = files

    def get(self, ids: Sequence[str]) -> list[StoredDataset]:
        """Return those of `ids` that exist, in the same order."""
        found = {dataset.id: dataset for dataset in self._listed(_LISTING.where(datasets.c.id.in_(ids)))}
        return [found[id_] for id_ in dict.fromkeys(ids) if id_ in found]

    def newest(self, count: int, offset: int = 0) -> list[StoredDataset]:
        return self._listed(_LISTING.order_by(datasets.c.created.desc(), datasets.c.id).limit(count).offset(offset))

    def of_origin(self, origin: str) -> list[StoredDataset]:
        return self._listed(_LISTING.where(datasets.c.origin == origin).order_by(datasets.c.id))

    def load(self, dataset: StoredDataset, name: str) -> Dataset | Table:
        return load(name, dataset.folder, dataset.is_table, self.file_rows(dataset.id), self._files)

    def file_rows(self, id_: str) -> list[FileRow]:
        query = select(*dataset_files.c["path", "digest", "problem"]).where(dataset_files.c.dataset_id == id_)
        return [FileRow(*row) for row in self._catalogue.rows(query)]

    def samples(self, id_: str, count: int) -> list[str]:
        """Return the digests of some of its images. Digests are as good as random."""
        query = select(dataset_files.c.digest).where(
            dataset_files.c.dataset_id == id_, dataset_files.c.digest.is_not(None)
        )
        return [
            row.digest for row in self._catalogue.rows(query.distinct().order_by(dataset_files.c.digest).limit(count))
        ]

    def skipped(self, id_: str, count: int) -> list[Skipped]:
        query = select(dataset_files.c.path, dataset_files.c.problem).where(
            dataset_files.c.dataset_id == id_, dataset_files.c.digest.is_(None)
        )
        rarest_first = func.count().over(partition_by=dataset_files.c.problem), dataset_files.c.path
        return [Skipped(*row) for row in self._catalogue.rows(query.order_by(*rarest_first).limit(count))]

    def holds(self, id_: str, digest: str) -> bool:
        query = select(dataset_files.c.path).where(dataset_files.c.dataset_id == id_, dataset_files.c.digest == digest)
        return bool(self._catalogue.rows(query.limit(1)))

    def used_by(self, id_: str) -> list[str]:
        """Return the titles of the comparisons made from it."""
        query = select(comparisons.c.title).join(comparison_inputs).where(comparison_inputs.c.dataset_id == id_)
        return [row.title for row in self._catalogue.rows(query)]

    def rename(self, id_: str, name: str) -> None:
        self._catalogue.change(update(datasets).where(datasets.c.id == id_).values(name=checked_name(name)))

    def delete(self, id_: str) -> None:
        digests = [
            row.digest
            for row in self._catalogue.rows(select(dataset_files.c.digest).where(dataset_files.c.dataset_id == id_))
        ]
        self._catalogue.change(delete(datasets).where(datasets.c.id == id_))
        self._files.free(digests)

    def merge(self, ids: Sequence[str], *, replace: bool = False) -> str:
        """Make one dataset of sub-folders that were taken for several. They become its labels.

        With `replace`, those go that no comparison has used.
        """
        parts = self.get(ids)
        if any(part.is_table for part in parts) or len({(part.origin, part.parent_folder) for part in parts}) != 1:
            raise InputError("Only sub-folders of one folder can be joined.")
        with self._catalogue.transaction() as connection:
            whole = new_id()
            add_dataset(connection, whole, f"{parts[0].origin}/joined", parts[0].parent_folder)
            for part in parts:
                own = dataset_files.c
                prefix = (
                    part.name
                    if sum(other.folder == part.folder for other in parts) > 1
                    else part.folder.rpartition("/")[2]
                )
                copied = select(literal(whole), f"{prefix}/" + own.path, own.digest, own.problem)
                connection.execute(
                    insert(dataset_files).from_select(own.keys(), copied.where(own.dataset_id == part.id))
                )
                if replace and not connection.execute(select(comparison_inputs).filter_by(dataset_id=part.id)).first():
                    connection.execute(delete(datasets).where(datasets.c.id == part.id))
        return whole

    def _listed(self, query: Select[*tuple[Any, ...]]) -> list[StoredDataset]:
        return [StoredDataset(*row) for row in self._catalogue.rows(query)]


def add_dataset(
    connection: Connection,
    id_: str,
    origin: str,
    folder: str,
    *,
    name: str = "",
    is_table: bool = False,
    created: float | None = None,
) -> None:
    name = (name or folder.rpartition("/")[2]).strip()[: config.NAME_LENGTH - 10] or "images"
    values = {"id": id_, "name": name, "origin": origin, "folder": folder, "staging": False, "is_table": is_table}
    connection.execute(insert(datasets).values(**values, created=created or time.time()))


_LISTING: Select[*tuple[Any, ...]] = select(
    *datasets.c["id", "name", "created", "origin", "folder", "is_table"],
    select(func.count(dataset_files.c.digest)).where(dataset_files.c.dataset_id == datasets.c.id).scalar_subquery(),
    select(func.count(dataset_files.c.problem)).where(dataset_files.c.dataset_id == datasets.c.id).scalar_subquery(),
).where(~datasets.c.staging)
