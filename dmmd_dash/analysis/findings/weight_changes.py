"""Which exemplars weigh more in B than in A, and which of those matter (the paper's Figures 9 and 15)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.findings.evidence import confirmations
from dmmd_dash.analysis.result import Result

USUAL_RATIO = 2
_NOTICEABLE_RATIO = 1.1


@dataclass(frozen=True)
class WeightChange:
    """One exemplar's weight on two sides, each with its 95% range."""

    exemplar: int
    a: float
    b: float
    a_range: tuple[float, float] | None
    b_range: tuple[float, float] | None
    confirmed: bool

    @property
    def largest(self) -> float:
        """The largest of its weights and their ranges."""
        return max(self.a, self.b, *(self.a_range or ()), *(self.b_range or ()))

    @property
    def ratio(self) -> float | None:
        """The larger weight over the smaller; None for an exemplar that only one side has."""
        return max(self.a, self.b) / min(self.a, self.b) if self.a and self.b else None


@dataclass(frozen=True)
class WeightChanges:
    """The exemplars of two sides, split at a ratio. The largest gap comes first: a ratio of tiny weights is little."""

    more_in_b: list[WeightChange]
    more_in_a: list[WeightChange]
    alike: list[WeightChange]
    """The heaviest first."""

    @property
    def headline(self) -> WeightChange | None:
        """The confirmed change to lead with."""
        return next((change for change in self.more_in_b + self.more_in_a if change.confirmed), None)

    @property
    def from_a_to_b(self) -> list[WeightChange]:
        """All of them, from those that lean most to A to those that lean most to B."""
        return sorted(self.more_in_a + self.alike + self.more_in_b, key=lambda change: change.b - change.a)


def weight_changes(result: Result, a: Sequence[int], b: Sequence[int], ratio: float = USUAL_RATIO) -> WeightChanges:
    """Compare the mean weights of the datasets `a` with those of the datasets `b`."""
    (in_a, ranges_a), (in_b, ranges_b) = _averaged(result, a), _averaged(result, b)
    sure = confirmations(result)
    rose, fell = (sure[np.ix_(one, other)].mean(axis=(0, 1)) > 0.5 for one, other in ((a, b), (b, a)))
    changes = [
        WeightChange(i, in_a[i], in_b[i], ranges_a[i], ranges_b[i], bool(rose[i] if in_b[i] > in_a[i] else fell[i]))
        for i in range(len(in_a))
        if in_a[i] or in_b[i]
    ]
    changes.sort(key=lambda change: -abs(change.b - change.a))
    alike = [change for change in changes if change.b <= ratio * change.a and change.a <= ratio * change.b]
    return WeightChanges(
        [change for change in changes if change.b > ratio * change.a],
        [change for change in changes if change.a > ratio * change.b],
        sorted(alike, key=lambda change: -change.a - change.b),
    )


def worth_showing(changes: Sequence[WeightChange]) -> list[WeightChange]:
    """Drop the changes that are neither confirmed nor noticeable, and put the confirmed first."""
    kept = (change for change in changes if change.confirmed or (change.ratio or np.inf) >= _NOTICEABLE_RATIO)
    return sorted(kept, key=lambda change: not change.confirmed)


def _averaged(result: Result, datasets: Sequence[int]) -> tuple[list[float], Sequence[tuple[float, float] | None]]:
    """Return the mean weights of some datasets, and their ranges: independent errors add in squares."""
    weights = result.weights[list(datasets)]
    mean = weights.mean(axis=0)
    if result.intervals is None:
        return mean.tolist(), [None] * len(mean)
    below, above = np.linalg.norm(result.intervals[list(datasets)] - weights[..., None], axis=0).T / len(datasets)
    return mean.tolist(), list(zip(np.maximum(mean - below, 0).tolist(), (mean + above).tolist(), strict=True))
