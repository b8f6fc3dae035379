"""Tests that try twenty bandwidths and need no split: MMD-FUSE (Biggs et al. 2023), MMDAgg (Schrab et al. 2023)."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import logsumexp

from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.permutation import standardised
from dmmd_dash.stats.two_sample.samples import PooledSample

_PER_FAMILY = 10
_MOST_ROWS = 12_000


def _fuse(run: Run) -> Outcome:
    pool = PooledSample([run.x, run.y], run.rng)
    euclidean, manhattan = (
        np.linspace(np.quantile(distances, 0.05) / 2, 2 * np.quantile(distances, 0.95), _PER_FAMILY)
        for distances in _distances(pool)
    )
    rows = pool.standardised(slice(None))
    mmd2, kernel_sums = run.mmd2(pool, grams.of_rows(rows, pool.unit, [1, *(2 * euclidean**2)], [*manhattan / 2**0.5]))
    smaller = min(run.x.units, run.y.units)
    pairs = smaller * (smaller - 1)
    norms = np.sqrt(kernel_sums.squares[1:] / pairs)
    scaled = mmd2[1:] / np.where(norms > 0, norms, np.inf)
    return Outcome.of(logsumexp(pairs * scaled, axis=0, b=1 / len(scaled)), mmd2[0, 0], pool)


def _aggregate(run: Run) -> Outcome:
    pool = PooledSample([run.x, run.y], run.rng)
    euclidean, manhattan = (
        np.geomspace(np.quantile(distances, 0.05) / 2, 2 * distances.max(), _PER_FAMILY)
        for distances in _distances(pool)
    )
    rows = pool.standardised(slice(None))
    mmd2, _ = run.mmd2(pool, grams.of_rows(rows, pool.unit, [1, *euclidean**2], [*manhattan]))
    p_values = [1 - np.searchsorted(np.sort(kernel_mmd2), kernel_mmd2) / len(kernel_mmd2) for kernel_mmd2 in mmd2[1:]]
    # Many relabellings share a smallest p-value, which would keep ours high; how far out they lie decides.
    statistics = -np.log10(np.min(p_values, axis=0)) + 1e-9 * standardised(mmd2[1:]).max(axis=0)
    return Outcome.of(statistics, mmd2[0, 0], pool)


def _distances(pool: PooledSample) -> list[Array]:
    """Return the non-zero Euclidean and Manhattan distances among a random sample of the pooled rows."""
    rows = pool.standardised(pool.bandwidth_rows)
    return [
        distances[distances > 0] if distances.any() else np.ones(1)
        for distances in (pdist(rows), pdist(rows, "cityblock"))
    ]


METHODS = {
    "fuse": TwoSampleMethod("MMD-FUSE", "twenty scales at once; the best all-rounder", _fuse, 1999, _MOST_ROWS),
    "agg": TwoSampleMethod("MMDAgg", "twenty scales, by their smallest p-value", _aggregate, 1999, _MOST_ROWS),
}
