"""Datasets from folders and archives on this machine."""

import hashlib
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from dmmd_dash import limits
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.archives import TOO_LARGE, archive_stem, check_totals, members, named_like_archive
from dmmd_dash.ingest.images import problem_with
from dmmd_dash.ingest.items import Dataset, File, image_dataset
from dmmd_dash.ingest.paths import (
    check_depth,
    dataset_folders,
    is_clutter,
    named_like_image,
    names_file_of,
    printable,
    table_paths,
)
from dmmd_dash.ingest.tables.files import read_table, read_table_file
from dmmd_dash.ingest.tables.table import Table
from dmmd_dash.progress import Progress

Fetch = Callable[[], bytes | str]
"""Gives a file's content, or the reason why there is none."""


def read_folder(name: str, location: Path, progress: Progress) -> Dataset:
    """A folder or an archive as one dataset of images."""
    return _dataset(name, _root(location), _contents(location, progress), progress)


def read_parent(location: Path, progress: Progress, *, whole: bool = False) -> list[Dataset | Table]:
    """Its sub-folders as datasets, unless it has none or is kept `whole`. If it holds no images, its tables."""
    found, (above, _, name) = _contents(location, progress), _root(location).rpartition("/")
    tables, has_images = table_paths(found)
    if tables and not has_images:
        return [
            read_table_file(location / path) if location.is_dir() else _packed_table(path, found) for path in tables
        ]
    inside = {f"{name}/{path}": fetch for path, fetch in found.items()}
    folders = {} if whole else dataset_folders(inside)
    return [
        _dataset(
            folder.rpartition("/")[2],
            f"{above}/{folder}",
            {path: inside[f"{folder}/{path}"] for path in paths},
            progress,
        )
        for folder, paths in (folders or {name: list(found)}).items()
    ]


def walk(
    folder: Path, prefix: str = "", may_enter: Callable[[Path], bool] = bool, above: frozenset[Path] = frozenset()
) -> Iterator[tuple[str, Path]]:
    """Every file by its relative path. Links are followed, unless they lead back to where we came from."""
    real = folder.resolve()
    if real in above:
        return
    check_depth(prefix)
    try:
        entries = [entry for entry in os.scandir(folder) if not is_clutter(entry.name)]
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from error
    for entry in entries:
        if os.path.isdir(entry) and may_enter(Path(entry)):  # noqa: PTH112  Unlike the others, it survives a link to itself.
            yield from walk(Path(entry), f"{prefix}{entry.name}/", may_enter, above | {real})
        else:
            yield prefix + entry.name, Path(entry)


def content_of(location: Path) -> bytes | str:
    try:
        if not location.is_file():
            return "a broken link, or not a regular file"
        return TOO_LARGE if location.stat().st_size > limits.BYTES_PER_FILE else location.read_bytes()
    except OSError as error:
        return f"cannot be read ({error.strerror})"


def _root(location: Path) -> str:
    resolved = location.resolve()
    return printable((resolved.parent / (archive_stem(resolved.name) or "images")).as_posix())


def _contents(location: Path, progress: Progress) -> dict[str, Fetch]:
    found: dict[str, Fetch] = {}
    if location.is_dir():
        for path, file in walk(location):
            found[path] = partial(content_of, file)
            check_totals(str(location), len(found))
    elif location.is_file() and named_like_archive(location.name):
        spool = _Spool()
        progress(f"Unpacking {location.name}", 0, 1)
        found = {path: spool.keep(content) for path, content in members(location, location.name)}
    else:
        raise InputError(f"{location} is not a folder." if location.exists() else f"There is no folder {location}.")
    return found


def _packed_table(path: str, found: Mapping[str, Fetch]) -> Table:
    content, names = found[path](), found.get(names_file_of(path), bytes)()
    if isinstance(content, str):
        raise InputError(f"{path} is {content}.")
    return read_table(path.rpartition("/")[2], content, names if isinstance(names, bytes) else b"")


def _dataset(name: str, folder: str, found: Mapping[str, Fetch], progress: Progress) -> Dataset:
    files, fetchers = [], {}
    for done, (path, fetch) in enumerate(found.items()):
        progress(f"Reading {name}", done, len(found))
        content = fetch()
        if isinstance(content, bytes) and not named_like_image(path):
            content = problem_with(content) or content  # A README must not be counted or grouped as an image.
        if isinstance(content, str):
            files.append(File(printable(path), problem=content))
        else:
            files.append(File(printable(path), digest := hashlib.sha256(content).hexdigest()))
            fetchers[digest] = fetch

    def read(digest: str) -> bytes:
        if isinstance(content := fetchers[digest](), str):
            raise OSError(0, content)
        return content

    return image_dataset(printable(name), files, read, folder)


class _Spool:
    """An archive's members, end to end in a nameless file, since a compressed tar cannot be read out of order."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as any dataset reads from it.
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes | str) -> Fetch:
        if isinstance(content, str):
            return lambda: content
        return partial(self._read, self._file.tell(), self._file.write(content))

    def _read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)
