"""Files arrive in batches, and become datasets once all are there. An upload that breaks off can go on later."""

import hashlib
import os
import posixpath
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from filelock import FileLock
from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from dmmd_dash import config
from dmmd_dash.data.containers import may_be_container
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.files import File, check_totals
from dmmd_dash.data.formats.arrow import write_table
from dmmd_dash.data.paths import clean_path, numbered_path
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError, UnreadableError
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.datasets import Datasets, add_dataset
from dmmd_dash.store.files import FileRow, Files
from dmmd_dash.store.schema import dataset_files, datasets

_BATCH_FILES, _BATCH_BYTES = 200, 16_000_000
_CONVERTED = ".tables/"
"""Where an upload holds its tables once they are Arrow, and unpacked images. No path that is sent starts with a dot."""


class Uploads:
    def __init__(self, folder: Path, catalogue: Catalogue, files: Files, stored: Datasets) -> None:
        self._incoming = folder / "incoming"
        self._catalogue = catalogue
        self._files = files
        self._datasets = stored

    def begin(self, fingerprint: str = "", origin: str | None = None) -> str:
        """Return the unfinished upload of the files with this fingerprint, or else a new one."""
        same = select(datasets.c.id).where(datasets.c.staging, datasets.c.folder == fingerprint)
        for row in self._catalogue.rows(same) if fingerprint else ():
            return row.id
        id_ = new_id()
        values = {"id": id_, "name": "", "origin": origin or id_, "folder": fingerprint, "staging": True}
        self._catalogue.change(insert(datasets).values(**values, created=time.time(), is_table=False))
        return id_

    def received(self, upload: str) -> list[FileRow]:
        return [row for row in self._datasets.file_rows(upload) if not row.path.startswith(_CONVERTED)]

    def files(self, upload: str) -> list[File]:
        self.origin(upload)
        rows = self.received(upload)
        check_totals("This upload", len(rows))
        return list(map(self._files.file, rows))

    def add(self, upload: str, files: Iterable[File]) -> None:
        for _ in self.adding(upload, files):
            pass

    def adding(self, upload: str, files: Iterable[File]) -> Iterator[int]:
        """Keep files, yielding their number so far. A path is only ever a name, and sending it again does no harm."""
        return self._adding(upload, (replace(file, path=path) for file in files if (path := clean_path(file.path))))

    def adding_images(self, upload: str, dataset: Dataset) -> Iterator[int]:
        """Keep those of a dataset's images that the upload lacks, as it does any that lay in an archive or a table."""
        files = dataset.files(but={row.digest for row in self._datasets.file_rows(upload)})
        return self._adding(upload, (replace(file, path=_CONVERTED + file.path) for file in files))

    def _adding(self, upload: str, files: Iterable[File]) -> Iterator[int]:
        self.origin(upload)
        batch, size = list[File](), 0
        for count, file in enumerate(files, 1):
            check_totals("This upload", count)
            if file.size > config.BYTES_PER_FILE and may_be_container(file.path):
                self._keep_large(upload, file)
                continue
            batch.append(_in_memory(file))
            size += batch[-1].size
            if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
                self._keep(upload, batch)
                batch, size = [], 0
                yield count
        self._keep(upload, batch)

    def append(self, upload: str, archive: str, offset: int, piece: IO[bytes]) -> int:
        """Add a piece of an archive, if it is the next one. Returns how much of the archive is here."""
        path = self._archive_path(upload, archive)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file, FileLock(path.with_suffix(".lock")):
            if file.seek(0, os.SEEK_END) == offset:
                check_totals(archive, 0, offset)
                self._files.check_room()
                shutil.copyfileobj(piece, file)
                file.flush()
                os.fsync(file.fileno())
            return file.tell()

    def archive(self, upload: str, name: str) -> File:
        """Return an archive whose pieces were appended."""
        path = self._archive_path(upload, name)
        return File.on_disk(name, path, path.stat().st_size if path.exists() else 0)

    def finish(self, upload: str, parts: Sequence[Dataset | Table]) -> list[str]:
        """Make a dataset of each part, whose images must be among the upload's files, and return their ids."""
        origin, now = self.origin(upload), time.time()
        # Ids that sort like the folders keep an upload's datasets in order in every list.
        by_id = {f"{upload}{position:07}": part for position, part in enumerate(parts)}
        rows = {id_: self._rows_of(upload, part) for id_, part in by_id.items()}
        staged = {row.digest for row in self._datasets.file_rows(upload)}
        for id_, own in rows.items():
            if lost := [row.path for row in own if row.digest and row.digest not in staged]:
                raise InputError(f"{by_id[id_].name}/{lost[0]} has changed or gone since it was read. Start again.")
        with self._catalogue.transaction() as connection:
            twins = self._twins(parts, list(rows.values())) if origin == upload else []
            self.origin(upload)
            if twins:  # Under the new origin, by which the import finds them.
                connection.execute(update(datasets).where(datasets.c.id.in_(twins)).values(origin=origin, created=now))
            for id_, part in () if twins else by_id.items():
                is_table = isinstance(part, Table)
                add_dataset(connection, id_, origin, _place(part), name=part.name, is_table=is_table, created=now)
                _insert(connection, id_, rows[id_])
            connection.execute(delete(datasets).where(datasets.c.id == upload))
        self._files.free(staged - {row.digest for own in rows.values() for row in own})
        shutil.rmtree(self._incoming / upload, ignore_errors=True)
        return twins or list(by_id)

    def _twins(self, parts: Sequence[Dataset | Table], rows: Sequence[Sequence[FileRow]]) -> list[str]:
        """Return the datasets that an earlier upload of the very same files gave, if all are still there."""
        places = [_place(part) for part in parts]
        like = select(datasets.c.origin).where(datasets.c.folder == places[0], ~datasets.c.staging).distinct()
        for (origin,) in self._catalogue.rows(like) if places[0] else ():
            earlier = self._datasets.of_origin(origin) if origin.isalnum() else []  # Not an example's, nor joined ones.
            if [own.folder for own in earlier] == places and all(
                {*self._datasets.file_rows(own.id)} == {*new} for own, new in zip(earlier, rows, strict=True)
            ):
                return [own.id for own in earlier]
        return []

    def origin(self, upload: str) -> str:
        """Return what the upload's datasets will be marked with, or raise if it has ended."""
        for row in self._catalogue.rows(select(datasets.c.origin).where(datasets.c.id == upload, datasets.c.staging)):
            return str(row.origin)
        raise InputError("This upload has ended. Drop the folders again.")

    def forget_abandoned(self) -> None:
        cutoff = time.time() - config.UNFINISHED_UPLOAD_DAYS * 86_400
        for row in self._catalogue.rows(select(datasets.c.id).where(datasets.c.staging, datasets.c.created < cutoff)):
            self.discard(row.id)

    def discard(self, upload: str) -> None:
        """Delete an upload, unless it has ended."""
        if self._catalogue.rows(select(datasets.c.id).filter_by(id=upload, staging=True)):
            self._datasets.delete(upload)
            shutil.rmtree(self._incoming / upload, ignore_errors=True)

    def _rows_of(self, upload: str, part: Dataset | Table) -> list[FileRow]:
        """List a dataset's files. A table is stored now, as Arrow."""
        if isinstance(part, Dataset):
            images = map(FileRow, part.paths(), part.items["digest"].to_pylist())
            return [*images, *(FileRow(file.path, None, file.reason) for file in part.skipped)]
        with self._files.held():
            digest = self._files.put_written(partial(write_table, part))
            self._record(upload, [FileRow(_CONVERTED + digest, digest)])
        return [FileRow("table.arrow", digest)]

    def _keep(self, upload: str, batch: Sequence[File]) -> None:
        with self._files.held():
            rows = [
                FileRow(file.path, None if file.problem else self._files.put(file.read()), file.problem)
                for file in batch
            ]
            if self._record(upload, rows):
                return
        self._files.free([row.digest for row in rows])
        self.origin(upload)

    def _keep_large(self, upload: str, file: File) -> None:
        check_totals(file.name, 0, file.size)
        with file.open() as stream, self._files.held():
            self._record(upload, [FileRow(file.path, self._files.put_written(partial(shutil.copyfileobj, stream)))])

    def _record(self, upload: str, rows: Sequence[FileRow]) -> bool:
        """Returns False if the upload was finished or deleted while these were on their way."""
        with suppress(IntegrityError), self._catalogue.transaction() as connection:
            _insert(connection, upload, _new_rows(connection, upload, rows))
            return True
        return False

    def _archive_path(self, upload: str, name: str) -> Path:
        self.origin(upload)
        return self._incoming / upload / hashlib.sha256(name.encode()).hexdigest()


def _place(part: Dataset | Table) -> str:
    return posixpath.join(part.folder, posixpath.basename(part.name)) if isinstance(part, Table) else part.folder


def _in_memory(file: File) -> File:
    """Read a file now, outside the store's lock."""
    try:
        return File.of_bytes(file.path, file.read())
    except UnreadableError as error:
        return File.unreadable(file.path, str(error))


def _new_rows(connection: Connection, upload: str, rows: Sequence[FileRow]) -> list[FileRow]:
    """Pass over files that were sent before. Other content under a path that is taken gets a numbered one."""

    def digests_at(paths: list[str]) -> dict[str, str | None]:
        query = select(*dataset_files.c["path", "digest"]).where(dataset_files.c.dataset_id == upload)
        return {row.path: row.digest for row in connection.execute(query.where(dataset_files.c.path.in_(paths)))}

    taken, new = digests_at([row.path for row in rows]), []
    for row in rows:
        path, copy = row.path, 1
        while path in taken and taken[path] != row.digest:
            path = numbered_path(row.path, copy := copy + 1)
            taken |= digests_at([path])
        if path not in taken:
            taken[path] = row.digest
            new.append(row._replace(path=path))
    return new


def _insert(connection: Connection, dataset: str, rows: Sequence[FileRow]) -> None:
    if rows:
        connection.execute(insert(dataset_files).values(dataset_id=dataset), [row._asdict() for row in rows])
