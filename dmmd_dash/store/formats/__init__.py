"""The versions of the data folder: a module for each, and the steps from one to the next.

The catalogue's part of a step is an Alembic migration. The files' part is a function here, which must be safe to
run again after a kill at any point.
"""

from collections.abc import Callable
from pathlib import Path

from dmmd_dash.store.formats import v1

UPGRADES: dict[int, Callable[[Path], None]] = {1: v1.upgrade, 2: lambda folder: None, 3: lambda folder: None}
"""By the format that each starts from. It is given the data folder. Formats 3 and 4 changed only the catalogue."""
FORMAT = len(UPGRADES) + 1
