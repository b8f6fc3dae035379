"""The rows of tables as items, or as what is known about items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.ingest.dates import dataset_period, period_of_value
from dmmd_dash.ingest.items import Dataset, Item, Skipped
from dmmd_dash.ingest.joining import PathIndex
from dmmd_dash.ingest.paths import printable
from dmmd_dash.ingest.tables.columns import DATES, NUMBERS, Column
from dmmd_dash.ingest.tables.table import Table
from dmmd_dash.stats.rows import Array

Columns = Mapping[str, Column]


def table_dataset(table: Table, columns: Columns) -> Dataset:
    paths = next((column.values for column in columns.values() if column.kind == "path"), [""] * len(table))
    rows = range(len(table) if columns else 0)
    items = [
        _described(
            Item(path=printable(paths[row]) or (f"row {row + 1}" if table.vectors is None else str(row))), columns, row
        )
        for row in rows
    ]
    period = dataset_period(table.name, [item.date for item in items])
    return Dataset(table.name, items, table.vectors, period=period, columns=columns)


def joined(datasets: Sequence[Dataset], tables: Sequence[tuple[Table, Columns]], notes: list[str]) -> list[Dataset]:
    """Add each table's cells to the items that its rows name. Vectors in a table take the encoder's place."""
    owners = [(t, item) for t, dataset in enumerate(datasets) for item in dataset.all_items()]
    items = [item for _, item in owners]
    index = PathIndex([f"{datasets[t].folder or datasets[t].name}/{item.path}" for t, item in owners])
    vectors: dict[int, Array] = {}
    described: set[int] = set()
    for table, columns in tables:
        key, rows = _matches(table, columns, index, datasets)
        for position, row in rows.items():
            items[position] = _described(items[position], columns, row)
        if table.vectors is not None:
            vectors |= {position: table.vectors[row] for position, row in rows.items()}
        described |= rows.keys()
        if key and (unused := sorted(set(range(len(table))) - set(rows.values()))):
            notes.append(
                f"{len(unused):,} of the {len(table):,} rows of {table.name} match no item, match several, or repeat "
                f"another row: {examples([key.values[row] for row in unused])}."
            )
    if bare := [f"{datasets[t].name}/{item.path}" for i, (t, item) in enumerate(owners) if i not in described]:
        notes.append(f"{len(bare):,} of the {len(items):,} items have no row in the tables: {examples(bare)}.")
    if len({len(vector) for vector in vectors.values()}) > 1:
        raise InputError("The vectors in the tables differ in length. Give vectors from one model.")

    positions = defaultdict(list)
    for position, (t, _) in enumerate(owners):
        positions[t].append(position)
    columns = {key: column for _, each in tables for key, column in each.items()}
    return [
        _rebuilt(dataset, {i: items[i] for i in positions[t]}, vectors, columns) for t, dataset in enumerate(datasets)
    ]


def _matches(
    table: Table, columns: Columns, index: PathIndex, datasets: Sequence[Dataset]
) -> tuple[Column | None, dict[int, int]]:
    """The column that names the items, and item → row. Rows that have no names go by their order."""
    named = any(
        dataset.item(0).digest or "path" in (c.kind for c in dataset.columns.values())
        for dataset in datasets
        if dataset.size
    )
    if not named:
        if len(table) != (count := sum(dataset.size for dataset in datasets)):
            raise InputError(
                f"{table.name} has {len(table):,} rows, but must have one for each of the {count:,} items."
            )
        return None, {row: row for row in range(count)}
    options = [column for column in columns.values() if column.kind == "path"]
    options = (
        [each for each in options if each.chosen]
        or options
        or [
            # A number may be a file's name (17 for 17.jpg), but only a column that says so is believed.
            column
            for key, column in columns.items()
            if column.kind not in NUMBERS or key.endswith(("id", "file", "image"))
        ]
    )
    for column, rows in sorted(
        ((c, index.match(c.values, table.folder)) for c in options), key=lambda each: -len(each[1])
    ):
        if rows:
            return column, rows
    example = next(dataset.item(0).path for dataset in datasets if dataset.size)
    found = f" (“{options[0].name}” holds {examples(options[0].values)})" if options else ""
    raise InputError(
        f"No row of {table.name} names exactly one item{found}. Give it a column of paths, such as {example}, or leave it out."
    )


def _described(item: Item, columns: Columns, row: int) -> Item:
    fields, date = dict(item.fields), None
    for key, column in columns.items():
        if (value := column.values[row]) and column.kind != "path":
            fields[key] = value
            if date is None and not column.question and (column.kind in DATES or key in ("year", "date")):
                date = period_of_value(value)
    return replace(item, fields=fields, date=date or item.date, label=fields.get("label", item.label))


def _rebuilt(dataset: Dataset, items: Mapping[int, Item], vectors: Mapping[int, Array], columns: Columns) -> Dataset:
    if vectors:
        lacking = [Skipped(item.path, "has no vector in the tables") for i, item in items.items() if i not in vectors]
        items = {i: item for i, item in items.items() if i in vectors}
        if not items:
            raise InputError(f"No item of “{dataset.name}” has a vector in the tables. Leave it out, or add its rows.")
        dataset = replace(dataset, vectors=np.stack([vectors[i] for i in items]), skipped=[*dataset.skipped, *lacking])
    period = dataset_period(dataset.name, [item.date for item in items.values()])
    return replace(dataset, items=list(items.values()), period=period, columns={**dataset.columns, **columns})


def examples(values: Sequence[str]) -> str:
    return ", ".join(f"“{printable(value)[-80:]}”" for value in values[:3]) + ", …" * (len(values) > 3)
