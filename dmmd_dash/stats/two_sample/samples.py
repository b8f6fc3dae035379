"""Samples, and the units that a permutation moves: single rows, whole groups, or bins of either."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.stats.kernels.gaussian import median_squared_distance
from dmmd_dash.stats.rows import Array, Indices, sample, take

_BANDWIDTH_ROWS = 1000


@dataclass(frozen=True)
class Sample:
    """Some rows of an array, grouped into the units that a permutation moves. The array is never copied."""

    array: Array
    rows: Indices
    unit: Indices
    """The unit of each of `rows`, counting from 0 with no gaps, in increasing order."""

    @staticmethod
    def of(array: Array, groups: ArrayLike | None = None, rows: Indices | None = None) -> "Sample":
        """Build a sample of `rows`, by default all. Its units are rows, or `groups`: a label per row of `array`."""
        rows = np.arange(len(array)) if rows is None else rows
        if groups is None:
            return Sample(array, rows, np.arange(len(rows)))
        unit = np.unique(np.asarray(groups)[rows], return_inverse=True)[1]
        order = np.argsort(unit, kind="stable")
        return Sample(array, rows[order], unit[order])

    @property
    def units(self) -> int:
        """The number of units."""
        return int(self.unit[-1]) + 1 if len(self.unit) else 0

    def shuffled(self, rng: np.random.Generator) -> "Sample":
        """Return the sample with its units in random order."""
        unit = rng.permutation(self.units)[self.unit]
        order = np.argsort(unit, kind="stable")
        return Sample(self.array, self.rows[order], unit[order])

    def part(self, first: int, count: int) -> "Sample":
        """Return up to `count` consecutive units, starting at unit `first`."""
        start, stop = np.searchsorted(self.unit, [first, first + count])
        return Sample(self.array, self.rows[start:stop], self.unit[start:stop] - first)

    def without(self, rows: Indices) -> "Sample":
        """Return the sample less the given rows of its array."""
        kept = ~np.isin(self.rows, rows)
        return Sample(self.array, self.rows[kept], np.unique(self.unit[kept], return_inverse=True)[1])

    def binned(self, size: int) -> "Sample":
        """Merge units into bins of `size`. The remainder is left out, since a smaller bin would not be exchangeable."""
        whole = self.part(0, self.units - self.units % size)
        return Sample(self.array, whole.rows, whole.unit // size)


class PooledSample:
    """Samples laid end to end. Nothing computed here may depend on which sample a row is from."""

    def __init__(self, samples: Sequence[Sample], rng: np.random.Generator) -> None:
        self.samples = samples
        self._rng = rng
        first_rows = np.cumsum([0, *(len(side.array) for side in samples)])
        first_units = np.cumsum([0, *(side.units for side in samples)])
        self.stacked = np.concatenate([side.rows + first_rows[i] for i, side in enumerate(samples)])
        """Each pooled row's position in the samples' stacked arrays."""
        self.unit = np.concatenate([side.unit + first_units[i] for i, side in enumerate(samples)])
        self.unit_sizes = np.bincount(self.unit)
        self.sample_of_unit = np.repeat(np.arange(len(samples)), np.diff(first_units))

    def __len__(self) -> int:
        return len(self.unit)

    def raw(self, at: slice | Indices) -> Array:
        """Return the pooled rows `at`, as they were given."""
        return take([side.array for side in self.samples], self.stacked[at])

    def standardised(self, at: slice | Indices) -> Array:
        """Return the pooled rows `at`, standardised."""
        return self.standardise(self.raw(at))

    def standardise(self, rows: Array) -> Array:
        """Return any rows as float64, centred on the pool's median and in units of its median distance."""
        centre, scale = self._centre_and_scale
        return (rows - centre) / scale

    @cached_property
    def bandwidth_rows(self) -> Indices:
        """The positions of the random pooled rows that bandwidths are estimated from."""
        return sample(len(self), _BANDWIDTH_ROWS, self._rng)

    @cached_property
    def _centre_and_scale(self) -> tuple[Array, float]:
        rows = self.raw(self.bandwidth_rows).astype(float)
        return np.median(rows, axis=0), (median_squared_distance([rows], self._rng) or 1) ** 0.5


def checked_samples(arrays: dict[str, Array], groups: Sequence[ArrayLike] | None, least: int = 2) -> list[Sample]:
    """Make a sample of each named array, checking that it has `least` units.

    `groups` holds a label per row for each array. No group may be in two samples.
    """
    if groups is None:
        samples = [Sample.of(array) for array in arrays.values()]
    else:
        if not hasattr(groups, "__len__") or len(groups) != len(arrays):
            raise InputError(f"groups must hold {len(arrays)} lists, one for each sample, with a label per row.")
        labels = [checked_labels(given, len(arrays[name]), name) for name, given in zip(arrays, groups, strict=True)]
        names, counts = np.unique(np.concatenate([np.unique(values) for values in labels]), return_counts=True)
        if counts.max() > 1:
            raise InputError(
                f"The group {str(names[counts.argmax()])!r} is in more than one sample, so it cannot move as a whole. "
                "Keep each group in one sample only, or give different groups different names."
            )
        samples = [Sample.of(array, values) for array, values in zip(arrays.values(), labels, strict=True)]
    for name, side in zip(arrays, samples, strict=True):
        if side.units < least:
            noun = "rows" if groups is None else "groups"
            raise InputError(f"The test needs at least {least} {noun} in each sample, but {name} has {side.units}.")
    return samples


def checked_labels(values: ArrayLike, count: int, name: str) -> Array:
    """Return group labels as text, checking that there is one for each of `count` rows."""
    labels = np.asarray(values).astype(str)
    if labels.shape != (count,):
        raise InputError(f"{name} has {count} rows, so it needs as many group labels, not {labels.shape}.")
    return labels
