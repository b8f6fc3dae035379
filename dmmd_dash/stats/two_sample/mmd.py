"""The MMD permutation test with the median bandwidth (Gretton et al. 2012)."""

from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.samples import PooledSample


def _test(run: Run) -> Outcome:
    pool = PooledSample([run.x, run.y], run.rng)
    (statistics,), _ = run.mmd2(pool, grams.of_rows(pool.standardised(slice(None)), pool.unit, [1]))
    return Outcome.of(statistics, statistics[0], pool)


METHODS = {
    "mmd": TwoSampleMethod("MMD", "the classic test, at one scale", _test, most_rows=30_000),
}
