"""`dmmd backup` and `dmmd restore`."""

import argparse
from pathlib import Path

from dmmd_dash.cli.check import report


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
    from dmmd_dash.services.maintenance import back_up

    source, damage = back_up(data_dir, folder)
    print(f"{source} is backed up in {folder}")
    return report(damage, "the backup")


def _restore(folder: Path, data_dir: str | None) -> int:
    from dmmd_dash.services.maintenance import restore

    target, damage = restore(folder, data_dir)
    print(f"{folder} is restored in {target}")
    return report(damage, str(target))
