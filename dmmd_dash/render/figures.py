"""The main views as Plotly figures that stand alone, for notebooks and slides."""

from collections.abc import Callable
from itertools import product
from math import ceil
from typing import Any
from urllib.parse import quote

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dmmd_dash.analysis.findings.evidence import featured_pair
from dmmd_dash.analysis.findings.trends import time_axis, trends
from dmmd_dash.analysis.tasks.map import SIDE, MapLayout
from dmmd_dash.errors import InputError
from dmmd_dash.phrases import percent
from dmmd_dash.render import bubbles, differences, fit
from dmmd_dash.render import map as map_view
from dmmd_dash.render.charts import label
from dmmd_dash.render.presenter import Presenter
from dmmd_dash.render.templating import TEMPLATES

_WIDTH = 1000
_CURVES_ACROSS = 4


def standalone_figure(name: str, presenter: Presenter, load_map: Callable[[], MapLayout]) -> go.Figure:
    builders: dict[str, Callable[[], go.Figure]] = {
        "bubbles": lambda: _bubbles(presenter),
        "timeline": lambda: _timeline(presenter),
        "map": lambda: _map(presenter, load_map()),
        "differences": lambda: _differences(presenter),
        "fit": lambda: go.Figure(fit.history_chart(presenter)),
    }
    if name not in builders:
        raise InputError(f"There is no figure {name!r}. Choose one of: {', '.join(builders)}.")
    return builders[name]().update_layout(paper_bgcolor="white", plot_bgcolor="white")


def _bubbles(presenter: Presenter) -> go.Figure:
    result, shown = presenter.result, range(len(presenter.result.datasets))
    extent, across = bubbles.common_extent([result]), bubbles.column_count(shown, large=False)
    down, height = ceil(len(shown) / across), 100 * extent[1] / extent[0]
    figure = make_subplots(
        down,
        across,
        subplot_titles=list(map(label, result.names)),
        horizontal_spacing=0.02,
        vertical_spacing=0.1 / down,
    )
    pictures, images = [_round(presenter.exemplar_url(i)) for i in range(len(result.exemplars))], []
    for t, panel in bubbles.lay_out(result, shown, extent).items():
        axes = _axes(t)
        places = [(bubble.left, bubble.top * height / 100) for bubble in panel]
        figure.add_scatter(
            x=[x for x, _ in places],
            y=[y for _, y in places],
            name=label(result.names[t]),
            mode="markers",
            marker={"color": presenter.colours[t], "opacity": 0},
            customdata=[(bubble.index, bubble.weight) for bubble in panel],
            hovertext=[f"{label(presenter.caption(b.index))}<br>weight {percent(b.weight)}" for b in panel],
            hoverinfo="text",
            xaxis=axes["xref"],
            yaxis=axes["yref"],
        )
        for bubble, (x, y) in zip(panel, places, strict=True):
            images.append(axes | _image(pictures[bubble.index], x, y, bubble.width, bubble.width))
        figure.layout[axes["yref"].replace("y", "yaxis")].scaleanchor = axes["xref"]
    figure.update_xaxes(visible=False, range=[0, 100]).update_yaxes(visible=False, range=[height, 0])
    size = {"width": _WIDTH, "height": int(down * (_WIDTH / across * height / 100 + 30)) + 30}
    return figure.update_layout(images=images, showlegend=False, margin={"l": 8, "r": 8, "t": 30, "b": 8}, **size)


def _timeline(presenter: Presenter) -> go.Figure:
    result = presenter.result
    if (axis := time_axis(result)) is None:
        raise InputError("A timeline needs datasets of different dates, or at least three datasets.")
    ordered, names = trends(result, axis), [label(result.names[t], 16) for t in axis.datasets]
    down, span = ceil(len(ordered) / _CURVES_ACROSS), axis.end - axis.start
    traces, images, layout = [], [], {}
    for place, (trend, (row, column)) in enumerate(
        zip(ordered, product(range(down), range(_CURVES_ACROSS)), strict=False)
    ):
        axes, weights = _axes(place), result.weights[axis.datasets, trend.exemplar].tolist()
        traces.append(
            go.Scatter(
                x=axis.places,
                y=weights,
                name=label(presenter.caption(trend.exemplar)),
                mode="lines+markers",
                line={"color": presenter.colours[trend.peak], "dash": "solid" if trend.confirmed else "dot"},
                hovertext=[f"{name}: weight {percent(weight)}" for name, weight in zip(names, weights, strict=True)],
                hoverinfo="text",
                xaxis=axes["xref"],
                yaxis=axes["yref"],
            )
        )
        left, top, wide, tall = column / _CURVES_ACROSS, 1 - row / down, 1 / _CURVES_ACROSS, 1 / down
        layout[axes["xref"].replace("x", "xaxis")] = {
            "domain": [left + 0.46 * wide, left + 0.93 * wide],
            "anchor": axes["yref"],
            "range": [axis.start - 0.04 * span, axis.end + 0.04 * span],
            "tickvals": [axis.places[0], axis.places[-1]],
            "ticktext": [names[0], names[-1]],
        }
        layout[axes["yref"].replace("y", "yaxis")] = {
            "domain": [max(top - 0.76 * tall, 0), top - 0.06 * tall],
            "anchor": axes["xref"],
            "rangemode": "tozero",
            "tickformat": ".1~%",
            "nticks": 3,
            "gridcolor": "#e6e4de",
        }
        picture = _image(
            presenter.exemplar_url(trend.exemplar), left + 0.15 * wide, top - 0.41 * tall, 0.28 * wide, 0.7 * tall
        )
        images.append({"xref": "paper", "yref": "paper"} | picture)
    title = {"text": "Each exemplar’s weight. A dotted curve is not confirmed to rise or fall.", "font": {"size": 14}}
    frame = {"width": _WIDTH, "height": 110 * down + 60, "margin": {"l": 8, "r": 8, "t": 50, "b": 10}}
    return go.Figure(traces, layout | frame | {"images": images, "showlegend": False, "title": title, "font_size": 10})


def _map(presenter: Presenter, layout: MapLayout) -> go.Figure:
    items, places = presenter.items, layout.places / SIDE
    owners, colours = items.owners(layout.numbers), map_view.dataset_key(presenter)
    traces = [
        go.Scattergl(
            x=places[owners == t, 0],
            y=places[owners == t, 1],
            name=label(name),
            mode="markers",
            marker={"color": colour, "size": 5, "opacity": 0.7},
            hovertext=[label(item.path, 80) for item in items.items_at(layout.numbers[owners == t])],
            hoverinfo="text",
        )
        for t, (name, colour) in enumerate(colours)
    ]
    pins, width = map_view.pins(presenter, layout)
    images = [
        _axes(0) | _image(_round(presenter.exemplar_url(i)), x, y, width, width * map_view.ASPECT)
        for i, (x, y) in enumerate(pins.tolist())
    ]
    frame = {"width": _WIDTH, "height": int(_WIDTH / map_view.ASPECT) + 40, "margin": {"l": 8, "r": 8, "t": 40, "b": 8}}
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "itemsizing": "constant"}
    figure = go.Figure(traces, frame | {"images": images, "legend": legend, "showlegend": True})
    return figure.update_xaxes(visible=False, range=[-0.03, 1.03]).update_yaxes(visible=False, range=[1.05, -0.05])


def _differences(presenter: Presenter) -> go.Figure:
    if not presenter.result.pairs:
        raise InputError("Differences need at least two datasets.")
    a, b = featured_pair(presenter.result)
    return go.Figure(differences.paired_bars(presenter, [a], [b]))


def _axes(place: int) -> dict[str, Any]:
    number = place + 1 if place else ""
    return {"xref": f"x{number}", "yref": f"y{number}"}


def _image(source: str, x: float, y: float, width: float, height: float) -> dict[str, Any]:
    return {"source": source, "x": x, "y": y, "sizex": width, "sizey": height, "xanchor": "center", "yanchor": "middle"}


def _round(url: str) -> str:
    """Clip an inline picture to a circle, which Plotly cannot do itself."""
    return "data:image/svg+xml," + quote(TEMPLATES.get_template("round.svg").render(url=url), safe="=:/,+;")
