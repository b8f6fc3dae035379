"""What a caller names, as datasets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.ingest.dates import parse_period
from dmmd_dash.ingest.folders import read_folder, read_parent
from dmmd_dash.ingest.items import Dataset, Item
from dmmd_dash.ingest.paths import checked_name, distinct_names
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import checked_rows

Location = str | os.PathLike[str]
Source = Location | ArrayLike
Sources = Mapping[str, Source] | Sequence[Location] | Location


def read_sources(sources: Sources, split: bool, progress: Progress) -> list[Dataset]:
    """With `split`, the sub-folders of a single unnamed folder are the datasets."""
    if isinstance(sources, Mapping):
        return [read_source(checked_name(str(name)), source, progress) for name, source in sources.items()]
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    if not isinstance(listed, Sequence) or not all(isinstance(each, str | os.PathLike) for each in listed):
        raise InputError('Give folders, or arrays by name: compare({"a": rows_a, "b": rows_b}).')
    paths = [Path(each).expanduser() for each in listed]
    if len(paths) == 1 and split:
        return read_parent(paths[0], progress)
    return [read_source(name, path, progress) for name, path in zip(_names(paths), paths, strict=True)]


def read_source(name: str, source: Source, progress: Progress) -> Dataset:
    if isinstance(source, str | os.PathLike):
        return read_folder(name, Path(source).expanduser(), progress)
    return Dataset(name, vectors=checked_rows(source, f"dataset {name!r}"), period=parse_period(name))


def with_labels(datasets: Sequence[Dataset], labels: Mapping[str, Sequence[object]]) -> list[Dataset]:
    by_name = {dataset.name: dataset for dataset in datasets}
    for name, given in labels.items():
        if name not in by_name or by_name[name].vectors is None:
            raise InputError(f"There are labels for {name!r}, but no array of that name.")
        if len(given) != len(by_name[name].rows):
            raise InputError(f"Dataset {name!r} has {len(by_name[name].rows)} rows but {len(given)} labels.")
        items = [Item(path=str(row), label=str(label)) for row, label in enumerate(given)]
        by_name[name] = replace(by_name[name], items=items)
    return [by_name[dataset.name] for dataset in datasets]


def _names(paths: Sequence[Path]) -> list[str]:
    """Each folder's name; with its parent's where that is needed to tell train/images from live/images."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  A link keeps its own name.
    plain = [path.name for path in whole]
    names = (path.name if plain.count(path.name) == 1 else f"{path.parent.name}/{path.name}" for path in whole)
    return distinct_names(checked_name(name or "images") for name in names)
