"""Nearest neighbours, by tiles of a matrix product."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dmmd_dash.stats.parallel import anywhere, in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, slices

_TILE_ENTRIES = 2**20
_BAGS, _FOLDS = 4, 8
_TREES, _LEAF = 3, 1024
_CELL, _PROBES = 400, 12
_POINTS_FOR_A_CLUSTER, _TILES_A_PARCEL = 500_000, 16


def closeness(queries: Array, points: Array) -> Array:
    """Return the (queries, points) squared distances, negated and halved, less a constant for each query."""
    found = queries @ points.T
    found -= np.einsum("ij,ij->i", points, points) / 2
    return found


def nearest_others(points: Array, count: int) -> Indices:
    """Return each point's `count` nearest other points, the nearest first."""

    def of_tile(part: slice) -> Indices:
        far = np.negative(near := closeness(points[part], points), out=near)
        far[np.arange(len(far)), np.arange(part.start, part.stop)] = np.inf
        return _least(far, count)

    return np.vstack(list(in_parallel(of_tile, slices(len(points), 1 + _TILE_ENTRIES // len(points)))))


def distance_to(queries: Array, points: Array, itself: Array) -> Array:
    """Return each query's mean distance to the nearest point in each of a few parts of `points`.

    That is as steady as a mean over several neighbours, and needs no sorting. `itself` marks the (queries, points)
    pairs to pass over.
    """
    near = closeness(queries, points)
    near[itself] = -np.inf
    bags = np.array_split(near, max(1, min(_BAGS, len(points) // 8)), axis=1)
    squared = np.einsum("ij,ij->i", queries, queries) - 2 * np.array([bag.max(axis=1) for bag in bags])
    return np.sqrt(np.clip(squared, 0, 1e30)).mean(axis=0)


def nearest_earlier(points: Array, rng: np.random.Generator) -> Indices:
    """Link each point to near earlier ones, in about linear time, and return the (2, links) pairs.

    Only points in one leaf of a random projection tree are compared, so this finds close pairs and may miss others.
    """

    def leaves(rows: Indices) -> list[Indices]:
        if len(rows) <= _LEAF:
            return [np.sort(rows)]
        ends = points[rows[sample(len(rows), 2, rng)]]
        direction = ends[0] - ends[1]
        along = np.concatenate([points[rows[part]] @ direction for part in slices(len(rows), 16_384)])
        lower, upper = np.split(rows[np.argpartition(along, len(rows) // 2)], [len(rows) // 2])
        return leaves(lower) + leaves(upper)

    def links(rows: Indices) -> Indices:
        own = points[rows] - points[rows].mean(axis=0)
        near = closeness(own, own)
        near[~np.tri(len(rows), k=-1, dtype=bool)] = -np.inf
        return np.array([rows, rows[near.argmax(axis=1)]])[:, 1:]

    parts = (rows for _ in range(_TREES if len(points) > _LEAF else 1) for rows in leaves(np.arange(len(points))))
    return np.hstack(list(in_parallel(links, parts)))


def about_nearest(points: Array, queries: Indices, count: int, rng: np.random.Generator) -> Indices:
    """Return about the `count` nearest others of some of the points, in no order, in time that grows about linearly.

    Among many points, each belongs to the cell of its nearest centre, and looks in the cells of its few nearest. Where
    these hold too few, a point's own number fills the row.
    """
    centres = points[sample(len(points), len(points) // _CELL if len(points) > _PROBES * _CELL else 1, rng)]
    is_large = len(points) >= _POINTS_FOR_A_CLUSTER
    tiles = (points[part] for part in slices(len(points), 1 + _TILE_ENTRIES // len(centres)))
    probes = np.vstack(list(anywhere(partial(_nearest_cells, centres), tiles, _TILES_A_PARCEL, is_large=is_large)))
    found = np.repeat(queries[:, None], count, axis=1)
    best = np.full(found.shape, -np.inf, np.float32)
    members, visitors = (_by_cell(own, len(centres)) for own in (probes[:, :1], probes[queries]))
    visits = (
        _Visit(rows, queries[rows], points[queries[rows]], cell, points[cell])
        for rows, cell in _visits(members, visitors, queries)
    )
    for rows, near, others in anywhere(partial(_searched, count), visits, _TILES_A_PARCEL, is_large=is_large):
        near, others = np.hstack([best[rows], near]), np.hstack([found[rows], others])
        top = np.argpartition(near, -count, axis=1)[:, -count:]
        best[rows], found[rows] = np.take_along_axis(near, top, 1), np.take_along_axis(others, top, 1)
    return found


def _nearest_cells(centres: Array, points: Array) -> Indices:
    """Return each point's few nearest centres, the nearest first."""
    return _least(-closeness(points, centres), min(_PROBES, len(centres)))


def _least(far: Array, count: int) -> Indices:
    """Return the columns of each row's `count` least values, the least first."""
    if (width := far.shape[1] // _FOLDS) >= 4 * count:
        # Fold the rows: their least values lie in the columns of the least minima, or in the few left over.
        minima = far[:, : _FOLDS * width].reshape(len(far), _FOLDS, width).min(axis=1)
        folded = np.argpartition(minima, count - 1, axis=1)[:, :count, None] + width * np.arange(_FOLDS)
        left_over = np.tile(np.arange(_FOLDS * width, far.shape[1]), (len(far), 1))
        columns = np.hstack([folded.reshape(len(far), -1), left_over])
        return np.take_along_axis(columns, _least(np.take_along_axis(far, columns, 1), count), 1)
    nearest = np.argpartition(far, count - 1, axis=1)[:, :count]
    return np.take_along_axis(nearest, np.argsort(np.take_along_axis(far, nearest, 1), axis=1, kind="stable"), 1)


class _Visit(NamedTuple):
    """Some queries, by their rows and as points, and the cell that they look in."""

    rows: Indices
    queries: Indices
    query_points: Array
    cell: Indices
    cell_points: Array


def _searched(count: int, visit: _Visit) -> tuple[Indices, Array, Indices]:
    near = closeness(visit.query_points, visit.cell_points)
    near[visit.queries[:, None] == visit.cell] = -np.inf
    top = _least(-near, min(count, len(visit.cell)))
    return visit.rows, np.take_along_axis(near, top, 1), visit.cell[top]


def _visits(members: list[Indices], visitors: list[Indices], queries: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Yield rows of `queries`, with a cell that they look in. A crowded cell, as of equal points, is shared out."""
    for cell, rows in zip(members, visitors, strict=True):
        pieces = -(-len(cell) // (_PROBES * _CELL))
        for piece in range(pieces):
            own = rows[np.searchsorted(cell, queries[rows]) % pieces == piece]
            tiles = slices(len(own), _TILE_ENTRIES * pieces // len(cell))
            yield from ((own[part], cell[piece::pieces]) for part in tiles)


def _by_cell(cells: Indices, count: int) -> list[Indices]:
    rows = np.argsort(cells, axis=None, kind="stable") // cells.shape[1]
    return np.split(rows, np.cumsum(np.bincount(cells.ravel(), minlength=count))[:-1])
