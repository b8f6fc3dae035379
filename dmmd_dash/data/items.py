"""Items: the things that are compared."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmmd_dash.data.dates import Period
from dmmd_dash.data.pictures import Levels, Region, picture_key
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.data.tables.table import column_key

ITEM_SCHEMA = pa.schema(
    {
        "id": pa.uint64(),
        "path": TEXT,
        "digest": TEXT,
        "region": pa.list_(pa.int32()),
        "levels": pa.list_(pa.float64()),
        "label": TEXT,
        "date": pa.struct({"start": pa.float64(), "end": pa.float64(), "label": TEXT}),
    }
)
"""A dataset's items, a row each. These names are stored. A column that no item has is of the null type."""


@dataclass(frozen=True, kw_only=True)
class Item:
    """One image, a region of one, a table's row or a vector."""

    id: str | None = None
    """Tells it from the others in a comparison, and survives a split. None in results made before items had ids."""
    path: str
    """Within its dataset. That of a row or a vector is its number, unless its table names a file."""
    digest: str | None = None
    """The SHA-256 of its image file."""
    region: Region | None = None
    """The part of that image that it is; None for the whole."""
    levels: Levels | None = None
    """The values that are black and white, if its image is deep."""
    label: str | None = None
    date: Period | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """Its metadata as text, by `column_key`."""

    @staticmethod
    def of_record(record: dict[str, Any], fields: dict[str, str]) -> "Item":
        """Build an item from its row in a table of `ITEM_SCHEMA`."""
        return Item(
            id=f"{record['id']:016x}",
            path=record["path"],
            digest=record["digest"],
            region=tuple(record["region"]) if record["region"] else None,
            levels=tuple(record["levels"]) if record["levels"] else None,
            label=record["label"],
            date=period_of_record(record["date"]),
            fields=fields,
        )

    @property
    def picture(self) -> str | None:
        """The key of what it shows, which copies share; None if it is no image."""
        return self.digest and picture_key(self.digest, self.region, self.levels)

    def column(self, name: str) -> str | None:
        return self.label if (key := column_key(name)) == "label" else self.fields.get(key)


def item_rows(dataset: str, items: Sequence[Item]) -> pa.Table:
    """Tabulate items, each with an id that follows from its dataset's name, its path and its picture or row."""
    paths, pictures = [item.path for item in items], [item.picture for item in items]
    columns = {
        "id": item_ids(dataset, paths, pictures) if any(pictures) else _row_ids(dataset, len(items)),
        "path": text_array(paths),
        "digest": text_array([item.digest for item in items]),
        "region": pa.array([item.region for item in items], ITEM_SCHEMA.field("region").type),
        "levels": pa.nulls(len(items)),
        "label": text_array([item.label for item in items]),
        "date": date_array([item.date for item in items]),
    }
    return pa.table(columns)


def item_ids(dataset: str, paths: Sequence[str], pictures: Sequence[str | None]) -> pa.Array:
    return pa.array([_hash(dataset, *own) for own in zip(paths, pictures, strict=True)], pa.uint64())


def numbered_rows(dataset: str, count: int, *, of_vectors: bool) -> pa.Table:
    """Tabulate the rows of a table ("row 1", …) or of an array ("0", …), without making an object of each."""
    paths = pa.array(np.arange(count) + (0 if of_vectors else 1)).cast(TEXT)
    if not of_vectors:
        paths = pc.utf8_replace_slice(paths, 0, 0, "row ")
    absent = dict.fromkeys(ITEM_SCHEMA.names, pa.nulls(count))
    return pa.table(absent | {"id": _row_ids(dataset, count), "path": paths})


def date_array(dates: Sequence[Period | None]) -> pa.Array:
    records = [date and (date.start, date.end, date.label) for date in dates]
    return pa.array(records, ITEM_SCHEMA.field("date").type)


def period_of_record(record: dict[str, Any] | None) -> Period | None:
    return Period(record["start"], record["end"], record["label"]) if record else None


def _row_ids(dataset: str, count: int) -> pa.Array:
    return pa.array(np.arange(count, dtype=np.uint64) + np.uint64(_hash(dataset)))


def _hash(*parts: str | None) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8])
