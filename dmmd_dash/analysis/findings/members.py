"""The items behind a statement, as item numbers. Each function raises `LookupError` where there can be none."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.findings.profiles import Shift
from dmmd_dash.analysis.findings.properties import PROPERTIES
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.stats.rows import Indices


def nearest_to(result: Result, items: ItemTable, exemplar: int) -> Indices:
    """Return the items that an exemplar stands for, most similar first."""
    numbers = np.flatnonzero(items.nearest[: items.starts[len(result.datasets)]] == exemplar)
    return numbers[np.argsort(-items.similarity[numbers], kind="stable")]


def copies(items: ItemTable, a: int, b: int) -> Indices:
    """Return the images that both datasets hold, or that one repeats, with each picture's copies side by side."""
    if items.family is None:
        raise LookupError
    families, counts = np.unique(items.family[items.span(a)], return_counts=True)
    shared = families[counts > 1] if a == b else np.intersect1d(families, items.family[items.span(b)])
    numbers = np.union1d(items.numbers(a), items.numbers(b))
    numbers = numbers[np.isin(items.family[numbers], shared)]
    return numbers[np.argsort(items.family[numbers], kind="stable")]


def example_copies(items: ItemTable, a: int, b: int, count: int) -> list[int]:
    """Return up to `count` pairs of copies, end to end."""
    numbers, family = copies(items, a, b), items.family
    assert family is not None
    pairs = [numbers[family[numbers] == chosen][[0, -1]] for chosen in np.unique(family[numbers])[:count]]
    return np.concatenate(pairs).tolist()


def shifted(items: ItemTable, shift: Shift) -> Indices:
    """Return the images on the named side of a shift in a property, the most extreme first."""
    if items.properties is None or shift.in_metadata:
        raise LookupError
    values = items.properties[:, list(PROPERTIES).index(shift.name)]
    if isinstance(categories := PROPERTIES[shift.name], Sequence):
        return np.flatnonzero(values == categories.index(str(shift.value)))
    numbers = np.flatnonzero(values < shift.value if shift.relation == "below" else values >= shift.value)
    return numbers[np.argsort(values[numbers] * (1 if shift.relation == "below" else -1), kind="stable")]


def example_shifted(items: ItemTable, shift: Shift, dataset: int, count: int) -> list[int]:
    """Return a dataset's examples of a shift: spread over its more extreme half, as the extremes are seldom typical."""
    numbers = shifted(items, shift)
    numbers = numbers[items.owners(numbers) == dataset]
    return numbers[:: max(1, len(numbers) // (2 * count))][:count].tolist()
