"""Coding a target or a sensitive attribute as a few categories."""

from collections import Counter
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices, as_array

MOST_VALUES, LEAST_ROWS, _QUANTILE_BINS = 20, 15, 5
_MISSING = "Row {} has no value for {}. Leave such rows out."


def coded(values: ArrayLike, count: int, name: str) -> tuple[Indices, list[object]]:
    """Return each row's category code, and the values that the codes stand for.

    Many distinct numbers form five quantile bins. Rare values form one group, or get −1 if even that would be too
    small.
    """
    array = as_array(values, name)
    if array.shape != (count,):
        raise InputError(f"There are {count} rows, so {name} needs as many values, not the shape {array.shape}.")
    if array.dtype.kind == "O":
        array = _typed(array, name)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(_MISSING.format(np.isfinite(array).argmin(), name))
    listed: list[object] = array.tolist()
    if array.dtype.kind in "iuf" and len(np.unique(array)) > MOST_VALUES:
        edges = np.unique(np.quantile(array, np.arange(1, _QUANTILE_BINS) / _QUANTILE_BINS, method="lower"))
        names = [*(f"up to {edge:g}" for edge in edges), f"above {edges[-1]:g}"]
        listed = [names[band] for band in np.searchsorted(edges, array)]
    common = [value for value, rows in Counter(listed).most_common(MOST_VALUES) if rows >= LEAST_ROWS]
    if len(common) < 2:
        cause = "is constant" if len(set(listed)) == 1 else f"needs at least two values with {LEAST_ROWS} rows each"
        raise InputError(f"Nothing can be learnt: {name} {cause}.")
    categories = sorted(common, key=str)
    code_of = {value: code for code, value in enumerate(categories)}
    rare = sum(value not in code_of for value in listed)
    codes = np.array([code_of.get(value, len(categories) if rare >= LEAST_ROWS else -1) for value in listed])
    return codes, [*categories, "other"][: codes.max() + 1]


def _typed(objects: Array, name: str) -> Array:
    """Convert an array of objects, as a data frame gives, to numbers or text. Missing values are refused."""
    for row, value in enumerate(objects):
        if str(value) in ("None", "nan", "<NA>", "NaT") and not isinstance(value, str):
            raise InputError(_MISSING.format(row, name))
    return np.array(objects.tolist()) if all(isinstance(entry, Real) for entry in objects) else objects.astype(str)


def association(first: Indices, second: Indices) -> float:
    """Return Cramér's V, less what chance alone would give: 0 for no association, and 1 if one fixes the other."""
    first, second = (np.unique(codes, return_inverse=True)[1] for codes in (first, second))
    table = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(table, (first, second), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(first)
    excess = ((table - expected) ** 2 / expected).sum() - (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(max(excess, 0) / len(first) / (min(table.shape) - 1)) ** 0.5
