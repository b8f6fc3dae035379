"""The Tests view."""

from dash.development.base_component import Component

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks import two_sample
from dmmd_dash.analysis.tasks.two_sample import TwoSampleParameters
from dmmd_dash.render import tests
from dmmd_dash.render.presenter import Block
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.web import job_status
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _kinds_of_task(result: Result) -> dict[str, str]:
    """List the related tasks that are possible. Pairs of datasets take two besides the pair that is tested."""
    possible = {"labels": any(exemplar.label for exemplar in result.exemplars), "datasets": len(result.datasets) > 3}
    return {kind: f"Pairs of {kind}" for kind, can in possible.items() if can}


def _parameters(result: Result, query: Query) -> TwoSampleParameters:
    (a, b), related = controls.chosen_pair(result, query), query.positions("related", len(result.datasets))
    usual = "linear" if METHODS["fuse"].is_outgrown(result.datasets[a].size + result.datasets[b].size) else "fuse"
    method, tasks = (
        query.choice("method", [usual, *METHODS]),
        query.choice("tasks", _kinds_of_task(result) or ["labels"]),
    )
    asked = TwoSampleParameters(a, b, method, "datasets" if tasks == "datasets" else "labels", tuple(related))
    return asked.normalised(result)


def _controls(visit: Visit, query: Query) -> list[Component]:
    result, asked = visit.result, _parameters(visit.result, query)
    titles = {
        heading: {name: method.title for name, method in METHODS.items() if method.family == family}
        for family, (heading, _) in tests.FAMILIES.items()
    }
    found = [
        *(controls.pair(result, query) if len(result.datasets) > 2 else []),
        controls.grouped_select("method", "Method", titles, asked.method),
    ]
    if asked.tasks and len(kinds := _kinds_of_task(result)) > 1:
        found.append(controls.switch("tasks", "Related tasks", kinds, query))
    if asked.tasks and (others := {t: name for t, name in enumerate(result.names) if t not in (asked.a, asked.b)}):
        found.append(controls.several("related", "Taken from", others, asked.related, "The pair’s first halves"))
    return found


def _draw(visit: Visit, query: Query) -> list[Block]:
    return tests.draw(visit.presenter, visit.comparison.tests, _parameters(visit.result, query))


def _offer(visit: Visit, query: Query) -> list[Component]:
    asked = _parameters(visit.result, query)
    if asked.a == asked.b:
        return []
    if asked.tasks and not _kinds_of_task(visit.result):
        return [fragment("empty.html", message="This method needs related tasks: labels, or two more datasets.")]
    test = visit.comparison.artifact(two_sample.TASK, asked)
    if test and test.learned and test.learned.kernel and visit.may_build_on:
        return [fragment("use_kernel.html", visit=visit, job=visit.task_job(two_sample.TASK, asked))]
    return job_status.offer(visit, two_sample.TASK, asked, "Run the test")


VIEW = View(
    name="tests",
    title="Tests",
    question="What does another test find?",
    draw=_draw,
    controls=_controls,
    applies=lambda result: bool(result.pairs),
    offer=_offer,
    advanced=True,
    offer_first=lambda visit, query: True,
)
