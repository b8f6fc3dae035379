"""Where two samples differ."""

import numpy as np

from dmmd_dash.stats.rows import Indices
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

_MOST_ROWS = 2_000


def most_typical(x: Sample, y: Sample, count: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """The rows of each sample that are most like their own and least like the other.

    The witness function is built on half of each sample and scores the other half, so no row vouches for itself.
    """
    shuffled = [each.shuffled(rng) for each in (x, y)]
    seen = [each.part(0, each.units // 2).rows[:_MOST_ROWS] for each in shuffled]
    unseen = [each.part(each.units // 2, each.units).rows[:_MOST_ROWS] for each in shuffled]
    pool = PooledSample([x, y], rng)
    known = [pool.standardise(each.array[rows]) for each, rows in zip((x, y), seen, strict=True)]

    def best(side: int) -> Indices:
        rows = pool.standardise((x, y)[side].array[unseen[side]])
        likeness = [next(grams.decays(grams.squared_distances(rows, each), [1])).mean(axis=1) for each in known]
        return unseen[side][np.argsort(likeness[1 - side] - likeness[side], kind="stable")[:count]]

    return best(0), best(1)
