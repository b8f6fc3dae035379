"""What a test is given, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.permutation import Grams, Sums, p_value, relabellings, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import Pool, Sample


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

    @staticmethod
    def of(statistics: Array, effect: float, pool: Pool) -> "Outcome":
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

    def mmd2(self, pool: Pool, grams: Grams) -> tuple[Array, Sums]:
        """(kernels, 1 + permutations) unbiased MMD², for the real labels first."""
        members = relabellings(pool.sample_of_unit == 0, self.permutations, self.rng)
        found = sums(grams, members, self.progress)
        return unbiased_mmd2(found, pool.unit_sizes, members), found


@dataclass(frozen=True)
class Method:
    title: str
    hint: str
    run: Callable[[Run], Outcome]
    permutations: int = 999
    most_rows: int | None = None
    """In both samples together."""
    least_units: int = 2
