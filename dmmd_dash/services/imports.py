"""Bringing files into the store as datasets: by upload, or from a folder on the server."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal
from urllib.parse import unquote

from dmmd_dash import cluster, config
from dmmd_dash.apart import iterate_apart
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.data.files import File
from dmmd_dash.data.formats import archive_stem, named_like_archive, unpack
from dmmd_dash.data.paths import DistinctPaths, distinct_names
from dmmd_dash.data.sources import Source
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.jobs.queue import Queue
from dmmd_dash.locations import DOWNLOADS
from dmmd_dash.progress import Progress, silent
from dmmd_dash.serialisation import Keys, Schema
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job

IMPORT = "import"
"""The task of the job that makes datasets of an upload."""
_NO_FILES = "There are no files in that folder. Choose a folder that holds images."


@dataclass(frozen=True)
class ImportParameters:
    upload: str
    archives: tuple[str, ...] = ()
    """The upload's archives and large tables, which came in pieces."""
    path: str | None = None
    """A folder, file or URL to copy into it."""
    roots: tuple[str, ...] = ()
    """The folders that links may lead to. They are the server's, which a worker need not have been told."""


IMPORT_KEYS: Keys = {ImportParameters: "upload archives path roots"}
_PARAMETERS = Schema(ImportParameters, IMPORT_KEYS)


class ImportService:
    def __init__(self, store: Store, queue: Queue) -> None:
        self._store, self._uploads, self._queue = store, store.uploads, queue

    def begin(self, fingerprint: str = "") -> tuple[str, list[str]]:
        """Begin or resume the upload of the files with this fingerprint. Returns its id, and the paths it has."""
        upload = self._uploads.begin(fingerprint)
        return upload, [row.path for row in self._uploads.received(upload)]

    def add_files(self, upload: str, files: Iterable[File]) -> None:
        self._uploads.add(upload, files)

    def add_to_archive(self, upload: str, name: str, offset: int, piece: IO[bytes]) -> int:
        return self._uploads.append(upload, name, offset, piece)

    def receive(self, files: Iterable[tuple[str, IO[bytes]]]) -> tuple[str, list[str]]:
        """Take a whole upload at once, as names and streams. Returns its id, and the archives among them."""
        upload, archives, paths = self._uploads.begin(), [], DistinctPaths()
        for name, stream in ((paths.add(name), stream) for name, stream in files):
            if named_like_archive(name):
                self._uploads.append(upload, name, 0, stream)
                archives.append(name)
            else:
                self._uploads.add(upload, [File.of_bytes(name, stream.read())])
        return upload, archives

    def checked(self, upload: str | None, archives: Sequence[str] = (), path: str | None = None) -> ImportParameters:
        """Check that an upload is open and that a path on the server is allowed. One of the two will do."""
        roots = config.import_roots() if path is not None else ()
        place = None if path is None else _allowed(path, roots)
        self._uploads.origin(upload := upload or self._uploads.begin())
        return ImportParameters(upload, tuple(archives), place, roots)

    def start(self, upload: str | None, archives: Sequence[str] = (), path: str | None = None) -> Job:
        """Start the job that makes datasets of an upload, of a path on the server, or of both."""
        return self._queue.request(IMPORT, _PARAMETERS.dump(self.checked(upload, archives, path)), None, "import")

    def perform(self, job: Job, progress: Progress) -> None:
        if not self.datasets_of(job):  # Or an earlier attempt was killed after its work was done.
            self._gather(asked := _PARAMETERS.load(job.parameters), progress)
            self.finish(asked.upload, progress)

    def read_as_one(self, asked: ImportParameters, progress: Progress) -> tuple[str, list[Dataset | Table]]:
        """Read an upload as one folder, and make no datasets of it. Also returns its name, if it has just one."""
        self._gather(asked, progress)
        files = _with_archives_as_folders(self._uploads.files(asked.upload))
        tops = {file.path.partition("/")[0] for file in files}
        name = tops.pop() if len(tops) == 1 else ""
        files = files if name else [replace(file, path=f"files/{file.path}") for file in files]
        if not (parts := discover(files, whole=True, progress=progress)):
            raise InputError(_NO_FILES)
        return name, parts

    def _gather(self, asked: ImportParameters, progress: Progress) -> None:
        for name in asked.archives:
            for count in self.unpack(asked.upload, name):
                progress(f"Unpacking {name}: {count:,} files", 0, 1)
        if asked.path is not None:
            if "://" not in asked.path and not os.path.exists(asked.path):  # noqa: PTH110  It never raises.
                raise InputError(f"The worker cannot see {asked.path}. Give it the same import folders as the server.")
            with cluster.using(""):  # Every file is to end up in the data folder.
                for count in self._copy(asked.upload, asked.path, asked.roots, progress):
                    progress(f"Copying: {count:,} files", 0, 1)

    def datasets_of(self, job: Job) -> list[str]:
        """Return the ids of the datasets that an import has made."""
        if job.task != IMPORT:
            return []
        return [dataset.id for dataset in self._store.datasets.of_origin(_PARAMETERS.load(job.parameters).upload)]

    def unpack(self, upload: str, archive: str) -> Iterator[int]:
        """Add an archive's files to its upload, yielding their number so far. One within a folder is added whole."""
        if "/" in archive or not named_like_archive(archive):
            return self._uploads.adding(upload, [self._uploads.archive(upload, archive)])
        # Under its whole name, so that data.zip and data.tar.gz stay apart.
        return self._uploads.adding(upload, unpack(self._uploads.archive(upload, archive), archive))

    def copy_from_server(self, upload: str, path: str) -> Iterator[int]:
        """Add the files at a path under `DMMD_IMPORT_ROOTS` to an upload, yielding their number so far."""
        return self._copy(upload, path, config.import_roots(), silent)

    def apart(self, step: Literal["unpack", "copy_from_server", "finish"], *arguments: str) -> Iterator[Any]:
        """Take a step of an import outside the web server and without a worker, and yield what it gives."""
        self._uploads.origin(arguments[0])  # What can be refused at once, is.
        if step == "copy_from_server":
            _allowed(arguments[1], config.import_roots())
        return iterate_apart(_take_step, self._store.folder, step, arguments)

    def _copy(self, upload: str, path: str, roots: Sequence[str], progress: Progress) -> Iterator[int]:
        downloads = Downloads(self._store.folder / DOWNLOADS, progress)
        return self._uploads.adding(
            upload, Source(_allowed(path, roots), partial(_is_under, roots), downloads).stream()
        )

    def finish(self, upload: str, progress: Progress = silent) -> list[str]:
        """Sort an upload's files into datasets and tables, and return their ids."""
        files = _with_archives_as_folders(self._uploads.files(upload))
        parts = discover(files, decode_all=True, skip_bad_tables=True, progress=progress)
        if not parts:
            raise InputError(_NO_FILES)
        progress("Storing the datasets", 0, 1)
        for dataset in (part for part in parts if isinstance(part, Dataset)):
            for count in self._uploads.adding_images(upload, dataset):
                progress(f"Storing {dataset.name}", count, dataset.size)
        return self._uploads.finish(upload, parts)


def _take_step(folder: Path, step: str, arguments: Sequence[str]) -> Iterator[Any]:
    yield from getattr(ImportService(store := Store(folder), Queue(store)), step)(*arguments)


def _allowed(path: str, roots: Sequence[str]) -> str:
    """Return the real path or the URL, if it is under one of the roots."""
    is_url = "://" in path
    real = path.rstrip("/") if is_url else os.path.realpath(path.replace("\0", ""))
    # One answer for what is forbidden and what is absent, so that neither gives the other away.
    if not _is_under(roots, real) or not (is_url or os.path.exists(real)):  # noqa: PTH110  It never raises.
        raise InputError(f"There is no such folder or file under {' or '.join(roots) or 'an allowed root'}.")
    return real


def _is_under(roots: Sequence[str], place: str) -> bool:
    if "://" not in place:
        return any(Path(place).is_relative_to(root) for root in roots if "://" not in root)
    is_plain = "::" not in place and ".." not in unquote(place).replace("\\", "/").split(
        "/"
    )  # "::" chains file systems.
    return is_plain and any(f"{place}/".startswith(f"{root}/") for root in roots)


def _with_archives_as_folders(files: Sequence[File]) -> list[File]:
    """Rename the folder of each unpacked archive from data.zip to data, or to data (2) if that is taken."""
    parts = [file.path.partition("/") for file in files]
    folders = sorted({folder for folder, slash, _ in parts if slash}, key=lambda name: (named_like_archive(name), name))
    renamed = dict(zip(folders, distinct_names(archive_stem(name) or name for name in folders), strict=True))
    return [
        replace(file, path=f"{renamed[folder]}/{rest}") if slash else file
        for file, (folder, slash, rest) in zip(files, parts, strict=True)
    ]
