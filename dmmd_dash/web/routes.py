"""The plain Flask routes: health, login and images."""

import re

from flask import Blueprint, Response, redirect, request, send_file, session
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import NotFound, TooManyRequests

from dmmd_dash.ingest.images import UnreadableError
from dmmd_dash.ingest.thumbnails import SIDES, thumbnail
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import is_full
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import render

blueprint = Blueprint("routes", __name__)

_IMAGE = "/images/<digest>/<any(small,large,full):size>.webp"


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    try:
        workers = access.workers_alive()
    except SQLAlchemyError:
        return {"status": "no database", "workers": 0}, 503
    # A server without a worker still shows results, so only whoever asks about that hears of it as an error.
    return {
        "status": "ok" if workers else "no worker",
        "workers": workers,
    }, 503 if "worker" in request.args and not workers else 200


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    tried = request.method == "POST"
    try:
        if access.policy().password is None or (tried and access.log_in(request.form.get("password", ""))):
            then = request.args.get("next", "")
            return redirect(then if re.fullmatch(r"/\w[!-~]*", then) else urls.at(urls.HOME))  # Never to another site.
    except TooManyRequests as refusal:
        return render("login.html", problem=refusal.description), 429, {"Retry-After": str(refusal.retry_after)}
    return render("login.html", problem="That is not the password." * tried), 401 if tried else 200


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    session.clear()
    return redirect(urls.at(urls.HOME))


@blueprint.get("/<any(c,s):kind>/<key>" + _IMAGE)
def comparison_image(kind: str, key: str, digest: str, size: str) -> Response:
    visit = access.visit(urls.at(f"/{kind}/{key}"))
    if not visit.store.comparisons.holds(visit.comparison.id, digest):
        raise NotFound
    return _image(visit.store, digest, size)


@blueprint.get("/d/<dataset>" + _IMAGE)
def dataset_image(dataset: str, digest: str, size: str) -> Response:
    store = access.owner_store()
    if not store.datasets.holds(dataset, digest):
        raise NotFound
    return _image(store, digest, size)


def _image(store: Store, digest: str, size: str) -> Response:
    try:
        response = send_file(store.files.thumbnail(digest, size), "image/webp")
    except UnreadableError as error:  # A table is stored like an image, but never served.
        raise NotFound from error
    except OSError as error:
        if not is_full(error):
            raise
        response = Response(thumbnail(store.files.read(digest), SIDES[size]), mimetype="image/webp")
    response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response
