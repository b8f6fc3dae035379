"""What all Plotly charts share. The style sheet colours their text and lines, for light and dark."""

import html
import json
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from dmmd_dash.render.presenter import Chart

_AXIS = {"automargin": True, "ticklabelstandoff": 5, "fixedrange": True, "zeroline": False, "title": {"standoff": 10}}
_TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": "#22211f", "bordercolor": "#22211f", "font": {"color": "#fff"}},
        "xaxis": _AXIS | {"showgrid": False},
        "yaxis": _AXIS,
    }
}


def label(text: str, most: int = 40) -> str:
    """Escape a user's text, so that Plotly takes none of it for markup. Never put it in a `hovertemplate`."""
    return html.escape(text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}", quote=False)


def error_bars(values: Sequence[float], ranges: Sequence[Sequence[float] | None]) -> dict[str, Any] | None:
    if not any(ranges):
        return None
    gaps = [(value - span[0], span[1] - value) if span else (0, 0) for value, span in zip(values, ranges, strict=True)]
    below, above = zip(*gaps, strict=True)
    return {"array": above, "arrayminus": below, "color": "#77746c", "thickness": 1, "width": 0}


def chart(
    traces: Sequence[Any], description: str, *, height: int, least_width: int = 0, in_row: bool = False, **layout: Any
) -> Chart:
    """Wrap a figure for a page. With less room than `least_width`, it scrolls. Charts `in_row` stand side by side."""
    meta = {"description": description, "least_width": least_width, "in_row": in_row}
    figure = go.Figure(traces, {"template": _TEMPLATE, "height": height, "meta": meta, **layout})
    return dict(json.loads(figure.to_json()))
