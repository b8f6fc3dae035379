"""Data splitting for learned tests: train on one part, then run a permutation test on the held-out rows."""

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
from dmmd_dash.stats.learning.training import Curve, Schedule
from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array, Indices, sample
from dmmd_dash.stats.two_sample import grams
from dmmd_dash.stats.two_sample.base import Learned, Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.permutation import Grams, relabellings, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

DIMENSIONS = 32
LEAST_UNITS = 10
"""The fewest units of each sample in each part."""
_MOST_ROWS = 4_000
"""The most rows of each sample in each part."""
_WITNESS_ROWS, _NEAREST = 1_000, 6

Kernel = Callable[[Array, Array], Array]
Statistics = Callable[[Array, Indices, Array, Progress], Array]
"""From held-out rows, their units and the units' (units, R) relabellings, R statistics."""


@dataclass(frozen=True)
class TrainingSet:
    """The training rows of both samples, scaled and in random order."""

    x: Array
    y: Array
    rng: np.random.Generator
    progress: Progress = silent

    @property
    def rows(self) -> Array:
        """The rows of x, then those of y."""
        return np.vstack([self.x, self.y])

    @property
    def is_wide(self) -> bool:
        """Whether the rows have so many dimensions, as embeddings do, that a network soon overfits."""
        return self.x.shape[1] > DIMENSIONS // 2

    def schedule(self, narrow: Schedule, wide: Schedule) -> Schedule:
        """Pick the training schedule that suits the width of the rows."""
        return wide if self.is_wide else narrow


@dataclass(frozen=True)
class Fit:
    """The result of training: a test statistic and a witness function to apply to held-out rows."""

    statistics: Statistics
    witness: Callable[[Array], Array]
    """Larger for rows that are typical of x."""
    curve: Curve
    kernel: DeepKernel | None = None
    locations: Array | None = None


@dataclass(frozen=True)
class Split:
    """The training and held-out parts of the two samples."""

    training: list[Sample]
    held_out: list[Sample]

    @staticmethod
    def of(run: Run) -> "Split":
        """Split each sample at random, by whole units. Raise `InputError` if a part would be too small."""
        training, held_out = [], []
        for side in (run.x.shuffled(run.rng), run.y.shuffled(run.rng)):
            unit_limit = max(_MOST_ROWS * side.units // len(side.rows), LEAST_UNITS)
            count = min(run.training or side.units // 2, unit_limit)
            if min(count, side.units - count) < LEAST_UNITS:
                raise InputError(
                    f"A learned test needs {LEAST_UNITS} rows (or groups) of each sample to train on and as many to "
                    f"test on, but one sample would have {min(count, side.units)} and {max(side.units - count, 0)}."
                )
            training.append(side.part(0, count))
            held_out.append(side.part(count, unit_limit))
        return Split(training, held_out)


def learned_method(title: str, hint: str, learn: Callable[[TrainingSet], Fit]) -> TwoSampleMethod:
    """Make a two-sample test that calls `learn` on the training parts, and tests on the rest."""
    return TwoSampleMethod(title, hint, partial(_test, learn=learn), least_units=2 * LEAST_UNITS, family="learned")


def _test(run: Run, learn: Callable[[TrainingSet], Fit]) -> Outcome:
    split, pool = Split.of(run), PooledSample([run.x, run.y], run.rng)
    return train_and_test(run, split, InputScaler.of(pool.raw(sample(len(pool), 2_000, run.rng)), DIMENSIONS), learn)


def train_and_test(run: Run, split: Split, scaler: InputScaler, learn: Callable[[TrainingSet], Fit]) -> Outcome:
    """Call `learn` on the training parts, and run a permutation test of its statistic on the held-out parts."""
    x, y = (scaler(part.array[part.rows]) for part in split.training)
    with single_threaded_blas():  # The matrices are too small to share out.
        fit = learn(TrainingSet(x, y, run.rng, run.progress))
    pool = PooledSample(split.held_out, run.rng)
    # In float32, rounding depends on a row's place, and a collapsed kernel would see that as a difference.
    rows, in_x = scaler(pool.raw(slice(None))).astype(float), pool.sample_of_unit == 0
    statistics = fit.statistics(rows, pool.unit, relabellings(in_x, run.permutations, run.rng), run.progress)
    if not np.isfinite(statistics).all():
        raise InputError(DIVERGED)
    gaussian_sums = sums(grams.of_rows(pool.standardised(slice(None)), pool.unit, [1]), in_x[:, None])
    effect = unbiased_mmd2(gaussian_sums, pool.unit_sizes, in_x[:, None])[0, 0]

    held_out, cut = [part.rows for part in split.held_out], [len(split.held_out[0].rows)]
    side, row = (pool.sample_of_unit[pool.unit], np.concatenate(held_out))
    distances: Any = [] if fit.locations is None else grams.squared_distances(fit.locations, rows)
    details = Learned(
        curve=fit.curve,
        held_out=held_out,
        witness=np.split(fit.witness(rows), cut),
        nearest=[
            [(int(side[i]), int(row[i])) for i in np.argsort(to_location)[:_NEAREST]] for to_location in distances
        ],
        kernel=None if fit.kernel is None else (scaler, fit.kernel),
    )
    return replace(Outcome.of(statistics, effect, pool), learned=details)


def kernel_fit(kernel: Kernel, training_set: TrainingSet, curve: Curve) -> Fit:
    """Make the `Fit` whose statistic is the unbiased MMD² under a trained kernel."""

    def statistics(rows: Array, unit: Indices, members: Array, progress: Progress) -> Array:
        kernel_sums = sums(Grams(lambda i, j: [_symmetric(kernel, rows, i, j)], unit), members, progress)
        return unbiased_mmd2(kernel_sums, np.bincount(unit), members)[0]

    def witness(rows: Array) -> Array:
        return kernel(rows, training_set.x[:_WITNESS_ROWS]).mean(axis=1) - kernel(
            rows, training_set.y[:_WITNESS_ROWS]
        ).mean(axis=1)

    return Fit(statistics, witness, curve, kernel if isinstance(kernel, DeepKernel) else None)


def mean_differences(values: Array, unit: Indices, members: Array) -> Array:
    """Return (R, columns): the mean of `values` in each set of units, less that in the rest."""
    sizes, centred = np.bincount(unit), values - values.mean(axis=0, dtype=float)
    totals, inside = np.add.reduceat(centred, np.cumsum(sizes) - sizes), sizes @ members
    return members.T @ totals * (1 / inside + 1 / (len(unit) - inside))[:, None]


def _symmetric(kernel: Kernel, rows: Array, i: slice, j: slice) -> Array:
    tile = kernel(rows[i], rows[j]).astype(float)
    return (tile + tile.T) / 2 if i == j else tile
