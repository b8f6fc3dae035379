"""Files arrive in batches, and become datasets once all are there."""

import time
from collections.abc import Iterable
from typing import IO

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from dmmd_dash import limits
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.folders import TOO_LARGE
from dmmd_dash.ingest.images import problem_with
from dmmd_dash.ingest.paths import dataset_folders, is_clutter, printable
from dmmd_dash.store.catalogue import Catalogue, new_id
from dmmd_dash.store.datasets import Datasets, add_dataset
from dmmd_dash.store.files import Files
from dmmd_dash.store.schema import datasets, items

_ABANDONED_AFTER = 7 * 24 * 3600


class Uploads:
    def __init__(self, catalogue: Catalogue, files: Files, stored: Datasets) -> None:
        self._catalogue = catalogue
        self._files = files
        self._datasets = stored

    def begin(self, origin: str | None = None) -> str:
        id_ = new_id()
        values = {"id": id_, "name": "", "origin": origin or id_, "folder": "", "staging": True}
        self._catalogue.change(insert(datasets).values(**values, created=time.time()))
        return id_

    def add(self, upload: str, files: Iterable[tuple[str, IO[bytes] | str]]) -> None:
        """Take (path, content) pairs, or (path, why there is no content). Sending a path again does no harm.

        A path is only ever a name: content is stored under its hash.
        """
        self._origin(upload)
        checked = [(path, _checked(source)) for name, source in files if (path := _clean(name))]
        with self._files.held():
            rows = [
                {"path": path, "digest": None, "problem": each}
                if isinstance(each, str)
                else {"path": path, "digest": self._files.put(each), "problem": None}
                for path, each in checked
            ]
            if rows:
                with self._catalogue.transaction() as connection:
                    connection.execute(insert(items).values(dataset_id=upload).on_conflict_do_nothing(), rows)

    def finish(self, upload: str) -> list[str]:
        """Sort the files into datasets, and return the ids of those."""
        origin, now = self._origin(upload), time.time()
        found = {
            row.path: row.digest for row in self._catalogue.rows(select(items).where(items.c.dataset_id == upload))
        }
        folders = dataset_folders(found)
        if not folders:
            raise InputError("There are no files in that folder. Choose a folder that holds images.")
        # Ids that sort like the folders keep an upload's datasets in order in every list.
        ids = [f"{upload}{position:04}" for position in range(len(folders))]
        move = update(items).where(items.c.dataset_id == upload, items.c.path == bindparam("old"))
        with self._catalogue.transaction() as connection:
            for id_, (folder, paths) in zip(ids, folders.items(), strict=True):
                add_dataset(connection, id_, origin, folder, created=now)
                moves = [{"old": f"{folder}/{path}" if folder else path, "path": path} for path in paths]
                connection.execute(move.values(dataset_id=id_), moves)
            strays = connection.execute(select(items.c.digest).where(items.c.dataset_id == upload)).scalars().all()
            connection.execute(delete(datasets).where(datasets.c.id == upload))
        self._files.free(strays)
        return ids

    def forget_abandoned(self) -> None:
        old = select(datasets.c.id).where(datasets.c.staging, datasets.c.created < time.time() - _ABANDONED_AFTER)
        for row in self._catalogue.rows(old):
            self._datasets.delete(row.id)

    def _origin(self, upload: str) -> str:
        found = self._catalogue.rows(select(datasets.c.origin).where(datasets.c.id == upload, datasets.c.staging))
        if not found:
            raise InputError("This upload has ended. Drop the folders again.")
        return str(found[0].origin)


def _clean(path: str) -> str | None:
    if len(path) > limits.PATH_LENGTH:
        raise InputError(f"The path {path[:60]}… is longer than the limit of {limits.PATH_LENGTH} characters.")
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    return None if any(map(is_clutter, parts)) else printable("/".join(parts))


def _checked(source: IO[bytes] | str) -> bytes | str:
    if isinstance(source, str):
        return source
    content = source.read(limits.BYTES_PER_FILE + 1)
    return TOO_LARGE if len(content) > limits.BYTES_PER_FILE else problem_with(content) or content
