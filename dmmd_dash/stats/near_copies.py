"""Families of near-copies, such as the frames of a burst. They are one piece of evidence, however many they are."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

from dmmd_dash.stats.neighbours import nearest_earlier
from dmmd_dash.stats.rows import Array, Indices, sample, slices, take

_SKETCH, _TYPICAL_ROWS = 48, 300
_RADII = 0.24 / 2 ** np.arange(7)
"""In units of the typical distance between two rows of a dataset."""
_CLEAR_GAP, _LEAST_LINKS = 4, 5
_BY_CHANCE = 0.01
"""Where a row has an equal this often by chance, as among ages and jobs, equal rows are real frequencies."""
_FAR_OUT, _MOST_OF_A_DATASET = 1.2, 0.4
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

    Copies lie far closer to each other than to anything else. So take the widest radius with a clear gap below it: few
    links are between half of it and all of it, beside those that are shorter and those that are longer.
    """
    owners = np.repeat(np.arange(len(datasets)), [len(rows) for rows in datasets])
    if _chance_of_equal_rows(take(datasets, sample(len(owners), _TYPICAL_ROWS, rng))) * len(owners) > _BY_CHANCE:
        return np.arange(len(owners))
    links, lengths = close_pairs(datasets, rng)
    for radius in _RADII:
        short, long = lengths <= radius / 2, lengths > radius
        if short.sum() >= _LEAST_LINKS and min(short.sum(), long.sum()) >= _CLEAR_GAP * np.sum(~short & ~long):
            family = linked(links[:, short], len(owners))
            sizes = np.bincount(family)
            exact = np.bincount(family[links[0, short]], np.where(lengths[short] == 0, 1, -1), len(sizes)) > 0
            # One value that many rows hold, such as all zeros, is a fact about the data. So is a clump far out.
            facts = (sizes > _MOST_REPEATS) & (exact & (sizes > len(owners) / 50) | _far_out(datasets, family, rng))
            return bursts(family, owners, ~facts & (sizes <= largest))
    return np.arange(len(owners))


def _chance_of_equal_rows(rows: Array) -> float:
    """Estimate how often two rows are equal, were their columns independent."""
    counts = (np.unique(column, return_counts=True)[1] for column in rows.T)
    return float(np.prod([own @ (own - 1) / max(len(rows) * (len(rows) - 1), 1) for own in counts]))


def _far_out(datasets: Sequence[Array], family: Indices, rng: np.random.Generator) -> Array:
    """Mark the large families that lie much farther from the middle of the rows than any other item does."""
    _, first, sizes = np.unique(family, return_index=True, return_counts=True)
    large, small = np.flatnonzero(sizes > _MOST_REPEATS), first[sizes <= _MOST_REPEATS]
    found = np.zeros(len(sizes), bool)
    if len(small) >= _LEAST_FAMILIES:
        usual = take(datasets, small[sample(len(small), _TYPICAL_ROWS, rng)]).astype(float)
        reach = np.quantile(np.linalg.norm(usual - (middle := np.median(usual, axis=0)), axis=1), 0.99)
        for part in slices(len(large), 4096):
            found[large[part]] = np.linalg.norm(take(datasets, first[large[part]]) - middle, axis=1) > _FAR_OUT * reach
    return found


def bursts(family: Indices, owners: Indices, allowed: Array | bool = True) -> Indices:
    """Dissolve the families that are not `allowed`, and those that are no bursts but kinds of item.

    A kind has several members in several datasets, and its shares of them are what a test should compare. Where most
    of what repeats is of kinds, or a dataset would be left with next to nothing, no family is kept.
    """
    alone, sizes, datasets = np.arange(len(family)), np.bincount(family), owners.max() + 1
    cells, counts = np.unique(family.astype(np.int64) * datasets + owners, return_counts=True)
    is_kind = np.bincount(cells[counts >= _KIND] // datasets, minlength=len(sizes)) > 1
    # A camera that is stuck for much of a dataset has changed it, however few its scenes.
    is_stuck = np.zeros(len(sizes), bool)
    is_stuck[
        cells[counts > np.maximum(_MOST_OF_A_DATASET * np.bincount(owners), _MOST_REPEATS)[cells % datasets]]
        // datasets
    ] = True
    remaining = np.bincount(cells % datasets, minlength=datasets)
    emptied = (remaining < _LEAST_FAMILIES) & (2 * remaining < np.bincount(owners))
    if emptied.any() or sizes[is_kind].sum() > sizes[(sizes > 1) & ~is_kind].sum():
        return alone
    return np.where((allowed & ~is_kind & ~is_stuck)[family], ties(family)[1], alone)


def one_of_each(family: Indices, rng: np.random.Generator) -> Indices:
    """Pick a random row of each family, and return the picks in increasing order."""
    order = rng.permutation(len(family))
    return np.sort(order[np.unique(family[order], return_index=True)[1]])
