"""A folder that this machine shares with a cluster's workers, for images that cannot be read where they lie."""

import io
import logging
import os
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from pathlib import Path
from typing import IO, ClassVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from dmmd_dash import cluster, config
from dmmd_dash.data.files import Remote, Span
from dmmd_dash.errors import ClusterError

log = logging.getLogger("dmmd_dash.cluster")

_IN_USE = "in-use"
_ADVICE = f"Set {config.scratch.name} to a folder or bucket that this machine and every worker can write to."


class Scratch:
    """It is deleted once this machine no longer refers to it. A worker's copy of the object deletes nothing."""

    _alive: ClassVar["weakref.WeakValueDictionary[str, Scratch]"] = weakref.WeakValueDictionary()

    def __init__(self, place: str) -> None:
        try:
            self._store, parent = fsspec.url_to_fs(place)
            if isinstance(self._store, LocalFileSystem):
                self._folder = Path(tempfile.mkdtemp(prefix="dmmd-", dir=parent)).as_posix()
                if config.scratch():  # Workers may run as another user.
                    shutil.copymode(parent, self._folder)
            else:
                self._folder = f"{parent.rstrip('/')}/dmmd-{secrets.token_hex(8)}"
            self._store.pipe_file(f"{self._folder}/{_IN_USE}", b"")
        except Exception as error:  # Each kind of bucket has errors of its own.
            raise ClusterError(f"{place} cannot be used: {error}. {_ADVICE}") from error
        weakref.finalize(self, _remove, self._store, self._folder)
        self._alive[self._folder] = self

    def __reduce__(self) -> tuple[object, ...]:
        return Scratch._found, (self._store, self._folder)

    @staticmethod
    def _found(store: fsspec.AbstractFileSystem, folder: str) -> "Scratch":
        """What comes back from a worker refers to the original again, and so keeps the folder."""
        copy = object.__new__(Scratch)
        copy._store, copy._folder = store, folder
        return Scratch._alive.get(folder, copy)

    def is_seen_by_all(self) -> bool:
        return cluster.holds_on_every_worker(partial(os.access, self._folder, os.W_OK))

    @contextmanager
    def writing(self, name: str) -> Iterator[Callable[[bytes], Span]]:
        """Yield a function that appends to a file, which is made on first use."""
        stack, streams = ExitStack(), list[IO[bytes]]()

        def append(content: bytes) -> Span:
            with self._naming_faults():
                if not streams:
                    streams.append(stack.enter_context(self._store.open(f"{self._folder}/{name}", "wb")))
                return Span(streams[0].tell(), streams[0].write(content))

        try:
            yield append
        finally:
            with self._naming_faults():
                stack.close()
                self._store.invalidate_cache()
                if streams and not self._store.exists(f"{self._folder}/{_IN_USE}"):  # The client has left meanwhile.
                    _remove(self._store, self._folder)

    def opened(self, name: str, span: Span) -> IO[bytes]:
        key = f"{self._folder}/{name}"
        with self._naming_faults():
            return io.BytesIO(Remote(key, None, self._store, key).part(span.start, span.size))

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        """A fault of this folder must not pass for one of the user's files."""
        try:
            yield
        except Exception as error:  # Each kind of bucket has errors of its own.
            raise ClusterError(f"The scratch folder {self._folder} cannot be used: {error}. {_ADVICE}") from error


def _remove(store: fsspec.AbstractFileSystem, folder: str) -> None:
    for path in (f"{folder}/{_IN_USE}", folder):
        with suppress(Exception):  # It may be gone already.
            store.invalidate_cache()
            store.rm(path, recursive=True)


class _Offer:
    """One run's scratch folder, which is made when it is first asked for."""

    is_lacking = False

    @cached_property
    def scratch(self) -> Scratch | None:
        made = Scratch(config.scratch() or tempfile.gettempdir())
        self.is_lacking = not (config.scratch() or made.is_seen_by_all())
        return None if self.is_lacking else made


_offer: ContextVar[_Offer | None] = ContextVar("offer", default=None)


@contextmanager
def offered() -> Iterator[None]:
    """Let a cluster use one within the block. Jobs do not: they store every image, and are cancelled by a kill."""
    token = _offer.set(_Offer())
    try:
        yield
    finally:
        _offer.reset(token)


def shared() -> Scratch | None:
    """Return the one where the user has said, or else among the temporary files, if every worker sees those."""
    return offer.scratch if (offer := _offer.get()) else None


def warn_if_lacking() -> None:
    """Say, once, that this machine does what the workers could."""
    if (offer := _offer.get()) and offer.is_lacking:
        offer.is_lacking = False
        log.warning("The images of compressed archives and of tables pass through this machine. %s", _ADVICE)
