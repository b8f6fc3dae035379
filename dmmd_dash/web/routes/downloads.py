"""What can be taken away from a comparison, by its owner or through a share link."""

import json
import re

import numpy as np
from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from dmmd_dash.render.exports import spreadsheets
from dmmd_dash.render.exports.report import report
from dmmd_dash.render.exports.spreadsheets import Rows, as_csv
from dmmd_dash.render.selections import select
from dmmd_dash.web import access, urls
from dmmd_dash.web.access import Visit
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import export, fairness
from dmmd_dash.web.views.controls import chosen_pair

blueprint = Blueprint("downloads", __name__, url_prefix="/<any(c,s):kind>/<key>")


@blueprint.get("/result.json")
def result(kind: str, key: str) -> ResponseReturnValue:
    visit, _ = _finished(kind, key)
    content, names = visit.result.to_dict(), visit.scene.exemplar_names
    content["exemplars"] = [each | {"name": names.get(i)} for i, each in enumerate(content["exemplars"])]
    return Response(json.dumps(content), mimetype="application/json")


@blueprint.get("/items/<int:number>")
def item(kind: str, key: str, number: int) -> ResponseReturnValue:
    scene = _finished(kind, key)[0].scene
    if number >= len(scene.atlas):
        raise NotFound
    found = scene.atlas.item(number)
    return {"picture": scene.url(found), "caption": scene.describe(found)}


@blueprint.get("/report.html")
def whole_report(kind: str, key: str) -> Response:
    visit, query = _finished(kind, key)

    def read(digest: str) -> bytes:
        return visit.store.files.thumbnail(digest, "small").read_bytes()

    page = report(visit.scene, visit.comparison.title, visit.comparison.credit, read, _pair(visit, query))
    return _attachment(visit, "report.html", Response(page, mimetype="text/html"))


@blueprint.get("/<any(exemplars,criticisms,selection,'label-next',importance,features):name>.csv")
def table(kind: str, key: str, name: str) -> Response:
    visit, query = _finished(kind, key)
    return _attachment(visit, f"{name}.csv", Response(as_csv(_rows(name, visit, query)), mimetype="text/csv"))


def _rows(name: str, visit: Visit, query: Query) -> Rows:
    scene = visit.scene
    if name == "exemplars":
        return spreadsheets.exemplars(scene, _pair(visit, query))
    if name == "criticisms":
        return spreadsheets.criticisms(scene)
    if name == "label-next":
        return spreadsheets.items(scene, export.to_label(scene, query))
    if name == "importance" and (found := export.importance(visit, query)):
        numbers = scene.atlas.numbers(chosen_pair(visit.result, query)[0])
        return spreadsheets.items(scene, numbers, {"importance weight": found.weights})
    if (
        name == "features"
        and fairness.VIEW.applies(visit.result)
        and (sweep := (choice := fairness.Choice.of(visit.result, query)).sweep(scene))
    ):
        numbers = np.arange(len(scene.atlas))
        columns = {
            f"f{i}": column for i, column in enumerate(sweep.features(scene.atlas, choice.level(sweep), numbers).T)
        }
        return spreadsheets.items(scene, numbers, {"held out": sweep.unseen} | columns)
    if name == "selection" and (selection := select(scene, query.values.get("pick", ""))):
        numbers, among = selection.numbers, query.positions("of", len(visit.result.datasets))
        return spreadsheets.items(scene, numbers[scene.atlas.owners(numbers) == among[0]] if among else numbers)
    raise NotFound


def _finished(kind: str, key: str) -> tuple[Visit, Query]:
    return access.visit(urls.at(f"/{kind}/{key}")).finished(), Query(request.query_string.decode(errors="replace"))


def _pair(visit: Visit, query: Query) -> tuple[int, int] | None:
    a, b = chosen_pair(visit.result, query)
    return None if a == b else (a, b)


def _attachment(visit: Visit, name: str, response: Response) -> Response:
    stem = "-".join(re.findall(r"[a-z0-9]+", visit.comparison.title.lower()))[:60] or "comparison"
    response.headers.set("Content-Disposition", "attachment", filename=f"{stem}-{name}")
    return response
