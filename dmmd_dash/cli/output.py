"""Printing, and writing `--json`."""

import io
import json
import sys
from collections.abc import Callable
from pathlib import Path

from dmmd_dash.atomic import output_file


def write_json(target: str | None, content: Callable[[], object]) -> str:
    """Write JSON to a file, if one is named. For “-”, return it to be shown in place of the usual text."""
    text = json.dumps(content(), indent=1, allow_nan=False) if target else ""
    if target and target != "-":
        with output_file(Path(target)) as file:
            file.write(f"{text}\n".encode())
    return text if target == "-" else ""


def show(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every console has ε or the user's script.
    print(text, flush=True)
