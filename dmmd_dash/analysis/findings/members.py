"""The items behind a statement, as item numbers. Where there can be none, `LookupError` is raised."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dmmd_dash.analysis.audit.leaks import matches
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.findings.profiles import Shift
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.vectors.properties import PROPERTIES
from dmmd_dash.data.datasets import stacked_items
from dmmd_dash.stats.neighbours import closeness
from dmmd_dash.stats.rows import Array, Indices, sample

_MOST_SEARCHED = 3_000


def listed(items: ItemTable, numbers: Indices) -> list[dict[str, str]]:
    """Return the dataset and path of some items."""
    paths = stacked_items(items.datasets)["path"].take(numbers).to_pylist()
    owners = items.owners(numbers).tolist()
    return [{"dataset": items.datasets[t].name, "path": path} for t, path in zip(owners, paths, strict=True)]


def listed_with_matches(items: ItemTable, finding: Finding, numbers: Indices) -> list[dict[str, Any]]:
    """List a finding's items, and for copies what each is a copy of."""
    own: list[dict[str, Any]] = list(listed(items, numbers))
    if (matched := matches(items, finding, numbers)) is None:
        return own
    return [item | {"match": match} for item, match in zip(own, listed(items, matched), strict=True)]


def examples(items: ItemTable, members: Indices, dataset: int, count: int) -> list[int]:
    """Pick a dataset's examples of a finding from all over its more typical half, and no two of a family."""
    own = members[items.owners(members) == dataset]
    if items.near_copies is not None:
        own = own[np.sort(np.unique(items.near_copies[own], return_index=True)[1])]
    return _over_first_half(own, count)


def _over_first_half(numbers: Indices, count: int) -> list[int]:
    return numbers[:: max(1, len(numbers) // (2 * count))][:count].tolist()


def example_matches(items: ItemTable, finding: Finding, numbers: Indices, count: int) -> list[tuple[int, int]]:
    """Pick copies from all over a leak or a conflict, each with its match and no two of a family."""
    matched = matches(items, finding, numbers)
    if matched is None or items.family is None:
        return []
    firsts = np.sort(np.unique(items.family[numbers], return_index=True)[1])
    firsts = firsts[:: max(1, len(firsts) // count)][:count]
    return list(zip(numbers[firsts].tolist(), matched[firsts].tolist(), strict=True))


def in_class(items: ItemTable, finding: Finding, dataset: int) -> Array:
    """Mark a dataset's items that are in the class that a finding is about; all, if it is about none."""
    own = items.datasets[dataset]
    if not finding.within:
        return np.ones(own.size, bool)
    return np.array(own.values(finding.within), object) == finding.label


def counterparts(items: ItemTable, numbers: Sequence[int], members: Indices, options: Indices) -> list[int]:
    """Find for each item the nearest of `options` that is not among `members`, and not taken yet."""
    options = options[sample(len(options), _MOST_SEARCHED, np.random.default_rng(0))]
    options, found = np.setdiff1d(options, members), list[int]()
    if not (len(options) and numbers):
        return []
    for near in closeness(*(items.vectors(np.array(own)).astype(float) for own in (numbers[: len(options)], options))):
        near[found] = -np.inf
        found.append(int(near.argmax()))
    return options[found].tolist()


def exemplar_findings(result: Result, items: ItemTable) -> dict[int, str]:
    """Give the id of its first finding for each exemplar that mostly stands for the items of a group."""
    count, marks = len(result.exemplars), dict[int, str]()
    sizes = np.bincount(items.nearest[: items.starts[len(result.datasets)]], minlength=count)
    own = [items.number(exemplar.dataset, exemplar.row) for exemplar in result.exemplars]
    for finding, members in zip(result.findings, items.members, strict=True):
        if finding.is_drift and finding.kind != "overall":
            shares = np.bincount(items.nearest[members], minlength=count) / np.maximum(sizes, 1)
            # An exemplar that is itself a member shows the group, and needs fewer of them behind it.
            is_marked = shares > 0.5 - np.isin(own, members) / 4
            if finding.more_in:  # Or a mark would sit on a weight that moves the other way.
                a, b = (result.weights[result.names.index(name)] for name in (finding.a, finding.b))
                is_marked &= b > a if finding.more_in == finding.b else a > b
            marks = dict.fromkeys(np.flatnonzero(is_marked).tolist(), finding.id) | marks
    return marks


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
    return _over_first_half(numbers[items.owners(numbers) == dataset], count)
