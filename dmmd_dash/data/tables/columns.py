"""Columns whose type is decided, and how those of several tables are put together."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmmd_dash.data.tables import cells
from dmmd_dash.data.tables.arrays import as_texts, is_numeric, text_array
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices

ColumnType = Literal["number", "decimal-comma", "category", "day-first", "month-first", "path", "ignore"]
NUMBERS, DATES = ("number", "decimal-comma"), ("day-first", "month-first")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: ColumnType
    values: pa.Array
    """Numbers, dates, truth values or text, as its type says. Null means missing."""
    chosen: bool = False
    """Whether the user gave the type."""
    question: str | None = None
    """What must be settled before the column can be used."""
    note: str | None = None

    @cached_property
    def texts(self) -> list[str]:
        """Its values in their one spelling. A missing value is empty."""
        return as_texts(self.values)

    @property
    def is_empty(self) -> bool:
        return self.values.null_count == len(self.values)

    def first_texts(self, count: int) -> list[str]:
        return as_texts(self.values[:count])

    def numbers(self) -> Array:
        """Return its values as floats, with NaN for what is missing or no number."""
        if is_numeric(self.values):
            return self.values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return np.array([(text and cells.number(text, ".")) or "nan" for text in self.texts], float)

    def take(self, rows: Indices) -> "Column":
        """Select rows. A row of −1 is missing."""
        return replace(self, values=self.values.take(pa.array(rows, mask=rows < 0)))

    def over(self, earlier: "Column") -> "Column":
        """Fill its missing values from another column of the same rows."""
        return replace(self, values=pc.coalesce(*_of_one_type([self.values, earlier.values])))

    def settled(self) -> "Column":
        """Return the column, or raise its open question as an error."""
        if self.question:
            raise InputError(self.question)
        return self


Columns = Mapping[str, Column]
"""By `column_key`."""


def stack_columns(parts: Sequence[Columns], sizes: Sequence[int]) -> dict[str, Column]:
    """Put the columns of several tables end to end. Where a table lacks one, its values are missing.

    Name and type come from a part that is in doubt, if there is one, and otherwise from the first with values.
    """
    described: dict[str, Column] = {}
    for key, column in (entry for columns in parts for entry in columns.items()):
        if key not in described or column.question or described[key].is_empty:
            described[key] = column
    stacked = {}
    for key, column in described.items():
        arrays = [part[key].values if key in part else pa.nulls(size) for part, size in zip(parts, sizes, strict=True)]
        stacked[key] = replace(column, values=pa.concat_arrays(_of_one_type(arrays)))
    return stacked


def as_arrow(columns: Columns) -> pa.Table:
    """Gather columns in one table, by key. What else is known of each goes into its field's metadata."""
    fields = [
        pa.field(key, column.values.type, metadata={"column": json.dumps(_about(column))})
        for key, column in columns.items()
    ]
    return pa.table([column.values for column in columns.values()], schema=pa.schema(fields))


def from_arrow(table: pa.Table) -> dict[str, Column]:
    """Take apart what `as_arrow` gathered."""
    columns = {}
    for field, values in zip(table.schema, table.columns, strict=True):
        about, array = json.loads(field.metadata[b"column"]), values.combine_chunks()
        columns[field.name] = Column(about["name"], about["type"], array, about["chosen"], about["question"])
    return columns


def _about(column: Column) -> dict[str, object]:
    """These keys are stored."""
    return {"name": column.name, "type": column.type, "chosen": column.chosen, "question": column.question}


def _of_one_type(arrays: Sequence[pa.Array]) -> list[pa.Array]:
    """Cast arrays to the type that they share; or else to floats, if all hold numbers; or else to text."""
    filled = [values for values in arrays if values.null_count < len(values)] or arrays[:1]
    if len({values.type for values in filled}) == 1:
        type_ = filled[0].type
    elif all(map(is_numeric, filled)):
        type_ = pa.float64()
    else:
        return [text_array(as_texts(values)) for values in arrays]
    return [
        values.cast(type_, safe=False) if values.null_count < len(values) else pa.nulls(len(values), type_)
        for values in arrays
    ]
