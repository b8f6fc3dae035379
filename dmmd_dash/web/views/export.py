"""The Export view: what to label next, importance weights, the report, tables and a drift check."""

from dash import html
from dash.development.base_component import Component

from dmmd_dash.analysis.audit.keep_list import kept_items
from dmmd_dash.analysis.models.errors import has_label, label_next
from dmmd_dash.analysis.models.predictions import added_labels
from dmmd_dash.analysis.novelty import novelty_of
from dmmd_dash.analysis.tasks import importance
from dmmd_dash.analysis.tasks.base import PairParameters
from dmmd_dash.render.exports.command import drift_check
from dmmd_dash.stats.importance import Importance
from dmmd_dash.stats.rows import Indices
from dmmd_dash.web import job_status, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import controls
from dmmd_dash.web.views.base import View
from dmmd_dash.web.visit import Visit

_USUAL_COUNT, _MOST = 50, 100_000


def to_label(visit: Visit, query: Query) -> Indices:
    a, b = controls.chosen_pair(visit.result, query)
    items, model = (
        visit.presenter.items,
        controls.chosen_model(visit, query) or added_labels(visit.comparison.predictions),
    )
    return label_next(items, novelty_of(visit.result, items), model, a, b, _count(query))


def importance_weights(visit: Visit, query: Query) -> Importance | None:
    return visit.comparison.artifact(importance.TASK, PairParameters(*controls.chosen_pair(visit.result, query)))


def _count(query: Query) -> int:
    return int(query.number("count", _USUAL_COUNT, 1, _MOST))


def _controls(visit: Visit, query: Query) -> list[Component]:
    pair = controls.pair(visit.result, query, ("Trained on", "Used on")) if visit.result.pairs else []
    return [*pair, *controls.model(visit, query)]


def _offer(visit: Visit, query: Query) -> list[Component]:
    items, model = visit.presenter.items, controls.chosen_model(visit, query)
    a, b = controls.chosen_pair(visit.result, query)
    kept = {"a": str(a), "b": str(b), "model": str(controls.chosen_model_number(visit, query) or 0)}

    def download(name: str) -> str:
        return urls.with_query(f"{visit.address}/{name}", **kept)

    values = {"presenter": visit.presenter, "a": a, "b": b, "download": download, "kept": kept}
    labels = fragment(
        "export_labels.html",
        numbers=to_label(visit, query),
        all_labelled=has_label(items, model)[items.span(b)].all(),
        has_model=model is not None,
        count=_count(query),
        most=_MOST,
        **values,
    )
    cards: list[list[Component]] = [
        [labels],
        [fragment("export_report.html", **values)],
        [fragment("export_tables.html", **values)],
    ]
    if "leak" in visit.result.audited:
        cards.insert(0, [fragment("export_keep.html", count=len(kept_items(visit.result, items)), **values)])
    if a != b:
        asking = job_status.offer(visit, importance.TASK, PairParameters(a, b), "Compute the weights")
        cards.insert(-2, [fragment("export_weights.html", found=importance_weights(visit, query), **values), *asking])
    if a != b and not visit.result.method.derivation:
        cards.append([fragment("export_check.html", command=drift_check(visit.result), **values)])
    return [html.Div([html.Div(card, className="card") for card in cards], className="cards ways")]


VIEW = View(
    name="export",
    title="Export",
    question="What can I take away?",
    draw=lambda visit, query: [visit.presenter.html("export.html")],
    controls=_controls,
    offer=_offer,
)
