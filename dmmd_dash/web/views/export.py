from dash import html
from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import IMPORTANCE
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.models.regions import has_label, label_next
from dmmd_dash.render.exports.command import drift_check
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.stats.importance import Importance
from dmmd_dash.stats.rows import Indices
from dmmd_dash.web import job_status, urls
from dmmd_dash.web.access import Visit
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View

_USUAL_COUNT, _MOST = 50, 100_000


def to_label(scene: Scene, query: Query) -> Indices:
    return label_next(scene.atlas, _model(scene, query), *controls.chosen_pair(scene.result, query), _count(query))


def importance(visit: Visit, query: Query) -> Importance | None:
    a, b = controls.chosen_pair(visit.result, query)
    found = visit.attachment(IMPORTANCE, a=str(a), b=str(b))
    return None if found is None else Importance(**found)


def _model(scene: Scene, query: Query) -> Predictions | None:
    chosen = controls.chosen_model(scene, query)
    return None if chosen is None else scene.models[chosen]


def _count(query: Query) -> int:
    return int(query.number("count", _USUAL_COUNT, 1, _MOST))


def _controls(visit: Visit, query: Query) -> list[Component]:
    pair = controls.pair(visit.result, query, ("Trained on", "Used on")) if visit.result.pairs else []
    return [*pair, *controls.model(visit.scene, query)]


def _draw(scene: Scene, query: Query) -> list[Block]:
    return [scene.html("export.html")]


def _offer(visit: Visit, query: Query) -> list[Component]:
    scene, (a, b) = visit.scene, controls.chosen_pair(visit.result, query)

    kept = {"a": str(a), "b": str(b), "model": str(controls.chosen_model(scene, query) or 0)}

    def download(name: str) -> str:
        return urls.with_query(f"{visit.address}/{name}", **kept)

    values = {"scene": scene, "a": a, "b": b, "download": download, "kept": kept}
    numbers = to_label(scene, query)
    all_labelled = has_label(scene.atlas, _model(scene, query))[scene.atlas.span(b)].all()
    labels = fragment(
        "export_labels.html", numbers=numbers, all_labelled=all_labelled, count=_count(query), most=_MOST, **values
    )
    cards: list[list[Component]] = [
        [labels],
        [fragment("export_report.html", **values)],
        [fragment("export_tables.html", **values)],
    ]
    if a != b:
        asking = job_status.offer(visit, IMPORTANCE, "Compute the weights", a=str(a), b=str(b))
        cards.insert(1, [fragment("export_weights.html", found=importance(visit, query), **values), *asking])
    if a != b and not visit.result.method.derivation:
        cards.append([fragment("export_check.html", command=drift_check(visit.result, a, b), **values)])
    return [html.Div([html.Div(card, className="card") for card in cards], className="cards ways")]


VIEW = View(
    name="export",
    title="Export",
    question="What can I take away?",
    draw=_draw,
    controls=_controls,
    offer=_offer,
    advanced=True,
)
