"""Arrow arrays to and from text."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


def is_numeric(values: pa.Array) -> bool:
    return pa.types.is_integer(values.type) or pa.types.is_floating(values.type)


def text_array(texts: Sequence[str | None]) -> pa.Array:
    """Build an array of text. An empty text becomes null, which means missing."""
    return pa.array([text.encode(errors="replace") if text else None for text in texts], TEXT)


def as_texts(values: pa.Array) -> list[str]:
    """Spell each value in the one way that results and exports use. A missing value is empty."""
    if values.type == TEXT or pa.types.is_temporal(values.type):
        return values.cast(TEXT).fill_null("").to_pylist()
    return [value_text(value) for value in values.to_pylist()]


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value + 0:.15g}"  # Adding zero turns -0 into 0.
    if isinstance(value, bytes):
        return value[:1000].decode("utf-8", "replace")
    return "" if value is None else str(value).strip()


def map_distinct(texts: pa.Array, convert: Callable[[list[str]], pa.Array]) -> pa.Array:
    """Convert text by way of its distinct values, which are often few."""
    encoded = pc.dictionary_encode(texts)
    return convert(encoded.dictionary.to_pylist()).take(encoded.indices)
