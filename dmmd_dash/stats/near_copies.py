"""Families of near-copies, such as the frames of a burst. They are one piece of evidence, however many they are."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

from dmmd_dash.stats.neighbours import nearest_earlier
from dmmd_dash.stats.rows import Array, Indices, sample, slices

_SKETCH, _TYPICAL_ROWS = 48, 300
_RADII = 0.24 / 2 ** np.arange(7)
"""In units of the typical distance between two rows of a dataset."""
_CLEAR_GAP, _LEAST_LINKS = 0.8, 5
_KIND, _LEAST_FAMILIES, _MOST_REPEATS = 3, 10, 10


def linked(links: Indices, count: int) -> Indices:
    """Label the connected components of `count` nodes, given their edges as a (2, k) array."""
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def ties(kinds: Array) -> Indices:
    """Return the (2, n) links from each row to the first of its kind."""
    _, first, which = np.unique(kinds, return_index=True, return_inverse=True)
    return np.array([np.arange(len(kinds)), first[which]])


def close_pairs(datasets: Sequence[Array], rng: np.random.Generator) -> tuple[Indices, Array]:
    """Link the stacked rows to near ones. Also returns the links' lengths, in units of the typical distance."""
    width, some = datasets[0].shape[1], [rows[sample(len(rows), _TYPICAL_ROWS, rng)].astype(float) for rows in datasets]
    # The tightest dataset sets the unit, or two far-apart datasets would each look like one family.
    typical = min((np.median(pdist(rows)) for rows in some if len(rows) >= 5), default=0)
    if not typical:
        return np.empty((2, 0), np.intp), np.empty(0)
    centre, axes = np.median(some[0], axis=0), np.linalg.qr(rng.normal(size=(width, min(width, _SKETCH))))[0]
    axes *= (width / axes.shape[1]) ** 0.5 / typical
    points, filled = np.empty((sum(map(len, datasets)), axes.shape[1]), np.float32), 0
    for batch in (rows[part] for rows in datasets for part in slices(len(rows), 512)):
        points[filled : (filled := filled + len(batch))] = np.clip((batch - centre) @ axes, -1e6, 1e6)
    links = nearest_earlier(points, rng)
    gaps = (points[links[0, part]] - points[links[1, part]] for part in slices(links.shape[1], 8192))
    return links, np.concatenate([np.linalg.norm(gap, axis=1) for gap in gaps])


def families_of_rows(datasets: Sequence[Array], rng: np.random.Generator, largest: float = np.inf) -> Indices:
    """Number the stacked rows so that near-copies share a number, in families of at most `largest`.

    Copies lie far closer to each other than to anything else. So take the widest radius within which nearly all links
    are at most half as long; in data without copies there is none.
    """
    owners = np.repeat(np.arange(len(datasets)), [len(rows) for rows in datasets])
    links, lengths = close_pairs(datasets, rng)
    for radius in _RADII:
        short = lengths <= radius / 2
        if short.sum() >= max(_LEAST_LINKS, _CLEAR_GAP * np.sum(lengths <= radius)):
            family = linked(links[:, short], len(owners))
            sizes, varied = np.bincount(family), np.bincount(family[links[0, short]], lengths[short], family.max() + 1)
            # One value that many rows hold exactly, such as all zeros, is a fact about the data.
            common = (varied == 0) & (sizes > max(_MOST_REPEATS, len(owners) / 50))
            return bursts(family, owners, ~common & (sizes <= largest))
    return np.arange(len(owners))


def bursts(family: Indices, owners: Indices, allowed: Array | bool = True) -> Indices:
    """Dissolve the families that are not `allowed`, and those that are no bursts but kinds of item.

    A kind has several members in several datasets, and its shares of them are what a test should compare. Where most
    of what repeats is of kinds, or a dataset would be left with next to nothing, no family is kept.
    """
    alone, sizes, datasets = np.arange(len(family)), np.bincount(family), owners.max() + 1
    cells, counts = np.unique(family.astype(np.int64) * datasets + owners, return_counts=True)
    is_kind = np.bincount(cells[counts >= _KIND] // datasets, minlength=len(sizes)) > 1
    remaining = np.bincount(cells % datasets, minlength=datasets)
    emptied = (remaining < _LEAST_FAMILIES) & (2 * remaining < np.bincount(owners))
    if emptied.any() or sizes[is_kind].sum() > sizes[(sizes > 1) & ~is_kind].sum():
        return alone
    return np.where((allowed & ~is_kind)[family], ties(family)[1], alone)


def one_of_each(family: Indices, rng: np.random.Generator) -> Indices:
    """Pick a random row of each family, and return the picks in increasing order."""
    order = rng.permutation(len(family))
    return np.sort(order[np.unique(family[order], return_index=True)[1]])
