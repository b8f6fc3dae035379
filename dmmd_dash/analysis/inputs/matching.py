"""Which rows of a table describe which items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.joining import NAMES_A_FILE, PathIndex
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.columns import NUMBERS, Column, Columns
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Indices

_SAYS_WHAT_IT_HOLDS = re.compile(r"[-_. ]?(labels?|meta(data)?|annotations?|classes|instances)[-_. ]?", re.IGNORECASE)
_OUTSIDERS = re.compile(
    r"(?:(?<=or several)|(?<=repeat another row)): “.*(?=\.$)"
    r"|(?<=names exactly one item) \(“.*\)(?=\. It needs)"
    r"| \(row \d+.*\)(?= match no item)"
    r"|(?<=names images), such as “.*”,(?= that were not found)"
)
_ABSOLUTE = re.compile(r"^(~|[A-Za-z]:)?[\\/].*[\\/]")


@dataclass(frozen=True)
class Match:
    rows: list[Indices]
    """Per dataset, each item's row in the table, or −1."""
    key: Column | None
    """The column that names the items; None if rows and items go by their order."""


def match(table: Table, columns: Columns, datasets: Sequence[Dataset]) -> Match:
    """Find each item's row in a table, by path or else by order."""
    scope = [dataset for dataset in datasets if _belongs(table, dataset)] or datasets
    if folders := {dataset.folder for dataset in scope if dataset.has_images} - {""}:  # Splits of one folder.
        scope = [dataset for dataset in datasets if dataset in scope or dataset.folder in folders]
    count, key = sum(dataset.size for dataset in scope), None
    if any(map(_names_its_items, scope)):
        key, by_item = _match_paths(table, columns, scope)
        rows = np.full(count, -1)
        rows[list(by_item)] = list(by_item.values())
    elif len(table) == count:
        rows = np.arange(count)
    else:
        raise InputError(f"{table.name} has {len(table):,} rows, not one for each of the {count:,} items.")
    parts = dict(zip(scope, np.split(rows, np.cumsum([dataset.size for dataset in scope])), strict=False))
    return Match([parts.get(dataset, np.full(dataset.size, -1)) for dataset in datasets], key)


def _match_paths(table: Table, columns: Columns, datasets: Sequence[Dataset]) -> tuple[Column, dict[int, int]]:
    """Return the column that names the most items, and their rows by their stacked positions."""
    paths = [f"{dataset.folder or dataset.name}/{path}" for dataset in datasets for path in dataset.paths()]
    distinct = {path: position for position, path in enumerate(dict.fromkeys(paths))}  # Splits may share an image.
    index, options = PathIndex(list(distinct)), _key_columns(columns)
    matches = [(column, index.match(column.texts, table.folder)) for column in options]
    # train_labels.csv speaks of the folder train, whose names test may repeat.
    named = f"{table.folder}/{_SAYS_WHAT_IT_HOLDS.sub('', table.stem)}"
    if any(path.startswith(f"{named}/") for path in paths):
        matches += [(column, index.match(column.texts, named)) for column in options]
    if not any(rows for _, rows in matches):
        holds = f" (“{options[0].name}” holds {examples(options[0].texts)})" if options else ""
        example = next(path for dataset in datasets for path in dataset.paths())
        raise InputError(f"No row of {table.name} names exactly one item{holds}. It needs paths, such as {example}.")
    key, rows = max(matches, key=lambda option: len(option[1]))
    return key, {position: rows[distinct[path]] for position, path in enumerate(paths) if distinct[path] in rows}


def without_outsiders(note: str) -> str:
    """Take out of a note any examples of rows about other items than those compared."""
    return _OUTSIDERS.sub("", note)


def examples(values: Sequence[str]) -> str:
    """Quote a few values. An absolute path is cut to its end, since a share link may show these words."""
    shown = (_ABSOLUTE.sub("…/", printable(value)) for value in values[:3])
    return ", ".join(f"“{value[-80:]}”" for value in shown) + (", …" if len(values) > 3 else "")


def _belongs(table: Table, dataset: Dataset) -> bool:
    """Tell whether a table describes this dataset alone: it lies in its folder, or is named after it."""
    inside = bool(dataset.folder) and f"{table.folder}/".startswith(f"{dataset.folder}/")
    stem = _SAYS_WHAT_IT_HOLDS.sub("", table.stem)
    return inside or bool({table.stem, stem} & {dataset.name, dataset.name.rpartition(".")[0]} - {""})


def _names_its_items(dataset: Dataset) -> bool:
    return dataset.has_images or any(column.type == "path" for column in dataset.columns.values())


def _key_columns(columns: Columns) -> list[Column]:
    """List the columns that may name the images, likeliest first.

    A number may name a file (17 for 17.jpg), but only in a column that says so.
    """
    paths = [column for column in columns.values() if column.type == "path"]
    named = [columns[key] for key in sorted(columns, key=lambda key: key == "id") if NAMES_A_FILE.fullmatch(key)]
    texts = [column for column in columns.values() if column.type not in NUMBERS]
    return [column for column in paths if column.chosen] or paths or named + texts
