"""Files arrive in batches, and become datasets once all are there. An upload that breaks off can go on later."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from filelock import FileLock
from sqlalchemy import Connection, bindparam, delete, insert, literal, select, update
from sqlalchemy.exc import IntegrityError

from dmmd_dash import config
from dmmd_dash.data.archives import TOO_LARGE, Entry, archive_stem, check_totals, members
from dmmd_dash.data.images import problem_with
from dmmd_dash.data.paths import clean_path
from dmmd_dash.data.sorting import Part, may_be_table, sort_out
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import slices
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.datasets import Datasets, add_dataset
from dmmd_dash.store.files import Files
from dmmd_dash.store.schema import datasets, items

_BATCH_FILES, _BATCH_BYTES = 200, 16_000_000
_NO_IMAGE = "not an image"


class Uploads:
    def __init__(self, folder: Path, catalogue: Catalogue, files: Files, stored: Datasets) -> None:
        self._incoming = folder / "incoming"
        self._catalogue = catalogue
        self._files = files
        self._datasets = stored

    def begin(self, fingerprint: str = "", origin: str | None = None) -> str:
        """The unfinished upload of the files with this fingerprint, or else a new one."""
        same = select(datasets.c.id).where(datasets.c.staging, datasets.c.folder == fingerprint)
        for row in self._catalogue.rows(same) if fingerprint else ():
            return row.id
        id_ = new_id()
        values = {"id": id_, "name": "", "origin": origin or id_, "folder": fingerprint, "staging": True}
        self._catalogue.change(insert(datasets).values(**values, created=time.time(), is_table=False))
        return id_

    def received(self, upload: str) -> list[str]:
        return [row.path for row in self._catalogue.rows(select(items.c.path).where(items.c.dataset_id == upload))]

    def add(self, upload: str, entries: Iterable[Entry]) -> None:
        for _ in self.adding(upload, entries):
            pass

    def adding(self, upload: str, entries: Iterable[Entry]) -> Iterator[int]:
        """Yields the number of files so far. A path is only ever a name, and sending it again does no harm."""
        self._origin(upload)
        batch: list[Entry] = []
        size = 0
        for count, (name, content) in enumerate(entries, 1):
            check_totals("This upload", count)
            if path := clean_path(name):
                batch.append((path, _checked(path, content)))
                size += len(content)
            if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
                self._keep(upload, batch)
                batch, size = [], 0
                yield count
        self._keep(upload, batch)

    def append(self, upload: str, archive: str, offset: int, part: IO[bytes]) -> int:
        """Add a piece of an archive, if it is the next one. Returns how much of the archive is here."""
        path = self._archive(upload, archive)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file, FileLock(path.with_suffix(".lock")):
            if file.seek(0, os.SEEK_END) == offset:
                check_totals(archive, 0, offset)
                self._files.check_room()
                shutil.copyfileobj(part, file)
                file.flush()
                os.fsync(file.fileno())
            return file.tell()

    def unpacking(self, upload: str, archive: str) -> Iterator[int]:
        found = members(self._archive(upload, archive), archive)
        return self.adding(upload, ((f"{archive_stem(archive)}/{path}", content) for path, content in found))

    def finish(self, upload: str) -> list[str]:
        """Sort the files into datasets of images and tables, and return the ids of those."""
        self._origin(upload)
        listed = select(items.c.path, items.c.problem.is_(None)).where(items.c.dataset_id == upload)
        decodes: dict[str, bool] = dict(map(tuple, self._catalogue.rows(listed)))
        check_totals("This upload", len(decodes))
        return self._finish(upload, sort_out(decodes))

    def finish_as(self, upload: str, name: str, folder: str, is_table: bool) -> str:
        """Make one dataset of all the files."""
        paths = {path: path for path in self.received(upload)}
        return self._finish(upload, [Part(name=name, place=folder, is_table=is_table, paths=paths)])[0]

    def _finish(self, upload: str, found: Iterable[Part]) -> list[str]:
        origin, now = self._origin(upload), time.time()
        # Ids that sort like the folders keep an upload's datasets in order in every list.
        parts = {f"{upload}{position:07}": part for position, part in enumerate(found)}
        with self._catalogue.transaction() as connection:
            self._origin(upload)
            for id_, part in parts.items():
                add_dataset(connection, id_, origin, part.place, name=part.name, is_table=part.is_table, created=now)
                _copy_items(connection, upload, id_, part)
            strays = connection.execute(select(items.c.digest).where(items.c.dataset_id == upload)).scalars().all()
            connection.execute(delete(datasets).where(datasets.c.id == upload))
        self._files.free(strays)
        shutil.rmtree(self._incoming / upload, ignore_errors=True)
        return list(parts)

    def forget_abandoned(self) -> None:
        old = select(datasets.c.id).where(
            datasets.c.staging, datasets.c.created < time.time() - config.UNFINISHED_UPLOAD_DAYS * 86_400
        )
        for row in self._catalogue.rows(old):
            self._datasets.delete(row.id)
            shutil.rmtree(self._incoming / row.id, ignore_errors=True)

    def _keep(self, upload: str, batch: list[Entry]) -> None:
        with self._files.held():
            rows = [self._row(path, content) for path, content in batch]
            with suppress(IntegrityError), self._catalogue.transaction() as connection:
                if rows:
                    connection.execute(self._catalogue.insert_new(items).values(dataset_id=upload), rows)
                return
        # The upload was finished or deleted while this batch was on its way.
        self._files.free([row["digest"] for row in rows])
        self._origin(upload)

    def _row(self, path: str, content: bytes | str) -> dict[str, str | None]:
        if isinstance(content, str):
            return {"path": path, "digest": None, "problem": content}
        # Whether a table is wanted is only known at the end.
        return {"path": path, "digest": self._files.put(content), "problem": _NO_IMAGE if may_be_table(path) else None}

    def _archive(self, upload: str, name: str) -> Path:
        self._origin(upload)
        return self._incoming / upload / hashlib.sha256(name.encode()).hexdigest()

    def _origin(self, upload: str) -> str:
        found = self._catalogue.rows(select(datasets.c.origin).where(datasets.c.id == upload, datasets.c.staging))
        if not found:
            raise InputError("This upload has ended. Drop the folders again.")
        return str(found[0].origin)


def _copy_items(connection: Connection, upload: str, dataset: str, part: Part) -> None:
    new_path = bindparam("new", type_=items.c.path.type)
    copy = select(literal(dataset), new_path, items.c.digest, items.c.problem)
    copy = copy.where(items.c.dataset_id == upload, items.c.path == bindparam("old"))
    paths = list(part.paths.items())
    for some in slices(len(paths), 5000):
        pairs = [{"old": old, "new": new} for old, new in paths[some]]
        connection.execute(insert(items).from_select(items.c.keys(), copy), pairs)
    # A possible table, which has both content and a problem, is now either wanted or skipped for good.
    undecided = items.c.dataset_id == dataset, items.c.digest.is_not(None), items.c.problem.is_not(None)
    connection.execute(update(items).where(*undecided).values({"problem" if part.is_table else "digest": None}))


def _checked(path: str, content: bytes | str) -> bytes | str:
    if isinstance(content, str) or len(content) > config.BYTES_PER_FILE:
        return content if isinstance(content, str) else TOO_LARGE
    return content if may_be_table(path) else problem_with(content) or content
