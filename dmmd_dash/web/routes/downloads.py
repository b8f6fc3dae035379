"""What can be taken away from a comparison, by its owner or through a share link."""

import json
import re

import numpy as np
from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from dmmd_dash.analysis.findings.members import listed
from dmmd_dash.render.exports import spreadsheets
from dmmd_dash.render.exports.spreadsheets import Rows, as_csv
from dmmd_dash.web import access, urls
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import export, fairness
from dmmd_dash.web.views.controls import chosen_model_number, chosen_pair
from dmmd_dash.web.visit import Visit

blueprint = Blueprint("downloads", __name__, url_prefix="/<any(c,s):kind>/<key>")


@blueprint.get("/result.json")
def result(kind: str, key: str) -> ResponseReturnValue:
    comparison = _visit(kind, key)[0].comparison
    content = comparison.to_dict()
    for position, exemplar in enumerate(content["exemplars"]):
        exemplar["name"] = comparison.exemplar_names.get(position)
    return Response(json.dumps(content), mimetype="application/json")


@blueprint.get("/items/<int:number>")
def item(kind: str, key: str, number: int) -> ResponseReturnValue:
    presenter = _visit(kind, key)[0].presenter
    if number >= len(presenter.items):
        raise NotFound
    shown = presenter.items.item(number)
    return {"picture": presenter.url(shown), "caption": presenter.describe(shown)}


@blueprint.get("/report.html")
def whole_report(kind: str, key: str) -> Response:
    visit, query = _visit(kind, key)
    page = visit.comparison.report_html(pair=_pair(visit, query), model=chosen_model_number(visit, query))
    return _attachment(visit, "report.html", Response(page, mimetype="text/html"))


@blueprint.get("/<any(items,keep,exemplars,criticisms,selection,'label-next',importance,features,skipped):name>.csv")
def table(kind: str, key: str, name: str) -> Response:
    visit, query = _visit(kind, key)
    return _attachment(visit, f"{name}.csv", Response(as_csv(_rows(name, visit, query)), mimetype="text/csv"))


def _rows(name: str, visit: Visit, query: Query) -> Rows:
    presenter, items, models = visit.presenter, visit.presenter.items, visit.comparison.models.values()
    if name == "items":
        return spreadsheets.table_rows(visit.comparison.items())
    if name == "keep" and "leak" in visit.result.audited:
        return spreadsheets.table_rows(visit.comparison.keep_list())
    if name == "exemplars":
        return spreadsheets.exemplars(presenter, _pair(visit, query))
    if name == "skipped":
        return spreadsheets.skipped(visit.result)
    if name == "criticisms":
        return spreadsheets.criticisms(presenter)
    if name == "label-next":
        return spreadsheets.items(presenter, models, export.to_label(visit, query))
    if name == "importance" and (importance := export.importance_weights(visit, query)):
        numbers = items.numbers(chosen_pair(visit.result, query)[0])
        return spreadsheets.items(presenter, models, numbers, {"importance weight": importance.weights})
    if name == "features" and fairness.VIEW.applies(visit.result) and (sweep := fairness.chosen_sweep(visit, query)):
        numbers = np.arange(len(items))
        features = sweep.features(items, fairness.chosen_level(sweep, query), numbers)
        columns = {f"f{position}": column for position, column in enumerate(features.T)}
        return spreadsheets.items(presenter, models, numbers, {"held out": sweep.unseen} | columns)
    if name == "selection" and (selection := visit.select(query.values.get("pick", ""))):
        numbers, among = selection.numbers, query.positions("of", len(visit.result.datasets))
        chosen = items.owners(numbers) == among[0] if among else slice(None)
        matched = [] if selection.matches is None else listed(items, selection.matches[chosen])
        extra = {
            f"match {key}": np.array([own[key] for own in matched], object) for key in ("dataset", "path") if matched
        }
        return spreadsheets.items(presenter, models, numbers[chosen], extra)
    raise NotFound


def _visit(kind: str, key: str) -> tuple[Visit, Query]:
    return access.visit(urls.at(f"/{kind}/{key}")), Query(request.query_string.decode(errors="replace"))


def _pair(visit: Visit, query: Query) -> tuple[int, int] | None:
    a, b = chosen_pair(visit.result, query)
    return None if a == b else (a, b)


def _attachment(visit: Visit, name: str, response: Response) -> Response:
    stem = "-".join(re.findall(r"[a-z0-9]+", visit.record.title.lower()))[:60] or "comparison"
    response.headers.set("Content-Disposition", "attachment", filename=f"{stem}-{name}")
    return response
