"""Kernel mean embeddings: all that a coreset needs to know of a dataset, found without an n×n matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.parallel import anywhere, in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, slices, take

EXACT_ROWS = 50_000
"""Up to this many rows, every row is a candidate and every figure is exact."""
_SAMPLED_CANDIDATES = 6_000
_SAMPLED_FOR_DISTANCES = 30_000
_TILE_ROWS = 512
_BLOCK_ROWS = 256
_PAIRS_FOR_A_CLUSTER, _TILES_A_PARCEL = 10**9, 32

Tick = Callable[[int], None]


@dataclass(frozen=True)
class KernelMeans:
    """The kernel mean embeddings of T datasets, evaluated at U candidates and at the datasets' own rows."""

    candidates: Indices
    """(U,) the rows on offer as exemplars, as increasing row numbers in the stacked sources."""
    at_candidates: Array
    """(T, U) μ_t(u), the mean similarity of each candidate to each dataset."""
    at_own_rows: Array
    """(n,) μ_t(x) for each stacked row x and its own dataset t; NaN in datasets too large for that."""
    self_similarity: Array
    """(T,) C_t, the mean similarity of two rows of a dataset."""
    standard_error: Array
    """(T,) the standard error of C_t, and so of every MMD². Zero where C_t is exact."""


def choose_candidates(
    sizes: Sequence[int], allowed: Sequence[bool], keep: Indices, rng: np.random.Generator, exact_rows: int
) -> Indices:
    """Choose the candidate rows: all of the allowed sources, or for large data a sample of each; and always `keep`."""
    offered = np.where(allowed, sizes, 0)
    quotas = offered
    if sum(sizes) > exact_rows:
        # Half of the places go by size, and half evenly so that small datasets are represented.
        quotas = np.ceil(_SAMPLED_CANDIDATES / 2 * (offered / offered.sum() + 1 / sum(allowed))).astype(int)
    starts = np.cumsum([0, *sizes[:-1]])
    drawn = [start + sample(size, quota, rng) for start, size, quota in zip(starts, offered, quotas, strict=True)]
    return np.union1d(np.concatenate(drawn), keep)


def kernel_means(
    space: KernelSpace,
    datasets: Sequence[Array],
    sources: Sequence[Array],
    candidates: Indices,
    rng: np.random.Generator,
    exact_rows: int = EXACT_ROWS,
    progress: Progress = silent,
) -> KernelMeans:
    """Compute each dataset's kernel mean at the candidates, and its self-similarity.

    `sources` are the arrays that `candidates` count through: the datasets, then any separate pool.
    """
    sizes = [len(rows) for rows in datasets]
    count = sum(sizes)
    if np.array_equal(candidates, np.arange(count)):
        at_rows = _means_at_all_rows(space, datasets, _ticker(progress, count**2 // 2))
        own = at_rows[np.repeat(np.arange(len(sizes)), sizes), np.arange(count)]
        self_similarity = np.array([part.mean() for part in np.split(own, np.cumsum(sizes)[:-1])])
        return KernelMeans(candidates, at_rows, own, self_similarity, np.zeros(len(sizes)))

    exact = [count <= exact_rows or size <= exact_rows // 25 for size in sizes]
    within = sum(size * (size // 2 if is_exact else _BLOCK_ROWS) for size, is_exact in zip(sizes, exact, strict=True))
    tick = _ticker(progress, count * len(candidates) + within)
    points = space.place(take(sources, candidates))
    at_candidates = np.array([mean_at(space, rows, points, tick) for rows in datasets])
    own_means, estimates = [], []
    for rows, is_exact in zip(datasets, exact, strict=True):
        own_means.append(_means_at_all_rows(space, [rows], tick)[0] if is_exact else np.full(len(rows), np.nan))
        estimates.append((own_means[-1].mean(), 0.0) if is_exact else _self_similarity(space, rows, rng, tick))
    return KernelMeans(candidates, at_candidates, np.concatenate(own_means), *np.transpose(estimates))


def unbiased_distances(
    space: KernelSpace, datasets: Sequence[Array], means: KernelMeans, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the (T, T) unbiased MMD² between datasets, and the rows used of each: above `EXACT_ROWS`, a sample."""
    count, at_rows = sum(map(len, datasets)), means.at_candidates
    if not np.array_equal(means.candidates, np.arange(count)):
        row_limit = count if count <= EXACT_ROWS else _SAMPLED_FOR_DISTANCES // len(datasets)
        datasets = [rows[sample(len(rows), row_limit, rng)] for rows in datasets]
        at_rows = _means_at_all_rows(space, datasets, lambda pairs: None)
    sizes = np.array([len(rows) for rows in datasets])
    similarity = np.add.reduceat(at_rows, np.cumsum(sizes) - sizes, axis=1) / sizes
    # Leave out each row's similarity to itself, where there are other rows.
    within = np.where(sizes > 1, (sizes * similarity.diagonal() - 1) / np.maximum(sizes - 1, 1), 1)
    return within[:, None] + within - 2 * similarity, sizes


def mean_at(space: KernelSpace, rows: Array, points: Array, tick: Tick = lambda pairs: None) -> Array:
    """Return the exact kernel mean μ(u) over all `rows`, at each of the placed `points`."""
    total, parts = np.zeros(len(points)), list(slices(len(rows), _TILE_ROWS))
    tiles, is_large = (np.asarray(rows[part]) for part in parts), len(rows) * len(points) >= _PAIRS_FOR_A_CLUSTER
    summed = anywhere(partial(_sums_at, space, points), tiles, _TILES_A_PARCEL, is_large=is_large)
    for part, sums in zip(parts, summed, strict=True):
        total += sums
        tick((part.stop - part.start) * len(points))
    return total / len(rows)


def _sums_at(space: KernelSpace, points: Array, rows: Array) -> Array:
    tile = space.place(rows)
    ones = np.ones(len(tile), space.dtype)
    return np.concatenate([ones @ space.between(tile, points[at]) for at in slices(len(points), _TILE_ROWS)])


def _means_at_all_rows(space: KernelSpace, datasets: Sequence[Array], tick: Tick) -> Array:
    """Return (T, n) μ_t at every stacked row. The kernel is symmetric, so each tile serves two sums."""
    owners = [t for t, rows in enumerate(datasets) for _ in slices(len(rows), _TILE_ROWS)]
    tiles = list(in_parallel(space.place, (rows[at] for rows in datasets for at in slices(len(rows), _TILE_ROWS))))
    edges = np.cumsum([0, *map(len, tiles)])
    ones = np.ones(_TILE_ROWS, space.dtype)

    def strip(i: int) -> tuple[Array, Array]:
        row_sums = np.zeros((len(datasets), len(tiles[i])))
        column_sums = np.zeros(edges[-1])
        for j in range(i, len(tiles)):
            values = space.between(tiles[i], tiles[j])
            row_sums[owners[j]] += values @ ones[: len(tiles[j])]
            if j > i:
                column_sums[edges[j] : edges[j + 1]] = ones[: len(tiles[i])] @ values
        return row_sums, column_sums

    sums = np.zeros((len(datasets), edges[-1]))
    for i, (row_sums, column_sums) in enumerate(in_parallel(strip, range(len(tiles)))):
        sums[:, edges[i] : edges[i + 1]] += row_sums
        sums[owners[i]] += column_sums
        tick(len(tiles[i]) * (edges[-1] - edges[i]))
    return sums / np.array([[len(rows)] for rows in datasets])


def _self_similarity(space: KernelSpace, rows: Array, rng: np.random.Generator, tick: Tick) -> tuple[float, float]:
    """Estimate C, with its standard error, from shuffled blocks that cover every row once."""

    def mean_and_variance(block: Indices) -> tuple[float, float]:
        points = space.place(rows[np.sort(block)])
        values = space.between(points, points).astype(float)
        pairs = len(block) * (len(block) - 1)
        mean = (values.sum() - values.trace()) / pairs
        # Every row takes part equally, so only what single rows do not explain is left to chance.
        np.fill_diagonal(values, mean)
        row_effect = values.mean(axis=0) - mean
        residual = values - mean - row_effect - row_effect[:, None]
        return mean, 2 * np.sum(residual**2) / pairs**2

    blocks = np.array_split(rng.permutation(len(rows)), -(-len(rows) // _BLOCK_ROWS))
    means, variances = np.transpose(list(in_parallel(mean_and_variance, blocks)))
    tick(len(rows) * _BLOCK_ROWS)
    distinct_pairs = np.average(means, weights=[len(block) for block in blocks])
    return distinct_pairs + (1 - distinct_pairs) / len(rows), np.sqrt(variances.sum()) / len(blocks)


def _ticker(progress: Progress, total: int) -> Tick:
    done = 0

    def tick(pairs: int) -> None:
        nonlocal done
        done += pairs
        progress("Measuring similarity", min(done, total), total)

    return tick
