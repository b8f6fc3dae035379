"""Tests at three scales that stay cheap at any size, because large samples are permuted in bins.

Bins of a shuffled sample are as exchangeable as its rows, so the tests are still exact.
"""

import numpy as np

from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.permutation import Grams, standardised
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

_ROWS_PERMUTED = 2_500
_ROWS_SUMMED_EXACTLY = 6_000
_BINS = 400
_BINS_ON_SMALLER_SIDE = 40
# Beyond this many times the smaller sample, more rows on the larger side add next to no power.
_MAX_SIZE_RATIO = 20
# The other scales must beat the median's by this many standard deviations, so that trying them costs it little.
_SCALE_PENALTY = np.array([[0], [0.5], [0.5]])


def in_bins(x: Sample, y: Sample, rng: np.random.Generator, bins: int = _BINS) -> list[Sample]:
    """Shuffle both samples into equal bins: about `bins` in all, or more where the smaller would get too few."""
    smaller = min(x.units, y.units)
    kept = [sample.shuffled(rng).part(0, max(_MAX_SIZE_RATIO * smaller, 2000)) for sample in (x, y)]
    size = max(1, min(-(-sum(sample.units for sample in kept) // bins), smaller // _BINS_ON_SMALLER_SIDE))
    return [sample.binned(size) for sample in kept]


def _quick(run: Run) -> Outcome:
    if len(run.x.rows) + len(run.y.rows) <= _ROWS_PERMUTED:
        pool = PooledSample([run.x, run.y], run.rng)
        return _combined(run, pool, grams.of_rows(pool.standardised(slice(None)), pool.unit, grams.BIN_SCALES))
    pool = PooledSample(in_bins(run.x, run.y, run.rng), run.rng)
    exact = len(pool) <= _ROWS_SUMMED_EXACTLY
    return _combined(run, pool, grams.bin_sums(pool) if exact else grams.bin_features(pool, run.rng, run.progress))


def _linear(run: Run) -> Outcome:
    pool = PooledSample(in_bins(run.x, run.y, run.rng), run.rng)
    return _combined(run, pool, grams.bin_features(pool, run.rng, run.progress))


def _combined(run: Run, pool: PooledSample, matrices: Grams) -> Outcome:
    mmd2, _ = run.mmd2(pool, matrices)
    return Outcome.of((standardised(mmd2) - _SCALE_PENALTY).max(axis=0), mmd2[0, 0], pool)


METHODS = {
    "linear": TwoSampleMethod("Linear-time test", "random features, for very large samples", _linear),
    "quick": TwoSampleMethod("Quick test", "three scales; it gives the verdicts on the Overview", _quick),
}
