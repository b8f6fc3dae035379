"""The Findings view, whose name in addresses is “overview”."""

from dash.development.base_component import Component

from dmmd_dash.analysis.findings.evidence import featured_pair
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks import pair_verdict
from dmmd_dash.analysis.tasks.base import PairParameters
from dmmd_dash.render import overview
from dmmd_dash.render.presenter import Block
from dmmd_dash.web import job_status
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _pair(result: Result, query: Query) -> tuple[int, int]:
    a, b = controls.chosen_pair(result, query)
    return featured_pair(result) if a == b and result.pairs else (a, b)


def _draw(visit: Visit, query: Query) -> list[Block]:
    return overview.draw(visit.presenter, visit.comparison.models, *_pair(visit.result, query), visit.address)


def _offer(visit: Visit, query: Query) -> list[Component]:
    a, b = sorted(_pair(visit.result, query))
    untested = a != b and visit.result.pair(a, b).p_value is None
    return job_status.offer(visit, pair_verdict.TASK, PairParameters(a, b), "Test this pair") if untested else []


VIEW = View(
    name="overview",
    title="Findings",
    question="What changed?",
    draw=_draw,
    applies=overview.applies,
    offer=_offer,
)
