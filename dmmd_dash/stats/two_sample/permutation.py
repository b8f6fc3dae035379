"""Permutation testing: MMD² under every relabelling at once, and the p-values that follow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, slices

_TILE_ROWS = 200
_RELABELLINGS_AT_ONCE = 2048
_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Grams:
    """Symmetric kernel matrices, handed out tile by tile, so that none need ever be whole in memory."""

    tiles: Callable[[slice, slice], Iterable[Array]]
    """The same tile of each matrix. It may be overwritten."""
    unit: Indices
    """Each row's unit, in increasing order. Pairs within a unit are left out of every sum."""


@dataclass(frozen=True)
class Sums:
    """Kernel sums over ordered pairs of rows from different units, for K matrices and R sets of units."""

    within: Array
    """(K, R) over pairs with both rows in the set."""
    touching: Array
    """(K, R) over pairs whose first row is in the set."""
    total: Array
    """(K, 1) over all pairs."""
    squares: Array
    """(K, 1) of the squared entries, over all pairs."""


def relabellings(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """Return (units, 1 + count) labels: the real ones in the first column, then random permutations of them."""
    shuffled = np.tile(labels, (count + 1, 1))
    rng.permuted(shuffled[1:], axis=1, out=shuffled[1:])
    return np.ascontiguousarray(shuffled.T)


def sums(grams: Grams, members: Array, progress: Progress = silent) -> Sums:
    """Sum the Gram matrices over each set of units. `members` is (units, R), and marks the units of each set."""
    parts = list(slices(len(grams.unit), _TILE_ROWS))
    pairs = [(i, j) for first, i in enumerate(parts) for j in parts[first:]]

    def of_tile(pair: tuple[slice, slice]) -> Array:
        rows, columns = (grams.unit[part] for part in pair)
        tiles = np.array(list(grams.tiles(*pair)))
        if rows[-1] >= columns[0]:
            tiles[:, rows[:, None] == columns] = 0
        tile_totals = np.empty((4, len(tiles), members.shape[1]))
        tile_totals[2], tile_totals[3] = (
            2 * tiles.sum(axis=(1, 2))[:, None],
            2 * np.einsum("kij,kij->k", tiles, tiles)[:, None],
        )
        row_sums, column_sums = tiles.sum(axis=2), tiles.sum(axis=1)
        for chunk in slices(members.shape[1], _RELABELLINGS_AT_ONCE):
            left, right = members[rows, chunk].astype(float), members[columns, chunk].astype(float)
            tile_totals[0, :, chunk] = [2 * np.einsum("ir,ir->r", left, tile @ right) for tile in tiles]
            tile_totals[1, :, chunk] = row_sums @ left + column_sums @ right
        # A tile off the diagonal also stands for its mirror image.
        return tile_totals / 2 if pair[0] == pair[1] else tile_totals

    totals = np.zeros(())
    for done, partial in enumerate(in_parallel(of_tile, pairs)):
        totals = totals + partial
        progress("Shuffling the labels", done, len(pairs))
    return Sums(totals[0], totals[1], totals[2, :, :1], totals[3, :, :1])


def pair_counts(unit_sizes: Array, members: Array) -> tuple[Array, Array]:
    """Count each set's rows, and its ordered pairs of rows from different units."""
    rows, same_unit = (np.einsum("u,ur->r", unit_sizes.astype(float) ** power, members) for power in (1, 2))
    return rows, rows**2 - same_unit


def unbiased_mmd2(kernel_sums: Sums, unit_sizes: Array, members: Array) -> Array:
    """Return the (K, R) unbiased MMD² between each set and the rest."""
    (inside, inside_pairs), (outside, outside_pairs) = (pair_counts(unit_sizes, side) for side in (members, ~members))
    between = kernel_sums.touching - kernel_sums.within
    rest = kernel_sums.total - kernel_sums.within - 2 * between
    statistics = kernel_sums.within / inside_pairs + rest / outside_pairs - 2 * between / (inside * outside)
    # `rest` is a difference of sums over all pairs, so rounding grows with their size.
    return with_ties(statistics, np.abs(kernel_sums.total) / outside_pairs.min())


def with_ties(statistics: Array, largest_term: Array | float) -> Array:
    """Snap statistics that differ from the observed one by rounding alone to it, so they count against rejection."""
    observed = statistics[..., :1]
    return np.where(np.abs(statistics - observed) <= _TIE_TOLERANCE * np.maximum(largest_term, 1), observed, statistics)


def standardised(statistics: Array) -> Array:
    """Standardise each kernel's statistics. The observed one takes part, which keeps the test exact."""
    deviation = statistics.std(axis=1, keepdims=True)
    return (statistics - statistics.mean(axis=1, keepdims=True)) / np.where(
        deviation > _TIE_TOLERANCE, deviation, np.inf
    )


def p_value(statistics: Array) -> float:
    """Return the permutation p-value. The observed statistic comes first and counts itself, so this is never 0."""
    if not np.isfinite(statistics).all():
        raise InputError("The test overflowed: the values span too many orders of magnitude. Remove the wildest rows.")
    return float(np.mean(statistics >= statistics[0]))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, so that the chance of any false alarm among them all is at most α."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.arange(len(order), 0, -1) * np.array(p_values)[order])
    return np.minimum(adjusted, 1).tolist()
