"""Reading the tables among a source's files. One that was written in several parts is put together."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from dmmd_dash import config
from dmmd_dash.data.files import File
from dmmd_dash.data.formats import named_like_table, read_table
from dmmd_dash.data.paths import names_file_of, natural_order, table_names
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import EmptyTableError, InputError
from dmmd_dash.progress import Progress

_PART = re.compile(
    r"(?P<name>[^.]+?)[-_.]\d+-of-\d+(-[0-9a-f]{8,})?\.\w+"
    r"|part-\d{5}.*|(part[-.]\d+|0\d{3,}|[0-9a-f]{32}-\d+)(\.\w+)?\.parquet"
)
"""As Hugging Face, Spark, Dask, img2dataset and Arrow name them. week_001.csv and part1.csv are tables of their own."""
_PARTITION = re.compile(r"/([^/=]+)=([^/]*)(?=/)")


@dataclass
class TableFiles:
    """All goes by path."""

    tables: dict[str, Table] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)


def may_be_table(path: str) -> bool:
    # Inside a folder, .txt and .json files are mostly READMEs and annotations; given by themselves, they are meant.
    is_meant = "/" not in path or bool(_PART.fullmatch(posixpath.basename(path)))
    return named_like_table(path) or (is_meant and path.lower().endswith((".txt", ".json")))


def read_tables(
    files: Mapping[str, File], has_images: bool, whole: bool, parent: str, progress: Progress
) -> TableFiles:
    """Read the tables. With `whole`, partitions such as year=2024 are parts of one."""
    found, paths = TableFiles(), sorted(filter(may_be_table, files), key=natural_order)
    if not paths and not has_images:  # With nothing else to go on, a lone file is a table whatever its name.
        paths = [path for path in files if "/" not in path and path != names_file_of(path)]
    parts = _by_table(paths, whole)
    if has_images and len(parts) > config.TABLES_BESIDE_IMAGES:
        found.problems = dict.fromkeys(paths, f"one of more than {config.TABLES_BESIDE_IMAGES} tables among the images")
        return found
    if len(parts) > config.DATASETS_PER_COMPARISON:
        raise InputError(f"There are {len(parts):,} tables, more than the limit of {config.DATASETS_PER_COMPARISON}.")
    for done, ((path, own), name) in enumerate(zip(parts.items(), table_names(list(parts)), strict=True)):
        progress("Reading the tables", done, len(parts))
        try:
            table = _joined(name, list(_filled_parts(own, files, path)) or [_read(own[0], files, path)])
        except InputError as error:
            found.problems |= dict.fromkeys(own, str(error))
        else:
            found.tables[path] = replace(table, name=name, folder=posixpath.dirname(posixpath.join(parent, path)))
            found.used |= {*own, *map(names_file_of, own)}
    return found


def _by_table(paths: Iterable[str], whole: bool) -> dict[str, list[str]]:
    parts, taken = defaultdict(list), set(paths)
    for path in paths:
        folder, name = posixpath.split(_PARTITION.sub("", path) if whole else path)
        if part := _PART.fullmatch(name):
            stem = part["name"] if part["name"] not in (None, "data") else posixpath.basename(folder) or "table"
            suffix = posixpath.splitext(name.removesuffix(".gz"))[1]
            joint = posixpath.join(folder, stem.removesuffix(suffix) + suffix)
            parts[path if joint in taken else joint].append(path)
        else:
            parts[path].append(path)
    return parts


def _filled_parts(paths: Sequence[str], files: Mapping[str, File], joint: str) -> Iterator[Table]:
    for path in paths:
        with suppress(EmptyTableError):  # Spark writes a file for each of its tasks, whether or not it had rows.
            yield _read(path, files, joint)


def _read(path: str, files: Mapping[str, File], joint: str) -> Table:
    names_file = files[path].names_file or files.get(names_file_of(path))
    table = read_table(replace(files[path], path=path, names_file=names_file))
    for name, value in set(_PARTITION.findall(path)) - set(_PARTITION.findall(joint)):
        table = table.with_column(name, text_array([unquote(value)] * len(table)))
    return table


def _joined(name: str, parts: Sequence[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    arrays = [part.vectors for part in parts if part.vectors is not None]
    try:
        columns = pa.concat_tables([part.columns for part in parts], promote_options="permissive")
        vectors = np.concatenate([part.vectors for part in parts]) if arrays else None
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"The parts of {name} do not have the same columns: {error}") from error
    notes = dict.fromkeys(note.replace(part.name, name) for part in parts for note in part.notes)
    return replace(parts[0], columns=columns, vectors=vectors, notes=list(notes))
