"""Checking, slicing and sampling the rows of datasets that may be larger than memory."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dmmd_dash.errors import InputError

Array = NDArray[Any]
Indices = NDArray[np.intp]

# Squared distances between larger values overflow float64.
_LARGEST_VALUE = 1e150


def as_array(values: ArrayLike, name: str) -> Array:
    """Convert `values` to an array, raising `InputError` if its rows differ in length."""
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length.") from error


def checked_rows(values: ArrayLike, name: str) -> Array:
    """Return `values` as an (n, d) array of finite numbers, without copying one that is already."""
    rows = as_array(values, name)
    if rows.dtype.kind not in "buif":
        raise InputError(f"The values of {name} must be real numbers, not {rows.dtype}.")
    if rows.size == 0:
        raise InputError(f"There is nothing in {name}: its shape is {rows.shape}.")
    if rows.ndim != 2:
        raise InputError(
            f"The shape of {name} must be (rows, features), not {rows.shape}. "
            "Use reshape(len(values), -1) to get one row per item."
        )
    if rows.dtype.kind == "f":
        largest = min(_LARGEST_VALUE, float(np.finfo(rows.dtype).max))
        for part in slices(len(rows), 2048):
            usable = np.abs(rows[part]) <= largest
            if not usable.all():
                row, column = np.argwhere(~usable)[0]
                raise InputError(
                    f"Row {part.start + row} of {name} holds {rows[part][row, column]} in column {column}. "
                    f"Values must be finite and below {_LARGEST_VALUE:g}."
                )
    return rows


def checked_alike(named: dict[str, ArrayLike]) -> list[Array]:
    """Check each array, and that all have the same number of features."""
    arrays = {name: checked_rows(values, name) for name, values in named.items()}
    first_name, first = next(iter(arrays.items()))
    for name, rows in arrays.items():
        if rows.shape[1] != first.shape[1]:
            raise InputError(
                f"Rows of {name} have {rows.shape[1]} features, but rows of {first_name} have {first.shape[1]}."
            )
    return list(arrays.values())


def check_whole_number(name: str, value: object, least: int) -> None:
    """Raise `InputError` unless `value` is an integer of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")


def slices(count: int, size: int) -> Iterator[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def sample(count: int, size: int, rng: np.random.Generator) -> Indices:
    """Draw up to `size` distinct row numbers below `count`, sorted so that a mapped file is read in order."""
    return np.arange(count) if count <= size else np.sort(rng.choice(count, size, replace=False))


def locate(sizes: Sequence[int], stacked: Indices) -> tuple[Indices, Indices]:
    """Turn row numbers in the stacked datasets into (dataset, row within it)."""
    starts = np.cumsum([0, *sizes])
    dataset = np.searchsorted(starts, stacked, side="right") - 1
    return dataset, stacked - starts[dataset]


def take(datasets: Sequence[Array], stacked: Indices) -> Array:
    """Return the given rows of the stacked datasets, without stacking them."""
    dataset, row = locate([len(rows) for rows in datasets], stacked)
    taken = np.empty((len(stacked), datasets[0].shape[1]), np.result_type(*datasets))
    for position, rows in enumerate(datasets):
        taken[dataset == position] = rows[row[dataset == position]]
    return taken


def fingerprints(rows: Array) -> Array:
    """Hash each row to a 64-bit number, the same for rows that are equal in float32."""
    factors = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64)
    chunks = (np.clip(rows[part].astype(float), -1e38, 1e38).astype(np.float32) + 0 for part in slices(len(rows), 4096))
    return np.concatenate(
        [np.empty(0, np.uint64), *(chunk.view(np.uint32).astype(np.uint64) @ factors for chunk in chunks)]
    )


def equal_means_copied(rows: Array) -> bool:
    """Guess whether equal rows are duplicates of one item.

    Among measurements, two equal rows are one item twice. Among a few categories they are real frequencies.
    """
    subsample = rows[:: 1 + len(rows) // 2000]
    distinct = len(np.unique(fingerprints(subsample)))
    most_column_values = 1 + (np.diff(np.sort(subsample, axis=0).astype(float), axis=0) > 0).sum(axis=0).max()
    return bool(distinct > 0.8 * len(subsample) or most_column_values >= max(20, distinct / 2))
