"""The rows of tables as items, or as what is known about items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.analysis.inputs.matching import Match, examples, match
from dmmd_dash.data.dates import dataset_period, period_of_value
from dmmd_dash.data.items import Dataset, Item, Skipped
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.columns import DATES, Column
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array

Columns = Mapping[str, Column]

LABEL_COLUMNS = ("label", "class", "target")
_MOST_CLASSES = 200


@dataclass(frozen=True)
class Attached:
    table: Table
    columns: Columns
    asked_for: bool
    """Otherwise it merely lay beside the items, and may be about something else."""


def table_dataset(table: Table, columns: Columns) -> Dataset:
    paths = next((column.values for column in columns.values() if column.kind == "path"), None)

    label = _label_key(columns)

    def item(row: int) -> Item:
        number = f"row {row + 1}" if table.vectors is None else str(row)
        return _described(Item(path=printable(paths[row] if paths else "") or number), columns, row, label)

    items = [item(row) for row in range(len(table) if columns else 0)]
    period = dataset_period(table.name, [each.date for each in items])
    return Dataset(table.name, items, table.vectors, period=period, columns=columns)


def joined(datasets: Sequence[Dataset], attached: Sequence[Attached], notes: list[str]) -> list[Dataset]:
    """Add each table's cells to the items that its rows name. Vectors in a table take the encoder's place."""
    items = [list(dataset.all_items()) for dataset in datasets]
    vectors: list[dict[int, Array]] = [{} for _ in datasets]
    described: set[tuple[int, int]] = set()
    columns: dict[str, Column] = {}
    for each in attached:
        try:
            found = match(each.table, each.columns, datasets)
        except InputError as error:
            if each.asked_for:
                raise
            notes.append(f"{error} So it was not used.")
            continue
        changed, label = 0, _label_key(each.columns)
        for (t, i), row in found.rows.items():
            before, items[t][i] = items[t][i], _described(items[t][i], each.columns, row, label)
            changed += not before.fields.items() <= items[t][i].fields.items()
            if each.table.vectors is not None:
                vectors[t][i] = each.table.vectors[row]
        described |= found.rows.keys()
        columns |= each.columns
        notes += _remarks(each.table, found, changed)
    if not described:
        return list(datasets)
    everything = [(t, i) for t, own in enumerate(items) for i in range(len(own))]
    if bare := [f"{datasets[t].name}/{items[t][i].path}" for t, i in everything if (t, i) not in described]:
        notes.append(f"{len(bare):,} of the {len(everything):,} items have no row in the tables: {examples(bare)}.")
    if len(lengths := {len(vector) for own in vectors for vector in own.values()}) > 1:
        raise InputError("The vectors in the tables differ in length. Give vectors from one model.")
    parts = zip(datasets, items, vectors, strict=True)
    return [_rebuilt(dataset, own, known if lengths else None, columns) for dataset, own, known in parts]


def _remarks(table: Table, found: Match, changed: int) -> Iterator[str]:
    if found.key and found.key.kind != "path":
        yield f"The rows of {table.name} were matched to the items by its column “{found.key.name}”."
    if found.key and (unused := sorted(set(range(len(table))) - set(found.rows.values()))):
        yield (
            f"{len(unused):,} of the {len(table):,} rows of {table.name} match no item, match several, or repeat "
            f"another row: {examples([found.key.values[row] for row in unused])}."
        )
    if changed:
        yield f"{table.name} contradicts an earlier table about {changed:,} of the items, and its values were taken."


def _label_key(columns: Columns) -> str:
    """A “class” or “target” with many values is more likely a quantity."""
    fit = (
        key
        for key in LABEL_COLUMNS
        if key in columns and (key == "label" or len(set(columns[key].values)) <= _MOST_CLASSES)
    )
    return next(fit, "label")


def _described(item: Item, columns: Columns, row: int, label: str) -> Item:
    fields, date = dict(item.fields), None
    for key, column in columns.items():
        if (value := column.values[row]) and column.kind != "path":
            fields[key] = value
            if date is None and not column.question and (column.kind in DATES or key in ("year", "date")):
                date = period_of_value(value)
    return replace(
        item, fields=fields, date=date or item.date, label=fields.get("label") or item.label or fields.get(label)
    )


def _rebuilt(dataset: Dataset, items: list[Item], vectors: Mapping[int, Array] | None, columns: Columns) -> Dataset:
    if vectors is not None:
        if not vectors:
            raise InputError(f"No item of “{dataset.name}” has a vector in the tables. Leave it out, or add its rows.")
        lacking = [
            Skipped(item.path, "has no vector in the tables") for i, item in enumerate(items) if i not in vectors
        ]
        items, stacked = [items[i] for i in sorted(vectors)], np.stack([vectors[i] for i in sorted(vectors)])
        dataset = replace(dataset, vectors=stacked, skipped=[*dataset.skipped, *lacking])
    period = dataset_period(dataset.name, [item.date for item in items])
    return replace(dataset, items=items, period=period, columns={**dataset.columns, **columns})
