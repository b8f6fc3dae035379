"""Windows: weighted sets of pooled rows, made without a look at which sample a row is from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from dmmd_dash.stats.neighbours import nearest_others
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, slices

NEIGHBOURS = 20
# Windows overlap so much that past this many, one for every fifth row finds as much.
_CENTRES, _ROWS_PER_CENTRE = 1_200, 5
_LEAST_WEIGHT = 0.002
_STRIP = 1024
_LEAST_TAIL, _TAIL_GROWTH = 4, 1.4


@dataclass(frozen=True)
class Tail:
    """The rows whose value in a measure is low (`side` −1), high (1), or one `category` (0)."""

    measure: int
    side: int
    category: int = 0


def random_walk(points: Array) -> csr_array:
    """Return the (n, n) chances of a step from each point to its neighbours.

    An edge weighs by the near neighbours that its ends share, so a walk seldom leaves a cluster.
    """
    count, k = len(points), min(NEIGHBOURS, max(len(points) // 4, 1))
    columns = np.column_stack([np.arange(count), nearest_others(points, k)])
    by_rank = np.tile(np.linspace(1, 0, k + 1, endpoint=False, dtype=np.float32), count)
    near = csr_array((by_rank, columns.ravel(), np.arange(count + 1) * (k + 1)), shape=(count, count))
    is_edge, near_to = (near + near.T) > 0, near.T.tocsr()
    # In strips, since far more pairs share a neighbour than have an edge.
    strips = in_parallel(lambda rows: is_edge[rows] * (near[rows] @ near_to), slices(count, _STRIP))
    edges = vstack(list(strips), "csr").power(2)
    edges.setdiag(0)
    edges.setdiag(edges.max(axis=1).toarray() + 1e-9)  # A point counts no more than its closest neighbour.
    return normalised(edges)


def neighbourhoods(walk: csr_array, rng: np.random.Generator) -> csr_array:
    """Return (windows, n) weights: where a walk of two steps from a row may end."""
    count = walk.shape[0]
    windows = walk[sample(count, max(_CENTRES, count // _ROWS_PER_CENTRE), rng)] @ walk
    windows.data[windows.data < _LEAST_WEIGHT] = 0
    windows.eliminate_zeros()
    return normalised(windows)


def tails(columns: Sequence[Array], categorical: Sequence[bool]) -> tuple[csr_array, list[Tail]]:
    """Return (windows, n) weights, and what each window is: a category, or ever longer tails of a number."""
    found = [
        (Tail(position, side, category), rows)
        for position, (values, is_category) in enumerate(zip(columns, categorical, strict=True))
        for side, category, rows in (_categories(values) if is_category else _ends(values))
        if _LEAST_TAIL <= len(rows) < len(values)
    ]
    starts = np.cumsum([0, *(len(rows) for _, rows in found)])
    indices = np.concatenate([np.empty(0, np.intp), *(rows for _, rows in found)])
    windows = csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(found), len(columns[0])))
    return normalised(windows), [tail for tail, _ in found]


def normalised(weights: csr_array) -> csr_array:
    """Scale each row to sum to 1."""
    return csr_array(diags_array(1 / np.maximum(weights.sum(axis=1), 1e-20)) @ weights, dtype=np.float32)


def _categories(values: Array) -> Iterator[tuple[int, int, Indices]]:
    for category in np.unique(values[~np.isnan(values)]):
        yield 0, int(category), np.flatnonzero(values == category)


def _ends(values: Array) -> Iterator[tuple[int, int, Indices]]:
    """Yield tails of up to about half the rows. Equal values are never parted, as their order could tell the sample."""
    known = np.flatnonzero(~np.isnan(values))
    wanted = _LEAST_TAIL * _TAIL_GROWTH ** np.arange(40)
    for side in (-1, 1):
        order = known[np.argsort(-side * values[known], kind="stable")]
        gaps = np.flatnonzero(np.diff(values[order])) + 1
        places = np.searchsorted(gaps, wanted[wanted <= 0.6 * len(known)])
        for size in gaps[np.unique(places[places < len(gaps)])]:
            if 2 * size <= 1.2 * len(known):
                yield side, 0, order[:size]
