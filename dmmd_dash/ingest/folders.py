"""Datasets from folders on this machine."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from dmmd_dash import limits
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.items import Dataset, File, image_dataset
from dmmd_dash.ingest.paths import dataset_folders, is_clutter, printable
from dmmd_dash.progress import Progress

TOO_LARGE = f"larger than the limit of {limits.BYTES_PER_FILE // 10**6} MB"


def read_folder(name: str, folder: Path, progress: Progress) -> Dataset:
    return _dataset(name, dict(_walk(_existing(folder))), progress)


def read_parent(folder: Path, progress: Progress) -> list[Dataset]:
    """The sub-folders of `folder` as datasets, or itself if it has none."""
    root = _existing(folder).resolve().name or "images"
    found = {f"{root}/{path}": file for path, file in _walk(folder)}
    return [
        _dataset(printable(inner.rpartition("/")[2]), {path: found[f"{inner}/{path}"] for path in paths}, progress)
        for inner, paths in (dataset_folders(found) or {root: []}).items()
    ]


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder." if folder.exists() else f"There is no folder {folder}.")
    return folder


def _walk(folder: Path, prefix: str = "", above: frozenset[Path] = frozenset()) -> Iterator[tuple[str, Path]]:
    """Every file by its relative path. Links are followed, unless they lead back to where we came from."""
    real = folder.resolve()
    if real in above:
        return
    try:
        entries = [entry for entry in os.scandir(folder) if not is_clutter(entry.name)]
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from error
    for entry in entries:
        if os.path.isdir(entry):  # noqa: PTH112  Unlike the others, it survives a link to itself.
            yield from _walk(Path(entry), f"{prefix}{entry.name}/", above | {real})
        else:
            yield prefix + entry.name, Path(entry)


def _dataset(name: str, found: Mapping[str, Path], progress: Progress) -> Dataset:
    files, by_digest = [], {}
    for done, (path, location) in enumerate(found.items()):
        progress(f"Reading {name}", done, len(found))
        files.append(file := _fingerprint(printable(path), location))
        by_digest[file.digest] = location
    return image_dataset(name, files, lambda digest: by_digest[digest].read_bytes())


def _fingerprint(path: str, location: Path) -> File:
    try:
        if not location.is_file():
            return File(path, problem="a broken link, or not a regular file")
        if location.stat().st_size > limits.BYTES_PER_FILE:
            return File(path, problem=TOO_LARGE)
        return File(path, hashlib.sha256(location.read_bytes()).hexdigest())
    except OSError as error:
        return File(path, problem=f"cannot be read ({error.strerror})")
