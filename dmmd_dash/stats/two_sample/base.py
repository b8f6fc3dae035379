"""The inputs and results that all tests share."""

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
    """What a learned test found, as `Outcome.learned`. Lists of two hold x's and y's.

    Attributes
    ----------
    curve : list of (float, float, float or None)
        The step, and the criterion on the training and validation rows. For "mmd-o", log₂ of a scale replaces the step.
    held_out : list of two ndarrays of shape (n_held_out,)
        The numbers of the rows that were tested on.
    witness : list of two ndarrays of shape (n_held_out,)
        The witness function at each held-out row; larger for those typical of x.
    nearest : list of lists of (int, int)
        For each learned location, the (sample, row) of the held-out rows that are nearest.
    kernel : (InputScaler, DeepKernel) or None
        The deep kernel, if the test used a single one, with the scaler of its inputs.
    """

    curve: Curve
    held_out: list[Indices]
    witness: list[Array]
    nearest: list[list[tuple[int, int]]]
    kernel: tuple[InputScaler, DeepKernel] | None


@dataclass(frozen=True, repr=False)
class MetaKernels:
    """Kernels that a meta-test trained on related tasks, as `Outcome.kernels`. Give them as `related` to reuse them.

    Attributes
    ----------
    method : str
        The title of the method that trained them; no other accepts them.
    frame : InputScaler
        The scaler of their inputs.
    kernels : list of DeepKernel
        One per task for "meta-mkl", and otherwise one in all.
    curve : list of (float, float, None)
        The training step, and the criterion there.
    seen : ndarray of shape (n_distinct_rows,)
        Fingerprints of the rows that trained them.
    tasks : int
        The number of related tasks that were used.
    """

    method: str
    frame: InputScaler
    kernels: list[DeepKernel]
    curve: Curve
    seen: Array
    tasks: int


Related = MetaKernels | Callable[[Sample, Sample], Sequence[RelatedTask]] | None
"""A meta-test's trained kernels, or a function that returns its related tasks.

The function is given the training parts of the two samples, which it may use too.
"""


@dataclass(frozen=True)
class Outcome:
    """The result of `two_sample_test`, `k_sample_test` or `hsic_test`.

    Attributes
    ----------
    p_value : float
        The chance of a statistic at least this large under the null hypothesis. It is never 0.
    statistic : float
        The test statistic. Larger means more different, or for HSIC more dependent.
    null : ndarray of shape (permutations,)
        The statistic under each relabelling. From 20 blocks, the block test gives 999 quantiles of its normal null.
    effect : float
        The unbiased MMD² (or HSIC) under the median-bandwidth Gaussian; of `k_sample_test`, its statistic. Chance can
        make it negative.
    rows_used : tuple of int
        How many rows of each sample were tested.
    learned : Learned or None
        What a learned test found.
    kernels : MetaKernels or None
        The kernels of a meta-test. Given as `related`, they spare another test their training.

    Examples
    --------
    >>> from dmmd_dash import two_sample_test
    >>> outcome = two_sample_test(np.zeros((8, 2)), np.zeros((5, 2)), method="mmd", permutations=99)
    >>> outcome.p_value, outcome.null.shape, outcome.rows_used
    (1.0, (99,), (8, 5))
    """

    p_value: float
    statistic: float
    null: Array = field(repr=False)
    effect: float
    rows_used: tuple[int, ...]
    learned: Learned | None = field(default=None, repr=False)
    kernels: MetaKernels | None = field(default=None, repr=False)

    @staticmethod
    def of(statistics: Array, effect: float, pool: PooledSample) -> "Outcome":
        """Build an outcome from the observed statistic, followed by those of the relabellings."""
        used = tuple(len(sample.rows) for sample in pool.samples)
        return Outcome(p_value(statistics), float(statistics[0]), statistics[1:], float(effect), used)


@dataclass(frozen=True)
class Run:
    """The inputs of one run of a two-sample test."""

    x: Sample
    y: Sample
    permutations: int
    rng: np.random.Generator
    progress: Progress = silent
    training: int | None = None
    """The units of each sample that a learned test trains on; by default half."""
    related: Related = None

    def mmd2(self, pool: PooledSample, grams: Grams) -> tuple[Array, Sums]:
        """Return the (kernels, 1 + permutations) unbiased MMD², for the real labels first, and the sums behind it."""
        members = relabellings(pool.sample_of_unit == 0, self.permutations, self.rng)
        kernel_sums = sums(grams, members, self.progress)
        return unbiased_mmd2(kernel_sums, pool.unit_sizes, members), kernel_sums


@dataclass(frozen=True)
class TwoSampleMethod:
    """A two-sample test as listed in `METHODS`: its description, its function and its limits."""

    title: str
    hint: str
    run: Callable[[Run], Outcome]
    permutations: int = 999
    most_rows: int | None = None
    """The most rows that it takes, in both samples together."""
    least_units: int = 2
    family: Literal["fixed", "learned", "meta"] = "fixed"

    def is_outgrown(self, rows: int) -> bool:
        """Tell whether `rows`, in both samples together, is more than the method takes."""
        return self.most_rows is not None and rows > self.most_rows
