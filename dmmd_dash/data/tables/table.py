"""A table as it was read: Arrow columns in the types that its format gave them, and any vectors."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmmd_dash.data.paths import distinct_names, printable
from dmmd_dash.data.tables.arrays import TEXT, as_texts, is_numeric, text_array, value_text
from dmmd_dash.data.tables.limits import check_size, check_width
from dmmd_dash.errors import EmptyTableError, InputError
from dmmd_dash.stats.rows import Array, checked_rows

LEAST_VECTOR_LENGTH = 16
"""Boxes, key points and tags are lists of numbers too, but shorter ones."""
_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_ID_NAME = re.compile(r"(?i:(.*[\s_.-])?(id|uuid|guid)|index|row|unnamed:.*|__index_level_\d+__)|.*[a-z]I[dD]")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: pa.Table
    """Numbers, dates, truth values or text. Names are distinct by `column_key`, and null means missing."""
    vectors: Array | None = None
    """(rows, features)"""
    folder: str = ""
    """Where the file lay, since the paths in it may be relative to that."""
    decimal_mark: str | None = None
    """What the format itself says about 1,234 and 1.234. A semicolon stands for its mere hint of a decimal comma."""
    has_schema: bool = False
    """Whether its writer chose a type for each column, so that digits stored as text are codes."""
    notes: Sequence[str] = ()
    """Sentences on what was assumed or left out."""
    made_from: str = ""
    """Such as "COCO", if it holds what annotations or a manifest say of images."""

    @staticmethod
    def of_arrow(name: str, table: pa.Table) -> "Table":
        """Build a table from any Arrow table, keeping its types. Its longest column of lists becomes the vectors."""
        check_width(name, table.num_columns)
        if not len(table):
            raise EmptyTableError(f"{name} has no rows.")
        titles, arrays = table.column_names, [column.combine_chunks() for column in table.columns]
        for title, values in zip(titles, arrays, strict=True):
            if pa.types.is_dictionary(values.type) and values.type.value_type in _TEXTS:
                check_size(name, size=pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
            if pa.types.is_struct(values.type) and "bytes" in [field.name for field in values.type]:
                raise InputError(f"{name} holds files in its column “{title}” that are no images, or cannot be read.")
        vectors, notes, lengths = None, [], [_vector_length(values) for values in arrays]
        if any(lengths):
            title, lists = (parts.pop(lengths.index(max(lengths))) for parts in (titles, arrays))
            vectors, notes = _vectors(name, title, lists), [vectors_note(name, f"“{title}”")]
        columns = pa.table([_flat(values) for values in arrays], names=column_names(titles))
        # A table of nothing but text is a CSV file in other clothes, and says nothing of types.
        has_schema = vectors is not None or any(type_ != TEXT for type_ in columns.schema.types)
        return Table(name, columns, vectors, decimal_mark=".", has_schema=has_schema, notes=notes)

    @staticmethod
    def of_values(name: str, columns: Mapping[str, Sequence[Any]], vectors: Array | None = None) -> "Table":
        """Build a table from Python values by column name. Text is read as a CSV file's would be."""
        if not columns and vectors is not None:
            return Table.of_vectors(name, vectors)
        arrays = [_inferred_array(values) for values in columns.values()]
        table = Table.of_arrow(name, pa.table(arrays, names=[printable(title) for title in columns]))
        return replace(table, has_schema=False, vectors=table.vectors if vectors is None else vectors)

    @staticmethod
    def of_vectors(name: str, vectors: Array) -> "Table":
        return Table(name, pa.table({}), vectors)

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    @property
    def column_names(self) -> list[str]:
        return self.columns.column_names

    def values(self, column: str) -> pa.Array:
        return self.columns[column].combine_chunks()

    def texts(self, column: str) -> list[str]:
        """Return a column's cells as they were written, before it is given a type."""
        return as_texts(self.values(column))

    def with_column(self, name: str, values: pa.Array) -> "Table":
        """Add a column, in place of any that has the same key."""
        kept = {title: self.columns[title] for title in self.column_names if column_key(title) != column_key(name)}
        return replace(self, columns=pa.table(kept | {name: values}))

    def __len__(self) -> int:
        return len(self.columns) if self.vectors is None else len(self.vectors)


def column_key(name: str) -> str:
    """Reduce a name so that those that differ only in case, spaces, hyphens or underscores are one column."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def column_names(titles: Sequence[str]) -> list[str]:
    """Make titles printable and distinct by key, and number those that are missing."""
    named = (printable(title) or f"column {number}" for number, title in enumerate(titles, 1))
    return distinct_names(named, column_key)


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def vectors_note(name: str, where: str) -> str:
    return f"{name}: the numbers in {where} were taken for vectors, and are compared as they are."


def _inferred_array(values: Sequence[Any]) -> pa.Array:
    """Keep numbers, truth values and lists as they are. Anything else, or a mixture, becomes text."""
    types = set(map(type, values)) - {type(None)}
    if types and (types <= {int, float} or types in ({bool}, {list})):
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(values)
    return text_array([value_text(value) for value in values])


def _vector_length(values: pa.Array) -> int:
    """Return the length of the first list, if it looks like a vector, and otherwise 0."""
    if not hasattr(values.type, "value_field") or not pa.types.is_floating(values.type.value_type):
        return 0
    first = np.array(values[0].as_py() or [], float)
    return len(first) if len(first) >= LEAST_VECTOR_LENGTH and (first != np.round(first)).any() else 0


def _vectors(name: str, title: str, lists: pa.Array) -> Array:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if len(odd := np.flatnonzero(lengths != lengths[0])):
        raise InputError(f"Row {odd[0] + 1} of {name} lacks the {lengths[0]} numbers that “{title}” should hold.")
    return checked_rows(lists.flatten().to_numpy(zero_copy_only=False).reshape(len(lists), -1), name)


def _flat(values: pa.Array) -> pa.Array:
    """Bring a column to numbers, dates, truth values or trimmed text."""
    if pa.types.is_dictionary(values.type):
        values = (values.dictionary.cast(TEXT) if values.type.value_type == pa.string() else values.dictionary).take(
            values.indices
        )
    type_ = values.type
    if pa.types.is_decimal(type_):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
        return values.cast(TEXT).cast(pa.float64())  # By way of text, 0.1 becomes the nearest float.
    if is_numeric(values) or pa.types.is_boolean(type_) or pa.types.is_date(type_) or pa.types.is_timestamp(type_):
        return values
    if type_ in (pa.string(), pa.string_view(), TEXT):
        trimmed = pc.utf8_trim_whitespace(values.cast(TEXT))
        return pc.if_else(pc.equal(trimmed, ""), None, trimmed)
    return text_array(as_texts(values))
