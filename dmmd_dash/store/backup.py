"""A backup is a data folder of its own, with an SQLite catalogue. Restoring is the same copy in the other direction."""

import json
import shutil
import tempfile
from itertools import chain
from pathlib import Path

from sqlalchemy import insert, select

from dmmd_dash.atomic import atomic_copy
from dmmd_dash.errors import InputError
from dmmd_dash.store import Store, schema
from dmmd_dash.store.catalogue import SQLITE_FILE
from dmmd_dash.store.formats import FORMAT, UPGRADES
from dmmd_dash.store.opening import MARKER, UNFINISHED

_FOLDERS, _FILES = ("files", "results"), ("password", "cookie-key")
_NOT_COPIED = (schema.identity, schema.shards, schema.workers, schema.login_attempts)


def back_up(store: Store, folder: Path) -> None:
    if folder.is_relative_to(store.folder):
        raise InputError("A backup must lie outside the data folder.")
    target = _empty_store(folder, "")
    with store.files.preserved():
        _copy(store, store.folder, target)


def restore(backup: Path, folder: Path, database: str | None = None) -> None:
    if not (backup / MARKER).exists():
        raise InputError(f"{backup} is not a backup: it has no {MARKER}.")
    # The backup may be read-only, and must stay as it is even if its catalogue needs upgrading.
    with tempfile.TemporaryDirectory() as scratch:
        for file in chain(backup.glob(f"{SQLITE_FILE}*"), backup.glob(UNFINISHED), [backup / MARKER]):
            shutil.copyfile(file, Path(scratch, file.name))
        source = Store(scratch, "")
        _copy(source, backup, _empty_store(folder, database))
        source.catalogue.engine.dispose()


def _empty_store(folder: Path, database: str | None) -> Store:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose a new folder, so that nothing is overwritten.")
    return Store(folder, database)


def _copy(source: Store, files: Path, target: Store) -> None:
    """Copy a catalogue, and then the folder `files`. Files are written before their rows, so none is missing."""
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
    for version in range(json.loads((files / MARKER).read_bytes())["format"], FORMAT):
        UPGRADES[version](target.folder)
    target.catalogue.engine.dispose()
    (target.folder / UNFINISHED).unlink()
