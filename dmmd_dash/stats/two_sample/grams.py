"""The Gram matrices of the tests: of rows, or summed over bins. Distances are in units of their median."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, slices
from dmmd_dash.stats.two_sample.permutation import Grams
from dmmd_dash.stats.two_sample.samples import PooledSample

_TILE_ROWS = 512
_FREQUENCIES = 1024
# Below this, by the bytes of a number, products turn subnormal and many times slower.
_SMALLEST_EXPONENT = {8: -600, 4: -80}
_WIDE, _TAME = 64, 40
"""From this many features, single precision saves time; and up to this squared norm, it is good to 1e-5."""

BIN_SCALES = (1, 4, 1 / 4)
"""The Gaussians that `bin_features` stands in for. The median's comes first."""


def squared_distances(x: Array, y: Array) -> Array:
    """Return the (n, m) squared Euclidean distances between the rows of `x` and of `y`, by a matrix product."""
    squared = x @ (-2 * y.T)
    squared += np.einsum("ij,ij->i", x, x)[:, None]
    squared += np.einsum("ij,ij->i", y, y)
    return np.maximum(squared, 0, out=squared)


def doubly_centred(matrix: Array) -> Array:
    """Centre a matrix so that every row and column has mean 0."""
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1)[:, None] + matrix.mean()


def exponential_kernels(distances: Array, scales: Sequence[float]) -> Iterator[Array]:
    """Yield exp(−distances/scale) for each scale."""
    for scale in scales:
        exponents = np.maximum(distances / -scale, _SMALLEST_EXPONENT[distances.itemsize])
        yield np.exp(exponents, out=exponents)


def of_rows(rows: Array, unit: Indices, gaussian: Sequence[float], laplace: Sequence[float] = ()) -> Grams:
    """Return the Gram matrices of `rows`, computed tile by tile on demand.

    They are exp(−‖x−y‖₂²/scale) for each Gaussian scale, then exp(−‖x−y‖₁/scale) for each Laplace scale.
    """

    def tiles(i: slice, j: slice) -> Iterator[Array]:
        yield from exponential_kernels(squared_distances(rows[i], rows[j]), gaussian)
        if laplace:
            yield from exponential_kernels(cdist(rows[i], rows[j], "cityblock"), laplace)

    return Grams(tiles, unit)


def of_matrices(matrices: Array, unit: Indices | None = None) -> Grams:
    """Wrap (K, n, n) Gram matrices that are already in memory. By default each row is its own unit."""
    return Grams(lambda i, j: matrices[:, i, j], np.arange(matrices.shape[1]) if unit is None else unit)


def bin_sums(pool: PooledSample) -> Grams:
    """Sum the Gaussians of `BIN_SCALES` over each pair of bins exactly, in time quadratic in the rows."""
    rows, parts = pool.standardised(slice(None)), list(slices(len(pool), _TILE_ROWS))
    pairs = [(i, j) for first, i in enumerate(parts) for j in parts[first:]]
    if rows.shape[1] >= _WIDE and np.einsum("ij,ij->i", rows, rows).max() <= _TAME:
        rows = rows.astype(np.float32)

    def summed(pair: tuple[slice, slice]) -> Array:
        row_starts, column_starts = (unit_starts(pool.unit[part]) for part in pair)
        tiles = exponential_kernels(squared_distances(rows[pair[0]], rows[pair[1]]), BIN_SCALES)
        return np.array([np.add.reduceat(np.add.reduceat(tile, column_starts, axis=1), row_starts) for tile in tiles])

    matrices = np.zeros((len(BIN_SCALES), *[len(pool.unit_sizes)] * 2))
    for (i, j), block in zip(pairs, in_parallel(summed, pairs), strict=True):
        top, left = pool.unit[i.start], pool.unit[j.start]
        matrices[:, top : top + block.shape[1], left : left + block.shape[2]] += block / 2 if i == j else block
    return of_matrices(matrices + matrices.transpose(0, 2, 1))


def bin_features(pool: PooledSample, rng: np.random.Generator, progress: Progress) -> Grams:
    """Approximate `bin_sums` by random Fourier features (Rahimi and Recht 2007), in one pass over the rows."""
    features = pool.standardised(slice(1)).shape[1]
    frequencies = rng.normal(scale=(2 / max(BIN_SCALES)) ** 0.5, size=(features, _FREQUENCIES)).astype(np.float32)

    def summed(part: slice) -> Array:
        angles = np.clip(pool.standardised(part), -1e6, 1e6).astype(np.float32) @ frequencies
        unit = pool.unit[part]
        membership = (np.arange(unit[0], unit[-1] + 1)[:, None] == unit).astype(np.float32)
        cosine, sine, by_scale = np.cos(angles), np.sin(angles), {}
        for scale in sorted(BIN_SCALES, reverse=True):
            by_scale[scale] = np.hstack([membership @ cosine, membership @ sine])
            cosine, sine = 2 * cosine * cosine - 1, 2 * sine * cosine  # Twice the angle is a quarter of the scale.
        return np.array([by_scale[scale] for scale in BIN_SCALES])

    parts = list(slices(len(pool), _TILE_ROWS // 4))
    totals = np.zeros((len(BIN_SCALES), len(pool.unit_sizes), 2 * _FREQUENCIES))
    for part, block in zip(parts, in_parallel(summed, parts), strict=True):
        totals[:, pool.unit[part.start] :][:, : block.shape[1]] += block
        progress("Summarising the rows", part.stop, len(pool))
    return of_matrices(totals @ totals.transpose(0, 2, 1) / _FREQUENCIES)


def unit_starts(unit: Indices) -> Indices:
    """Return the position of each unit's first row."""
    return np.flatnonzero(np.diff(unit, prepend=-1))
