"""Which rows of a dataset may take part in a test. Copies, near-copies and related rows would raise false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.data.datasets import Dataset
from dmmd_dash.errors import InputError
from dmmd_dash.stats.near_copies import one_of_each
from dmmd_dash.stats.rows import Array, Indices, sample
from dmmd_dash.stats.two_sample.samples import Sample

_FEW, _LARGE = 0.03, 500


@dataclass(frozen=True)
class EligibleRows:
    """One side of a test. Every array but `rows` goes by the rows of `vectors`."""

    vectors: Array
    numbers: Indices
    """Of the items."""
    rows: Indices
    """One of each picture. Equal rows of an array are real frequencies, and all stay."""
    pictures: Array | None
    groups: Array | None
    family: Indices | None
    """Near-copies share a value."""

    @staticmethod
    def of(dataset: Dataset, column: str | None, start: int = 0, family: Indices | None = None) -> "EligibleRows":
        """Take a dataset whose first item has the number `start`. `family` goes by item number."""
        numbers = np.arange(start, start + dataset.size)
        pictures = np.array(dataset.pictures()) if dataset.has_images else None
        groups, own = groups_of(dataset, column), None if family is None else family[numbers]
        return EligibleRows(dataset.rows, numbers, _distinct(pictures, dataset.size), pictures, groups, own)

    @property
    def copies(self) -> int:
        return len(self.vectors) - len(self.rows)

    @property
    def near_copies(self) -> int:
        return 0 if self.family is None else len(self.rows) - len(np.unique(self.family[self.rows]))

    def among(self, numbers: Indices) -> "EligibleRows":
        """Keep only the rows of some items."""
        return replace(self, rows=self.rows[np.isin(self.numbers[self.rows], numbers)])

    def is_much_like(self, sample: Sample) -> bool:
        """Tell whether a sample of this side leaves out so little that all the rows have its MMD², to within noise."""
        if sample.units == (count := len(self.vectors)):
            return True
        sizes = np.ones(1) if self.family is None else np.unique(self.family, return_counts=True)[1]
        is_few = count - sample.units <= _FEW * count and sizes @ (sizes - 1) <= 4 * _FEW * count
        return self.groups is None and count >= _LARGE and bool(is_few)

    def sample(self, seed: int = 0) -> Sample:
        """Return the rows as a sample, with a random one for each family."""
        rng = np.random.default_rng(seed)
        rows = self.rows if self.family is None else self.rows[one_of_each(self.family[self.rows], rng)]
        return Sample.of(self.vectors, self.groups, rows)


@dataclass(frozen=True)
class DisjointSamples:
    a: Sample
    b: Sample
    shared_files: int
    shared_groups: int


def pooled(sides: Sequence[EligibleRows], most_rows: int, seed: int) -> EligibleRows:
    """Make one side of several, from a random part of each if they have more than `most_rows` in all."""
    if len(sides) == 1:
        return sides[0]
    rng, share = np.random.default_rng(seed), most_rows / sum(len(side.rows) for side in sides)
    kept = [side.rows[sample(len(side.rows), int(np.ceil(share * len(side.rows))), rng)] for side in sides]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(side, name)[rows] for side, rows in zip(sides, kept, strict=True)])

    pictures, groups, family = (
        None if getattr(sides[0], name) is None else joined(name) for name in ("pictures", "groups", "family")
    )
    rows = _distinct(pictures, sum(map(len, kept)))
    return EligibleRows(joined("vectors"), joined("numbers"), rows, pictures, groups, family)


def matched(a: EligibleRows, b: EligibleRows, seed: int) -> DisjointSamples:
    """Make two samples disjoint.

    A file that both hold stays in the smaller, and a group that both hold in a random one. Of each family, one random
    member stays, whichever sample it is in.
    """
    rows, shared_files, shared_groups, rng = [a.rows, b.rows], 0, 0, np.random.default_rng(seed)
    if a.pictures is not None and b.pictures is not None:
        larger = int(len(b.rows) >= len(a.rows))
        own, other = (a.pictures, b.pictures)[larger], (a.pictures, b.pictures)[1 - larger]
        shared = np.isin(own[rows[larger]], other)
        rows[larger], shared_files = rows[larger][~shared], int(shared.sum())
    if a.groups is not None and b.groups is not None:
        both = rng.permutation(np.intersect1d(a.groups[rows[0]], b.groups[rows[1]]))
        rows = [rows[i][~np.isin(groups[rows[i]], both[i::2])] for i, groups in enumerate((a.groups, b.groups))]
        shared_groups = len(both)
    if a.family is not None and b.family is not None:
        kept, first = one_of_each(np.concatenate([a.family[rows[0]], b.family[rows[1]]]), rng), len(rows[0])
        rows = [rows[0][kept[kept < first]], rows[1][kept[kept >= first] - first]]
    x, y = (Sample.of(side.vectors, side.groups, own) for side, own in zip((a, b), rows, strict=True))
    return DisjointSamples(x, y, shared_files, shared_groups)


def independent_items(sides: Sequence[EligibleRows], most_rows: int, seed: int) -> Indices:
    """Pick the numbers of one item of each family and group on each side, for tests that cannot move groups."""
    rng, chosen = np.random.default_rng(seed), []
    for side in sides:
        distinct = side.sample(seed)
        rows = distinct.rows[one_of_each(distinct.unit, rng)]
        chosen.append(np.sort(side.numbers[rows[sample(len(rows), most_rows, rng)]]))
    return np.concatenate(chosen)


def groups_of(dataset: Dataset, column: str | None) -> Array | None:
    """Name each item's group of related ones: by a column, or else for boxes by their image."""
    if not column:
        return np.array(dataset.items["digest"].to_pylist()) if dataset.has_boxes else None
    values = dataset.values(column)
    if not any(values):
        raise InputError(f"“{dataset.name}” has no values in a column “{column}” by which to keep rows together.")
    # An item with no value is a group of its own.
    return np.array([f"={value}" if value else f"{row} in {dataset.name}" for row, value in enumerate(values)])


def _distinct(pictures: Array | None, count: int) -> Indices:
    return np.arange(count) if pictures is None else np.sort(np.unique(pictures, return_index=True)[1])
