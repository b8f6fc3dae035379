"""Copies of objects in buckets, kept so that none is downloaded twice."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import IO, TypeVar

from dmmd_dash import cluster, config
from dmmd_dash.data import scratch
from dmmd_dash.data.files import File, Remote
from dmmd_dash.data.formats import may_have_spans, named_like_archive, named_like_table
from dmmd_dash.data.image_tables import may_hold_images
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.errors import UnreadableError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.rows import slices

_AT_ONCE, _QUEUED = 16, 1024

Argument = TypeVar("Argument")
Value = TypeVar("Value")


class Downloads:
    """They lie in `folder`; or with none, in a temporary one for as long as they are in use."""

    def __init__(self, folder: Path | None = None, progress: Progress = silent) -> None:
        self._kept, self._progress = folder, progress

    def fetched(self, files: Sequence[File]) -> list[File]:
        """Replace the files that are elsewhere by copies on this machine. A cluster fetches the images itself."""
        left = _left_to_workers(files) if cluster.is_used() else set()
        wanted = [place for place, file in enumerate(files) if file.remote and place not in left]
        fetched, folder = list(files), self._folder if wanted else Path()
        for done, copy in enumerate(concurrently(lambda place: self._copy(files[place], folder), wanted)):
            self._progress("Downloading", done, len(wanted))
            fetched[wanted[done]] = copy
        return fetched

    def forget_unused(self) -> None:
        for path in self._folder.glob("*/*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - config.UNUSED_DOWNLOAD_DAYS * 86_400:
                    path.unlink()

    @cached_property
    def _folder(self) -> Path:
        if self._kept:
            return self._kept
        self._temporary = tempfile.TemporaryDirectory(prefix="dmmd-")
        return Path(self._temporary.name)

    def _copy(self, file: File, folder: Path) -> File:
        names_file = file.names_file and self._copy(file.names_file, folder)
        is_readable = file.size <= config.BYTES_PER_FILE or named_like_archive(file.path) or named_like_table(file.path)
        if not file.remote or not is_readable:
            return file
        key = hashlib.sha256(
            repr((file.remote.url, file.remote.version or time.time(), file.size)).encode()
        ).hexdigest()
        path = folder / key[:2] / key
        try:
            os.utime(path)
        except FileNotFoundError:
            if problem := _download(file.remote, path):
                return File.unreadable(file.path, problem)
        copy = File.on_disk(file.path, path, path.stat().st_size)
        return replace(copy, open=lambda: self._open(path), names_file=names_file, is_private=True)

    def _open(self, path: Path) -> IO[bytes]:
        """A method, so that a temporary folder lasts as long as any of its files."""
        return path.open("rb")


def _left_to_workers(files: Sequence[File]) -> set[int]:
    shared = {place: file for place, file in enumerate(files) if file.remote and file.is_shared}
    left = {place for place, file in shared.items() if named_like_image(file.path) or may_have_spans(file.path)}
    others = [place for place in shared if place not in left]
    packed = set(compress(others, concurrently(_is_packed, [shared[place] for place in others])))
    return left | packed if packed and scratch.shared() else left


def _is_packed(file: File) -> bool:
    with suppress(Exception):  # Downloading it will try again, and name the cause.
        return named_like_archive(file.path) or may_hold_images(file)
    return False


def concurrently(work: Callable[[Argument], Value], tasks: Sequence[Argument]) -> Iterator[Value]:
    """Map work that waits for the network, in order."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for part in slices(len(tasks), _QUEUED):
            yield from pool.map(work, tasks[part])


def _download(remote: Remote, path: Path) -> str | None:
    """Return why an object cannot be had."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}.part")
    try:
        remote.download(str(draft))
        draft.replace(path)
    except UnreadableError as error:
        return str(error)
    finally:
        draft.unlink(missing_ok=True)
    return None
