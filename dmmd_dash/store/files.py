"""Files stored once, by content hash, with their thumbnails."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import delete, select, union

from dmmd_dash.atomic import atomic_write
from dmmd_dash.ingest.images import DECODER_VERSION
from dmmd_dash.ingest.thumbnails import SIDES, thumbnail
from dmmd_dash.stats.rows import slices
from dmmd_dash.store.catalogue import BATCH, Catalogue
from dmmd_dash.store.schema import items, members, vectors


class Files:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self._folder = folder
        self._catalogue = catalogue

    @contextmanager
    def held(self) -> Iterator[None]:
        """Nothing is freed meanwhile. Hold this from putting a file until the catalogue refers to it."""
        with FileLock(self._folder / "files.lock"):
            yield

    def put(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not self._path(digest).exists():
            with atomic_write(self._path(digest)) as file:
                file.write(content)
        return digest

    def read(self, digest: str) -> bytes:
        return self._path(digest).read_bytes()

    def thumbnail(self, digest: str, size: str) -> Path:
        path = self._thumbnail_path(digest, size)
        if not path.exists():
            content = thumbnail(self.read(digest), SIDES[size])
            with atomic_write(path) as file:
                file.write(content)
        return path

    def free(self, digests: Collection[str | None]) -> None:
        """Delete those of `digests` that nothing refers to any more, with all that was derived from them."""
        doubtful = [digest for digest in set(digests) if digest]
        for part in slices(len(doubtful), BATCH):
            with self.held():
                uses = [select(table.c.digest).where(table.c.digest.in_(doubtful[part])) for table in (items, members)]
                unused = set(doubtful[part]) - {row.digest for row in self._catalogue.rows(union(*uses))}
                self._catalogue.change(delete(vectors).where(vectors.c.digest.in_(unused)))
                for digest in unused:
                    for path in (self._path(digest), *(self._thumbnail_path(digest, size) for size in SIDES)):
                        path.unlink(missing_ok=True)

    def _path(self, digest: str) -> Path:
        return self._folder / "files" / digest[:2] / digest

    def _thumbnail_path(self, digest: str, size: str) -> Path:
        return self._folder / "cache" / "thumbnails" / digest[:2] / f"{digest}-{size}-{DECODER_VERSION}.webp"
