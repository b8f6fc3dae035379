"""`dmmd backup` and `dmmd restore`."""

import argparse
from pathlib import Path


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
    from dmmd_dash.services.workspace import Workspace

    (workspace := Workspace.at(data_dir, must_exist=True)).back_up(folder)
    print(f"{workspace.folder} is backed up in {folder}")
    return 0


def _restore(folder: Path, data_dir: str | None) -> int:
    from dmmd_dash.services.workspace import Workspace

    print(f"{folder} is restored in {Workspace.restore(folder, data_dir)}")
    return 0
