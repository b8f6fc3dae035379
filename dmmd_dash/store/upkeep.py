"""Clearing away what crashes leave behind, pruning the caches, and keeping some room for when the disk is full."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from dmmd_dash import config
from dmmd_dash.atomic import atomic_write
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.locations import DOWNLOADS
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import RESERVE_FILE
from dmmd_dash.store.schema import comparisons, datasets

_RESERVE_BYTES = 8_000_000
_DRAFTS_LAST = 3600


def sweep(store: Store) -> None:
    store.monitors.forget_deleted()
    store.answers.forget_old()
    for name, table in (("results", comparisons), ("incoming", datasets)):
        found = list((store.folder / name).glob("*"))  # A row always comes before its folder.
        known = {row.id for row in store.catalogue.rows(select(table.c.id))}
        for folder in (folder for folder in found if folder.name not in known):
            with store.files.deleting() as allowed:
                if allowed:
                    shutil.rmtree(folder, ignore_errors=True)
    for folder in filter(Path.is_dir, (store.folder / "files").glob("*")):
        store.files.free([file.name for file in folder.iterdir() if not file.suffix])
    for name in ("files", "results", "cache"):
        for draft in (store.folder / name).rglob("*.part"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - _DRAFTS_LAST:
                    draft.unlink()
    store.jobs.forget_imports(before=time.time() - config.UNFINISHED_UPLOAD_DAYS * 86_400)


def prune_caches(store: Store) -> None:
    """Bring the caches down to `DMMD_CACHE_MB`, dropping what was used longest ago."""
    room = config.cache_megabytes() * 10**6 // 2
    store.cache.prune(room)
    Downloads(store.folder / DOWNLOADS).forget_unused()
    cached = []
    for folder in ("thumbnails", "views"):  # Beside these may lie an encoder's weights.
        for path in (store.folder / "cache" / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file() and path.suffix != ".part":
                    status = path.stat()
                    cached.append((max(status.st_atime, status.st_mtime), status.st_size, path))
    for _, size, path in sorted(cached, reverse=True):
        if (room := room - size) < 0:
            path.unlink(missing_ok=True)


def keep_reserve(store: Store) -> None:
    if not (store.folder / RESERVE_FILE).exists() and shutil.disk_usage(store.folder).free > 4 * _RESERVE_BYTES:
        with atomic_write(store.folder / RESERVE_FILE) as file:
            file.write(os.urandom(_RESERVE_BYTES))  # Zeros would take no room where files are compressed.
