"""The views of a comparison. To add one, write its module and name it in `VIEWS`."""

from dmmd_dash.analysis.result import Result
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import (
    bubbles,
    criticisms,
    differences,
    export,
    fairness,
    fit,
    map,
    model,
    overview,
    tests,
    timeline,
)
from dmmd_dash.web.views.base import View

VIEWS: list[View] = [
    module.VIEW
    for module in (overview, bubbles, timeline, differences, criticisms, model, map, tests, fairness, fit, export)
]


def views_of(result: Result) -> list[View]:
    return [view for view in VIEWS if view.applies(result)]


def chosen_view(result: Result, query: Query) -> View:
    offered = {view.name: view for view in views_of(result)}
    return offered[query.choice("view", offered)]
