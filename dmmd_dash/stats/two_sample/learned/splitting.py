"""What all learned tests share: the split, and a permutation test on the rows that the learner never saw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.learning.kernels import DeepKernel
from dmmd_dash.stats.learning.network import DIVERGED
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.learning.training import Curve
from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array, Indices, sample
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Learned, Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.permutation import Grams, relabellings, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

DIMENSIONS = 32
LEAST_UNITS = 10
"""Of each sample, in each part."""
_MOST_ROWS = 4_000
"""Likewise."""
_WITNESSES, _NEAREST = 1_000, 6

Kernel = Callable[[Array, Array], Array]
Statistics = Callable[[Array, Indices, Array, Progress], Array]
"""From held-out rows, their units and the units' (units, R) relabellings, R statistics."""


@dataclass(frozen=True)
class TrainingSet:
    """The training rows, in the frame and in random order."""

    x: Array
    y: Array
    rng: np.random.Generator
    progress: Progress = silent

    @property
    def rows(self) -> Array:
        return np.vstack([self.x, self.y])

    @property
    def is_wide(self) -> bool:
        """With this many dimensions, as embeddings have, a network soon learns its rows by heart."""
        return self.x.shape[1] > DIMENSIONS // 2


@dataclass(frozen=True)
class Fit:
    statistics: Statistics
    witness: Callable[[Array], Array]
    """Larger for rows that are typical of x."""
    curve: Curve
    kernel: DeepKernel | None = None
    locations: Array | None = None


@dataclass(frozen=True)
class Split:
    training: list[Sample]
    held_out: list[Sample]

    @staticmethod
    def of(run: Run) -> "Split":
        training, held_out = [], []
        for each in (run.x.shuffled(run.rng), run.y.shuffled(run.rng)):
            most = max(_MOST_ROWS * each.units // len(each.rows), LEAST_UNITS)
            count = min(run.training or each.units // 2, most)
            if min(count, each.units - count) < LEAST_UNITS:
                raise InputError(
                    f"A learned test needs {LEAST_UNITS} rows (or groups) of each sample to train on and as many to "
                    f"test on, but one sample would have {min(count, each.units)} and {max(each.units - count, 0)}."
                )
            training.append(each.part(0, count))
            held_out.append(each.part(count, most))
        return Split(training, held_out)


def learned(title: str, hint: str, learn: Callable[[TrainingSet], Fit]) -> TwoSampleMethod:
    return TwoSampleMethod(title, hint, partial(_test, learn=learn), least_units=2 * LEAST_UNITS, family="learned")


def _test(run: Run, learn: Callable[[TrainingSet], Fit]) -> Outcome:
    split, pool = Split.of(run), PooledSample([run.x, run.y], run.rng)
    return tested(run, split, InputScaler.of(pool.raw(sample(len(pool), 2_000, run.rng)), DIMENSIONS), learn)


def tested(run: Run, split: Split, frame: InputScaler, learn: Callable[[TrainingSet], Fit]) -> Outcome:
    x, y = (frame(each.array[each.rows]) for each in split.training)
    with single_threaded_blas():  # The matrices are too small to share out.
        fit = learn(TrainingSet(x, y, run.rng, run.progress))
    pool = PooledSample(split.held_out, run.rng)
    # In float32, rounding depends on a row's place, and a collapsed kernel would see that as a difference.
    rows, in_x = frame(pool.raw(slice(None))).astype(float), pool.sample_of_unit == 0
    statistics = fit.statistics(rows, pool.unit, relabellings(in_x, run.permutations, run.rng), run.progress)
    if not np.isfinite(statistics).all():
        raise InputError(DIVERGED)
    plain = sums(grams.of_rows(pool.standardised(slice(None)), pool.unit, [1]), in_x[:, None])
    effect = unbiased_mmd2(plain, pool.unit_sizes, in_x[:, None])[0, 0]

    held_out, cut = [each.rows for each in split.held_out], [len(split.held_out[0].rows)]
    side, row = (pool.sample_of_unit[pool.unit], np.concatenate(held_out))
    distances: Any = [] if fit.locations is None else grams.squared_distances(fit.locations, rows)
    found = Learned(
        curve=fit.curve,
        held_out=held_out,
        witness=np.split(fit.witness(rows), cut),
        nearest=[[(int(side[i]), int(row[i])) for i in np.argsort(each)[:_NEAREST]] for each in distances],
        kernel=None if fit.kernel is None else (frame, fit.kernel),
    )
    return replace(Outcome.of(statistics, effect, pool), learned=found)


def kernel_fit(kernel: Kernel, training_set: TrainingSet, curve: Curve) -> Fit:
    def statistics(rows: Array, unit: Indices, members: Array, progress: Progress) -> Array:
        found = sums(Grams(lambda i, j: [_symmetric(kernel, rows, i, j)], unit), members, progress)
        return unbiased_mmd2(found, np.bincount(unit), members)[0]

    def witness(rows: Array) -> Array:
        return kernel(rows, training_set.x[:_WITNESSES]).mean(axis=1) - kernel(rows, training_set.y[:_WITNESSES]).mean(
            axis=1
        )

    return Fit(statistics, witness, curve, kernel if isinstance(kernel, DeepKernel) else None)


def mean_gaps(values: Array, unit: Indices, members: Array) -> Array:
    """(R, columns) the mean in each set of units, less that in the rest."""
    sizes, centred = np.bincount(unit), values - values.mean(axis=0, dtype=float)
    totals, inside = np.add.reduceat(centred, np.cumsum(sizes) - sizes), sizes @ members
    return members.T @ totals * (1 / inside + 1 / (len(unit) - inside))[:, None]


def _symmetric(kernel: Kernel, rows: Array, i: slice, j: slice) -> Array:
    tile = kernel(rows[i], rows[j]).astype(float)
    return (tile + tile.T) / 2 if i == j else tile
