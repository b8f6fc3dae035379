"""Sorting files into datasets of images, and tables. Browser, command line and Python all come through here."""

import hashlib
import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from dmmd_dash import config
from dmmd_dash.data.accounting import check_mostly_read, unread_data
from dmmd_dash.data.containers import opened
from dmmd_dash.data.datasets import Dataset, Skipped, image_dataset, in_path_order
from dmmd_dash.data.files import TOO_LARGE, File
from dmmd_dash.data.formats import named_like_table, read_table
from dmmd_dash.data.images import decode
from dmmd_dash.data.items import Item
from dmmd_dash.data.paths import (
    DistinctPaths,
    dataset_folders,
    named_like_image,
    names_file_of,
    natural_order,
    printable,
    table_names,
)
from dmmd_dash.data.side_files import side_files
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError, UnreadableError
from dmmd_dash.phrases import listed
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import slices

_BATCH, _STRAYS = 64, 3
_BULK_BYTES, _BULK_RATIO = 100_000, 10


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
        Make one dataset of a folder, and not one of each of its sub-folders.
    decode_all
        Decode every image now, so that the counts are final. Otherwise the encoder finds the damaged ones.
    skip_bad_tables
        Leave out a table that cannot be read, with a note, as long as another can. Among images that is always so.
    """
    paths, files = DistinctPaths(), opened(list(files), progress)
    by_path = {paths.add(printable(file.path)): file for file in sorted(files, key=lambda file: file.path)}
    others = _inspected({path: file for path, file in by_path.items() if not _may_be_table(path)}, decode_all, progress)

    def is_image(path: str) -> bool:
        return named_like_image(path) or (path in others and others[path].problem is None)

    has_images = any(map(is_image, others))
    tables, unread = _tables(by_path, _table_paths(by_path, has_images), parent, progress)
    if unread and not has_images and not (tables and skip_bad_tables):
        raise InputError(next(iter(unread.values())))
    if tables and not has_images:
        notes = [f"A table was left out: {reason}" for reason in unread.values()]
        notes += _beside_tables(by_path, others, tables)
        first, *later = tables.values()
        return [replace(first, notes=[*first.notes, *notes]), *later]
    sidecars = set(map(names_file_of, tables))
    annotation = f"one of more than {config.TABLES_BESIDE_IMAGES} tables among the images"
    rest = {
        path: others.get(path) or File.unreadable(path, unread.get(path, annotation))
        for path in by_path
        if path not in tables and path not in sidecars
    }
    folders = _one_folder(rest) if whole else dataset_folders(rest, is_image)
    # A picture or two beside the datasets' folders, such as one for a README, are no dataset.
    outer = next((name for name in folders if any(other.startswith(f"{name}/") for other in folders)), None)
    loose = [f"{outer}/{path}" for path in folders.get(outer or "", []) if is_image(f"{outer}/{path}")]
    if outer and len(folders) > 2 and len(loose) <= _STRAYS and len(rest) > 10 * len(loose):
        del folders[outer]
        unread |= dict.fromkeys(loose, "it lies beside the datasets’ folders, and in none of them")
    datasets = [_dataset(folder, own, rest, parent) for folder, own in folders.items()]
    # A file beside the datasets' folders belongs to none of them, but must still be reported.
    placed = {posixpath.join(folder, path) for folder, own in folders.items() for path in own}
    if strays := unread.keys() - placed:
        skipped = [Skipped(posixpath.relpath(f"/{path}", f"/{next(iter(folders))}"), unread[path]) for path in strays]
        datasets[0] = replace(datasets[0], skipped=in_path_order([*datasets[0].skipped, *skipped]))
    return [*datasets, *tables.values()]


def _beside_tables(files: Mapping[str, File], others: Mapping[str, File], tables: Collection[str]) -> list[str]:
    """Name the data that is passed over where only tables are read, or refuse if there is more of it than of them."""
    skipped = [Skipped(path, str(file.problem)) for path, file in others.items() if path not in tables]
    if not (lost := unread_data(skipped, ())):
        return []
    size = sum(config.BYTES_PER_FILE if file.reason == TOO_LARGE else files[file.path].size for file in lost)
    is_bulk = size > max(_BULK_BYTES, _BULK_RATIO * sum(files[path].size for path in tables))
    check_mostly_read(lost[0].path.partition("/")[0], lost, len(tables), "table", is_bulk=is_bulk)
    return [f"Only the tables were compared, and not: {listed([file.path for file in lost])}."]


def _may_be_table(path: str) -> bool:
    # Inside a folder, .txt and .json files are mostly READMEs and annotations; given by themselves, they are meant.
    return named_like_table(path) or ("/" not in path and path.lower().endswith((".txt", ".json")))


def _inspected(files: Mapping[str, File], decode_all: bool, progress: Progress) -> dict[str, File]:
    """Give each file its digest, or the reason why it is no image."""

    def inspect(file: File) -> File:
        try:
            if decode_all or not named_like_image(file.path):  # A README must not be counted as an image.
                decode(file.read(), 1)
            return file if file.digest else replace(file, digest=hashlib.sha256(file.read()).hexdigest())
        except UnreadableError as error:
            return File.unreadable(file.path, str(error))

    waiting, inspected = list(files.values()), list[File]()
    for batch in in_parallel(lambda part: list(map(inspect, waiting[part])), slices(len(waiting), _BATCH)):
        progress("Reading the files", len(inspected), len(waiting))
        inspected += batch
    return dict(zip(files, inspected, strict=True))


def _table_paths(paths: Iterable[str], has_images: bool) -> list[str]:
    tables = sorted(filter(_may_be_table, paths), key=natural_order)
    if has_images:
        return tables if len(tables) <= config.TABLES_BESIDE_IMAGES else []
    if len(tables) > config.DATASETS_PER_COMPARISON:
        raise InputError(f"There are {len(tables):,} tables, more than the limit of {config.DATASETS_PER_COMPARISON}.")
    # With nothing else to go on, a lone file is a table whatever its name.
    return tables or [path for path in paths if "/" not in path and path != names_file_of(path)]


def _tables(
    files: Mapping[str, File], paths: Sequence[str], parent: str, progress: Progress
) -> tuple[dict[str, Table], dict[str, str]]:
    """Return, by path, the tables that can be read, and why the others cannot."""
    tables, unread = {}, {}
    for done, (path, name) in enumerate(zip(paths, table_names(paths), strict=True)):
        progress("Reading the tables", done, len(paths))
        names_file = files[path].names_file or files.get(names_file_of(path))
        try:
            table = read_table(replace(files[path], path=path, names_file=names_file))
        except InputError as error:
            unread[path] = str(error)
        else:
            tables[path] = replace(table, name=name, folder=posixpath.dirname(posixpath.join(parent, path)))
    return tables, unread


def _one_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    parts = [path.partition("/") for path in paths]
    return {parts[0][0]: [inner for _, _, inner in parts]} if parts else {}


def _dataset(folder: str, paths: Sequence[str], files: Mapping[str, File], parent: str) -> Dataset:
    own = {path: files[posixpath.join(folder, path)] for path in paths}
    images = [path for path, file in own.items() if file.problem is None]
    own |= {path: File.unreadable(path, why) for path, why in side_files(images, own.keys() - {*images}).items()}
    by_digest = {file.digest: file for file in own.values()}
    return image_dataset(
        posixpath.basename(folder) or "images",
        [Item(path=path, digest=file.digest) for path, file in own.items() if file.problem is None],
        [Skipped(path, file.problem) for path, file in own.items() if file.problem is not None],
        lambda digest: by_digest[digest].read(),
        posixpath.join(parent, folder),
    )
