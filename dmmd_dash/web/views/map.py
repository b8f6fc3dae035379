"""The Map view."""

from dash.development.base_component import Component

from dmmd_dash.analysis.tasks import map as map_task
from dmmd_dash.analysis.tasks.base import NoParameters
from dmmd_dash.render import map as figure
from dmmd_dash.render.presenter import Block
from dmmd_dash.web import job_status
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit

_PINS = {"shown": "Shown", "hidden": "Hidden"}


def _colourings(visit: Visit, query: Query) -> dict[str, str]:
    return figure.colourings(visit.presenter, has_model=bool(controls.offered_models(visit, query)))


def _controls(visit: Visit, query: Query) -> list[Component]:
    colour = query.choice("colour", colourings := _colourings(visit, query))
    titles = {finding.id: f"{finding.id}. {finding.title}" for finding in visit.result.findings}
    return [
        *([controls.switch("colour", "Colour by", colourings, query)] if len(colourings) > 1 else []),
        *(
            [controls.select("finding", "Finding", titles, query.choice("finding", titles))]
            if colour == "finding"
            else []
        ),
        controls.switch("pins", "Exemplars", _PINS, query),
        *(controls.pair(visit.result, query) if colour == "witness" and len(visit.result.datasets) > 2 else []),
        *(controls.model(visit, query) if colour == "error" else []),
    ]


def _draw(visit: Visit, query: Query) -> list[Block]:
    colour, pinned = query.choice("colour", _colourings(visit, query)), query.choice("pins", _PINS) == "shown"
    pair, model = controls.chosen_pair(visit.result, query), controls.chosen_model(visit, query)
    ids = [finding.id for finding in visit.result.findings]
    finding = ids.index(query.choice("finding", ids)) if ids else 0
    return figure.draw(visit.presenter, visit.map_layout, colour, pair, model, pinned, finding)


VIEW = View(
    name="map",
    title="Map",
    question="Where does everything lie?",
    draw=_draw,
    controls=_controls,
    offer=lambda visit, query: job_status.offer(visit, map_task.TASK, NoParameters(), "Draw the map"),
)
