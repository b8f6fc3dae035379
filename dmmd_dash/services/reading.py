"""Reading what a caller of `compare` names: paths, URLs and arrays."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.formats import archive_stem
from dmmd_dash.data.image_tables import holds_images
from dmmd_dash.data.in_memory import of_object
from dmmd_dash.data.items import item_rows
from dmmd_dash.data.paths import checked_name, distinct_names, named_like_image
from dmmd_dash.data.sources import Location, Source
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.vector_columns import with_vector_columns
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress

Locations = Location | Sequence[Location]
Data = Location | ArrayLike | Sequence[object]


def read_datasets(
    given: Mapping[str, Data] | Locations, split: bool, progress: Progress
) -> tuple[list[Dataset | Table], list[str]]:
    """Read the datasets, and say which were left out. With `split`, those of one unnamed folder are its sub-folders."""
    if isinstance(given, Mapping):
        named = [(checked_name(str(name)), data) for name, data in given.items()]
    elif len(locations := _listed(given)) != 1 or Source(locations[0]).is_single_file:
        named = list(zip(_names(locations), locations, strict=True))
    else:
        parts = _discovered(Source(locations[0]), not split, progress)
        empty = [part for part in parts if isinstance(part, Dataset) and not part.size]
        if len(empty) == sum(isinstance(part, Dataset) for part in parts):
            return parts, []
        notes = [f"“{dataset.name}” holds no images, and was left out." for dataset in empty]
        return [part for part in parts if part not in empty], notes
    return [part for name, data in named for part in read_dataset(name, data, progress)], []


def read_dataset(name: str, data: Data, progress: Progress) -> list[Dataset | Table]:
    """Read one dataset, followed by any tables that lie in it. A folder of nothing but tables gives those."""
    if not isinstance(data, str | os.PathLike):
        return [of_object(name, data)]
    first, *others = _discovered(Source(data), True, progress)
    if isinstance(first, Dataset) or not others:
        return [replace(first, name=name), *others]
    return [replace(table, name=f"{name}/{table.name}") for table in [first, *others]]


def read_attached(metadata: Locations, vectors: Locations) -> list[Table]:
    """Read the tables that describe the items. Only `vectors` may take the encoder's place."""
    embedded = [with_vector_columns(Source(location).table(), insist=True) for location in _listed(vectors)]
    if lacking := [table.name for table in embedded if table.vectors is None]:
        raise InputError(f"{lacking[0]} has no columns of numbers to take for vectors.")
    described = [Source(location).table() for location in _listed(metadata)]
    if bare := [table.name for table in described if not table.column_names]:
        raise InputError(f"{bare[0]} holds only vectors. Give it as vectors, not as metadata.")
    return [
        table if table.vectors is None else replace(table, vectors=None, notes=()) for table in described
    ] + embedded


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


def _discovered(source: Source, whole: bool, progress: Progress) -> list[Dataset | Table]:
    if source.is_single_file:
        if named_like_image(source.name):
            raise InputError(f"{source} is not a folder.")
        if not holds_images(next(source.stream())):
            return [source.table()]
    parts = discover(source.files(progress), parent=source.parent, whole=whole, progress=progress)
    return parts or [Dataset(source.name, item_rows(source.name, []))]


def _listed(given: Locations) -> Sequence[Location]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(listed, Sequence) or not all(isinstance(location, str | os.PathLike) for location in listed):
        raise InputError('Give folders or files, or arrays by name: compare({"a": rows_a, "b": rows_b}).')
    return listed


def _names(locations: Sequence[Location]) -> list[str]:
    """Name each after its last part; with the one before, where that tells train/images from live/images."""
    paths = [posixpath.split(Source(location).path) for location in locations]
    plain = [archive_stem(name) for _, name in paths]
    names = (
        name if plain.count(name) == 1 else f"{posixpath.basename(parent)}/{name}"
        for name, (parent, _) in zip(plain, paths, strict=True)
    )
    return distinct_names(checked_name(name or "images") for name in names)
