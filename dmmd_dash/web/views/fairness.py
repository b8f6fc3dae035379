"""The Fairness view."""

from dash.development.base_component import Component

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks.fairness import (
    MULTIPLES,
    TASK,
    FairnessParameters,
    Sweep,
    default_sensitive,
    default_target,
    variables,
)
from dmmd_dash.render import fairness
from dmmd_dash.render.presenter import Block
from dmmd_dash.stats.fairness.interface import METHODS
from dmmd_dash.web import job_status, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit

_CRITERIA = {"parity": "Parity", "equalised-odds": "Equalised odds"}


def chosen_sweep(visit: Visit, query: Query) -> Sweep | None:
    return visit.comparison.artifact(TASK, _parameters(visit.result, query))


def chosen_level(sweep: Sweep | None, query: Query) -> int:
    return next(iter(query.positions("level", len(MULTIPLES))), sweep.suggested if sweep else 0)


def _parameters(result: Result, query: Query) -> FairnessParameters:
    count = len(variables(result))
    target = (query.positions("target", count) or [default_target(result)])[0]
    sensitive = tuple(
        i for i in query.positions("sensitive", count, [default_sensitive(result, target)]) if i != target
    )
    is_parity = query.choice("criterion", _CRITERIA) == "parity"
    method = query.choice("method", METHODS)
    return FairnessParameters(target, sensitive, method, "parity" if is_parity else "equalised-odds")


def _controls(visit: Visit, query: Query) -> list[Component]:
    asked, names = _parameters(visit.result, query), dict(enumerate(variables(visit.result).values()))
    others = {position: name for position, name in names.items() if position != asked.target}
    shown = [
        controls.select("target", "Keep", {str(i): name for i, name in names.items()}, str(asked.target)),
        controls.several("sensitive", "Hide", others, asked.sensitive),
        controls.select("method", "Method", {name: method.title for name, method in METHODS.items()}, asked.method),
    ]
    if METHODS[asked.method].heeds_criterion:
        shown.append(controls.switch("criterion", "Aim for", _CRITERIA, query))
    if sweep := chosen_sweep(visit, query):
        weights = {str(level): f"{fair.weight:g}" for level, fair in enumerate(sweep.representations)}
        shown.append(controls.switch("level", "Strength", weights, Query(f"level={chosen_level(sweep, query)}")))
    return shown


def _draw(visit: Visit, query: Query) -> list[Block]:
    asked, names = _parameters(visit.result, query), list(variables(visit.result).values())
    sweep, hidden = chosen_sweep(visit, query), [names[position] for position in asked.sensitive]
    return fairness.draw(visit.presenter, names[asked.target], hidden, asked.method, sweep, chosen_level(sweep, query))


def _offer(visit: Visit, query: Query) -> list[Component]:
    asked = _parameters(visit.result, query)
    if sweep := chosen_sweep(visit, query):
        level = chosen_level(sweep, query)
        csv = urls.with_query(
            f"{visit.address}/features.csv",
            level=str(level),
            target=str(asked.target),
            sensitive=",".join(map(str, asked.sensitive)),
            method=asked.method,
            criterion=asked.criterion,
        )
        return [fragment("use_features.html", visit=visit, job=visit.task_job(TASK, asked), level=level, csv=csv)]
    return job_status.offer(visit, TASK, asked, "Learn the features") if asked.sensitive else []


def _applies(result: Result) -> bool:
    """Tell whether the view can be shown. Features learnt from a table's columns cannot be rid of the target."""
    return len(variables(result)) > 1 and not (result.method.features and result.method.derivation)


VIEW = View(
    name="fairness",
    title="Fairness",
    question="Can a difference be hidden?",
    draw=_draw,
    controls=_controls,
    applies=_applies,
    offer=_offer,
    advanced=True,
    offer_first=lambda visit, query: True,
)
