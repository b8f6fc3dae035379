from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import MAP
from dmmd_dash.render import map as figure
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.web import job_status
from dmmd_dash.web.access import Visit
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View

_PINS = {"shown": "Shown", "hidden": "Hidden"}


def _colourings(scene: Scene, query: Query) -> dict[str, str]:
    return figure.colourings(scene, controls.chosen_pair(scene.result, query)[0])


def _controls(visit: Visit, query: Query) -> list[Component]:
    scene = visit.scene
    colour = query.choice("colour", colourings := _colourings(scene, query))
    return [
        *[controls.switch("colour", "Colour by", colourings, query)] * (len(colourings) > 1),
        controls.switch("pins", "Exemplars", _PINS, query),
        *(controls.pair(visit.result, query) if colour == "witness" and len(visit.result.datasets) > 2 else []),
        *(controls.model(scene, query) if colour == "error" else []),
    ]


def _draw(scene: Scene, query: Query) -> list[Block]:
    colour, pinned = query.choice("colour", _colourings(scene, query)), query.choice("pins", _PINS) == "shown"
    a, b = controls.chosen_pair(scene.result, query)
    return figure.draw(scene, colour, a, b, controls.chosen_model(scene, query), pinned)


VIEW = View(
    name="map",
    title="Map",
    question="Where does everything lie?",
    draw=_draw,
    controls=_controls,
    offer=lambda visit, query: job_status.offer(visit, MAP, "Draw the map"),
)
