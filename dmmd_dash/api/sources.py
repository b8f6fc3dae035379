"""What a caller names, as datasets and tables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from dmmd_dash.analysis.inputs.assembly import Source
from dmmd_dash.data.archives import archive_stem, named_like_archive
from dmmd_dash.data.folders import read_folder, read_parent
from dmmd_dash.data.items import Dataset
from dmmd_dash.data.paths import checked_name, distinct_names, named_like_image
from dmmd_dash.data.tables.files import read_table_file
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.vector_columns import with_vector_columns
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import checked_rows

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]
Data = Location | ArrayLike


def read_sources(
    given: Mapping[str, Data] | Locations, split: bool, progress: Progress
) -> tuple[list[Source], list[str]]:
    """With `split`, the sub-folders of a single unnamed folder are the datasets. Also says which were left out."""
    if isinstance(given, Mapping):
        named = [(checked_name(str(name)), data) for name, data in given.items()]
    elif len(paths := _paths(given)) != 1 or _is_table(paths[0]):
        named = list(zip(_names(paths), paths, strict=True))
    else:
        found = read_parent(paths[0], progress, whole=not split)
        empty = [each.name for each in found if isinstance(each, Dataset) and not each.items]
        if len(empty) == sum(isinstance(each, Dataset) for each in found):
            return found, []
        notes = [f"“{name}” holds no images, and was left out." for name in empty]
        return [each for each in found if each.name not in empty], notes
    return [source for name, data in named for source in read_source(name, data, progress)], []


def read_source(name: str, data: Data, progress: Progress) -> list[Source]:
    """The source itself, and any tables that lie in it."""
    if not isinstance(data, str | os.PathLike):
        return [Table(name, {}, checked_rows(data, f"dataset {name!r}"))]
    (path,) = _paths(data)
    return [replace(read_table_file(path), name=name)] if _is_table(path) else read_folder(name, path, progress)


def read_attached(metadata: Locations, vectors: Locations) -> list[Table]:
    """Only `vectors` may take the encoder's place."""
    found = [with_vector_columns(read_table_file(path), insist=True) for path in _paths(vectors)]
    if lacking := [table.name for table in found if table.vectors is None]:
        raise InputError(f"{lacking[0]} has no columns of numbers to take for vectors.")
    described = [read_table_file(path) for path in _paths(metadata)]
    if bare := [table.name for table in described if not table.columns]:
        raise InputError(f"{bare[0]} holds only vectors. Give it as vectors, not as metadata.")
    return [
        *(table if table.vectors is None else replace(table, vectors=None, notes=()) for table in described),
        *found,
    ]


def with_labels(sources: Sequence[Source], labels: Mapping[str, Sequence[object]]) -> list[Source]:
    tables = {source.name: source for source in sources if isinstance(source, Table)}
    for name, given in labels.items():
        if name not in tables:
            raise InputError(f"There are labels for {name!r}, but no array of that name.")
        if len(given) != len(tables[name]):
            raise InputError(f"Dataset {name!r} has {len(tables[name])} rows but {len(given)} labels.")
        tables[name] = replace(tables[name], columns=tables[name].columns | {"label": list(map(str, given))})
    return [tables[source.name] if source.name in labels else source for source in sources]


def _paths(given: Locations) -> list[Path]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(listed, Sequence) or not all(isinstance(each, str | os.PathLike) for each in listed):
        raise InputError('Give folders or files, or arrays by name: compare({"a": rows_a, "b": rows_b}).')
    return [Path(each).expanduser() for each in listed]


def _is_table(path: Path) -> bool:
    return path.is_file() and not named_like_archive(path.name) and not named_like_image(path.name)


def _names(paths: Sequence[Path]) -> list[str]:
    """Each one's name; with its parent's where that is needed to tell train/images from live/images."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  A link keeps its own name.
    plain = [archive_stem(path.name) for path in whole]
    names = (
        name if plain.count(name) == 1 else f"{path.parent.name}/{name}"
        for name, path in zip(plain, whole, strict=True)
    )
    return distinct_names(checked_name(name or "images") for name in names)
