"""Which rows of a dataset may take part in a test. Copied files and related rows would raise false alarms."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.data.datasets import Dataset
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.samples import Sample


@dataclass(frozen=True)
class EligibleRows:
    dataset: Dataset
    rows: Indices
    """One of each picture. Equal rows of an array are real frequencies, and all stay."""
    pictures: Array | None
    groups: Array | None
    """Each row's group, like `pictures` for all rows of the dataset."""

    @staticmethod
    def of(dataset: Dataset, column: str | None) -> "EligibleRows":
        pictures = np.array(dataset.pictures()) if dataset.has_images else None
        rows = np.arange(len(dataset.rows)) if pictures is None else np.sort(np.unique(pictures, return_index=True)[1])
        return EligibleRows(dataset, rows, pictures, groups_of(dataset, column) if column else None)

    @property
    def copies(self) -> int:
        return len(self.dataset.rows) - len(self.rows)

    def sample(self, rows: Indices | None = None) -> Sample:
        return Sample.of(self.dataset.rows, self.groups, self.rows if rows is None else rows)


@dataclass(frozen=True)
class DisjointSamples:
    a: Sample
    b: Sample
    shared_files: int
    shared_groups: int


def matched(a: EligibleRows, b: EligibleRows, seed: int) -> DisjointSamples:
    """Make two samples disjoint.

    A file that both hold stays in the smaller, and a group that both hold in a random one.
    """
    rows, shared_files, shared_groups = [a.rows, b.rows], 0, 0
    if a.pictures is not None and b.pictures is not None:
        larger = int(len(b.rows) >= len(a.rows))
        own, other = (a.pictures, b.pictures)[larger], (a.pictures, b.pictures)[1 - larger]
        shared = np.isin(own[rows[larger]], other)
        rows[larger], shared_files = rows[larger][~shared], int(shared.sum())
    if a.groups is not None and b.groups is not None:
        both = np.random.default_rng(seed).permutation(np.intersect1d(a.groups[rows[0]], b.groups[rows[1]]))
        rows = [rows[i][~np.isin(groups[rows[i]], both[i::2])] for i, groups in enumerate((a.groups, b.groups))]
        shared_groups = len(both)
    return DisjointSamples(a.sample(rows[0]), b.sample(rows[1]), shared_files, shared_groups)


def groups_of(dataset: Dataset, column: str) -> Array:
    values = dataset.values(column)
    if not any(values):
        raise InputError(f"“{dataset.name}” has no values in a column “{column}” by which to keep rows together.")
    # An item with no value is a group of its own.
    return np.array([f"={value}" if value else f"{row} in {dataset.name}" for row, value in enumerate(values)])
