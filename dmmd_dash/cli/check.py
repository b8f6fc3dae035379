"""`dmmd check`."""

import argparse
import sys
from collections.abc import Sequence

from dmmd_dash.phrases import counted
from dmmd_dash.progress_bar import progress_bar


def command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = commands.add_parser("check", help="verify a data folder or a backup, and say how to mend any damage")
    parser.set_defaults(run=_check)
    return parser


def _check(data_dir: str | None) -> int:
    from dmmd_dash.services.maintenance import check

    with progress_bar(sys.stderr.isatty()) as progress:
        folder, damage = check(data_dir, progress)
    return report(damage, str(folder))


def report(damage: Sequence[object], where: str) -> int:
    """Print what is damaged, and return the exit status."""
    for each in damage:
        print(each)
    print(f"{counted(len(damage), 'file')} damaged or missing in {where}." if damage else f"All is whole in {where}.")
    return int(bool(damage))
