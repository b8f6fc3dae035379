"""A table as it was read, before anything is made of its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dmmd_dash.stats.rows import Array


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, list[str]]
    """Cells as text; an empty one is missing."""
    vectors: Array | None = None
    folder: str = ""
    """Where the file lay, since the paths in it may be relative to that."""
    decimal_mark: str | None = None
    """What the format itself says, or suggests, about 1,234 and 1.234."""
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.vectors) if self.vectors is not None else len(next(iter(self.columns.values())))


def column_key(name: str) -> str:
    """Names that differ only in case, spaces, hyphens or underscores are one column."""
    return re.sub(r"[\s_-]+", "", name.casefold())
