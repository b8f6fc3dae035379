"""A backup is a data folder of its own, with an SQLite catalogue. Restoring is the same copy in the other direction."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from sqlalchemy import insert, select

from dmmd_dash import config
from dmmd_dash.atomic import atomic_copy
from dmmd_dash.errors import InputError
from dmmd_dash.progress import silent
from dmmd_dash.store import Store, schema
from dmmd_dash.store.catalogue import SQLITE_FILE
from dmmd_dash.store.checking import Damage, check
from dmmd_dash.store.formats import FORMAT, UPGRADES
from dmmd_dash.store.opening import MARKER, UNFINISHED, stored_format

_FOLDERS, _FILES = ("files", "results"), ("password", "cookie-key")
_NOT_COPIED = (schema.identity, schema.workers, schema.login_attempts, schema.answers)


def back_up(store: Store, folder: Path, files: Path | None = None) -> list[Damage]:
    """Copy a store, whose `files` may lie apart from it, and return what is damaged in the copy."""
    if folder.is_relative_to(files or store.folder):
        raise InputError("A backup must lie outside the data folder.")
    target = _empty_store(folder, "")
    with store.files.preserved():
        return _copy(store, files or store.folder, target)


def restore(backup: Path, folder: Path, database: str | None = None) -> list[Damage]:
    if not (backup / MARKER).exists():
        raise InputError(f"{backup} is not a backup: it has no {MARKER}.")
    with _catalogue_apart(backup, "") as source:
        return _copy(source, backup, _empty_store(folder, database))


@contextmanager
def opened_for_reading(folder: Path) -> Iterator[Store]:
    """Open a data folder. If it is read-only or of an earlier format, the store has only its catalogue."""
    if os.access(folder, os.W_OK) and (config.database_url() or stored_format(folder) >= FORMAT):
        yield Store(folder)
    else:
        with _catalogue_apart(folder, None) as store:
            yield store


@contextmanager
def _catalogue_apart(folder: Path, database: str | None) -> Iterator[Store]:
    """Open a copy of a folder's catalogue, so that the folder stays as it is even if that needs upgrading."""
    stored_format(folder)
    with tempfile.TemporaryDirectory() as scratch:
        for file in chain(folder.glob(f"{SQLITE_FILE}*"), folder.glob(UNFINISHED), [folder / MARKER]):
            shutil.copyfile(file, Path(scratch, file.name))
        yield (store := Store(scratch, database))
        store.catalogue.engine.dispose()


def _empty_store(folder: Path, database: str | None) -> Store:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose a new folder, so that nothing is overwritten.")
    return Store(folder, database)


def _copy(source: Store, files: Path, target: Store) -> list[Damage]:
    """Copy a catalogue and then the folder `files`, and check the copy. Files are written before their rows."""
    (target.folder / UNFINISHED).touch()
    with source.catalogue.snapshot() as reading, target.catalogue.transaction() as writing:
        for table in (table for table in schema.metadata.sorted_tables if table not in _NOT_COPIED):
            # A comparison must come after its parent.
            query = select(table).order_by(table.c.created) if table is schema.comparisons else select(table)
            for rows in reading.execute(query.execution_options(yield_per=2000)).mappings().partitions():
                writing.execute(insert(table), [dict(row) for row in rows])
    found = (path for name in _FOLDERS for path in (files / name).rglob("*") if path.suffix != ".part")
    for path in filter(Path.is_file, chain(found, (files / name for name in _FILES))):
        atomic_copy(path, target.folder / path.relative_to(files))
    for version in range(stored_format(files), FORMAT):
        UPGRADES[version](target.folder)
    damage = check(target.catalogue, target.folder, silent)
    target.catalogue.engine.dispose()
    (target.folder / UNFINISHED).unlink()
    return damage
