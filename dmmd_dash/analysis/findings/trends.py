"""What rose and fell over a sequence of datasets (the paper's Figures 10 and 11)."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.findings.evidence import STEADY, confirmations
from dmmd_dash.analysis.findings.weight_changes import WeightChange, weight_changes
from dmmd_dash.analysis.result import Result
from dmmd_dash.stats.rows import Array


@dataclass(frozen=True)
class TimeAxis:
    datasets: list[int]
    """In order along the axis."""
    places: list[float]
    start: float
    end: float
    dated: bool
    """Whether places are decimal years; otherwise they only count."""

    def along(self, place: float) -> float:
        """Return a place as a percentage of the axis."""
        return 100 * (place - self.start) / (self.end - self.start)


@dataclass(frozen=True)
class Trend:
    """How one exemplar's weight moves along the axis."""

    exemplar: int
    rises: bool
    """Whether it is confirmed to weigh more in some dataset than in an earlier one."""
    falls: bool
    peak: int
    """The dataset in which it weighs most, which may be off the axis."""
    peak_weight: float
    mean: float
    change: float
    """Its weight in the later half of the datasets, less that in the earlier half."""

    @property
    def confirmed(self) -> bool:
        return self.rises or self.falls


def time_axis(result: Result) -> TimeAxis | None:
    """Place the dated datasets in time; failing that, three or more datasets in the order given."""
    periods = {t: dataset.period for t, dataset in enumerate(result.datasets) if dataset.period}
    if len({period.middle for period in periods.values()}) > 1:
        order = sorted(periods, key=lambda t: periods[t].middle)
        start, end = min(span.start for span in periods.values()), max(span.end for span in periods.values())
        return TimeAxis(order, [periods[t].middle for t in order], start, end, dated=True)
    order = list(range(len(result.datasets)))
    return TimeAxis(order, [*order], -0.5, len(order) - 0.5, dated=False) if len(order) > 2 else None


def trends(result: Result, axis: TimeAxis, sort: str = "peak") -> list[Trend]:
    """Describe every exemplar, in order of its "peak", its "mean" or its "change"."""
    half, trust = len(axis.datasets) // 2, [min(result.datasets[t].size, STEADY) for t in axis.datasets]
    onward = np.triu(np.ones((len(axis.datasets),) * 2, bool), 1)
    sure = confirmations(result)[np.ix_(axis.datasets, axis.datasets)]
    rises, falls = sure[onward].max(axis=0), sure[onward.T].max(axis=0)
    weights = result.weights[axis.datasets]
    # Halves, not ends: the first and last datasets are often the smallest.
    changes = np.average(weights[-half:], 0, trust[-half:]) - np.average(weights[:half], 0, trust[:half])
    described = [
        Trend(i, bool(rises[i]), bool(falls[i]), int(own.argmax()), own.max(), weights[:, i].mean(), float(changes[i]))
        for i, own in enumerate(result.weights.T)
    ]
    order = [*axis.datasets, *(t for t in range(len(result.datasets)) if t not in axis.datasets)]
    if sort == "peak":
        return sorted(described, key=lambda trend: (order.index(trend.peak), -trend.peak_weight))
    return sorted(described, key=lambda trend: -(trend.mean if sort == "mean" else trend.change))


def largest_rise_and_fall(result: Result, axis: TimeAxis) -> tuple[WeightChange | None, WeightChange | None]:
    """Set the later half of the datasets against the earlier, as Differences would. Each is None unless confirmed."""
    half = len(axis.datasets) // 2
    changes = weight_changes(result, axis.datasets[:half], axis.datasets[-half:], ratio=1)
    rose, fell = (own[0] if own and own[0].confirmed else None for own in (changes.more_in_b, changes.more_in_a))
    return rose, fell


def exemplar_dates(result: Result, axis: TimeAxis) -> dict[int, tuple[float, float]]:
    """Return per dataset the weighted mean and standard deviation of the dates of the exemplars that have one."""
    dated = {i: exemplar.date.middle for i, exemplar in enumerate(result.exemplars) if exemplar.date}
    years: Array = np.array(list(dated.values()))
    moments = {}
    for t in axis.datasets:
        if (weights := result.weights[t, list(dated)]).sum() > 0:
            mean = np.average(years, weights=weights)
            moments[t] = (float(mean), float(np.average((years - mean) ** 2, weights=weights) ** 0.5))
    return moments
