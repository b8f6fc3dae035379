"""What a comparison would make of some stored datasets, as far as it gets before anything is embedded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.inputs.assembly import assemble, with_vectors_found
from dmmd_dash.analysis.inputs.boxes import BoxRows
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.features import choose_features
from dmmd_dash.analysis.vectors.representation import check_all_mostly_read
from dmmd_dash.apart import call_apart
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.tables.columns import Column
from dmmd_dash.data.tables.inference import typed_columns
from dmmd_dash.data.tables.table import Table, column_key
from dmmd_dash.errors import InputError
from dmmd_dash.phrases import understood
from dmmd_dash.store import Store
from dmmd_dash.store.datasets import StoredDataset

_SHOWN_ROWS = 200
_BYTES_IN_SERVER = 20_000_000
"""Tables that are larger once stored are typed and joined in a process of their own, which takes seconds to start."""


@dataclass(frozen=True)
class TableShape:
    rows: int
    columns: int
    vector_length: int | None


@dataclass
class Preview:
    has_images: bool = False
    tables: dict[str, TableShape] = field(default_factory=dict)
    """By dataset id."""
    columns: dict[str, Column] = field(default_factory=dict)
    """With their first values only."""
    many_valued: set[str] = field(default_factory=set)
    """The keys of the columns that would split a table into too many datasets."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why a column is not compared, by its key."""
    groups: dict[str, int] = field(default_factory=dict)
    """The sizes of the datasets that would be compared, by name."""
    understood: str = ""
    has_boxes: bool = False
    """Whether the tables hold boxes that could be the items."""
    notes: Sequence[str] = ()
    problem: str | None = None


def preview(store: Store, chosen: Sequence[StoredDataset], settings: Settings) -> Preview:
    try:
        tables = [store.datasets.load(dataset, dataset.name) for dataset in chosen if dataset.is_table]
        if sum(table.columns.nbytes for table in tables if isinstance(table, Table)) > _BYTES_IN_SERVER:
            return call_apart(_in_folder, store.folder, chosen, settings)
    except InputError as error:
        return Preview(problem=str(error))
    return _assembled(store, chosen, settings)


def _in_folder(folder: Path, chosen: Sequence[StoredDataset], settings: Settings) -> Preview:
    return _assembled(Store(folder), chosen, settings)


def _assembled(store: Store, chosen: Sequence[StoredDataset], settings: Settings) -> Preview:
    seen = Preview(has_images=not all(dataset.is_table for dataset in chosen))
    try:
        parts = []
        for dataset, name in zip(chosen, distinct_names(dataset.name for dataset in chosen), strict=True):
            parts.append(part := store.datasets.load(dataset, name))
            if isinstance(part, Table):
                _add_table(seen, dataset.id, with_vectors_found(part, settings), settings)
        inputs = assemble(parts, settings)
        seen.notes, seen.groups = inputs.notes, {group.name: group.size for group in inputs.datasets}
        seen.understood = understood(list(seen.groups.values()), inputs.datasets[0].noun, inputs.labels_from)
        check_all_mostly_read(inputs.datasets, settings)
        if all(group.is_plain_table for group in inputs.datasets):
            features = choose_features(inputs.datasets, settings)
            seen.left_out = {column_key(column.name): column.left_out for column in features if column.left_out}
    except InputError as error:
        seen.problem = str(error)
    return seen


def _add_table(seen: Preview, id_: str, table: Table, settings: Settings) -> None:
    vector_length = None if table.vectors is None else table.vectors.shape[1]
    seen.tables[id_] = TableShape(len(table), len(table.column_names), vector_length)
    columns = typed_columns(table, settings.column_types)
    if seen.has_images and (boxes := BoxRows.of(columns)):
        seen.has_boxes = seen.has_boxes or any(boxes.is_box)
        columns = dict(boxes.columns) if table.made_from else columns
    for key, column in columns.items():
        if key not in seen.columns or column.question:
            seen.columns[key] = column.take(np.arange(min(len(column.values), _SHOWN_ROWS)))
        # Metadata may be a large catalogue, of which the images use few values.
        if len(column.values.unique()) > max(config.DATASETS_PER_COMPARISON, seen.has_images * len(column.values) / 2):
            seen.many_valued.add(key)
