"""Matching the rows of a table to items, by path."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from urllib.parse import unquote

from dmmd_dash.data.paths import printable

_AMBIGUOUS = -1
_PADDING = re.compile(r"^0+(?=[0-9]+$)")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")


class PathIndex:
    """Finds an item by the longest end of a path that fits it, as long as that fits no other."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._by_ending: dict[str, int] = {}
        self._paths = [_tidy(path).split("/") for path in paths]
        shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*self._paths, strict=False)))
        self._telling_folders = {folder for parts in self._paths for folder in parts[shared:-1]}
        for position, path in enumerate(map("/".join, self._paths)):
            stem = _EXTENSION.sub("", path)
            keys = {key for ending in chain(_endings(path), _endings(stem)) for key in _spellings(ending)}
            for key in keys | {_PADDING.sub("", stem.rpartition("/")[2])}:
                self._by_ending[key] = _AMBIGUOUS if key in self._by_ending else position

    def match(self, cells: Sequence[str], folder: str = "") -> dict[int, int]:
        """Map items to the rows that name them.

        `folder` is where the table lay. Of rows that claim one item, the closest fit wins.
        """
        claims: dict[int, tuple[int, str, int | None]] = {}
        for row, cell in enumerate(map(_tidy, cells)):
            position, depth = self._find(cell, folder) if cell else (_AMBIGUOUS, 0)
            if position == _AMBIGUOUS:
                continue
            best, rival, _ = claims.get(position, (0, cell, None))
            if depth > best:
                claims[position] = depth, cell, row
            elif depth == best and rival != cell:
                claims[position] = depth, rival, None  # cats/1.jpg and dogs/1.jpg cannot both be birds/1.jpg.
        return {position: row for position, (_, _, row) in claims.items() if row is not None}

    def _find(self, cell: str, folder: str) -> tuple[int, int]:
        for ending in [_tidy(f"{folder}/{cell}"), *_endings(cell)]:
            for key in (*_spellings(ending), unquote(ending)):
                if (position := self._by_ending.get(key)) is not None:
                    depth = ending.count("/") + 1
                    # b/2.png is not a/2.png, where both a and b are among the images' folders.
                    elsewhere = self._telling_folders.intersection(cell.split("/")[:-depth][-1:])
                    return (_AMBIGUOUS, 0) if elsewhere else (position, depth)
        return _AMBIGUOUS, 0


def _tidy(path: str) -> str:
    return "/".join(part for part in re.split(r"[\\/]", printable(path)) if part not in ("", "."))


def _endings(path: str) -> Iterator[str]:
    """Yield a path without ever more of its leading folders, longest first."""
    parts = path.split("/")
    return ("/".join(parts[i:]) for i in range(len(parts)))


def _spellings(path: str) -> tuple[str, str]:
    """Return a path's exact and its case-blind key.

    The mark keeps a.jpg from being mistaken for the second key of A.jpg.
    """
    return path, "\0" + path.casefold()
