"""The Timeline view."""

from dash.development.base_component import Component

from dmmd_dash.analysis.findings.trends import time_axis
from dmmd_dash.render import timeline
from dmmd_dash.render.presenter import Block
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _controls(visit: Visit, query: Query) -> list[Component]:
    return [controls.switch("sort", "Sort by", timeline.SORTS, query), controls.save_image("timeline")]


def _draw(visit: Visit, query: Query) -> list[Block]:
    axis = time_axis(visit.result)
    return timeline.draw(visit.presenter, axis, query.choice("sort", timeline.SORTS)) if axis else []


VIEW = View(
    name="timeline",
    title="Timeline",
    question="What rose and fell?",
    draw=_draw,
    shows_pair=False,
    controls=_controls,
    applies=lambda result: time_axis(result) is not None,
)
