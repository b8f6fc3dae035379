"""Files stored once, by content hash, with their thumbnails."""

import errno
import hashlib
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from filelock import FileLock, Timeout
from sqlalchemy import delete, select, union

from dmmd_dash.atomic import atomic_write
from dmmd_dash.data.datasets import Fetch
from dmmd_dash.data.files import File
from dmmd_dash.data.images import DECODER_VERSION
from dmmd_dash.data.pictures import Picture, picture_key
from dmmd_dash.data.thumbnails import SIDES, in_context, thumbnail
from dmmd_dash.errors import ClusterError, UnreadableError
from dmmd_dash.stats.rows import slices
from dmmd_dash.store.catalogue import BATCH, Catalogue, new_id
from dmmd_dash.store.schema import comparison_files, dataset_files, vectors

_LEAST_ROOM, _MOST_VARIANTS = 12_000_000, 64
_DAMAGED = "its stored copy is damaged or missing; upload it again"


def stored_path(folder: Path, digest: str) -> Path:
    return folder / "files" / digest[:2] / digest


def _read(folder: Path, digest: str) -> bytes:
    with suppress(FileNotFoundError):
        if hashlib.sha256(content := stored_path(folder, digest).read_bytes()).hexdigest() == digest:
            return content
    raise UnreadableError(_DAMAGED)


def _read_on_worker(folder: Path, digest: str) -> bytes:
    if not (folder / "files").is_dir():
        raise ClusterError(f"It does not see the data folder, which every worker must have at {folder}.")
    return _read(folder, digest)


class FileRow(NamedTuple):
    """A file of a dataset, as the catalogue lists it: with its content's digest, or why it is of no use."""

    path: str
    digest: str | None
    problem: str | None = None


class Files:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self._folder = folder
        self._catalogue = catalogue

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep anything from being freed. Hold this from putting a file until the catalogue refers to it."""
        with FileLock(self._folder / "files.lock"):
            yield

    @contextmanager
    def preserved(self) -> Iterator[None]:
        """Put off all deletion of files, for a backup. Nobody has to wait, and a later sweep catches up."""
        with FileLock(self._folder / "backup.lock"):
            with self.held():
                pass  # Any deleting that had begun is now over.
            yield

    @contextmanager
    def deleting(self) -> Iterator[bool]:
        """Hold the files, and yield whether anything may be deleted now."""
        with self.held():
            try:
                FileLock(self._folder / "backup.lock").acquire(blocking=False).lock.release()
            except Timeout:
                yield False
            else:
                yield True

    def check_room(self) -> None:
        """Raise if the disk is nearly full. The rest is left to the catalogue, to record failures and deletions."""
        if shutil.disk_usage(self._folder).free < _LEAST_ROOM:
            raise OSError(errno.ENOSPC, "No space left on device")

    def put(self, content: bytes) -> str:
        """Store a file unless it is there and whole, and return its digest."""
        path = self._path(digest := hashlib.sha256(content).hexdigest())
        if not path.exists() or path.read_bytes() != content:
            self.check_room()
            with atomic_write(path) as file:
                file.write(content)
        return digest

    def read(self, digest: str) -> bytes:
        return _read(self._folder, digest)

    def for_workers(self, digest: str) -> Fetch:
        return partial(_read_on_worker, self._folder, digest)

    def has(self, digest: str) -> bool:
        return self._path(digest).exists()

    def size(self, digest: str) -> int:
        return self._path(digest).stat().st_size

    def put_written(self, write: Callable[[IO[bytes]], None]) -> str:
        """Store what `write` writes, which need not fit in memory, and return its digest."""
        self.check_room()
        with atomic_write(draft := self._folder / "files" / "00" / f"{new_id()}.part") as file:
            write(file)
        with draft.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._path(digest).parent.mkdir(exist_ok=True)
        try:
            draft.replace(self._path(digest))  # That mends a damaged copy too.
        except PermissionError:  # Windows replaces no file that is mapped.
            draft.unlink()
            if not self._path(digest).exists():
                raise
        return digest

    def file(self, row: FileRow) -> File:
        if row.digest is None:
            return File.unreadable(row.path, str(row.problem))
        path = self._path(row.digest)
        try:
            return File.on_disk(row.path, path, path.stat().st_size, row.digest)
        except FileNotFoundError:
            return File.unreadable(row.path, _DAMAGED)

    def thumbnail(self, picture: str, size: str) -> bytes:
        """Return a picture as WebP. It is cached, while there is room."""
        try:
            digest, region, levels = Picture.of_key(picture)
        except ValueError as error:
            raise UnreadableError("no such picture") from error
        path = self._thumbnail_path(digest, size)
        if region or levels:
            path = self._variants(digest) / path.name.replace(digest, picture_key("", region, levels))
        with suppress(FileNotFoundError):
            return path.read_bytes()
        if region and size == "context":
            content = in_context(self.read(digest), SIDES[size], region, levels)
        else:
            content = thumbnail(self.read(digest), SIDES[size], region, levels)
        if (region or levels) and len(list(self._variants(digest).glob("*"))) >= _MOST_VARIANTS:
            return content  # A visitor can make up any number of regions.
        with suppress(OSError):  # A full disk must not stop pictures from being shown.
            self.check_room()
            with atomic_write(path) as file:
                file.write(content)
        return content

    def free(self, digests: Collection[str | None]) -> None:
        """Delete those of `digests` that nothing refers to any more, with all that was derived from them."""
        doubtful = [digest for digest in set(digests) if digest]
        for part in slices(len(doubtful), BATCH):
            with self.deleting() as allowed:
                if not allowed:
                    return
                uses = [
                    select(table.c.digest).where(table.c.digest.in_(doubtful[part]))
                    for table in (dataset_files, comparison_files)
                ]
                unused = set(doubtful[part]) - {row.digest for row in self._catalogue.rows(union(*uses))}
                for digest in unused:
                    for path in (self._path(digest), *(self._thumbnail_path(digest, size) for size in SIDES)):
                        path.unlink(missing_ok=True)
                    shutil.rmtree(self._variants(digest), ignore_errors=True)
                if unused:  # Last, since on a full disk this needs the room just made.
                    self._catalogue.change(delete(vectors).where(vectors.c.digest.in_(unused)))

    def _path(self, digest: str) -> Path:
        return stored_path(self._folder, digest)

    def _thumbnail_path(self, digest: str, size: str) -> Path:
        return self._folder / "cache" / "thumbnails" / digest[:2] / f"{digest}-{size}-{DECODER_VERSION}.webp"

    def _variants(self, digest: str) -> Path:
        """The folder of the thumbnails of a file's regions and intensity ranges."""
        return self._folder / "cache" / "thumbnails" / digest[:2] / digest
