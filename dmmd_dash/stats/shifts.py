"""How sure we are of exemplars' weights, and of their differences.

Were weights free to turn negative, a dataset's would be the mean over its rows of a fixed vector F(x): each row's
vote. Means can be bootstrapped and permuted.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.stats.space import KernelSpace
from dmmd_dash.stats.two_sample.binned import in_bins
from dmmd_dash.stats.two_sample.permutation import relabellings
from dmmd_dash.stats.two_sample.samples import Sample

_RESAMPLES = 500
_PERMUTATIONS = 999
_BINS = 200
# Kernel values are good to about 1e-6; without this, nearly equal exemplars would get wild, opposite votes.
_RIDGE = 1e-5


def votes(space: KernelSpace, exemplars: Array, rows: Array) -> Array:
    """(n, m) F(x) = P k(x) + p/Σp, for placed `exemplars`."""
    inverse = np.linalg.inv(space.precisely_between(exemplars, exemplars) + _RIDGE * np.eye(len(exemplars)))
    spread = inverse.sum(axis=0)
    precision = inverse - np.outer(spread, spread) / spread.sum()
    found = np.empty((len(rows), len(exemplars)), np.float32)

    def fill(part: slice) -> None:
        found[part] = space.between(exemplars, space.place(rows[part])).T @ precision + spread / spread.sum()

    list(in_parallel(fill, slices(len(rows), 512)))
    return found


def intervals(sample: Sample, weights: Array, rng: np.random.Generator) -> Array:
    """(m, 2) 95% bootstrap intervals around `weights`, from a sample of votes."""
    totals, sizes = _unit_totals(sample.shuffled(rng).binned(-(-sample.units // 1000)))
    counts = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), _RESAMPLES).astype(float)
    deviations = counts @ totals / (counts @ sizes)[:, None] - totals.sum(axis=0) / sizes.sum()
    low, high = np.quantile(deviations, [0.025, 0.975], axis=0)
    return np.clip(np.column_stack([weights + np.minimum(low, 0), weights + np.maximum(high, 0)]), 0, 1)


def confirmed(a: Sample, b: Sample, alpha: float, rng: np.random.Generator) -> Array:
    """(m,) +1 where b's weight is surely the larger, −1 where a's is, and otherwise 0, from samples of votes.

    Each standardised difference is set against the largest one under relabelling, which allows for their number.
    But a change in one place also tugs at the weights of unrelated exemplars. So the share of rows that give an
    exemplar their largest vote must move the same way too.
    """
    binned = in_bins(a, b, rng, _BINS)
    in_b = relabellings(np.arange(sum(each.units for each in binned)) >= binned[0].units, _PERMUTATIONS, rng)
    weights = _scores(binned, in_b)
    shares = _scores([_favourites(each) for each in binned], in_b)
    weight_moved = np.mean(np.abs(weights).max(axis=1)[:, None] >= np.abs(weights[0]) - 1e-9, axis=0) <= alpha
    share_moved = np.mean(np.abs(shares) >= np.abs(shares[0]) - 1e-9, axis=0) <= alpha / 5
    return np.sign(weights[0]) * (weight_moved & share_moved & (weights[0] * shares[0] > 0))


def _scores(samples: Sequence[Sample], in_b: Array) -> Array:
    """(relabellings, m) standardised differences of the mean vote."""
    totals, sizes = map(np.concatenate, zip(*map(_unit_totals, samples), strict=True))
    totals -= sizes[:, None] * totals.sum(axis=0) / sizes.sum()
    return in_b.T.astype(float) @ totals / np.maximum(np.linalg.norm(totals, axis=0), 1e-4)


def _favourites(sample: Sample) -> Sample:
    return replace(sample, array=sample.array.argmax(axis=1)[:, None] == np.arange(sample.array.shape[1]))


def _unit_totals(sample: Sample) -> tuple[Array, Array]:
    sizes = np.bincount(sample.unit)
    return np.add.reduceat(sample.array[sample.rows], np.cumsum(sizes) - sizes, dtype=float), sizes.astype(float)
