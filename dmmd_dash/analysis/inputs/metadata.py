"""The rows of tables as items, or as what is known about items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmmd_dash.analysis.inputs.boxes import BoxRows, box_items, box_measures
from dmmd_dash.analysis.inputs.matching import Match, examples, match
from dmmd_dash.analysis.inputs.repeated_rows import RowGroups
from dmmd_dash.data.accounting import NO_VECTOR
from dmmd_dash.data.datasets import Dataset, Skipped
from dmmd_dash.data.dates import dataset_period, period_of_value
from dmmd_dash.data.items import date_array, numbered_rows
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.data.tables.columns import DATES, Column, Columns, as_arrow
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.phrases import counted
from dmmd_dash.stats.rows import Array, Indices

LABEL_COLUMNS = ("label", "class", "target")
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


def join_metadata(
    datasets: Sequence[Dataset], tables: Sequence[MetadataTable], notes: list[str], by_boxes: bool = False
) -> tuple[list[Dataset], list[str]]:
    """Add each table's cells to the items that its rows name. Also returns where the labels came from.

    Vectors in a table take the encoder's place. With `by_boxes`, the tables' boxes become the items.
    """
    joined, matches = list(datasets), list[tuple[Table, Match]]()
    boxes, labels_from = list[tuple[BoxRows, RowGroups, Match]](), list[str]()
    for metadata in tables:
        if not (matched := _matched(metadata, datasets, notes)):
            continue
        table, columns, used = metadata.table, metadata.columns, np.concatenate(matched.rows)
        used = used[used >= 0]
        if matched.key:
            groups, box_rows = RowGroups.by(matched.key), BoxRows.of(columns)
            columns = _per_image(metadata, groups, box_rows, used, by_boxes, notes)
            boxes += [(box_rows, groups, matched)] if box_rows else []
            used = np.flatnonzero(np.isin(groups.codes, groups.codes[used]))
        pairs = list(zip(joined, matched.rows, strict=True))
        contradicted = sum(_count_contradicted(dataset, columns, rows) for dataset, rows in pairs)
        labelled = [_described(dataset, columns, rows) for dataset, rows in pairs]
        has_box_labels = by_boxes and len(boxes) == 1 and boxes[0][2] is matched
        if has_box_labels or any(
            new.values("label") != old.values("label") for new, old in zip(labelled, joined, strict=True)
        ):
            labels_from.append(table.made_from or table.name)
        joined = labelled
        matches.append((table, matched))
        notes += _remarks(table, matched, used, contradicted)
    if by_boxes:
        if any(table.vectors is not None for table, _ in matches) or not all(own.has_images for own in datasets):
            raise InputError("Boxes are cut from images, so they cannot be compared with tables or your own vectors.")
        skipped = (PurePosixPath(file.path) for dataset in datasets for file in dataset.skipped)
        unread = {path.stem for path in skipped if path.suffix.lower() in (".txt", ".xml")}
        return [_boxes_of(dataset, position, boxes, unread) for position, dataset in enumerate(joined)], labels_from
    return _completed(joined, matches, notes) if matches else joined, labels_from


def _matched(metadata: MetadataTable, datasets: Sequence[Dataset], notes: list[str]) -> Match | None:
    if not metadata.asked_for and _SUBMISSION.search(metadata.table.stem):
        notes.append(f"{metadata.table.name} looks like a template for answers, so it was not used.")
        return None
    try:
        return match(metadata.table, metadata.columns, datasets)
    except InputError as error:
        if metadata.asked_for:
            raise
        notes.append(f"{error} So it was not used.")
        return None


def _per_image(
    metadata: MetadataTable, groups: RowGroups, boxes: BoxRows | None, used: Indices, by_boxes: bool, notes: list[str]
) -> Columns:
    """Make the rows of each image agree, so that any of them speaks for it."""
    columns, repeated = metadata.columns, int((groups.total()[used] > 1).sum())
    counts = {}
    if boxes and (by_boxes or repeated or "xmin" in columns):  # Or x and y may be the places of tiles.
        counts["boxesperimage"] = Column("boxes per image", "number", pa.array(groups.total(boxes.is_box)))
        if by_boxes:
            return counts
        columns = boxes.columns
    if not repeated:
        return {**columns, **counts}
    what = f"{counted(repeated, 'image')} {'has' if repeated == 1 else 'have'} several {'boxes' if boxes else 'rows'}"
    notes.append(
        f"In {metadata.table.name}, {what}. Each takes its commonest {'class' if boxes else 'value in every column'}."
    )
    return {key: groups.commonest(column, boxes.areas if boxes else None) for key, column in columns.items()} | counts


def _boxes_of(
    dataset: Dataset, position: int, tables: Sequence[tuple[BoxRows, RowGroups, Match]], unread: set[str]
) -> Dataset:
    boxes = [(table, groups.all_rows(matched.rows[position])) for table, groups, matched in tables]
    dataset, rows = box_items(dataset, boxes, unread)
    for (table, _), own in zip(boxes, rows, strict=True):
        dataset = _described(dataset, table.columns, own) if (own >= 0).any() else dataset
    return _described(dataset, box_measures(dataset), np.arange(dataset.size))


def _completed(datasets: Sequence[Dataset], matches: Sequence[tuple[Table, Match]], notes: list[str]) -> list[Dataset]:
    """Note the items that no table describes, and give the others any vectors that the tables hold."""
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
        return list(datasets)
    return [
        _with_own_vectors(dataset, [(vectors, rows[position]) for vectors, rows in own_vectors])
        for position, dataset in enumerate(datasets)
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


def _remarks(table: Table, matched: Match, used: Indices, contradicted: int) -> Iterator[str]:
    if matched.key and matched.key.type != "path" and not table.made_from:
        yield f"The rows of {table.name} were matched to the items by its column “{matched.key.name}”."
    if matched.key and len(unused := np.setdiff1d(np.arange(len(table)), used)):
        is_part = 2 * len(unused) > len(table) and all((rows >= 0).all() for rows in matched.rows)
        yield "Every item has its row. " * is_part + (
            f"{len(unused):,} of the {len(table):,} rows of {table.name} match no item, or several: "
            f"{examples(matched.key.take(unused[:4]).texts)}."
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
