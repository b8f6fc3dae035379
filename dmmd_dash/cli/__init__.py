"""The `dmmd` command."""

import argparse
import sys
import traceback
from collections.abc import Sequence

from dmmd_dash.cli import backup, check, compare, monitor, serve, token
from dmmd_dash.errors import InputError, WeightsError
from dmmd_dash.version import VERSION

BAD_INPUT, FAILURE, INTERRUPTED = 2, 3, 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("dmmd", description="See how your image datasets differ.")
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    leaves = [
        serve.serve_command(commands),
        compare.command(commands),
        *monitor.commands(commands),
        *token.commands(commands),
        serve.worker_command(commands),
        check.command(commands),
        backup.backup_command(commands),
        backup.restore_command(commands),
    ]
    for command in leaves:
        command.add_argument("--data-dir", metavar="DIR", help="the data folder (default: DMMD_DATA_DIR, or your own)")
    options = vars(parser.parse_args(arguments))
    try:
        return int(options.pop("run")(**options))
    except (InputError, WeightsError, OSError) as error:
        print(f"dmmd: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else FAILURE
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        traceback.print_exc()  # Python's own status, 1, would read as drift.
        return FAILURE
