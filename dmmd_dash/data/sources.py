"""Where files are read from: a folder, an archive or one file, on this machine or at any URL that fsspec knows."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from dmmd_dash import cluster
from dmmd_dash.data.archives import Archives
from dmmd_dash.data.downloads import Downloads, concurrently
from dmmd_dash.data.files import File, Remote, Spool, check_totals
from dmmd_dash.data.formats import archive_stem, named_like_archive, read_table
from dmmd_dash.data.paths import check_depth, is_clutter, names_file_of, printable
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError, missing_extra
from dmmd_dash.progress import Progress, silent

Location = str | os.PathLike[str]
"""A path or a URL."""
_BUCKETS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "az": "", "abfs": "", "memory": ""}
"""By protocol, the extra that it needs."""
_VERSIONS = ("ETag", "etag", "generation", "LastModified", "mtime", "created")


class Source:
    """The files at one location. Links are followed only to real paths that `may_follow` accepts."""

    def __init__(
        self, location: Location, may_follow: Callable[[str], bool] = bool, downloads: Downloads | None = None
    ) -> None:
        self._location, self._may_follow, self._downloads = os.fspath(location), may_follow, downloads or Downloads()
        self._fs, path = _file_system(self._location)
        self.protocol = "" if isinstance(self._fs, LocalFileSystem) else self._location.partition("://")[0] + "://"
        self.path: str = path.rstrip("/") or path
        self._info = _described(self._fs, self.path)
        self.is_folder = self._info["type"] == "directory"
        self.is_archive = self._info["type"] == "file" and named_like_archive(self.path)
        self.is_single_file = self._info["type"] == "file" and not self.is_archive
        self.parent, name = posixpath.split(printable(self._real(self.path)))
        self.name = posixpath.basename(self.path) if self.is_single_file else archive_stem(name) or "images"

    def table(self) -> Table:
        """Read the one file that this source is as a table."""
        with cluster.using(""):
            return replace(read_table(self._single_file()), folder=self.parent)

    def _single_file(self) -> File:
        if self._info["type"] != "file":
            raise InputError(f"{self._location} is not a file." if self.is_folder else f"There is no file {self}.")
        file, sidecar = _file(self._fs, self.name, self._info), _described(self._fs, names_file_of(self.path))
        is_usable = sidecar["type"] == "file" and self._may_follow(self.protocol + self._real(sidecar["name"]))
        return self._downloads.fetched([replace(file, names_file=_file(self._fs, "", sidecar)) if is_usable else file])[
            0
        ]

    def stream(self) -> Iterator[File]:
        """Yield every file, with a path that starts with this source's name. An archive is read once, in order."""
        if self.is_single_file:
            yield self._single_file()
        elif self.is_archive:
            archive = _file(self._fs, posixpath.basename(self.path), self._info)
            archives = Archives(self._downloads.fetched([archive]), silent)
            yield from archives.members(archives.files[0], self.name)
        elif self.is_folder:
            yield from self._downloads.fetched(list(self._listed())) if self.protocol else self._listed()
        else:
            raise InputError(f"There is no folder {self}.")

    def files(self, progress: Progress = silent) -> list[File]:
        """List every file, to be read in any order. An archive's members are kept in a temporary file."""
        if not self.is_archive:
            return list(self.stream())
        progress(f"Unpacking {posixpath.basename(self.path)}", 0, 1)
        return list(map(Spool().keep, self.stream()))

    def __str__(self) -> str:
        return self._location

    def _listed(self) -> Iterator[File]:
        for count, file in enumerate(self._walk(self.path, f"{self.name}/", frozenset()), 1):
            check_totals(self._location, count)
            yield file

    def _walk(self, folder: str, prefix: str, ancestors: frozenset[str]) -> Iterator[File]:
        real = self._real(folder)
        if real in ancestors:
            return  # A link that leads back to where we came from.
        check_depth(prefix.partition("/")[2])
        try:
            entries = self._fs.ls(f"{folder}/" if real == folder else real, detail=True)
        except Exception as error:  # Each kind of bucket has errors of its own.
            raise InputError(
                f"The folder {folder} cannot be read: {getattr(error, 'strerror', 0) or error}."
            ) from error
        for entry in entries:
            path = entry["name"].rstrip("/")
            name = posixpath.basename(path)
            if is_clutter(name) or path == real:  # Buckets list a folder's own marker too.
                continue
            if entry.get("islink") and not self._may_follow(self._real(path)):
                yield File.unreadable(prefix + name, "a link that leads outside the allowed folders")
                continue
            info = _described(self._fs, path) if entry.get("islink") else entry
            if info["type"] == "directory":
                yield from self._walk(path, f"{prefix}{name}/", ancestors | {real})
            else:
                yield _file(self._fs, prefix + name, info)

    def _real(self, path: str) -> str:
        return Path(os.path.realpath(path)).as_posix() if isinstance(self._fs, LocalFileSystem) else path


def files_at(places: Sequence[str], downloads: Downloads) -> list[File]:
    """Return the file at each path or URL. Nothing is fetched from the web: a list of links is not the data."""

    def file_at(place: str) -> File:
        if "://" in place and place.partition("://")[0] not in _BUCKETS:
            return File.unreadable(place, "a web address, and those are not downloaded")
        fs, path = _file_system(place)
        info = _described(fs, path)
        return File.unreadable(place, "there is no such file") if info["type"] == "absent" else _file(fs, place, info)

    is_remote = any("://" in place for place in places)
    return downloads.fetched(list(concurrently(file_at, places) if is_remote else map(file_at, places)))


def _file_system(location: str) -> tuple[fsspec.AbstractFileSystem, str]:
    if "://" not in location:
        # Not through url_to_fs, which would take "::" in a folder's name for a chain of file systems.
        return LocalFileSystem(), Path(os.path.abspath(os.path.expanduser(location))).as_posix()  # noqa: PTH100, PTH111
    try:
        fs, path = fsspec.url_to_fs(location)
    except (ImportError, OSError, ValueError) as error:
        extra = isinstance(error, ImportError) and _BUCKETS.get(location.partition("://")[0])
        raise InputError(
            missing_extra(location, extra) if extra else f"{location} cannot be opened: {error}"
        ) from error
    fs.invalidate_cache()  # A notebook may run for days, and a bucket changes meanwhile.
    return fs, path


def _file(fs: fsspec.AbstractFileSystem, path: str, info: dict[str, Any]) -> File:
    if info["type"] != "file":
        return File.unreadable(path, "a broken link, or not a regular file")
    if isinstance(fs, LocalFileSystem):
        return File.on_disk(path, Path(info["name"]), info["size"])
    version = next((str(info[key]) for key in _VERSIONS if info.get(key)), None)
    name = info["name"]
    remote = Remote(fs.unstrip_protocol(name), version, fs, name)
    # It is opened only for a glance at a table, and by default S3 would send 50 MB.
    return File(path, partial(fs.open, name, "rb", block_size=2**18), info["size"] or 0, remote=remote)


def _described(fs: fsspec.AbstractFileSystem, path: str) -> dict[str, Any]:
    try:
        return dict(fs.info(path))
    except Exception as error:  # Each kind of bucket has errors of its own.
        if isinstance(error, FileNotFoundError) or isinstance(fs, LocalFileSystem):
            return {"type": "absent"}
        advice = " For a public bucket, set FSSPEC_S3_ANON=true." * (type(error).__name__ == "NoCredentialsError")
        raise InputError(f"{fs.unstrip_protocol(path)} cannot be read: {error}.{advice}") from error
