"""A table as it was read, before anything is made of its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dmmd_dash.stats.rows import Array

_ID_NAME = re.compile(r"(?i:(.*[\s_.-])?(id|uuid|guid)|index|row|unnamed:.*|__index_level_\d+__)|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, list[str]]
    """Cells as text; an empty one is missing."""
    vectors: Array | None = None
    folder: str = ""
    """Where the file lay, since the paths in it may be relative to that."""
    decimal_mark: str | None = None
    """What the format itself says about 1,234 and 1.234. A semicolon stands for its mere hint of a decimal comma."""
    notes: Sequence[str] = ()

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    def __len__(self) -> int:
        return len(self.vectors) if self.vectors is not None else len(next(iter(self.columns.values())))


def column_key(name: str) -> str:
    """Names that differ only in case, spaces, hyphens or underscores are one column."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))
