"""The views of a comparison. To add one, write its module and name it in `VIEWS`."""

from dmmd_dash.analysis.result import Result
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import bubbles, criticisms, differences, fit, overview, tests, timeline
from dmmd_dash.web.views.base import View

VIEWS = [overview.VIEW, bubbles.VIEW, timeline.VIEW, differences.VIEW, criticisms.VIEW, tests.VIEW, fit.VIEW]


def views_of(result: Result) -> list[View]:
    return [view for view in VIEWS if view.applies(result)]


def chosen_view(result: Result, query: Query) -> View:
    offered = {view.name: view for view in views_of(result)}
    return offered[query.choice("view", offered)]
