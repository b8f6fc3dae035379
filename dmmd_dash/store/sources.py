"""Stored files as the analysis takes them, from a dataset or from a comparison's snapshot of one."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from dmmd_dash.analysis.inputs.assembly import Source
from dmmd_dash.data.items import File, image_dataset
from dmmd_dash.data.tables.files import read_table
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.store.files import Files


def source(name: str, folder: str, is_table: bool, found: Iterable[File], files: Files) -> Source:
    if not is_table:
        return image_dataset(name, found, files.read, folder)
    table, *names = sorted(found, key=lambda file: file.path.endswith(".names"))
    if table.digest is None:
        raise InputError(f"{name} is {table.problem}.")
    parsed = _table(files, name, table.digest, names[0].digest if names else None)
    return replace(parsed, folder=folder.rpartition("/")[0])


@lru_cache(4)  # The setup page reads the same tables at every change.
def _table(files: Files, name: str, digest: str, names_digest: str | None) -> Table:
    return read_table(name, files.read(digest), files.read(names_digest) if names_digest else b"")
