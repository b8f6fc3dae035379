"""Comparisons: a snapshot of named selections of items, with settings and editable notes."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, literal, select, update

from dmmd_dash.analysis.inputs.assembly import Assembly, Source, assemble
from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.data.items import File
from dmmd_dash.data.paths import checked_name
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.store.files import Files
from dmmd_dash.store.results import Results
from dmmd_dash.store.schema import comparisons, exemplar_names, items, members, selections
from dmmd_dash.store.sources import source


@dataclass(frozen=True)
class Comparison:
    id: str
    title: str
    created: float
    settings: Settings
    credit: str
    parent_id: str | None


@dataclass(frozen=True)
class Selection:
    name: str
    dataset_id: str | None
    """None once that dataset is deleted."""
    folder: str
    is_table: bool
    is_pool: bool = False

    @staticmethod
    def of(dataset: StoredDataset, name: str, *, is_pool: bool = False) -> "Selection":
        return Selection(name, dataset.id, dataset.folder, dataset.is_table, is_pool)


class Comparisons:
    def __init__(self, catalogue: Catalogue, files: Files, results: Results) -> None:
        self._catalogue = catalogue
        self._files = files
        self._results = results

    def create(
        self,
        title: str,
        settings: Settings,
        chosen: Sequence[Selection],
        *,
        credit: str = "",
        parent: str | None = None,
    ) -> str:
        """With a parent, that one's selections come first."""
        id_ = new_id()
        values = {"title": checked_name(title), "settings": asdict(settings), "credit": credit, "parent_id": parent}
        with self._catalogue.transaction() as connection:
            connection.execute(insert(comparisons).values(id=id_, created=time.time(), **values))
            for table in (selections, members) if parent else ():
                inherited = select(literal(id_), *list(table.c)[1:]).where(table.c.comparison_id == parent)
                connection.execute(insert(table).from_select(table.c.keys(), inherited))
            _snapshot(connection, id_, chosen)
        return id_

    def fill(self, id_: str, chosen: Sequence[Selection]) -> None:
        """Give its selections to a comparison that was created before its datasets."""
        with self._catalogue.transaction() as connection:
            _snapshot(connection, id_, chosen)

    def get(self, id_: str) -> Comparison | None:
        return next(map(_comparison, self._catalogue.rows(select(comparisons).where(comparisons.c.id == id_))), None)

    def newest(self, count: int, offset: int = 0) -> list[Comparison]:
        query = select(comparisons).order_by(comparisons.c.created.desc()).limit(count).offset(offset)
        return [_comparison(row) for row in self._catalogue.rows(query)]

    def selections(self, id_: str) -> list[Selection]:
        query = select(*selections.c["name", "dataset_id", "folder", "is_table", "is_pool"]).where(
            selections.c.comparison_id == id_
        )
        return [Selection(*row) for row in self._catalogue.rows(query.order_by(selections.c.position))]

    def data(self, comparison: Comparison) -> Assembly:
        """Its datasets, from the files as they were when it was made."""
        sources, pool = self.sources(comparison.id)
        return assemble(sources, comparison.settings, pool)

    def sources(self, id_: str) -> tuple[list[Source], Source | None]:
        compared, pool = [], None
        query = select(*members.c["path", "digest", "problem"]).where(members.c.comparison_id == id_)
        for position, each in enumerate(self.selections(id_)):
            files = (File(*row) for row in self._catalogue.rows(query.where(members.c.position == position)))
            found = source(each.name, each.folder, each.is_table, files, self._files)
            if each.is_pool:
                pool = found
            else:
                compared.append(found)
        return compared, pool

    def some_files(self, id_: str, count: int) -> list[str]:
        query = select(members.c.digest).where(members.c.comparison_id == id_, members.c.digest.is_not(None))
        return [row.digest for row in self._catalogue.rows(query.limit(count))]

    def holds(self, id_: str, digest: str) -> bool:
        query = select(members.c.path).where(members.c.digest == digest, members.c.comparison_id == id_)
        return bool(self._catalogue.rows(query.limit(1)))

    def rename(self, id_: str, title: str) -> None:
        self._catalogue.change(update(comparisons).where(comparisons.c.id == id_).values(title=checked_name(title)))

    def exemplar_names(self, id_: str) -> dict[int, str]:
        query = select(exemplar_names).where(exemplar_names.c.comparison_id == id_)
        return {row.exemplar: row.name for row in self._catalogue.rows(query)}

    def name_exemplar(self, id_: str, exemplar: int, name: str) -> None:
        """An empty name removes the one it has."""
        key = {"comparison_id": id_, "exemplar": exemplar}
        with self._catalogue.transaction() as connection:
            connection.execute(delete(exemplar_names).filter_by(**key))
            if name.strip():
                connection.execute(insert(exemplar_names).values(**key, name=checked_name(name)))

    def delete(self, id_: str) -> None:
        held = self._catalogue.rows(select(members.c.digest).where(members.c.comparison_id == id_))
        if self._catalogue.change(delete(comparisons).where(comparisons.c.id == id_)):
            self.discard_results(id_)
            self._files.free([row.digest for row in held])

    def discard_results(self, id_: str) -> None:
        with self._files.deleting() as allowed:
            if allowed:
                self._results.delete(id_)


def _snapshot(connection: Connection, id_: str, chosen: Sequence[Selection]) -> None:
    first = len(connection.execute(select(selections).where(selections.c.comparison_id == id_)).all())
    for position, selection in enumerate(chosen, first):
        connection.execute(insert(selections).values(comparison_id=id_, position=position, **asdict(selection)))
        copied = select(literal(id_), literal(position), *list(items.c)[1:])
        connection.execute(
            insert(members).from_select(members.c.keys(), copied.where(items.c.dataset_id == selection.dataset_id))
        )


def _comparison(row: Row[*tuple[Any, ...]]) -> Comparison:
    return Comparison(row.id, row.title, row.created, checked_settings(row.settings), row.credit, row.parent_id)
