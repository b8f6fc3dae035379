"""The Differences view."""

import dash_mantine_components as dmc
from dash.development.base_component import Component

from dmmd_dash.analysis.findings.evidence import featured_pair
from dmmd_dash.analysis.findings.weight_changes import USUAL_RATIO
from dmmd_dash.analysis.result import Result
from dmmd_dash.render import differences
from dmmd_dash.render.presenter import Block
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit

_LOW, _HIGH = 1, 10


def _state(result: Result, query: Query) -> tuple[list[int], list[int], float]:
    (a, b), count = featured_pair(result), len(result.datasets)
    return (
        query.positions("a", count, [a]),
        query.positions("b", count, [b]),
        query.number("ratio", USUAL_RATIO, _LOW, _HIGH),
    )


def _controls(visit: Visit, query: Query) -> list[Component]:
    a, b, ratio = _state(visit.result, query)
    slider = dmc.Slider(
        id={"parameter": "ratio"},
        value=ratio,
        min=_LOW,
        max=_HIGH,
        step=0.1,
        marks=[{"value": mark, "label": f"{mark}×"} for mark in (_LOW, 2, 5, _HIGH)],
        thumbLabel="Ratio",
        size="sm",
    )
    sides = [controls.datasets("a", "A", visit.result, a), controls.datasets("b", "B", visit.result, b)]
    return [*sides, controls.labelled(f"Counts as different above {ratio:g}×", slider, "slider")]


def _draw(visit: Visit, query: Query) -> list[Block]:
    return differences.draw(visit.presenter, *_state(visit.result, query))


VIEW = View(
    name="differences",
    title="Differences",
    question="What is more common where?",
    draw=_draw,
    controls=_controls,
    applies=lambda result: len(result.datasets) > 1,
)
