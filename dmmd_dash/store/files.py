"""Files stored once, by content hash, with their thumbnails."""

import errno
import hashlib
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import delete, select, union

from dmmd_dash.atomic import atomic_write
from dmmd_dash.data.images import DECODER_VERSION
from dmmd_dash.data.thumbnails import SIDES, thumbnail
from dmmd_dash.stats.rows import slices
from dmmd_dash.store.catalogue import BATCH, Catalogue
from dmmd_dash.store.schema import items, members, vectors

_LEAST_ROOM = 12_000_000


class Files:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self._folder = folder
        self._catalogue = catalogue

    @contextmanager
    def held(self) -> Iterator[None]:
        """Nothing is freed meanwhile. Hold this from putting a file until the catalogue refers to it."""
        with FileLock(self._folder / "files.lock"):
            yield

    @contextmanager
    def preserved(self) -> Iterator[None]:
        """For a backup: nothing on disk is deleted meanwhile, yet nobody has to wait. A later sweep catches up."""
        with FileLock(self._folder / "backup.lock"):
            with self.held():
                pass  # Any deleting that had begun is now over.
            yield

    @contextmanager
    def deleting(self) -> Iterator[bool]:
        """Whether anything may be deleted now."""
        with self.held():
            try:
                FileLock(self._folder / "backup.lock").acquire(blocking=False).lock.release()
            except Timeout:
                yield False
            else:
                yield True

    def check_room(self) -> None:
        """The last of the disk is left to the catalogue, which must still record failures and deletions."""
        if shutil.disk_usage(self._folder).free < _LEAST_ROOM:
            raise OSError(errno.ENOSPC, "No space left on device")

    def put(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not self._path(digest).exists():
            self.check_room()
            with atomic_write(self._path(digest)) as file:
                file.write(content)
        return digest

    def read(self, digest: str) -> bytes:
        return self._path(digest).read_bytes()

    def size(self, digest: str) -> int:
        return self._path(digest).stat().st_size

    def thumbnail(self, digest: str, size: str) -> Path:
        path = self._thumbnail_path(digest, size)
        if not path.exists():
            self.check_room()
            content = thumbnail(self.read(digest), SIDES[size])
            with atomic_write(path) as file:
                file.write(content)
        return path

    def free(self, digests: Collection[str | None]) -> None:
        """Delete those of `digests` that nothing refers to any more, with all that was derived from them."""
        doubtful = [digest for digest in set(digests) if digest]
        for part in slices(len(doubtful), BATCH):
            with self.deleting() as allowed:
                if not allowed:
                    return
                uses = [select(table.c.digest).where(table.c.digest.in_(doubtful[part])) for table in (items, members)]
                unused = set(doubtful[part]) - {row.digest for row in self._catalogue.rows(union(*uses))}
                for digest in unused:
                    for path in (self._path(digest), *(self._thumbnail_path(digest, size) for size in SIDES)):
                        path.unlink(missing_ok=True)
                if unused:  # Last, since on a full disk this needs the room just made.
                    self._catalogue.change(delete(vectors).where(vectors.c.digest.in_(unused)))

    def _path(self, digest: str) -> Path:
        return self._folder / "files" / digest[:2] / digest

    def _thumbnail_path(self, digest: str, size: str) -> Path:
        return self._folder / "cache" / "thumbnails" / digest[:2] / f"{digest}-{size}-{DECODER_VERSION}.webp"
