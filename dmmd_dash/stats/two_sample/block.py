"""The block test (Zaremba et al. 2013): the mean MMD² of about √n small blocks."""

from dataclasses import replace
from math import isqrt

import numpy as np
from scipy.special import ndtr, ndtri

from dmmd_dash.progress import silent
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.samples import PooledSample

_BLOCKS_FOR_NORMAL = 20
_MAX_SIZE_RATIO = 50


def _test(run: Run) -> Outcome:
    smaller = min(run.x.units, run.y.units)
    blocks = isqrt(smaller)
    sizes = [min(sample.units, _MAX_SIZE_RATIO * smaller) // blocks for sample in (run.x, run.y)]
    samples = [
        sample.shuffled(run.rng).part(0, blocks * size) for sample, size in zip((run.x, run.y), sizes, strict=True)
    ]
    pool, normal = PooledSample(samples, run.rng), blocks >= _BLOCKS_FOR_NORMAL
    within_block = replace(run, permutations=0 if normal else run.permutations, progress=silent)
    per_block = []
    for i in range(blocks):
        run.progress("Testing block by block", i, blocks)
        block = PooledSample(
            [sample.part(i * size, size) for sample, size in zip(samples, sizes, strict=True)], run.rng
        )
        rows = pool.standardise(block.raw(slice(None)))
        per_block.append(within_block.mmd2(block, grams.of_rows(rows, block.unit, [1]))[0][0])
    means = np.mean(per_block, axis=0)
    outcome = Outcome.of(means, means[0], pool)
    if not normal:
        return outcome
    error = np.std(per_block, ddof=1) / blocks**0.5
    p_value = max(float(ndtr(-means[0] / error)), 1e-300) if error > 1e-12 else 1.0 if means[0] < 1e-12 else 1e-300
    return replace(outcome, p_value=p_value, null=error * ndtri((np.arange(999) + 0.5) / 999))


METHODS = {
    "block": TwoSampleMethod("Block test", "quick on large samples, but less sensitive", _test),
}
