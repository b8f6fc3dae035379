"""Sorting files into datasets of images, and tables. Browser, command line and Python all come through here."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from dmmd_dash import config
from dmmd_dash.data.accounting import check_mostly_read, is_paperwork, may_hold_rows, unread_data
from dmmd_dash.data.annotations.reading import described_images, may_annotate, read_annotations
from dmmd_dash.data.containers import opened
from dmmd_dash.data.datasets import Dataset, Skipped, dataset_of_files, in_path_order
from dmmd_dash.data.files import TOO_LARGE, File
from dmmd_dash.data.inspection import inspected
from dmmd_dash.data.masks import MASK, masks_among
from dmmd_dash.data.paths import DistinctPaths, dataset_folders, named_like_image, printable, split_in
from dmmd_dash.data.splits import Splits, find_splits, listings_of_tables
from dmmd_dash.data.table_files import TableFiles, may_be_table, read_tables
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.phrases import listed
from dmmd_dash.progress import Progress, silent

_STRAYS = 3
_BULK_BYTES, _BULK_RATIO = 100_000, 10


class _Members(NamedTuple):
    """The files of a dataset to be."""

    name: str
    folder: str
    paths: list[str]
    """Whole, and not from its folder."""


def discover(
    files: Iterable[File],
    *,
    parent: str = "",
    whole: bool = False,
    decode_all: bool = False,
    skip_bad_tables: bool = False,
    progress: Progress = silent,
) -> list[Dataset | Table]:
    """Return the datasets of images among some files, and then the tables.

    Parameters
    ----------
    files
        Each path starts with the folder that was chosen, or is a lone file's name.
    parent
        The folder in which those lay, if it is known.
    whole
        Make one dataset of a folder, and not one of each of its sub-folders or splits.
    decode_all
        Decode every image now, so that the counts are final. Otherwise the encoder finds the damaged ones.
    skip_bad_tables
        Leave out a table that cannot be read, with a note, as long as another can. Among images that is always so.
    """
    paths, files = DistinctPaths(), opened(list(files), progress)
    by_path = {paths.add(printable(file.path)): file for file in sorted(files, key=lambda file: file.path)}
    texts = {path: file for path, file in by_path.items() if may_annotate(path) and not may_be_table(path)}
    rest = {path: file for path, file in by_path.items() if path not in texts and not may_be_table(path)}
    rest = inspected(rest, decode_all, progress)
    images = [path for path, file in rest.items() if named_like_image(path) or file.problem is None]
    masks = masks_among(images)
    images = [path for path in images if path not in masks]
    rest |= {path: File.unreadable(path, MASK) for path in masks}

    tables = read_tables(by_path, bool(images), whole, parent, progress)
    if not images and (tables.tables or tables.problems):
        return [*_tables_alone(by_path, rest, tables, skip_bad_tables)]
    annotations = read_annotations(texts, images, progress)
    listings = [*annotations.listings]
    if not all(split_in(posixpath.dirname(path)) for path in images):
        listings += listings_of_tables(tables.tables)
    splits = find_splits(listings, images)
    used, problems = tables.used | annotations.used | splits.used, tables.problems | annotations.problems
    rest |= inspected({path: texts[path] for path in texts.keys() - used - problems.keys()}, decode_all, progress)
    rest |= {path: File.unreadable(path, problem) for path, problem in problems.items()}
    rest = {path: rest[path] for path in by_path if path in rest and path not in used}

    groups = _one_folder(rest) if whole else _by_folder(rest, {*images})
    fields: dict[str, dict[str, str]] = defaultdict(dict, {path: {"label": own} for path, own in splits.labels.items()})
    if len(splits.members) > 1 and not whole and (pool := _pool(groups)):
        groups = _by_split(pool, splits, {*images})
    elif len(splits.members) > 1 and (whole or not all(split_in(group.name) for group in groups)):
        for name, own in splits.members.items():
            for path in sorted(own):
                fields[path].setdefault("split", name)
    lists = [described_images("Split lists", fields, parent)] if fields else []
    return [*_datasets(groups, rest, problems, parent), *annotations.tables(parent), *lists, *tables.tables.values()]


def _tables_alone(files: Mapping[str, File], rest: Mapping[str, File], found: TableFiles, lenient: bool) -> list[Table]:
    """Name the data that is passed over where only tables are read, or refuse if there is more of it than of them."""
    if found.problems and not (found.tables and lenient):
        raise InputError(next(iter(found.problems.values())))
    notes = [f"A table was left out: {reason}" for reason in dict.fromkeys(found.problems.values())]
    skipped = [Skipped(path, str(file.problem)) for path, file in rest.items() if path not in found.used]
    if lost := unread_data(skipped, ()):
        size = sum(config.BYTES_PER_FILE if file.reason == TOO_LARGE else files[file.path].size for file in lost)
        is_bulk = size > max(_BULK_BYTES, _BULK_RATIO * sum(files[path].size for path in found.used & files.keys()))
        check_mostly_read(lost[0].path.partition("/")[0], lost, len(found.tables), "table", is_bulk=is_bulk)
    if passed := [file.path for file in lost] + [path for path in files.keys() - found.used if may_hold_rows(path)]:
        notes.append(f"Only the tables were compared, and not: {listed(sorted(passed))}.")
    first, *later = found.tables.values()
    return [replace(first, notes=[*first.notes, *notes]), *later]


def _one_folder(paths: Collection[str]) -> list[_Members]:
    return [_Members(folder := path.partition("/")[0], folder, list(paths)) for path in list(paths)[:1]]


def _by_folder(files: Mapping[str, File], images: Collection[str]) -> list[_Members]:
    def is_image(path: str) -> bool:
        return path in images or files[path].problem is None

    groups = [
        _Members(posixpath.basename(folder), folder, [posixpath.join(folder, path) for path in own])
        for folder, own in dataset_folders(files, is_image).items()
    ]
    # A folder of nothing but masks is no dataset.
    groups = [group for group in groups if any(files[path].problem != MASK for path in group.paths)]
    # Nor are a picture or two beside the datasets' folders, such as one for a README.
    for outer in groups if len(groups) > 2 else ():
        if any(other.folder.startswith(f"{outer.folder}/") for other in groups):
            count = sum(map(is_image, outer.paths))
            return [group for group in groups if group is not outer or count > _STRAYS or len(files) <= 10 * count]
    return groups


def _pool(groups: Sequence[_Members]) -> _Members | None:
    """Return the one folder that lists may split: the only one, or “images” with its classes."""
    parents = {posixpath.dirname(group.folder) for group in groups}
    if len(groups) == 1:
        return groups[0]
    if len(parents) != 1 or posixpath.basename(folder := parents.pop()).lower() != "images":
        return None
    is_split = any(split_in(group.name) for group in groups)
    return None if is_split else _Members("images", folder, [path for group in groups for path in group.paths])


def _by_split(group: _Members, splits: Splits, images: Collection[str]) -> list[_Members]:
    """Images that no list names are one more dataset, unless they are very few."""
    groups = [group._replace(name=name, paths=sorted(own & {*group.paths})) for name, own in splits.members.items()]
    unlisted = {*group.paths}.intersection(images).difference(*splits.members.values())
    return [*groups, group._replace(name="unlisted", paths=sorted(unlisted))] if len(unlisted) > _STRAYS else groups


def _datasets(
    groups: Sequence[_Members], files: Mapping[str, File], faulty: Container[str], parent: str
) -> list[Dataset]:
    """Build the datasets. Data that belongs to none is listed with the first, so that it is still accounted for."""
    datasets = [_dataset(group, files, parent) for group in groups]
    strays = [
        Skipped(posixpath.relpath(f"/{path}", f"/{groups[0].folder}"), files[path].problem or "in none of the datasets")
        for path in (files.keys() - {path for group in groups for path in group.paths} if groups else ())
        if path in faulty or not is_paperwork(path)
    ]
    return [replace(own, skipped=in_path_order([*own.skipped, *strays])) for own in datasets[:1]] + datasets[1:]


def _dataset(group: _Members, files: Mapping[str, File], parent: str) -> Dataset:
    own = {path.removeprefix(f"{group.folder}/"): files[path] for path in group.paths}
    return dataset_of_files(group.name or "images", own, posixpath.join(parent, group.folder))
