"""Stored files as datasets and tables again."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from dmmd_dash.apart import call_apart
from dmmd_dash.data.datasets import Dataset, Skipped, image_dataset
from dmmd_dash.data.formats import read_table
from dmmd_dash.data.formats.arrow import is_stored_table
from dmmd_dash.data.items import Item
from dmmd_dash.data.tables.table import Table
from dmmd_dash.store.files import FileRow, Files


def load(name: str, folder: str, is_table: bool, rows: Sequence[FileRow], files: Files) -> Dataset | Table:
    """Load a stored dataset, or a comparison's snapshot of one, under a name."""
    if not is_table:
        images = [Item(path=row.path, digest=row.digest) for row in rows if row.digest]
        skipped = [Skipped(row.path, str(row.problem)) for row in rows if not row.digest]
        return image_dataset(name, images, skipped, files.read, folder, files.for_workers)
    table, *names_file = sorted(rows, key=lambda row: row.path.endswith(".names"))
    read = _table(files, table._replace(path=name), *names_file)
    return replace(read, name=name, folder=posixpath.dirname(folder))


@lru_cache(4)  # The setup page loads the same tables at every change, and format 1 kept them as they came.
def _table(files: Files, row: FileRow, names_file: FileRow | None = None) -> Table:
    file = replace(files.file(row), names_file=names_file and files.file(names_file))
    if file.problem or is_stored_table(file):
        return read_table(file)
    return call_apart(read_table, file)
