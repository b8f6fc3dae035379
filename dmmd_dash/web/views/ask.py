"""The answer to a question in words. The dialog behind “Words” leads here."""

from contextlib import suppress

from dash.development.base_component import Component

from dmmd_dash.analysis.tasks import ask
from dmmd_dash.errors import InputError
from dmmd_dash.render import answers
from dmmd_dash.render.presenter import Block
from dmmd_dash.web import job_status
from dmmd_dash.web.markup import fragment, render
from dmmd_dash.web.query import Query
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _question(visit: Visit, query: Query) -> ask.Question | None:
    with suppress(InputError):
        return ask.TASK.parse(visit.result, {"text": query.values.get("text", "")})
    return None


def _draw(visit: Visit, query: Query) -> list[Block]:
    question = _question(visit, query)
    if answer := question and visit.comparison.artifact(ask.TASK, question):
        return answers.draw(visit.presenter, visit.comparison.answers, answer)
    return [render("unanswered.html", question=question)]


def _offer(visit: Visit, query: Query) -> list[Component]:
    """Only the form starts a search, since it says what that will download."""
    question = _question(visit, query)
    is_asked = question and visit.task_job(ask.TASK, question)
    progress = job_status.offer(visit, ask.TASK, question, "Try again") if question and is_asked else []
    return [*progress, fragment("ask_again.html", visit=visit)]


VIEW = View(
    name="ask",
    title="Ask",
    question="Which images fit these words?",
    draw=_draw,
    shows_pair=False,
    applies=lambda result: result.has_images,
    offer=_offer,
    has_tab=False,
)
