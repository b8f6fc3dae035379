"""The Bubbles view."""

from dash.development.base_component import Component

from dmmd_dash.analysis.tasks import separate_coresets
from dmmd_dash.analysis.tasks.base import NoParameters
from dmmd_dash.render import bubbles
from dmmd_dash.render.presenter import Block
from dmmd_dash.web import job_status
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit

_SIZES = {"small": "Small", "large": "Large"}
_KINDS = {"shared": "Shared", "apart": "Per dataset"}


def _controls(visit: Visit, query: Query) -> list[Component]:
    count = len(visit.result.datasets)
    size = [controls.switch("panels", "Panels", _SIZES, query, "not-on-phones")] if count > 2 else []
    kind = [controls.switch("exemplars", "Exemplars", _KINDS, query)] if count > 1 else []
    return [*controls.dataset_filter(visit.result, query), *size, *kind, controls.save_image("bubbles")]


def _draw(visit: Visit, query: Query) -> list[Block]:
    shown, large = controls.filtered_datasets(visit.result, query), query.choice("panels", _SIZES) == "large"
    if query.choice("exemplars", _KINDS) == "shared":
        return bubbles.draw(visit.presenter, shown, large)
    apart = visit.comparison.artifact(separate_coresets.TASK, NoParameters()) or []
    return bubbles.draw_apart(visit.presenter, apart, shown, large)


def _offer(visit: Visit, query: Query) -> list[Component]:
    wanted = query.choice("exemplars", _KINDS) == "apart"
    asking = (
        job_status.offer(visit, separate_coresets.TASK, NoParameters(), "Summarise each dataset alone")
        if wanted
        else []
    )
    return asking or controls.resize(visit)


VIEW = View(
    name="bubbles",
    title="Bubbles",
    question="What does each look like?",
    draw=_draw,
    shows_pair=False,
    controls=_controls,
    offer=_offer,
)
