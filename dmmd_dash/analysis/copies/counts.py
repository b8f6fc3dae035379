"""How many images each pair of datasets has in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from dmmd_dash.stats.rows import Array, Indices


@dataclass(frozen=True, kw_only=True)
class Duplicates:
    """Images of `b` that are also in `a`; or, where the two are one dataset, that repeat another in it."""

    a: str
    b: str
    exact: int
    near: int


def count_duplicates(names: Sequence[str], owners: Indices, files: Indices, family: Indices) -> list[Duplicates]:
    exact, either = (_shared(len(names), owners, groups) for groups in (files, family))
    return [
        Duplicates(a=names[a], b=names[b], exact=int(exact[a, b]), near=int(either[a, b] - exact[a, b]))
        for a, b in np.argwhere(np.triu(either)).tolist()
    ]


def _shared(datasets: int, owners: Indices, kinds: Indices) -> Array:
    """Count, at [a, b], the images of b whose kind is also in a. The diagonal counts all but the first of each kind."""
    counts = csr_array((np.ones(len(kinds), int), (owners, kinds)), shape=(datasets, kinds.max() + 1))
    present = (counts > 0).astype(int)
    return (present @ counts.T).toarray() - np.diag(present.sum(axis=1))
