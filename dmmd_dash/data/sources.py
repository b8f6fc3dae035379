"""Where files are read from: a folder, an archive or one file, on this machine or at any URL that fsspec knows."""

import os
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from dmmd_dash.data.files import File, Spool, check_totals
from dmmd_dash.data.formats import archive_stem, named_like_archive, read_table, unpack
from dmmd_dash.data.paths import check_depth, is_clutter, names_file_of, printable
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent

Location = str | os.PathLike[str]
"""A path or a URL."""


class Source:
    """The files at one location. Links are followed only to real paths that `may_follow` accepts."""

    def __init__(self, location: Location, may_follow: Callable[[str], bool] = bool) -> None:
        self._location, self._may_follow = os.fspath(location), may_follow
        if "://" in self._location:
            try:
                self._fs, path = fsspec.url_to_fs(self._location)
            except (ImportError, OSError, ValueError) as error:
                raise InputError(f"{self._location} cannot be opened: {error}") from error
        else:
            # Not through url_to_fs, which would take "::" in a folder's name for a chain of file systems.
            self._fs, path = LocalFileSystem(), Path(os.path.abspath(Path(location).expanduser())).as_posix()  # noqa: PTH100
        self.path: str = path.rstrip("/") or path
        self._info = self._described(self.path)
        self.is_folder = self._info["type"] == "directory"
        self.is_archive = self._info["type"] == "file" and named_like_archive(self.path)
        self.is_single_file = self._info["type"] == "file" and not self.is_archive
        self.parent, name = posixpath.split(printable(self._real(self.path)))
        self.name = posixpath.basename(self.path) if self.is_single_file else archive_stem(name) or "images"

    def table(self) -> Table:
        """Read the one file that this source is as a table."""
        return replace(read_table(self._single_file()), folder=self.parent)

    def _single_file(self) -> File:
        if self._info["type"] != "file":
            raise InputError(f"{self._location} is not a file." if self.is_folder else f"There is no file {self}.")
        file, sidecar = self._file(self.name, self._info), self._described(names_file_of(self.path))
        is_usable = sidecar["type"] == "file" and self._may_follow(self._real(sidecar["name"]))
        return replace(file, names_file=self._file("", sidecar)) if is_usable else file

    def stream(self) -> Iterator[File]:
        """Yield every file, with a path that starts with this source's name. An archive is read once, in order."""
        if self.is_single_file:
            yield self._single_file()
        elif self.is_archive:
            yield from unpack(self._file(posixpath.basename(self.path), self._info), self.name)
        elif self.is_folder:
            for count, file in enumerate(self._walk(self.path, f"{self.name}/", frozenset()), 1):
                check_totals(self._location, count)
                yield file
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

    def _walk(self, folder: str, prefix: str, ancestors: frozenset[str]) -> Iterator[File]:
        real = self._real(folder)
        if real in ancestors:
            return  # A link that leads back to where we came from.
        check_depth(prefix.partition("/")[2])
        try:
            entries = self._fs.ls(f"{folder}/" if real == folder else real, detail=True)
        except OSError as error:
            raise InputError(f"The folder {folder} cannot be read: {error.strerror or error}.") from error
        for entry in entries:
            path = entry["name"].rstrip("/")
            name = posixpath.basename(path)
            if is_clutter(name) or path == real:  # Buckets list a folder's own marker too.
                continue
            if entry.get("islink") and not self._may_follow(self._real(path)):
                yield File.unreadable(prefix + name, "a link that leads outside the allowed folders")
                continue
            info = self._described(path) if entry.get("islink") else entry
            if info["type"] == "directory":
                yield from self._walk(path, f"{prefix}{name}/", ancestors | {real})
            else:
                yield self._file(prefix + name, info)

    def _file(self, path: str, info: dict[str, Any]) -> File:
        if info["type"] != "file":
            return File.unreadable(path, "a broken link, or not a regular file")
        if isinstance(self._fs, LocalFileSystem):
            return File.on_disk(path, Path(info["name"]), info["size"])
        return File(path, partial(self._fs.open, info["name"], "rb"), info["size"] or 0)

    def _described(self, path: str) -> dict[str, Any]:
        try:
            return dict(self._fs.info(path))
        except (OSError, ValueError) as error:
            if isinstance(error, FileNotFoundError) or isinstance(self._fs, LocalFileSystem):
                return {"type": "absent"}
            raise InputError(f"{self._location} cannot be read: {error}") from error

    def _real(self, path: str) -> str:
        return Path(os.path.realpath(path)).as_posix() if isinstance(self._fs, LocalFileSystem) else path
