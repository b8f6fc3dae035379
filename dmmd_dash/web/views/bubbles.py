from dash.development.base_component import Component

from dmmd_dash.analysis.result import Result
from dmmd_dash.figures import bubbles
from dmmd_dash.figures.scene import Block, Scene
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View

_SIZES = {"small": "Small", "large": "Large"}


def _controls(result: Result, query: Query) -> list[Component]:
    size = [controls.switch("panels", "Panels", _SIZES, query)] if len(result.datasets) > 2 else []
    return [*controls.dataset_filter(result, query), *size]


def _draw(scene: Scene, query: Query) -> list[Block]:
    shown = controls.filtered_datasets(scene.result, query)
    return bubbles.draw(scene, shown, large=query.choice("panels", _SIZES) == "large")


VIEW = View("bubbles", "Bubbles", _controls, _draw)
