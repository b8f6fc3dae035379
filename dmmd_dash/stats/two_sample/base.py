"""What a test is given, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.learning.kernels import DeepKernel
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.learning.training import Curve
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.permutation import Grams, Sums, p_value, relabellings, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import PooledSample, Sample

RelatedTask = tuple[Array, Array]
"""The rows of two samples."""


@dataclass(frozen=True)
class Learned:
    """What a learned test has to show. Lists of two hold x's and y's."""

    curve: Curve
    held_out: list[Indices]
    witness: list[Array]
    """For each held-out row; larger for those typical of x."""
    nearest: list[list[tuple[int, int]]]
    """For each learned location, the (sample, row) of the held-out rows that are nearest."""
    kernel: tuple[InputScaler, DeepKernel] | None


@dataclass(frozen=True, repr=False)
class MetaKernels:
    """Kernels that were trained on related tasks."""

    method: str
    frame: InputScaler
    kernels: list[DeepKernel]
    curve: Curve
    seen: Array
    """Fingerprints of the rows that trained them."""
    tasks: int


Related = MetaKernels | Callable[[Sample, Sample], Sequence[RelatedTask]] | None
"""The function is given the training parts of the two samples, which it may use too."""


@dataclass(frozen=True)
class Outcome:
    p_value: float
    statistic: float
    """Larger means more different."""
    null: Array = field(repr=False)
    """What the statistic comes to when there is no difference."""
    effect: float
    """The unbiased MMD² (or HSIC) under the median-bandwidth Gaussian. Chance can make it negative."""
    rows_used: tuple[int, ...]
    """Of each sample."""
    learned: Learned | None = field(default=None, repr=False)
    kernels: MetaKernels | None = field(default=None, repr=False)
    """Of a meta-test. Given as `related`, they spare another test their training."""

    @staticmethod
    def of(statistics: Array, effect: float, pool: PooledSample) -> "Outcome":
        """From the real statistic, followed by those of the relabellings."""
        used = tuple(len(sample.rows) for sample in pool.samples)
        return Outcome(p_value(statistics), float(statistics[0]), statistics[1:], float(effect), used)


@dataclass(frozen=True)
class Run:
    x: Sample
    y: Sample
    permutations: int
    rng: np.random.Generator
    progress: Progress = silent
    training: int | None = None
    """The units of each sample that a learned test trains on; by default half."""
    related: Related = None

    def mmd2(self, pool: PooledSample, grams: Grams) -> tuple[Array, Sums]:
        """(kernels, 1 + permutations) unbiased MMD², for the real labels first."""
        members = relabellings(pool.sample_of_unit == 0, self.permutations, self.rng)
        found = sums(grams, members, self.progress)
        return unbiased_mmd2(found, pool.unit_sizes, members), found


@dataclass(frozen=True)
class TwoSampleMethod:
    title: str
    hint: str
    run: Callable[[Run], Outcome]
    permutations: int = 999
    most_rows: int | None = None
    """In both samples together."""
    least_units: int = 2
    family: Literal["fixed", "learned", "meta"] = "fixed"

    def is_outgrown(self, rows: int) -> bool:
        return self.most_rows is not None and rows > self.most_rows
