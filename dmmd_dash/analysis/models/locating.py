"""Which items the rows of a table of predictions speak of."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.data.items import Item
from dmmd_dash.data.joining import NAMES_A_FILE, PathIndex
from dmmd_dash.data.tables.columns import Column
from dmmd_dash.data.tables.table import Table, column_key, named_like_id
from dmmd_dash.errors import InputError

_NUMBERED = re.compile(r"(?:.*/)?(row )?([0-9]+)")


def key_column(columns: Mapping[str, Column]) -> Column | None:
    paths = [column for column in columns.values() if column.type == "path"]
    named = [columns[key] for key in sorted(columns, key=len, reverse=True) if NAMES_A_FILE.fullmatch(key)]
    ids = [
        column
        for key, column in sorted(columns.items(), key=lambda entry: entry[0] == "index")
        if named_like_id(column.name)
    ]
    return next(iter(paths + named + ids), None)


def locate(table: Table, key: Column | None, dataset: str, rows: Sequence[int], items: ItemTable) -> dict[int, int]:
    """Map item numbers to the rows that name them, within `dataset` or, if that is empty, within any."""
    wanted = dataset or table.stem
    named = [t for t, dataset in enumerate(items.datasets) if wanted in (dataset.name, dataset.name.rpartition(".")[0])]
    datasets = {t: items.datasets[t] for t in named or range(len(items.datasets))}
    numbers = np.concatenate([items.numbers(t) for t in datasets]).tolist()
    members = [item for own in datasets.values() for item in own.items_at(np.arange(own.size))]
    cells = [key.texts[row] for row in rows] if key else []
    if key and column_key(key.name) in members[0].fields:
        found = _by_value([item.fields.get(column_key(key.name)) for item in members], cells)
    elif _NUMBERED.fullmatch(members[0].path) and not members[0].digest and all(map(str.isdigit, cells)):
        found = _by_row(table, key, cells or [None] * len(rows), members)
    elif key:
        folders = [dataset.folder or dataset.name for dataset in datasets.values() for _ in range(dataset.size)]
        found = PathIndex([f"{folder}/{item.path}" for folder, item in zip(folders, members, strict=True)]).match(
            cells, table.folder
        )
    else:
        raise InputError(f"{table.name} needs a column “path”, with values such as {members[0].path}.")
    return {numbers[position]: rows[at] for position, at in found.items()}


def _by_value(own: Sequence[object], cells: Sequence[object]) -> dict[int, int]:
    """Match rows to items by equal values. A value that two items hold matches neither."""
    places: dict[object, int | None] = {}
    for position, value in enumerate(own):
        places[value] = None if value in places else position
    return {place: at for at, cell in reversed(list(enumerate(cells))) if (place := places.get(cell)) is not None}


def _by_row(table: Table, key: Column | None, cells: Sequence[str | None], items: Sequence[Item]) -> dict[int, int]:
    """Match rows to items by each item's position in its own table or array, which grouping does not change."""
    found = [_NUMBERED.fullmatch(item.path) for item in items]
    places = [int(match[2]) - (1 if match[1] else 0) if match else -1 for match in found]
    one_source = len(set(places)) == len(places)
    if key is None:
        if len(cells) != len(items):
            raise InputError(
                f"{table.name} has {len(cells):,} rows and no column of ids, so it needs one for each of the "
                f"{len(items):,} items. To speak of one dataset, name the file after it or add a column “dataset”."
            )
        if one_source:
            return {int(position): at for at, position in enumerate(np.argsort(places))}
        if np.isin(np.diff(places), 1)[np.array(places[1:]) > 0].all():
            return {position: position for position in range(len(items))}
    if key is None or not one_source:
        raise InputError(
            f"The rows of {table.name} could belong to several datasets. Add the columns “dataset” and “row”."
        )
    given = [int(str(cell)) for cell in cells]
    from_zero = min(given) == 0 or column_key(key.name) == "index"
    if not from_zero and max(given) <= max(places) and column_key(key.name) != "row":
        raise InputError(f"Does “{key.name}” in {table.name} count from 0 or 1? Name it “index” for 0, or “row” for 1.")
    return _by_value(places, given if from_zero else [number - 1 for number in given])
