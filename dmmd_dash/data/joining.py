"""Matching the rows of a table to items, by path."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from urllib.parse import unquote

from dmmd_dash.data.paths import path_in_url, printable

NAMES_A_FILE = re.compile(r"((image|img|file|photo|picture)(id|name|path|url)?|name|path|id)")
"""The keys of the columns that may name images without their extension."""
_AMBIGUOUS = -1
_ORIGINAL, _SPACED = "\1", "\2"
"""Marks on the keys of a name as it was before a tool changed it, and of one with underscores for its spaces."""
_PREFIXED = re.compile(r"(?<![^/])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,32})[-_]+(?=[^/]+$)")
"""Label Studio and others put a random code before an uploaded file's name."""
_ROBOFLOW = re.compile(r"_([A-Za-z]{3,4})\.rf\.[0-9a-f]+\.\w+$")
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
            name = path.rpartition("/")[2]
            if (original := _ROBOFLOW.sub(r".\1", _PREFIXED.sub("", name))) != name:
                keys.add(_ORIGINAL + original)
            if " " in name:
                keys.add(_SPACED + name.replace(" ", "_"))
            for key in keys | {_PADDING.sub("", stem.rpartition("/")[2])}:
                self._by_ending[key] = _AMBIGUOUS if key in self._by_ending else position

    def match(self, cells: Sequence[str], folder: str = "") -> dict[int, int]:
        """Map items to the rows that name them.

        `folder` is where the table lay. Of rows that claim one item, the closest fit wins.
        """
        claims: dict[int, tuple[float, str, int | None]] = {}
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

    def _find(self, cell: str, folder: str) -> tuple[int, float]:
        """Return the item and how well it fits. A name that a tool has changed counts only if none fits as written."""
        for doubt, path in enumerate(_readings(cell)):
            for ending in [_tidy(f"{folder}/{path}"), *_endings(path)]:
                for key in _spellings(ending):
                    if (position := self._by_ending.get(key)) is not None:
                        depth = ending.count("/") + 1
                        # b/2.png is not a/2.png, where both a and b are among the images' folders.
                        elsewhere = self._telling_folders.intersection(path.split("/")[:-depth][-1:])
                        return (_AMBIGUOUS, 0) if elsewhere else (position, depth - doubt / 10)
        return self._by_ending.get(_ORIGINAL + cell.rpartition("/")[2], _AMBIGUOUS), 0.5


def _readings(cell: str) -> Iterator[str]:
    yield cell
    yield (decoded := _tidy(unquote(path_in_url(cell))))
    yield decoded.replace("+", " ")
    yield (plain := _PREFIXED.sub("", decoded))
    yield _SPACED + plain.rpartition("/")[2]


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
