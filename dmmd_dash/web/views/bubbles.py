from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import APART
from dmmd_dash.analysis.result import Result
from dmmd_dash.render import bubbles
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.web import job_status
from dmmd_dash.web.access import Visit
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View

_SIZES = {"small": "Small", "large": "Large"}
_KINDS = {"shared": "Shared", "apart": "Per dataset"}


def _controls(visit: Visit, query: Query) -> list[Component]:
    count = len(visit.result.datasets)
    size = [controls.switch("panels", "Panels", _SIZES, query, "not-on-phones")] * (count > 2)
    kind = [controls.switch("exemplars", "Exemplars", _KINDS, query)] * (count > 1)
    return [*controls.dataset_filter(visit.result, query), *size, *kind, controls.save_image("bubbles")]


def _draw(scene: Scene, query: Query) -> list[Block]:
    shown, large = controls.filtered_datasets(scene.result, query), query.choice("panels", _SIZES) == "large"
    if query.choice("exemplars", _KINDS) == "shared":
        return bubbles.draw(scene, shown, large)
    apart = [Result.from_dict(result) for results in scene.attached(APART)[:1] for result in results]
    return bubbles.draw_apart(scene, apart, shown, large)


def _offer(visit: Visit, query: Query) -> list[Component]:
    wanted = query.choice("exemplars", _KINDS) == "apart"
    asking = job_status.offer(visit, APART, "Summarise each dataset alone") if wanted else []
    return asking or controls.resize(visit)


VIEW = View(
    name="bubbles",
    title="Bubbles",
    question="What does each look like?",
    draw=_draw,
    controls=_controls,
    offer=_offer,
)
