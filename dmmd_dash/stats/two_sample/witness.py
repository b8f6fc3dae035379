"""The witness function of two samples, which shows where they differ."""

import numpy as np

from dmmd_dash.stats.rows import Indices
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

_MOST_ROWS = 2_000


def most_typical(x: Sample, y: Sample, count: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Return the `count` rows of each sample that are most like their own and least like the other.

    The witness function is built on half of each sample and scores the other half, so no row scores itself.
    """
    shuffled = [sample.shuffled(rng) for sample in (x, y)]
    training = [sample.part(0, sample.units // 2).rows[:_MOST_ROWS] for sample in shuffled]
    held_out = [sample.part(sample.units // 2, sample.units).rows[:_MOST_ROWS] for sample in shuffled]
    pool = PooledSample([x, y], rng)
    training_points = [pool.standardise(sample.array[rows]) for sample, rows in zip((x, y), training, strict=True)]

    def best(side: int) -> Indices:
        rows = pool.standardise((x, y)[side].array[held_out[side]])
        kernel_means = [
            next(grams.exponential_kernels(grams.squared_distances(rows, points), [1])).mean(axis=1)
            for points in training_points
        ]
        return held_out[side][np.argsort(kernel_means[1 - side] - kernel_means[side], kind="stable")[:count]]

    return best(0), best(1)
