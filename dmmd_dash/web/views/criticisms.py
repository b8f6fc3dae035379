"""The Criticisms view."""

from dash.development.base_component import Component

from dmmd_dash.render import criticisms
from dmmd_dash.render.presenter import Block
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _controls(visit: Visit, query: Query) -> list[Component]:
    return [
        controls.switch("kind", "Kind", criticisms.kinds_of(visit.result), query),
        *controls.dataset_filter(visit.result, query),
    ]


def _draw(visit: Visit, query: Query) -> list[Block]:
    return criticisms.draw(
        visit.presenter,
        controls.filtered_datasets(visit.result, query),
        query.choice("kind", criticisms.kinds_of(visit.result)),
    )


VIEW = View(
    name="criticisms",
    title="Criticisms",
    question="What is odd or missed?",
    draw=_draw,
    shows_pair=False,
    controls=_controls,
    applies=lambda result: result.settings.criticisms > 0,
)
