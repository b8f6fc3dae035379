"""Timeline: what rose and fell (the paper's Figures 10 and 11)."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from dmmd_dash.analysis.result import Result
from dmmd_dash.data.dates import calendar_date
from dmmd_dash.render.charts import chart, label
from dmmd_dash.render.evidence import STEADY, confirmations
from dmmd_dash.render.scene import Block, Chart, Scene
from dmmd_dash.stats.rows import Array

SORTS = {"peak": "Peak", "mean": "Mean weight", "change": "Change"}


@dataclass(frozen=True)
class Axis:
    datasets: list[int]
    """In order along the axis."""
    places: list[float]
    start: float
    end: float
    dated: bool
    """Whether places are decimal years; otherwise they only count."""

    def along(self, place: float) -> float:
        """As a percentage of the axis."""
        return 100 * (place - self.start) / (self.end - self.start)


@dataclass(frozen=True)
class WeightCurve:
    exemplar: int
    points: list[tuple[float, float]]
    """Percentages across and down; each curve fills its own height."""
    band: list[tuple[float, float]]
    """The outline of the 95% range, or nothing."""
    confirmed: bool
    """Whether its weight surely differs between any two of the datasets."""
    own_date: float | None
    peak: int
    """The dataset in which it weighs most, which may be off the axis."""
    peak_weight: float
    mean: float
    change: float


def time_axis(result: Result) -> Axis | None:
    """The dated datasets in time; failing that, three or more datasets in the order given."""
    periods = {t: dataset.period for t, dataset in enumerate(result.datasets) if dataset.period}
    if len({period.middle for period in periods.values()}) > 1:
        order = sorted(periods, key=lambda t: periods[t].middle)
        start, end = min(each.start for each in periods.values()), max(each.end for each in periods.values())
        return Axis(order, [periods[t].middle for t in order], start, end, dated=True)
    order = list(range(len(result.datasets)))
    return Axis(order, [*order], -0.5, len(order) - 0.5, dated=False) if len(order) > 2 else None


def draw(scene: Scene, axis: Axis, sort: str) -> list[Block]:
    result = scene.result
    found = curves(result, axis)
    order = [*axis.datasets, *(t for t in range(len(result.datasets)) if t not in axis.datasets)]
    keys = {
        "peak": lambda curve: (order.index(curve.peak), -curve.peak_weight),
        "mean": lambda curve: -curve.mean,
        "change": lambda curve: -curve.change,
    }
    by_change = sorted((curve for curve in found if curve.confirmed), key=keys["change"])
    # The heading may only tell of a rise or fall that was confirmed in that direction.
    onward = np.triu(np.ones((len(axis.datasets),) * 2, bool), 1)
    sure = confirmations(result)[np.ix_(axis.datasets, axis.datasets)]
    rose = next((each for each in by_change if each.change > 0 and sure[onward][:, each.exemplar].any()), None)
    fell = next((each for each in by_change[::-1] if each.change < 0 and sure[onward.T][:, each.exemplar].any()), None)
    off_axis = [result.names[t] for t in order[len(axis.datasets) :]]
    values = {"by_change": by_change, "rose": rose, "fell": fell, "off_axis": off_axis, "sort": sort}
    blocks: list[Block] = [scene.html("timeline.html", axis=axis, curves=sorted(found, key=keys[sort]), **values)]
    if axis.dated and (dates := exemplar_dates(result, axis)):
        blocks += [scene.html("exemplar_dates.html"), _dates_chart(scene, axis, dates)]
    return blocks


def curves(result: Result, axis: Axis) -> list[WeightCurve]:
    found = []
    half, across = len(axis.datasets) // 2, [axis.along(place) for place in axis.places]
    trust = [min(result.datasets[t].size, STEADY) for t in axis.datasets]
    confirmed = confirmations(result)[np.ix_(axis.datasets, axis.datasets)].max(axis=(0, 1))
    for i, weights in enumerate(result.weights[axis.datasets].T):
        date = result.exemplars[i].date if axis.dated else None
        low, high = (weights, weights) if result.intervals is None else result.intervals[axis.datasets, i].T
        heights, low, high = (100 - 100 * np.array([weights, low, high]) / max(high.max(), 1e-12)).tolist()
        found.append(
            WeightCurve(
                exemplar=i,
                points=list(zip(across, heights, strict=True)),
                band=[]
                if result.intervals is None
                else list(zip(across + across[::-1], high + low[::-1], strict=True)),
                confirmed=bool(confirmed[i]),
                own_date=axis.along(date.middle) if date and axis.start <= date.middle <= axis.end else None,
                peak=int(result.weights[:, i].argmax()),
                peak_weight=result.weights[:, i].max(),
                mean=weights.mean(),
                # Halves, not ends: the first and last datasets are often the smallest.
                change=float(
                    np.average(weights[-half:], weights=trust[-half:])
                    - np.average(weights[:half], weights=trust[:half])
                ),
            )
        )
    return found


def exemplar_dates(result: Result, axis: Axis) -> dict[int, tuple[float, float]]:
    """Per dataset, the weighted mean and standard deviation of the dates of the exemplars that have one."""
    dated = {i: exemplar.date.middle for i, exemplar in enumerate(result.exemplars) if exemplar.date}
    years: Array = np.array(list(dated.values()))
    moments = {}
    for t in axis.datasets:
        if (weights := result.weights[t, list(dated)]).sum() > 0:
            mean = np.average(years, weights=weights)
            moments[t] = (float(mean), float(np.average((years - mean) ** 2, weights=weights) ** 0.5))
    return moments


def _dates_chart(scene: Scene, axis: Axis, dates: dict[int, tuple[float, float]]) -> Chart:
    in_days = axis.end - axis.start < 3

    def when(year: float) -> str | float:
        return calendar_date(year).isoformat() if in_days else year

    def described(mean: float, spread: float) -> str:
        return f"{when(mean)} ± {365 * spread:.0f} days" if in_days else f"{mean:.1f} ± {spread:.1f} years"

    places = [axis.places[axis.datasets.index(t)] for t in dates]
    names = [label(scene.result.names[t], 16) for t in dates]
    ends = [axis.start, axis.end]
    unit = 365.25 * 86_400_000 if in_days else 1  # On a date axis, error bars are in milliseconds.
    own_date = go.Scatter(
        x=ends,
        y=[when(end) for end in ends],
        mode="lines",
        line={"dash": "dot", "color": "#8c8c8c", "width": 1},
        name="The dataset’s own date",
        hoverinfo="skip",
    )
    means = go.Scatter(
        x=places,
        y=[when(mean) for mean, _ in dates.values()],
        error_y={"array": [unit * spread for _, spread in dates.values()], "color": "#8c8c8c", "width": 0},
        mode="markers",
        marker={"size": 13, "color": [scene.colours[t] for t in dates]},
        hovertext=[f"{name}: {described(*moments)}" for name, moments in zip(names, dates.values(), strict=True)],
        hoverinfo="text",
        showlegend=False,
    )
    return chart(
        [own_date, means],
        "The weighted mean and spread of the exemplars’ dates, per dataset",
        height=380,
        showlegend=True,
        xaxis={"tickvals": places, "ticktext": names},
        yaxis={"title": "Date of the exemplars", "tickformat": "" if in_days else "d"},
    )
