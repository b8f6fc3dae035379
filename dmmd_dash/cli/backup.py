"""`dmmd backup` and `dmmd restore`."""

import argparse
from pathlib import Path

from dmmd_dash.errors import InputError


def backup_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = commands.add_parser("backup", help="copy all data to a new folder, also while the dashboard runs")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.set_defaults(run=_back_up)
    return parser


def restore_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = commands.add_parser("restore", help="fill an empty data folder, and database, from a backup")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.set_defaults(run=_restore)
    return parser


def _back_up(folder: Path, data_dir: str | None) -> int:
    from dmmd_dash.store import Store, data_folder
    from dmmd_dash.store.backup import back_up

    if not data_folder(data_dir).exists():
        raise InputError(f"There is no data folder {data_folder(data_dir)}.")
    back_up(store := Store(data_dir), folder.resolve())
    print(f"{store.folder} is backed up in {folder}")
    return 0


def _restore(folder: Path, data_dir: str | None) -> int:
    from dmmd_dash.store import data_folder
    from dmmd_dash.store.backup import restore

    restore(folder.resolve(), data_folder(data_dir))
    print(f"{folder} is restored in {data_folder(data_dir)}")
    return 0
