"""A file as every source offers it, and as every format reads it."""

import hashlib
import io
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from fsspec import AbstractFileSystem

from dmmd_dash import config
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.errors import ChangedError, ClusterError, InputError, UnreadableError

TOO_LARGE = f"larger than the limit of {config.BYTES_PER_FILE // 10**6} MB"
_PAUSES = (0.2, 1, 3)
"""Seconds before each further try to fetch an object."""


@dataclass(frozen=True)
class Remote:
    """An object that is not on this machine."""

    url: str
    version: str | None
    """Changes with its content, as an ETag does."""
    store: AbstractFileSystem
    key: str

    def download(self, path: str) -> None:
        self._insisting(partial(self.store.get_file, self.key, path))

    def opened(self) -> IO[bytes]:
        """Fetch it whole, and keep no copy."""
        return io.BytesIO(self._insisting(partial(self.store.cat_file, self.key)))

    def part(self, start: int, size: int) -> bytes:
        return self._insisting(partial(self.store.cat_file, self.key, start=start, end=start + size))

    def _insisting(self, fetch: Callable[[], bytes]) -> bytes:
        """An object that cannot be had is unreadable. A failing network is an error, lest a part pass for the whole."""
        pauses = iter(_PAUSES)
        while True:
            try:
                return fetch()
            except PermissionError as error:
                raise UnreadableError("the bucket denies access to it") from error
            except FileNotFoundError as error:
                raise UnreadableError("it is no longer there") from error
            except Exception as error:  # Each kind of bucket has errors of its own.
                if (pause := next(pauses, None)) is None:
                    raise InputError(f"{self.url} could not be downloaded ({error}). Try again.") from error
                time.sleep(pause)


class Span(NamedTuple):
    """Where a file's bytes lie in its archive."""

    start: int
    size: int
    is_deflated: bool = False


@dataclass(frozen=True)
class File:
    """A file on disk, in a bucket, in an archive or in an upload."""

    path: str
    """Relative, with forward slashes. It is only a name, and is never opened."""
    open: Callable[[], IO[bytes]]
    size: int
    problem: str | None = None
    """Why it has no content, such as "protected by a password"."""
    digest: str | None = None
    """The SHA-256 of its content, if that is known already."""
    local_path: Path | None = None
    """Where it lies on this machine, if it does, so that it can be memory-mapped."""
    names_file: "File | None" = None
    """The C4.5 `.names` file beside it."""
    remote: Remote | None = None
    is_private: bool = False
    """Whether `local_path` is this machine's own copy, which the workers of a cluster cannot see."""
    span: Span | None = None
    """For an archive's member that can be read without the others."""
    is_left_for_workers: bool = False
    """Whether it stays in its archive, or in a scratch folder, where a cluster's workers can `open` it."""
    is_put_off: bool = False
    """Whether hashing it waits for the encoder, so that one reading serves both."""

    @staticmethod
    def of_bytes(path: str, content: bytes, span: Span | None = None) -> "File":
        return File(path, partial(io.BytesIO, content), len(content), span=span)

    @staticmethod
    def on_disk(path: str, local_path: Path, size: int, digest: str | None = None) -> "File":
        return File(path, partial(_opened, local_path), size, digest=digest, local_path=local_path)

    @staticmethod
    def unreadable(path: str, problem: str) -> "File":
        return File(path, io.BytesIO, 0, problem)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_shared(self) -> bool:
        """Whether it lies in a bucket or a folder that a cluster's workers are to see too."""
        if self.remote:
            return not self.remote.url.startswith("memory://")
        return bool(self.local_path) and not self.is_private

    def shared(self) -> "File":
        """Return a shared one as a worker opens it."""
        return replace(self, open=partial(opened_on_worker, self.local_path)) if self.local_path else self

    def read(self) -> bytes:
        """Return the whole content, or raise `UnreadableError` with the reason."""
        if self.size > config.BYTES_PER_FILE:
            raise UnreadableError(TOO_LARGE)
        return self.remote.opened().read() if self.remote else self.head(-1)

    def hashed(self) -> "File":
        """Return it with its digest, or with the reason why it cannot be read."""
        try:
            return self if self.digest else replace(self, digest=hashlib.sha256(self.read()).hexdigest())
        except UnreadableError as error:
            return File.unreadable(self.path, str(error))

    def put_off(self) -> "File":
        """Put off hashing it, if it is named like an image and nothing is known against it."""
        is_fit = named_like_image(self.path) and not (self.digest or self.problem or self.size > config.BYTES_PER_FILE)
        return replace(self, is_put_off=True) if is_fit else self

    def read_once(self) -> "File":
        """Return one that keeps its content in memory, for as long as it stays unchanged on disk."""
        if not (path := self.local_path):
            return self
        held = dict[int, bytes]()

        def opened() -> IO[bytes]:
            if (changed := path.stat().st_mtime_ns) not in held:
                held[changed] = self.read()
            return io.BytesIO(held[changed])

        return replace(self, open=opened)

    def read_unchanged(self) -> bytes:
        """Read it again. Other content than was hashed would be cached under the wrong digest for good."""
        with suppress(UnreadableError):
            if hashlib.sha256(content := self.read()).hexdigest() == self.digest:
                return content
        raise ChangedError(f"{self.path} has changed or gone since it was first read. Start again.")

    def for_workers(self) -> "File":
        """Return one that a cluster's workers can read: where it lies, or else from bytes sent along."""
        if self.problem or self.size > config.BYTES_PER_FILE:
            return File.unreadable(self.path, self.problem or TOO_LARGE)
        if self.is_left_for_workers:
            return self
        if self.remote:
            return File(self.path, self.remote.opened, self.size, digest=self.digest)
        if self.is_shared:
            return File(self.path, self.shared().open, self.size, digest=self.digest)
        return replace(File.of_bytes(self.path, self.read()), digest=self.digest)

    def head(self, size: int) -> bytes:
        """Return the first `size` bytes, or raise `UnreadableError` with the reason."""
        if self.problem:
            raise UnreadableError(self.problem)
        try:
            with self.open() as stream:
                return stream.read(size)
        except (FileNotFoundError, IsADirectoryError) as error:  # Any other error may pass, and must end the job.
            raise UnreadableError("there is no such file") from error


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def opened_on_worker(path: Path) -> IO[bytes]:
    """A folder that is not mounted must not pass for so many missing files."""
    try:
        return path.open("rb")
    except OSError as error:
        if isinstance(error, FileNotFoundError) and any(path.parent.glob("*")):
            raise
        raise ClusterError(f"{path}: {error.strerror}. Every worker must see the folder at this same path.") from error


def check_totals(name: str, files: int, size: int = 0) -> None:
    """Refuse a folder, archive or upload that holds too many files or bytes."""
    if files > config.FILES:
        raise InputError(f"{name} holds more than the limit of {config.FILES:,} files. Take it in parts.")
    if size > config.BYTES_PER_ARCHIVE:
        raise InputError(f"{name} unpacks to more than the limit of {config.BYTES_PER_ARCHIVE // 10**9} GB.")


class Spool:
    """Bytes end to end in a nameless file, such as the members of a compressed tar, which has no other order."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as any dataset reads from it.
        self._lock = threading.Lock()
        weakref.finalize(self, _discard, self._file)

    def keep(self, member: File) -> File:
        if member.problem or member.is_left_for_workers:
            return member
        content = member.head(-1)
        member = replace(member, digest=hashlib.sha256(content).hexdigest())  # Now, while it is in memory.
        return replace(member, open=partial(self._open, self.write(content)))

    def write(self, content: bytes) -> Span:
        with self._lock:  # An archive that lies in here may be read meanwhile.
            try:
                span = Span(self._file.seek(0, io.SEEK_END), self._file.write(content))
                self._file.flush()
            except OSError as error:
                advice = f"{error.strerror}, in {tempfile.gettempdir()}. Set TMPDIR to a folder with more room"
                raise OSError(error.errno, advice) from error
            return span

    def read(self, span: Span) -> bytes:
        with self._lock:
            self._file.seek(span.start)
            return self._file.read(span.size)

    def _open(self, span: Span) -> io.BytesIO:
        return io.BytesIO(self.read(span))


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries a failed write again.
        file.close()
