"""MMD² under every relabelling at once, and the p-values that follow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, slices

_TILE = 384
_RELABELLINGS_AT_ONCE = 2048
_TIE = 1e-12


@dataclass(frozen=True)
class Grams:
    """Symmetric kernel matrices, handed out tile by tile, so that none need ever be whole in memory."""

    tiles: Callable[[slice, slice], Iterable[Array]]
    """The same tile of each matrix. It may be overwritten."""
    unit: Indices
    """For each row, in increasing order. Pairs within a unit are left out of every sum."""


@dataclass(frozen=True)
class Sums:
    """Over ordered pairs of rows from different units, for K matrices and R sets of units."""

    within: Array
    """(K, R) both in the set."""
    touching: Array
    """(K, R) the first in the set."""
    total: Array
    """(K, 1)"""
    squares: Array
    """(K, 1) of the squared entries."""


def relabellings(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """(units, 1 + count): the real labels, then shuffled ones."""
    shuffled = np.tile(labels, (count + 1, 1))
    rng.permuted(shuffled[1:], axis=1, out=shuffled[1:])
    return np.ascontiguousarray(shuffled.T)


def sums(grams: Grams, members: Array, progress: Progress = silent) -> Sums:
    """`members` is (units, R), and marks the units of each set."""
    parts = list(slices(len(grams.unit), _TILE))
    pairs = [(i, j) for first, i in enumerate(parts) for j in parts[first:]]

    def of_tile(pair: tuple[slice, slice]) -> Array:
        rows, columns = (grams.unit[part] for part in pair)
        tiles = np.array(list(grams.tiles(*pair)))
        if rows[-1] >= columns[0]:
            tiles[:, rows[:, None] == columns] = 0
        found = np.empty((4, len(tiles), members.shape[1]))
        found[2], found[3] = 2 * tiles.sum(axis=(1, 2))[:, None], 2 * np.einsum("kij,kij->k", tiles, tiles)[:, None]
        across, down = tiles.sum(axis=2), tiles.sum(axis=1)
        for some in slices(members.shape[1], _RELABELLINGS_AT_ONCE):
            left, right = members[rows, some].astype(float), members[columns, some].astype(float)
            found[0, :, some] = [2 * np.einsum("ir,ir->r", left, tile @ right) for tile in tiles]
            found[1, :, some] = across @ left + down @ right
        # A tile off the diagonal also stands for its mirror image.
        return found / 2 if pair[0] == pair[1] else found

    found = np.zeros(())
    for done, partial in enumerate(in_parallel(of_tile, pairs)):
        found = found + partial
        progress("Shuffling the labels", done, len(pairs))
    return Sums(found[0], found[1], found[2, :, :1], found[3, :, :1])


def pair_counts(unit_sizes: Array, members: Array) -> tuple[Array, Array]:
    """For each set: its rows, and its ordered pairs of rows from different units."""
    rows, same_unit = (np.einsum("u,ur->r", unit_sizes.astype(float) ** power, members) for power in (1, 2))
    return rows, rows**2 - same_unit


def unbiased_mmd2(found: Sums, unit_sizes: Array, members: Array) -> Array:
    """(K, R) between each set and the rest."""
    (inside, inside_pairs), (outside, outside_pairs) = (pair_counts(unit_sizes, each) for each in (members, ~members))
    between = found.touching - found.within
    rest = found.total - found.within - 2 * between
    statistics = found.within / inside_pairs + rest / outside_pairs - 2 * between / (inside * outside)
    # `rest` is a difference of sums over all pairs, so rounding grows with their size.
    return with_ties(statistics, np.abs(found.total) / outside_pairs.min())


def with_ties(statistics: Array, largest_term: Array | float) -> Array:
    """What differs from the real statistic by rounding alone is made equal to it, and so counts against rejection."""
    real = statistics[..., :1]
    return np.where(np.abs(statistics - real) <= _TIE * np.maximum(largest_term, 1), real, statistics)


def standardised(statistics: Array) -> Array:
    """Each kernel's statistics in units of their own spread. The real one takes part, which keeps the test exact."""
    spread = statistics.std(axis=1, keepdims=True)
    return (statistics - statistics.mean(axis=1, keepdims=True)) / np.where(spread > _TIE, spread, np.inf)


def p_value(statistics: Array) -> float:
    """The real statistic comes first and counts itself, so this is never 0."""
    if not np.isfinite(statistics).all():
        raise InputError("The test overflowed: the values span too many orders of magnitude. Remove the wildest rows.")
    return float(np.mean(statistics >= statistics[0]))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them all is at most α."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.arange(len(order), 0, -1) * np.array(p_values)[order])
    return np.minimum(adjusted, 1).tolist()
