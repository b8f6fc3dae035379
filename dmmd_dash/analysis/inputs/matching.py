"""Which rows of a table describe which items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dmmd_dash.data.items import Dataset
from dmmd_dash.data.joining import PathIndex
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.columns import NUMBERS, Column
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError

NAMES_A_FILE = re.compile(r"((image|img|file|photo|picture)(id|name|path)?|name|path|id)")
_ABSOLUTE = re.compile(r"^(~|[A-Za-z]:)?[\\/].*[\\/]")


@dataclass(frozen=True)
class Match:
    rows: dict[tuple[int, int], int]
    """(dataset, item) → row"""
    key: Column | None
    """None if rows and items go by their order."""


def match(table: Table, columns: Mapping[str, Column], datasets: Sequence[Dataset]) -> Match:
    scope = [t for t, dataset in enumerate(datasets) if _belongs(table, dataset)] or range(len(datasets))
    places = [(t, row) for t in scope for row in range(datasets[t].size)]
    if not any(_names_its_items(datasets[t]) for t in scope):
        if len(table) != len(places):
            raise InputError(f"{table.name} has {len(table):,} rows, not one for each of the {len(places):,} items.")
        return Match({place: row for row, place in enumerate(places)}, None)

    index = PathIndex([f"{datasets[t].folder or datasets[t].name}/{datasets[t].item(row).path}" for t, row in places])
    options = _key_columns(columns)
    found = [(index.match(column.values, table.folder), column) for column in options]
    rows, key = max(found, key=lambda each: len(each[0]), default=({}, None))
    if not rows:
        holds = f" (“{options[0].name}” holds {examples(options[0].values)})" if options else ""
        example = datasets[places[0][0]].item(0).path
        raise InputError(f"No row of {table.name} names exactly one item{holds}. It needs paths, such as {example}.")
    return Match({places[position]: row for position, row in rows.items()}, key)


def examples(values: Sequence[str]) -> str:
    """An absolute path is cut to its end, since these words may reach anyone who has a share link."""
    shown = (_ABSOLUTE.sub("…/", printable(value)) for value in values[:3])
    return ", ".join(f"“{value[-80:]}”" for value in shown) + ", …" * (len(values) > 3)


def _belongs(table: Table, dataset: Dataset) -> bool:
    """A table inside a dataset's folder, or named after the dataset, speaks of that one alone."""
    inside = bool(dataset.folder) and f"{table.folder}/".startswith(f"{dataset.folder}/")
    return inside or table.stem in (dataset.name, dataset.name.rpartition(".")[0])


def _names_its_items(dataset: Dataset) -> bool:
    return bool(dataset.size and dataset.item(0).digest) or any(
        each.kind == "path" for each in dataset.columns.values()
    )


def _key_columns(columns: Mapping[str, Column]) -> list[Column]:
    """The likeliest first. A number may name a file (17 for 17.jpg), but only in a column that says so."""
    paths = [column for column in columns.values() if column.kind == "path"]
    named = [columns[key] for key in sorted(columns, key=lambda key: key == "id") if NAMES_A_FILE.fullmatch(key)]
    texts = [column for column in columns.values() if column.kind not in NUMBERS]
    return [column for column in paths if column.chosen] or paths or named + texts
