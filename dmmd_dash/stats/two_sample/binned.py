"""Tests at three scales that stay cheap at any size, because large samples are permuted in bins.

Bins of a shuffled sample are as exchangeable as its rows, so the tests are still exact.
"""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.permutation import Grams, standardised
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

ROWS_PERMUTED = 2_500
_ROWS_SUMMED_EXACTLY = 6_000
_BINS = 400
_BINS_ON_SMALLER_SIDE = 40
# Beyond this many times the smaller sample, more rows on the larger side add next to no power.
_MAX_SIZE_RATIO = 20
# The other scales must beat the median's by this many standard deviations, so that trying them costs it little.
_SCALE_PENALTY = np.array([[0], [0.5], [0.5]])


def in_bins(x: Sample, y: Sample, rng: np.random.Generator, bins: int = _BINS, whole: int = 2000) -> list[Sample]:
    """Shuffle both samples into equal bins: about `bins` in all, or more where the smaller would get too few.

    A sample of more than `whole` units is cut down if it is very much the larger.
    """
    smaller = min(x.units, y.units)
    kept = [sample.shuffled(rng).part(0, max(_MAX_SIZE_RATIO * smaller, whole)) for sample in (x, y)]
    size = max(1, min(-(-sum(sample.units for sample in kept) // bins), smaller // _BINS_ON_SMALLER_SIDE))
    return [sample.binned(size) for sample in kept]


def grams_of(samples: Sequence[Sample], run: Run, *, binned: bool) -> tuple[PooledSample, Grams]:
    """Pool the samples, and return the Gram matrices of their rows, or if they are `binned` of their units."""
    pool = PooledSample(samples, run.rng)
    if not binned:
        return pool, grams.of_rows(pool.standardised(slice(None)), pool.unit, grams.BIN_SCALES)
    exact = len(pool) <= _ROWS_SUMMED_EXACTLY
    return pool, grams.bin_sums(pool) if exact else grams.bin_features(pool, run.rng, run.progress)


def across_scales(mmd2: Array) -> Array:
    """Turn the (scales, R) MMD² into one statistic for each relabelling."""
    return (standardised(mmd2) - _SCALE_PENALTY).max(axis=0)


def _quick(run: Run) -> Outcome:
    binned = len(run.x.rows) + len(run.y.rows) > ROWS_PERMUTED
    return _combined(run, *grams_of(in_bins(run.x, run.y, run.rng) if binned else [run.x, run.y], run, binned=binned))


def _linear(run: Run) -> Outcome:
    pool = PooledSample(in_bins(run.x, run.y, run.rng), run.rng)
    return _combined(run, pool, grams.bin_features(pool, run.rng, run.progress))


def _combined(run: Run, pool: PooledSample, matrices: Grams) -> Outcome:
    mmd2, _ = run.mmd2(pool, matrices)
    return Outcome.of(across_scales(mmd2), mmd2[0, 0], pool)


METHODS = {
    "linear": TwoSampleMethod("Linear-time test", "random features, for very large samples", _linear),
    "quick": TwoSampleMethod("Quick test", "MMD at three scales, at any size", _quick),
}
