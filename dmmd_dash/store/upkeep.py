"""Clearing away what crashes leave behind, and keeping some room for the day that the disk is full."""

import os
import shutil
import time
from contextlib import suppress

from sqlalchemy import select

from dmmd_dash.atomic import atomic_write
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import RESERVE_FILE
from dmmd_dash.store.schema import comparisons, datasets

_RESERVE_BYTES = 8_000_000
_DRAFTS_LAST = 3600


def sweep(store: Store) -> None:
    for name, table in (("results", comparisons), ("incoming", datasets)):
        found = list((store.folder / name).glob("*"))  # A row always comes before its folder.
        known = {row.id for row in store.catalogue.rows(select(table.c.id))}
        for folder in (each for each in found if each.name not in known):
            with store.files.deleting() as allowed:
                if allowed:
                    shutil.rmtree(folder, ignore_errors=True)
    for folder in (store.folder / "files").glob("*"):
        store.files.free([file.name for file in folder.iterdir() if not file.suffix])
    for name in ("files", "results", "cache"):
        for draft in (store.folder / name).rglob("*.part"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - _DRAFTS_LAST:
                    draft.unlink()


def keep_reserve(store: Store) -> None:
    if not (store.folder / RESERVE_FILE).exists() and shutil.disk_usage(store.folder).free > 4 * _RESERVE_BYTES:
        with atomic_write(store.folder / RESERVE_FILE) as file:
            file.write(os.urandom(_RESERVE_BYTES))  # Zeros would take no room where files are compressed.
