from dash import html
from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import MODELS
from dmmd_dash.analysis.models.classifiers import can_train
from dmmd_dash.render import model
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.web import job_status
from dmmd_dash.web.access import Visit
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View


def _controls(visit: Visit, query: Query) -> list[Component]:
    return [*controls.pair(visit.result, query, ("Trained on", "Used on")), *controls.model(visit.scene, query)]


def _draw(scene: Scene, query: Query) -> list[Block]:
    return model.draw(scene, *controls.chosen_pair(scene.result, query), controls.chosen_model(scene, query))


def _has_none(visit: Visit, query: Query) -> bool:
    return controls.chosen_model(visit.scene, query) is None


def _offer(visit: Visit, query: Query) -> list[Component]:
    scene, (a, b) = visit.scene, controls.chosen_pair(visit.result, query)
    if not visit.as_owner:
        return job_status.offer(visit, MODELS, "", a=str(a)) if _has_none(visit, query) else []
    chosen = controls.chosen_model(scene, query)
    ways: list[list[Component]] = [[fragment("attach_predictions.html", visit=visit, scene=scene, b=b, chosen=chosen)]]
    if can_train(scene.atlas, a) and (training := job_status.offer(visit, MODELS, "Train them", a=str(a))):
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
