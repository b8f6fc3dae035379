"""A table or list of paths is a dataset: that of the images that it names."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from dmmd_dash.data.datasets import Dataset, dataset_of_files
from dmmd_dash.data.files import File
from dmmd_dash.data.inspection import inspected
from dmmd_dash.data.paths import named_like_image, path_in_url, printable, shared_folder
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.data.tables.table import Table
from dmmd_dash.progress import Progress

_PROBES = 12
_ROOTED = re.compile(r"/|~|[A-Za-z]:/|\w+://")

Find = Callable[[Sequence[str]], list[File]]
"""Returns the file at each path or URL; or one with a `problem`."""


def with_images(
    table: Table, base: str, find: Find, given: Sequence[Set[str]], progress: Progress
) -> list[Dataset | Table]:
    """Return a table's images, and it as their metadata. `base` is where it lies, which its paths may start from.

    Returns nothing if they cannot be found, or if it describes one of the datasets whose paths are `given` already.
    """
    column = str(path_column(table))
    cells = [cell.replace("\\", "/") for cell in table.texts(column)]
    probes = [cell for cell in cells[:: len(cells) // _PROBES + 1] if cell]
    ways = [(folder, spell) for folder in _folders(table, base) for spell in (str, unquote)]
    found = (way for way in ways if not all(file.problem for file in find([_place(cell, *way) for cell in probes])))
    if not (way := next(found, None)):
        return []
    places = {cell: _place(cell, *way) for cell in cells if cell}
    own = {_plain(place).lstrip("/") for place in places.values()}
    if 2 * len(own - set().union(*given)) < len(own) or any(2 * len(own & paths) > len(paths) for paths in given):
        return []
    files = dict(zip(distinct := list(dict.fromkeys(places.values())), find(distinct), strict=True))
    folder = shared_folder([_plain(place) for place, file in files.items() if not file.problem])[0]
    named = {place: posixpath.relpath(_plain(place), folder) for place in files}
    hashed = inspected({named[place]: file for place, file in files.items()}, False, progress)
    dataset = dataset_of_files(table.name, hashed, folder)
    if len(table.column_names) == 1:
        return [dataset]
    table = table.with_column(column, text_array([named.get(places.get(cell, "")) for cell in cells]))
    note = (
        "The images that the tables name were compared. To compare the tables themselves, name columns with --column."
    )
    return [dataset, replace(table, folder=folder, made_from=table.name, notes=[*table.notes, note])]


def path_column(table: Table) -> str | None:
    """Find the column of images' paths. Beside it there may be one of masks."""
    options = []
    for name in (name for name in table.column_names if table.columns[name].type == TEXT):
        cells = table.values(name).drop_null()[:100].to_pylist()
        if 2 * sum(named_like_image(path_in_url(cell)) for cell in cells) > len(cells):
            options.append(name)
    return min(options, key=lambda name: "mask" in name.lower(), default=None)


def _folders(table: Table, base: str) -> Iterator[str]:
    stem = posixpath.basename(table.stem)
    yield from (posixpath.join(base, inner) for inner in ("", stem, f"{stem}_images", "images", "..", "../images"))
    if "://" not in base:
        yield Path.cwd().as_posix()


def _place(cell: str, folder: str, spell: Callable[[str], str]) -> str:
    path = spell(cell.removeprefix("file://"))
    protocol, mark, rest = (path if _ROOTED.match(path) else posixpath.join(folder, path)).rpartition("://")
    return protocol + mark + posixpath.normpath(rest)


def _plain(place: str) -> str:
    return "/" + printable(place).rpartition("://")[2].lstrip("/")
