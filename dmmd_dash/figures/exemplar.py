"""One exemplar, up close."""

import plotly.graph_objects as go

from dmmd_dash.figures.charts import chart, error_bars, label
from dmmd_dash.figures.scene import Block, Chart, Scene
from dmmd_dash.figures.timeline import time_axis
from dmmd_dash.figures.words import percent


def draw(scene: Scene, exemplar: int) -> list[Block]:
    return [scene.html("exemplar.html", index=exemplar), _weight_chart(scene, exemplar)]


def _weight_chart(scene: Scene, exemplar: int) -> Chart:
    """One exemplar's weight in every dataset: a curve in time where all are dated, and otherwise bars."""
    result, axis = scene.result, time_axis(scene.result)
    in_time = axis is not None and axis.dated and len(axis.datasets) == len(result.datasets) > 2
    order = axis.datasets if axis and in_time else list(range(len(result.datasets)))
    weights = result.weights[order, exemplar].tolist()
    names = [label(result.names[t], 16) for t in order]
    bars = error_bars(weights, [(result.exemplars[exemplar].intervals or {}).get(result.names[t]) for t in order])
    shared = {
        "marker": {"color": [scene.colours[t] for t in order]},
        "hovertext": [f"{name}: {percent(weight)}" for name, weight in zip(names, weights, strict=True)],
        "hoverinfo": "text",
    }
    description, share_axis = (
        "The weight of this exemplar in each dataset",
        {"tickformat": ".1~%", "rangemode": "tozero"},
    )
    if axis and in_time:
        curve = go.Scatter(
            shared, x=axis.places, y=weights, error_y=bars, mode="lines+markers", line_color="#8c8c8c", marker_size=9
        )
        every = -(-len(order) // 5)
        ticks = {"tickvals": axis.places[::every], "ticktext": names[::every]}
        return chart([curve], description, height=190, xaxis=ticks, yaxis=share_axis)
    ticks = {"tickvals": order, "ticktext": names, "autorange": "reversed", "showgrid": False}
    trace = go.Bar(shared, x=weights, y=order, error_x=bars, orientation="h")
    return chart([trace], description, height=50 + 22 * len(order), xaxis=share_axis | {"showgrid": True}, yaxis=ticks)
