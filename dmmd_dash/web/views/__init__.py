"""The views of a comparison. To add one, write its module and name it in `_MODULES`."""

from importlib import import_module

from dmmd_dash.analysis.result import Result
from dmmd_dash.web.query import Query
from dmmd_dash.web.views.base import View

_MODULES = (
    "overview",
    "bubbles",
    "timeline",
    "differences",
    "criticisms",
    "model",
    "map",
    "tests",
    "fairness",
    "fit",
    "export",
    "ask",
)
VIEWS: list[View] = [import_module(f".{name}", __package__).VIEW for name in _MODULES]


def views_of(result: Result) -> list[View]:
    return [view for view in VIEWS if view.applies(result)]


def chosen_view(result: Result, query: Query) -> View:
    offered = {view.name: view for view in views_of(result)}
    return offered[query.choice("view", offered)]
