"""Timeline: what rose and fell (the paper's Figures 10 and 11)."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from dmmd_dash.analysis.findings.trends import TimeAxis, Trend, exemplar_dates, largest_rise_and_fall, trends
from dmmd_dash.analysis.result import Result
from dmmd_dash.data.dates import calendar_date
from dmmd_dash.render.charts import chart, label
from dmmd_dash.render.presenter import Block, Chart, Presenter

SORTS = {"peak": "Peak", "mean": "Mean weight", "change": "Change"}


@dataclass(frozen=True)
class WeightCurve:
    """A trend as it is drawn, in percentages across and down. Each curve fills its own height."""

    trend: Trend
    points: list[tuple[float, float]]
    band: list[tuple[float, float]]
    """The outline of the 95% range, or nothing."""
    own_date: float | None


def draw(presenter: Presenter, axis: TimeAxis, sort: str) -> list[Block]:
    result = presenter.result
    ordered = trends(result, axis, sort)
    rose, fell = largest_rise_and_fall(result, axis)
    blocks: list[Block] = [
        presenter.html(
            "timeline.html",
            axis=axis,
            sort=sort,
            curves=[_curve(result, axis, trend) for trend in ordered],
            confirmed=sum(trend.confirmed for trend in ordered),
            rose=rose,
            fell=fell,
            off_axis=[name for t, name in enumerate(result.names) if t not in axis.datasets],
        )
    ]
    if axis.dated and (dates := exemplar_dates(result, axis)):
        blocks += [presenter.html("exemplar_dates.html"), _dates_chart(presenter, axis, dates)]
    return blocks


def _curve(result: Result, axis: TimeAxis, trend: Trend) -> WeightCurve:
    weights, across = result.weights[axis.datasets, trend.exemplar], [axis.along(place) for place in axis.places]
    low, high = (weights, weights) if result.intervals is None else result.intervals[axis.datasets, trend.exemplar].T
    heights, low, high = (100 - 100 * np.array([weights, low, high]) / max(high.max(), 1e-12)).tolist()
    band = [] if result.intervals is None else list(zip(across + across[::-1], high + low[::-1], strict=True))
    date = result.exemplars[trend.exemplar].date if axis.dated else None
    own_date = axis.along(date.middle) if date and axis.start <= date.middle <= axis.end else None
    return WeightCurve(trend, list(zip(across, heights, strict=True)), band, own_date)


def _dates_chart(presenter: Presenter, axis: TimeAxis, dates: dict[int, tuple[float, float]]) -> Chart:
    in_days = axis.end - axis.start < 3

    def when(year: float) -> str | float:
        return calendar_date(year).isoformat() if in_days else year

    def described(mean: float, spread: float) -> str:
        return f"{when(mean)} ± {365 * spread:.0f} days" if in_days else f"{mean:.1f} ± {spread:.1f} years"

    places = [axis.places[axis.datasets.index(t)] for t in dates]
    names = [label(presenter.result.names[t], 16) for t in dates]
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
        marker={"size": 13, "color": [presenter.colours[t] for t in dates]},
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
