"""Tables in which an image has several rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dmmd_dash.data.tables.columns import Column
from dmmd_dash.stats.rows import Array, Indices


@dataclass(frozen=True)
class RowGroups:
    """A table's rows, by the image that they name."""

    codes: Indices

    @staticmethod
    def by(key: Column) -> "RowGroups":
        return RowGroups(_codes(key).astype(np.intp) + 1)

    @cached_property
    def _members(self) -> list[Indices]:
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes)))

    def all_rows(self, rows: Indices) -> list[Indices]:
        """For each row, list all those of its image. A row of −1 has none."""
        return [self._members[code] for code in np.where(rows < 0, -1, self.codes[rows]).tolist()]

    def total(self, values: Array | None = None) -> Indices:
        """For each row, count those of its image, or add up their `values`."""
        return np.bincount(self.codes, values)[self.codes].astype(np.int64)

    def commonest(self, column: Column, weights: Array | None = None) -> Column:
        """Give each row its image's commonest value. A tie goes to the greater `weights`, and then to the first."""
        values = _codes(column)
        pairs = np.unique(self.codes * (len(values) + 1) + values + 1, return_inverse=True)[1]
        counts = np.bincount(pairs)[pairs]
        order = np.lexsort((-np.bincount(pairs, weights)[pairs], -counts, values < 0, self.codes))
        return column.take(order[np.searchsorted(self.codes[order], self.codes)])


def _codes(column: Column) -> Indices:
    """Number the distinct values. A missing one is −1."""
    if column.is_empty:
        return np.full(len(column.values), -1)
    return column.values.dictionary_encode().indices.fill_null(-1).to_numpy()
