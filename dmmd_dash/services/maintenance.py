"""Checking, backing up and restoring a data folder, which may be read-only."""

from pathlib import Path

from dmmd_dash.errors import InputError
from dmmd_dash.locations import Folder, data_folder
from dmmd_dash.progress import Progress, silent
from dmmd_dash.store import backup, checking
from dmmd_dash.store.checking import Damage
from dmmd_dash.store.opening import MARKER


def check(folder: Folder, progress: Progress = silent) -> tuple[Path, list[Damage]]:
    """Return where the data folder is, and what is damaged in it."""
    with backup.opened_for_reading(found := _existing(folder)) as store:
        return found, checking.check(store.catalogue, found, progress)


def back_up(folder: Folder, target: Path) -> tuple[Path, list[Damage]]:
    """Return where the data folder is, and what is damaged in its copy."""
    with backup.opened_for_reading(found := _existing(folder)) as store:
        return found, backup.back_up(store, target.resolve(), found)


def restore(source: Path, folder: Folder) -> tuple[Path, list[Damage]]:
    """Fill an empty data folder from a backup. Returns where it is, and what is damaged in it."""
    return data_folder(folder), backup.restore(source.resolve(), data_folder(folder))


def _existing(folder: Folder) -> Path:
    if not (data_folder(folder) / MARKER).exists():
        raise InputError(f"There is no data folder {data_folder(folder)}.")
    return data_folder(folder)
