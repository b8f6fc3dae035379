from dash.development.base_component import Component

from dmmd_dash.render import timeline
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.web.access import Visit
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View


def _controls(visit: Visit, query: Query) -> list[Component]:
    return [controls.switch("sort", "Sort by", timeline.SORTS, query), controls.save_image("timeline")]


def _draw(scene: Scene, query: Query) -> list[Block]:
    axis = timeline.time_axis(scene.result)
    return timeline.draw(scene, axis, query.choice("sort", timeline.SORTS)) if axis else []


VIEW = View(
    name="timeline",
    title="Timeline",
    question="What rose and fell?",
    draw=_draw,
    controls=_controls,
    applies=lambda result: timeline.time_axis(result) is not None,
)
