from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import TEST
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks.tests import Question
from dmmd_dash.render import tests
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.stats.two_sample.interface import METHODS
from dmmd_dash.web import job_status
from dmmd_dash.web.access import Visit
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View


def _kinds_of_task(result: Result) -> dict[str, str]:
    """Pairs of datasets take two besides the pair that is tested."""
    possible = {"labels": any(each.label for each in result.exemplars), "datasets": len(result.datasets) > 3}
    return {kind: f"Pairs of {kind}" for kind, can in possible.items() if can}


def _question(result: Result, query: Query) -> Question:
    (a, b), related = controls.chosen_pair(result, query), query.positions("related", len(result.datasets))
    usual = "linear" if METHODS["fuse"].is_outgrown(result.datasets[a].size + result.datasets[b].size) else "fuse"
    method, tasks = (
        query.choice("method", [usual, *METHODS]),
        query.choice("tasks", _kinds_of_task(result) or ["labels"]),
    )
    return Question.of(result, a, b, method, tasks, related)


def _controls(visit: Visit, query: Query) -> list[Component]:
    result, question = visit.result, _question(visit.result, query)
    titles = {
        heading: {name: method.title for name, method in METHODS.items() if method.family == family}
        for family, (heading, _) in tests.FAMILIES.items()
    }
    found = [
        *controls.pair(result, query) * (len(result.datasets) > 2),
        controls.grouped_select("method", "Method", titles, question.method),
    ]
    if question.tasks and len(kinds := _kinds_of_task(result)) > 1:
        found.append(controls.switch("tasks", "Related tasks", kinds, query))
    if question.tasks and (
        others := {t: name for t, name in enumerate(result.names) if t not in (question.a, question.b)}
    ):
        found.append(controls.several("related", "Taken from", others, question.related, "The pair’s first halves"))
    return found


def _draw(scene: Scene, query: Query) -> list[Block]:
    return tests.draw(scene, _question(scene.result, query))


def _offer(visit: Visit, query: Query) -> list[Component]:
    question = _question(visit.result, query)
    if question.a == question.b:
        return []
    if question.tasks and not _kinds_of_task(visit.result):
        return [fragment("empty.html", message="This method needs related tasks: labels, or two more datasets.")]
    job, found = visit.job(TEST, **question.parameters), visit.attachment(TEST, **question.parameters)
    if found and found["learned"] and found["learned"]["kernel"] and visit.as_owner:
        return [fragment("use_kernel.html", visit=visit, job=job)]
    return job_status.offer(visit, TEST, "Run the test", **question.parameters)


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
