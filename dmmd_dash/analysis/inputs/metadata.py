"""The rows of tables as items, or as what is known about items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmmd_dash.analysis.inputs.matching import Match, examples, match
from dmmd_dash.data.datasets import Dataset, Skipped
from dmmd_dash.data.dates import dataset_period, period_of_value
from dmmd_dash.data.items import date_array, numbered_rows
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.data.tables.columns import DATES, Column, Columns, as_arrow
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices

LABEL_COLUMNS = ("label", "class", "target")
NO_VECTOR = "has no vector in the tables"
_MOST_CLASSES = 200
_SUBMISSION = re.compile("sample.?submission|submission.?(format|example)", re.IGNORECASE)


@dataclass(frozen=True)
class MetadataTable:
    table: Table
    columns: Columns
    asked_for: bool
    """Otherwise it merely lay beside the items, and may be about something else."""


def table_dataset(table: Table, columns: Columns) -> Dataset:
    """Make a dataset of a table's rows, or of bare vectors."""
    items = numbered_rows(table.name, len(table), of_vectors=table.vectors is not None)
    dataset = Dataset(table.name, items, vectors=table.vectors, period=dataset_period(table.name, []))
    if paths := next((column for column in columns.values() if column.type == "path"), None):
        dataset = dataset.with_items(path=pc.coalesce(text_array(list(map(printable, paths.texts))), items["path"]))
    return _described(dataset, columns, np.arange(len(table))) if columns else dataset


def join_metadata(datasets: Sequence[Dataset], tables: Sequence[MetadataTable], notes: list[str]) -> list[Dataset]:
    """Add each table's cells to the items that its rows name. Vectors in a table take the encoder's place."""
    joined, matches = list(datasets), list[tuple[Table, Match]]()
    for metadata in tables:
        if not metadata.asked_for and _SUBMISSION.search(metadata.table.stem):
            notes.append(f"{metadata.table.name} looks like a template for answers, so it was not used.")
            continue
        try:
            matched = match(metadata.table, metadata.columns, datasets)
        except InputError as error:
            if metadata.asked_for:
                raise
            notes.append(f"{error} So it was not used.")
            continue
        pairs = list(zip(joined, matched.rows, strict=True))
        contradicted = sum(_count_contradicted(dataset, metadata.columns, rows) for dataset, rows in pairs)
        joined = [_described(dataset, metadata.columns, rows) for dataset, rows in pairs]
        matches.append((metadata.table, matched))
        notes += _remarks(metadata.table, matched, contradicted)
    if not matches:
        return joined
    undescribed = [
        f"{dataset.name}/{path}"
        for position, dataset in enumerate(datasets)
        for path in dataset.items["path"].filter(np.all([found.rows[position] < 0 for _, found in matches], axis=0))
    ]
    if undescribed:
        total = sum(dataset.size for dataset in datasets)
        notes.append(f"{len(undescribed):,} of the {total:,} items have no row in the tables: {examples(undescribed)}.")
    own_vectors = [(table.vectors, found.rows) for table, found in matches if table.vectors is not None]
    if len({vectors.shape[1] for vectors, _ in own_vectors}) > 1:
        raise InputError("The vectors in the tables differ in length. Give vectors from one model.")
    if not own_vectors:
        return joined
    return [
        _with_own_vectors(dataset, [(vectors, rows[position]) for vectors, rows in own_vectors])
        for position, dataset in enumerate(joined)
    ]


def _described(dataset: Dataset, columns: Columns, rows: Indices) -> Dataset:
    """Give each item its row of a table (−1 for none), and take its label and date from there."""
    added = {key: _without_paths(column.take(rows)) for key, column in columns.items()}
    earlier = dataset.columns
    merged = earlier | {key: column.over(earlier[key]) if key in earlier else column for key, column in added.items()}
    labels = [
        text_array(merged[key].texts) if key in merged else pa.nulls(dataset.size, TEXT)
        for key in ("label", _label_key(columns))
    ]
    dataset = dataset.with_items(label=pc.coalesce(labels[0], dataset.items["label"].cast(TEXT), labels[1]))
    if dating := [column for key, column in added.items() if _holds_dates(key, column)]:
        options = [[period_of_value(text) if text else None for text in column.texts] for column in dating]
        dates = [next(filter(None, periods), None) for periods in zip(*options, dataset.dates(), strict=True)]
        dataset = replace(dataset.with_items(date=date_array(dates)), period=dataset_period(dataset.name, dates))
    return replace(dataset, metadata=as_arrow(merged))


def _holds_dates(key: str, column: Column) -> bool:
    return not column.question and (column.type in DATES or key in ("year", "date"))


def _without_paths(column: Column) -> Column:
    """Blank a column of paths. They have served for matching, and may tell viewers about this machine."""
    return replace(column, values=pa.nulls(len(column.values), TEXT)) if column.type == "path" else column


def _label_key(columns: Columns) -> str:
    """Find the column of labels. A “class” or “target” with many values is more likely a quantity."""
    present = (key for key in LABEL_COLUMNS if key in columns)
    return next((key for key in present if key == "label" or len(columns[key].values.unique()) <= _MOST_CLASSES), "")


def _count_contradicted(dataset: Dataset, columns: Columns, rows: Indices) -> int:
    differs = np.zeros(dataset.size, bool)
    for key in columns.keys() & dataset.columns.keys():
        old, new = np.array(dataset.columns[key].texts, object), np.array(columns[key].take(rows).texts, object)
        differs |= (old != new) & (old != "") & (new != "")
    return int(differs.sum())


def _remarks(table: Table, matched: Match, contradicted: int) -> Iterator[str]:
    if matched.key and matched.key.type != "path":
        yield f"The rows of {table.name} were matched to the items by its column “{matched.key.name}”."
    if matched.key and len(unused := np.setdiff1d(np.arange(len(table)), np.concatenate(matched.rows))):
        yield (
            f"{len(unused):,} of the {len(table):,} rows of {table.name} match no item, match several, or repeat "
            f"another row: {examples(matched.key.take(unused[:4]).texts)}."
        )
    if contradicted:
        yield (
            f"{table.name} contradicts an earlier table about {contradicted:,} of the items, and its values were taken."
        )


def _with_own_vectors(dataset: Dataset, tables: Sequence[tuple[Array, Indices]]) -> Dataset:
    """Take each item's vector from the last table that has a row for it, and skip the items that have none."""
    has_vector = np.any([rows >= 0 for _, rows in tables], axis=0)
    if not has_vector.any():
        raise InputError(f"No item of “{dataset.name}” has a vector in the tables. Leave it out, or add its rows.")
    kept, arrays = np.flatnonzero(has_vector), [vectors for vectors, _ in tables]
    stacked = np.empty((len(kept), arrays[0].shape[1]), np.result_type(*arrays))
    for vectors, rows in tables:
        stacked[rows[kept] >= 0] = vectors[rows[rows >= 0]]
    lacking = [Skipped(path, NO_VECTOR) for path in dataset.take(np.flatnonzero(~has_vector)).paths()]
    dataset = replace(dataset.take(kept), vectors=stacked, skipped=[*dataset.skipped, *lacking])
    return replace(dataset, period=dataset_period(dataset.name, dataset.dates()))
