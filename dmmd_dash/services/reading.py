"""Reading what a caller of `compare` names: paths, URLs and objects in memory."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from dmmd_dash.data.accounting import check_holds_no_data
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.data.files import File
from dmmd_dash.data.formats import archive_stem
from dmmd_dash.data.image_tables import holds_images, is_left_in_its_bucket
from dmmd_dash.data.in_memory import of_object
from dmmd_dash.data.items import item_rows
from dmmd_dash.data.joining import PathIndex
from dmmd_dash.data.manifests import path_column, with_images
from dmmd_dash.data.paths import checked_name, distinct_names, named_like_image
from dmmd_dash.data.sources import Location, Source, files_at
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.text import decode_text
from dmmd_dash.data.tables.vector_columns import with_vector_columns
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent

Locations = Location | Sequence[Location]
Data = Location | ArrayLike | Sequence[object]
Parts = list[Dataset | Table]

_BYTES_HELD, _OVERHEAD = 100_000_000, 2_000


class _Found(NamedTuple):
    part: Dataset | Table
    base: str | None
    """Where a table's paths may start from, unless it lay among images."""


class Reader:
    """With `follows_paths`, a table that names images stands for them. Unless it `hashes`, `read_through` must."""

    def __init__(
        self,
        progress: Progress = silent,
        downloads: Downloads | None = None,
        follows_paths: bool = True,
        hashes: bool = True,
    ) -> None:
        self._progress, self._downloads, self._follows_paths = progress, downloads or Downloads(), follows_paths
        self._hashes, self._room = hashes, _BYTES_HELD

    def datasets(self, given: Mapping[str, Data] | Locations, split: bool) -> tuple[Parts, list[str]]:
        """Read the datasets, and say which were left out. With `split`, one unnamed folder gives its sub-folders."""
        if isinstance(given, Mapping):
            named = [(checked_name(str(name)), data) for name, data in given.items()]
        elif len(locations := _listed(given)) != 1 or Source(locations[0]).is_single_file:
            named = list(zip(names_of(locations), locations, strict=True))
        else:
            return _without_empty(self._followed(self._discovered(locations[0], not split)))
        return self._followed([part for name, data in named for part in self._named(name, data)]), []

    def dataset(self, name: str, data: Data) -> Parts:
        """Read one dataset, followed by any tables that lie in it. A folder of nothing but tables gives those."""
        return self._followed(self._named(name, data))

    def attached(self, metadata: Locations, vectors: Locations) -> list[Table]:
        """Read the tables that describe the items. Only `vectors` may take the encoder's place."""
        embedded = [with_vector_columns(self._source(place).table(), insist=True) for place in _listed(vectors)]
        if lacking := [table.name for table in embedded if table.vectors is None]:
            raise InputError(f"{lacking[0]} has no columns of numbers to take for vectors.")
        described = [self._source(location).table() for location in _listed(metadata)]
        if bare := [table.name for table in described if not table.column_names]:
            raise InputError(f"{bare[0]} holds only vectors. Give it as vectors, not as metadata.")
        plain = (table if table.vectors is None else replace(table, vectors=None, notes=()) for table in described)
        return [*plain, *embedded]

    def _source(self, location: Location) -> Source:
        return Source(location, downloads=self._downloads)

    def _named(self, name: str, data: Data) -> list[_Found]:
        if isinstance(data, str | os.PathLike):
            found = self._discovered(data, True)
        else:
            parts = of_object(name, data, self._prepared)
            found = [_Found(part, Path.cwd().as_posix() if len(parts) == 1 else None) for part in parts]
        if isinstance(found[0].part, Dataset) or len(found) == 1:
            return [_Found(replace(found[0].part, name=name), found[0].base), *found[1:]]
        return [_Found(replace(table, name=f"{name}/{table.name}"), base) for table, base in found]

    def _discovered(self, location: Location, whole: bool) -> list[_Found]:
        source = self._source(location)
        if source.is_single_file and named_like_image(source.name):
            raise InputError(f"{source} is not a folder.")
        if source.is_single_file and not (is_left_in_its_bucket(file := next(source.stream())) or holds_images(file)):
            parts: Parts = [source.table()]
        else:
            files = self._prepared(source.files(self._progress))
            parts = discover(files, parent=source.parent, whole=whole, progress=self._progress)
        parts = parts or [Dataset(source.name, item_rows(source.name, []))]
        return [_Found(part, source.protocol + part.folder if isinstance(parts[0], Table) else None) for part in parts]

    def _prepared(self, files: list[File]) -> list[File]:
        return self._held(files if self._hashes else [file.put_off() for file in files])

    def _held(self, files: list[File]) -> list[File]:
        """If there is room for all of a folder's images, even a second glance at one needs no second reading."""
        is_image = [bool(file.local_path) and named_like_image(file.path) for file in files]
        size = sum(file.size + _OVERHEAD for file in compress(files, is_image))
        if size > self._room:
            return files
        self._room -= size
        return [file.read_once() if is_one else file for file, is_one in zip(files, is_image, strict=True)]

    def _followed(self, found: Sequence[_Found]) -> Parts:
        """Put the images that a manifest names in its place. A table about images that were given too is metadata."""
        parts = [part for part, _ in found]
        tables = {part: base for part, base in found if base is not None and isinstance(part, Table)}
        manifests = [table for table in tables if path_column(table)] if self._follows_paths else []
        if not manifests or any(with_vector_columns(table).vectors is not None for table in tables):
            return parts
        datasets = [part for part in parts if isinstance(part, Dataset)]
        given = [{f"{own.folder}/{path}".lstrip("/") for path in own.paths()} for own in datasets]

        def find(places: Sequence[str]) -> list[File]:
            return self._prepared(files_at(places, self._downloads))

        followed = {table: with_images(table, tables[table], find, given, self._progress) for table in manifests}
        index = PathIndex([path for paths in given for path in paths])
        for table in manifests if given or any(followed.values()) else ():
            cells = [] if followed[table] else table.texts(str(path_column(table)))
            if cells and not any(index.match([cell], table.folder) for cell in cells):
                raise InputError(
                    f"The images that {table.name} names cannot be found. Start its paths from its folder."
                )
        return [own for part in parts for own in (isinstance(part, Table) and followed.get(part)) or [part]]


def _without_empty(parts: Parts) -> tuple[Parts, list[str]]:
    empty = [part for part in parts if isinstance(part, Dataset) and not part.size]
    if len(empty) == sum(isinstance(part, Dataset) for part in parts):
        return parts, []
    for dataset in empty:
        check_holds_no_data(dataset)
    notes = [f"“{dataset.name}” holds no images, and was left out." for dataset in empty]
    return [part for part in parts if part not in empty], notes


def beside(attached: Sequence[Table], parts: Parts) -> Parts:
    """Leave out the tables that lie among images, if others were named to describe those."""
    if attached and any(isinstance(part, Dataset) for part in parts):
        return [part for part in parts if isinstance(part, Dataset) or part.made_from]
    return parts


def with_labels(parts: Sequence[Dataset | Table], labels: Mapping[str, Sequence[object]]) -> list[Dataset | Table]:
    tables = {part.name: part for part in parts if isinstance(part, Table)}
    for name, given in labels.items():
        if name not in tables:
            raise InputError(f"There are labels for {name!r}, but no array of that name.")
        if len(given) != len(tables[name]):
            raise InputError(f"Dataset {name!r} has {len(tables[name])} rows but {len(given)} labels.")
        tables[name] = tables[name].with_column(
            "label", text_array([None if own is None else str(own) for own in given])
        )
    return [tables[part.name] if part.name in labels else part for part in parts]


def check_table(location: Location) -> None:
    """Raise now what reading a table later would."""
    Source(location).table()


def read_words(location: Location) -> list[str]:
    """Read a user's list of words, a line each."""
    try:
        text, encoding = decode_text(Path(location).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"{location} cannot be read: {error.strerror}.") from error
    if not encoding or "\0" in text or not text.strip():
        raise InputError(
            f"{location} is no list of words. Save it as text in UTF-8, with one word or phrase to a line."
        )
    return text.splitlines()


def _listed(given: Locations) -> Sequence[Location]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(listed, Sequence) or not all(isinstance(location, str | os.PathLike) for location in listed):
        raise InputError('Give folders or files, or arrays by name: compare({"a": rows_a, "b": rows_b}).')
    return listed


def names_of(locations: Sequence[Location]) -> list[str]:
    """Name each after its last part; with the one before, where that tells train/images from live/images."""
    paths = [posixpath.split(Source(location).path) for location in locations]
    plain = [archive_stem(name) for _, name in paths]
    names = (
        name if plain.count(name) == 1 else f"{posixpath.basename(parent)}/{name}"
        for name, (parent, _) in zip(plain, paths, strict=True)
    )
    return distinct_names(checked_name(name or "images") for name in names)
