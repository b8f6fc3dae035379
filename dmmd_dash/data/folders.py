"""Datasets from folders and archives on this machine."""

import hashlib
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from dmmd_dash import config
from dmmd_dash.data.archives import TOO_LARGE, archive_stem, check_totals, members, named_like_archive
from dmmd_dash.data.images import problem_with
from dmmd_dash.data.items import Dataset, File, image_dataset
from dmmd_dash.data.paths import (
    check_depth,
    dataset_folders,
    is_clutter,
    named_like_image,
    named_like_table,
    names_file_of,
    printable,
    table_names,
    table_paths,
)
from dmmd_dash.data.tables.files import read_table, read_table_file
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress

Fetch = Callable[[], bytes | str]
"""Gives a file's content, or the reason why there is none."""


def read_folder(name: str, location: Path, progress: Progress) -> list[Dataset | Table]:
    """A folder or an archive as one dataset of images, followed by any tables in it; or as its one table."""
    found = read_parent(location, progress, whole=True)
    if isinstance(found[0], Dataset) or len(found) == 1:
        return [replace(found[0], name=name), *found[1:]]
    return [replace(table, name=f"{name}/{table.name}") for table in found]


def read_parent(location: Path, progress: Progress, *, whole: bool = False) -> list[Dataset | Table]:
    """Its sub-folders as datasets, unless it has none or is kept `whole`; and then the tables in it."""
    above, _, name = _root(location).rpartition("/")
    found = {f"{name}/{path}": fetch for path, fetch in _contents(location, progress).items()}

    def is_image(path: str) -> bool:
        if named_like_image(path) or named_like_table(path):
            return named_like_image(path)
        return isinstance(content := found[path](), bytes) and problem_with(content) is None

    has_images = any(map(is_image, found))
    paths, tables = table_paths(found, has_images), []
    for path, title in zip(paths, table_names(paths), strict=True):
        try:
            table = read_table_file(location / path.partition("/")[2]) if location.is_dir() else _packed(path, found)
        except InputError as error:
            if not has_images:
                raise
            found[path] = partial(str, error)  # Beside images, it is one more file to skip.
        else:
            tables.append(replace(table, name=title, folder=f"{above}/{path}".rpartition("/")[0]))
            del found[path]
    if tables and not has_images:
        return [*tables]
    everything = {name: [path.partition("/")[2] for path in found]}
    datasets = [
        _dataset(f"{above}/{folder}", {path: found[f"{folder}/{path}"] for path in own}, progress)
        for folder, own in (everything if whole else dataset_folders(found, is_image) or everything).items()
    ]
    return [*datasets, *tables]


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
        return TOO_LARGE if location.stat().st_size > config.BYTES_PER_FILE else location.read_bytes()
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


def _packed(path: str, found: Mapping[str, Fetch]) -> Table:
    content, names = found[path](), found.get(names_file_of(path), bytes)()
    if isinstance(content, str):
        raise InputError(f"{path} is {content}.")
    return read_table(path.rpartition("/")[2], content, names if isinstance(names, bytes) else b"")


def _dataset(folder: str, found: Mapping[str, Fetch], progress: Progress) -> Dataset:
    name = folder.rpartition("/")[2]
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
