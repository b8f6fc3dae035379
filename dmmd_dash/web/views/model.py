"""The Model view."""

from dash import html
from dash.development.base_component import Component

from dmmd_dash.analysis.tasks import classifiers
from dmmd_dash.render import model
from dmmd_dash.render.presenter import Block
from dmmd_dash.web import job_status
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit


def _controls(visit: Visit, query: Query) -> list[Component]:
    return [*controls.pair(visit.result, query, ("Trained on", "Used on")), *controls.model(visit, query)]


def _draw(visit: Visit, query: Query) -> list[Block]:
    (a, b), models = controls.chosen_pair(visit.result, query), controls.offered_models(visit, query)
    return model.draw(visit.presenter, models, a, b, controls.chosen_model_number(visit, query))


def _has_none(visit: Visit, query: Query) -> bool:
    return not controls.offered_models(visit, query)


def _offer(visit: Visit, query: Query) -> list[Component]:
    a, b = controls.chosen_pair(visit.result, query)
    training = job_status.offer(visit, classifiers.TASK, classifiers.TrainingParameters(a), "Train them")
    if not visit.as_owner:
        return training if _has_none(visit, query) else []
    chosen, number = controls.chosen_model(visit, query), controls.chosen_model_number(visit, query)
    attaching = fragment(
        "attach_predictions.html", visit=visit, presenter=visit.presenter, b=b, model=chosen, number=number
    )
    ways: list[list[Component]] = [[attaching]]
    if training and classifiers.can_train(visit.presenter.items, a):
        ways.append([fragment("train.html", name=visit.result.names[a], has_model=chosen is not None), *training])
    return [html.Div([html.Div(way, className="card") for way in ways], className="cards ways")]


VIEW = View(
    name="model",
    title="Model",
    question="Where will my model fail?",
    draw=_draw,
    controls=_controls,
    applies=lambda result: bool(result.pairs),
    offer=_offer,
    offer_first=_has_none,
)
