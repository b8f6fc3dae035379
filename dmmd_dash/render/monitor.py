"""What a monitor's page draws over its batches: a finding's counts, accuracy, and the exemplars' weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.monitoring.courses import Course
from dmmd_dash.analysis.monitoring.records import Count, Followed, Verdict


@dataclass(frozen=True)
class Bar:
    name: str
    count: Count | None
    """None where nothing was counted."""
    mark: str = ""
    """“usual” for the reference, and “confirmed” where a test found something."""

    @property
    def share(self) -> float:
        return self.count[0] / max(self.count[1], 1) if self.count else 0


@dataclass(frozen=True)
class WeightCurve:
    """In percentages across and down. Each curve fills its own height."""

    exemplar: int
    points: list[tuple[float, float]]
    usual: float
    """How far down the reference's weight lies."""
    weights: tuple[float, float]
    """In the reference, and in the last batch."""


def count_bars(followed: Followed, course: Course, names: Sequence[str]) -> list[Bar]:
    bars = (Bar(name, course.counts.get(name), "confirmed" * (name in course.sightings)) for name in names)
    return [Bar("reference", followed.usual, "usual"), *bars]


def weight_curves(usual: Sequence[float], verdicts: Mapping[str, Verdict]) -> list[WeightCurve]:
    """Draw each exemplar from the batch that first had it. Those that have moved most come first."""
    curves, across = [], np.linspace(0, 100, len(verdicts)).tolist()
    for exemplar, before in enumerate(usual):
        known = [
            (x, own.weights[exemplar])
            for x, own in zip(across, verdicts.values(), strict=True)
            if exemplar < len(own.weights)
        ]
        top = max(before, 1e-12, *(weight for _, weight in known))
        points = [(x, 100 - 100 * weight / top) for x, weight in known]
        curves.append(WeightCurve(exemplar, points, 100 - 100 * before / top, (before, known[-1][1])))
    return sorted(curves, key=lambda curve: -np.ptp(np.sqrt(curve.weights)))
