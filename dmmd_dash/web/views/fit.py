"""The Fit view."""

from dash.development.base_component import Component

from dmmd_dash.analysis.tasks import algorithms
from dmmd_dash.analysis.tasks.base import NoParameters
from dmmd_dash.render import fit
from dmmd_dash.render.presenter import Block
from dmmd_dash.web import job_status
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _draw(visit: Visit, query: Query) -> list[Block]:
    return fit.draw(visit.presenter, visit.comparison.artifact(algorithms.TASK, NoParameters()) or [])


def _offer(visit: Visit, query: Query) -> list[Component]:
    return job_status.offer(visit, algorithms.TASK, NoParameters(), "Try all four")


VIEW = View(
    name="fit",
    title="Fit",
    question="How good is the summary?",
    draw=_draw,
    shows_pair=False,
    controls=lambda visit, query: controls.resize(visit),
    offer=_offer,
    advanced=True,
)
