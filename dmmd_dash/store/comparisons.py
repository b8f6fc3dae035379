"""Comparisons: a snapshot of their datasets' files, with settings and editable notes."""

import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, literal, select, update

from dmmd_dash.analysis.settings import SETTINGS, Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.paths import DistinctPaths, checked_name
from dmmd_dash.data.tables.table import Table
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import slices
from dmmd_dash.store.catalogue import BATCH, Catalogue, new_id
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.files import FileRow, Files
from dmmd_dash.store.loading import load
from dmmd_dash.store.results import Results
from dmmd_dash.store.schema import comparison_files, comparison_inputs, comparisons, dataset_files, exemplar_names

_INPUT_COLUMNS = ("name", "dataset_id", "folder", "is_table", "is_pool")
# Every picture that is served asks these, and building a query takes longer than running it.
_BY_ID = select(comparisons).where(comparisons.c.id == bindparam("id"))
_HOLDING = select(comparison_files.c.path).filter_by(digest=bindparam("digest"), comparison_id=bindparam("id")).limit(1)


@dataclass(frozen=True)
class ComparisonRecord:
    """A comparison's row in the catalogue, which it has from the moment it is asked for."""

    id: str
    title: str
    created: float
    settings: Settings
    credit: str
    parent_id: str | None
    monitor_id: str | None = None
    """The monitor whose reference or batch it is."""


@dataclass(frozen=True)
class ComparisonInput:
    """One of the datasets or tables that a comparison was given."""

    name: str
    dataset_id: str | None
    """None once that dataset is deleted."""
    folder: str
    is_table: bool
    is_pool: bool = False

    @staticmethod
    def of(dataset: StoredDataset, name: str, *, is_pool: bool = False) -> "ComparisonInput":
        return ComparisonInput(name, dataset.id, dataset.folder, dataset.is_table, is_pool)


class Comparisons:
    def __init__(self, catalogue: Catalogue, files: Files, results: Results) -> None:
        self._catalogue = catalogue
        self._files = files
        self._results = results

    def create(
        self,
        title: str,
        settings: Settings,
        chosen: Sequence[ComparisonInput],
        *,
        credit: str = "",
        parent: str | None = None,
        monitor: str | None = None,
    ) -> str:
        """Record a comparison, and return its id. With a parent, that one's inputs come first."""
        id_ = new_id()
        values = {
            "title": checked_name(title),
            "settings": SETTINGS.dump(settings),
            "credit": credit,
            "parent_id": parent,
            "monitor_id": monitor,
        }
        with self._catalogue.transaction() as connection:
            connection.execute(insert(comparisons).values(id=id_, created=time.time(), **values))
            for table in (comparison_inputs, comparison_files) if parent else ():
                inherited = select(literal(id_), *list(table.c)[1:]).where(table.c.comparison_id == parent)
                connection.execute(insert(table).from_select(table.c.keys(), inherited))
            _snapshot(connection, id_, chosen)
        return id_

    def fill(self, id_: str, chosen: Sequence[ComparisonInput]) -> None:
        """Give its inputs to a comparison that was created before its datasets."""
        with self._catalogue.transaction() as connection:
            _snapshot(connection, id_, chosen)

    def keep_images(self, id_: str, datasets: Sequence[Dataset], progress: Progress) -> None:
        """Keep the images of a comparison that was given no stored datasets."""
        for position, dataset in enumerate(own for own in datasets if own.has_images):
            given = dict(
                zip(_INPUT_COLUMNS, astuple(ComparisonInput(dataset.name, None, dataset.folder, False)), strict=True)
            )
            self._catalogue.change(insert(comparison_inputs).values(comparison_id=id_, position=position, **given))
            paths = dict(zip(dataset.items["digest"].to_pylist(), dataset.paths(), strict=True))
            files = list(zip(map(DistinctPaths().add, paths.values()), paths, strict=True))
            for part in slices(len(files), BATCH):
                progress("Keeping the images", part.start, len(files))
                with self._files.held():
                    for digest in (digest for _, digest in files[part] if not self._files.has(digest)):
                        self._files.put(dataset.read(digest))
                    rows = [{"path": path, "digest": digest} for path, digest in files[part]]
                    with self._catalogue.transaction() as connection:
                        connection.execute(insert(comparison_files).values(comparison_id=id_, position=position), rows)

    def get(self, id_: str) -> ComparisonRecord | None:
        return next(map(_comparison, self._catalogue.rows(_BY_ID, {"id": id_})), None)

    def newest(self, count: int, offset: int = 0) -> list[ComparisonRecord]:
        """List those that belong to no monitor."""
        query = select(comparisons).filter_by(monitor_id=None).order_by(comparisons.c.created.desc())
        return [_comparison(row) for row in self._catalogue.rows(query.limit(count).offset(offset))]

    def inputs(self, id_: str) -> list[ComparisonInput]:
        query = select(*comparison_inputs.c[_INPUT_COLUMNS]).where(comparison_inputs.c.comparison_id == id_)
        return [ComparisonInput(*row) for row in self._catalogue.rows(query.order_by(comparison_inputs.c.position))]

    def load_inputs(self, id_: str, most: int | None = None) -> tuple[list[Dataset | Table], Dataset | Table | None]:
        """Load what it compares, and its pool if it has one, from the files as they were when it was made.

        With `most`, a dataset of images gives only so many, which are as good as random.
        """
        compared, pool, listed = [], None, comparison_files.c
        query = select(*listed["path", "digest", "problem"]).where(listed.comparison_id == id_)
        for position, given in enumerate(self.inputs(id_)):
            own = query.where(listed.position == position)
            if most and not given.is_table:
                own = own.where(listed.digest.is_not(None)).order_by(listed.digest).limit(most)
            rows = [FileRow(*row) for row in self._catalogue.rows(own)]
            part = load(given.name, given.folder, given.is_table, rows, self._files)
            if given.is_pool:
                pool = part
            else:
                compared.append(part)
        return compared, pool

    def some_files(self, id_: str, count: int) -> list[str]:
        query = select(comparison_files.c.digest).where(
            comparison_files.c.comparison_id == id_, comparison_files.c.digest.is_not(None)
        )
        return [row.digest for row in self._catalogue.rows(query.limit(count))]

    def holds(self, id_: str, digest: str) -> bool:
        return bool(self._catalogue.rows(_HOLDING, {"id": id_, "digest": digest}))

    def rename(self, id_: str, title: str) -> None:
        self._catalogue.change(update(comparisons).where(comparisons.c.id == id_).values(title=checked_name(title)))

    def exemplar_names(self, id_: str) -> dict[int, str]:
        query = select(exemplar_names).where(exemplar_names.c.comparison_id == id_)
        return {row.exemplar: row.name for row in self._catalogue.rows(query)}

    def name_exemplar(self, id_: str, exemplar: int, name: str) -> None:
        """Give an exemplar a name. An empty one removes the name that it has."""
        key = {"comparison_id": id_, "exemplar": exemplar}
        with self._catalogue.transaction() as connection:
            connection.execute(delete(exemplar_names).filter_by(**key))
            if name.strip():
                connection.execute(insert(exemplar_names).values(**key, name=checked_name(name)))

    def delete(self, id_: str) -> None:
        held = self._catalogue.rows(select(comparison_files.c.digest).where(comparison_files.c.comparison_id == id_))
        if self._catalogue.change(delete(comparisons).where(comparisons.c.id == id_)):
            self.discard_results(id_)
            self._files.free([row.digest for row in held])

    def discard_results(self, id_: str) -> None:
        with self._files.deleting() as allowed:
            if allowed:
                self._results.delete(id_)


def _snapshot(connection: Connection, id_: str, chosen: Sequence[ComparisonInput]) -> None:
    first = len(connection.execute(select(comparison_inputs).where(comparison_inputs.c.comparison_id == id_)).all())
    for position, given in enumerate(chosen, first):
        row = dict(zip(_INPUT_COLUMNS, astuple(given), strict=True))
        connection.execute(insert(comparison_inputs).values(comparison_id=id_, position=position, **row))
        copied = select(literal(id_), literal(position), *list(dataset_files.c)[1:])
        connection.execute(
            insert(comparison_files).from_select(
                comparison_files.c.keys(), copied.where(dataset_files.c.dataset_id == given.dataset_id)
            )
        )


def _comparison(row: Row[*tuple[Any, ...]]) -> ComparisonRecord:
    return ComparisonRecord(
        row.id, row.title, row.created, SETTINGS.load(row.settings), row.credit, row.parent_id, row.monitor_id
    )
