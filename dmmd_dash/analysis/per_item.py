"""A row per item: all that a comparison knows of it, as one table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.novelty import novelty_of
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.vectors.properties import PROPERTIES
from dmmd_dash.data.datasets import stacked_columns, stacked_items
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.stats.rows import Array

_STORED_AS_LOGARITHMS = ("sharpness", "size", "aspect ratio", "noise")


def per_item(result: Result, items: ItemTable) -> pa.Table:
    """Tabulate the items that were compared. A column of metadata whose name is taken gets a number after it."""
    datasets = items.datasets[: len(result.datasets)]
    own, count = stacked_items(datasets), items.starts[len(datasets)]
    columns = {
        "dataset": text_array(result.names).take(items.owners(np.arange(count))),
        "path": own["path"],
        "label": own["label"].cast(TEXT),
        "exemplar": pa.array(items.nearest[:count], pa.int32()),
        "novelty": pa.array(novelty_of(result, items)),
        "findings": _findings(result, items, count),
    }
    if items.properties is not None:
        columns |= {name: _property(name, values) for name, values in zip(PROPERTIES, items.properties.T, strict=False)}
    metadata = [column for key, column in stacked_columns(datasets).items() if key != "label" and not column.is_empty]
    names = distinct_names([*columns, *(column.name for column in metadata)])
    return pa.table([*columns.values(), *(column.values for column in metadata)], names=names)


def _findings(result: Result, items: ItemTable, count: int) -> pa.Array:
    numbers = np.concatenate([np.empty(0, np.intp), *items.members])
    positions = np.repeat(np.arange(len(items.members)), [len(members) for members in items.members]).astype(np.intp)
    ids = text_array([finding.id for finding in result.findings]).take(positions[np.argsort(numbers, kind="stable")])
    return pa.LargeListArray.from_arrays(np.cumsum([0, *np.bincount(numbers, minlength=count)]), ids)


def _property(name: str, values: Array) -> pa.Array:
    if isinstance(categories := PROPERTIES[name], Sequence):
        return text_array(categories).take(pa.array(np.nan_to_num(values).astype(int), mask=np.isnan(values)))
    return pa.array(2**values if name in _STORED_AS_LOGARITHMS else values, mask=np.isnan(values))
