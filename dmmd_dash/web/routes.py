"""The plain Flask routes: health, login, uploads and images."""

import json
import re
from pathlib import Path
from typing import IO

from flask import Blueprint, Response, redirect, request, send_file, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from dmmd_dash.errors import InputError
from dmmd_dash.ingest.folders import TOO_LARGE
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import render

blueprint = Blueprint("routes", __name__)

_IMAGE = "/images/<digest>/<any(small,large):size>.webp"
_UNSENT = {"large": TOO_LARGE, "unreadable": "the browser could not read it"}


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    return {"status": "ok"}


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    tried = request.method == "POST"
    if access.policy().password is None or (tried and access.log_in(request.form.get("password", ""))):
        then = request.args.get("next", "")
        return redirect(then if re.fullmatch(r"/\w[!-~]*", then) else urls.HOME)  # Never to another site.
    return render("login.html", wrong=tried), 401 if tried else 200


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    session.clear()
    return redirect(urls.HOME)


@blueprint.post("/uploads")
def begin_upload() -> ResponseReturnValue:
    return {"id": access.owner_store().uploads.begin()}


@blueprint.post("/uploads/<upload>/files")
def add_files(upload: str) -> ResponseReturnValue:
    """`paths` names the `files`, in order; `unsent` maps the paths of others to why they did not come."""
    try:
        files: list[tuple[str, IO[bytes] | str]] = [
            (str(path), file.stream)
            for path, file in zip(json.loads(request.form["paths"]), request.files.getlist("files"), strict=True)
        ]
        files += [(path, _UNSENT[why]) for path, why in json.loads(request.form.get("unsent", "{}")).items()]
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError("A batch needs a list of paths, one for each file.") from error
    access.owner_store().uploads.add(upload, files)
    return {"received": len(files)}


@blueprint.post("/uploads/<upload>/finish")
def finish_upload(upload: str) -> ResponseReturnValue:
    return {"datasets": access.owner_store().uploads.finish(upload)}


@blueprint.get("/<any(c,s):kind>/<key>" + _IMAGE)
def comparison_image(kind: str, key: str, digest: str, size: str) -> Response:
    visit = access.visit(f"/{kind}/{key}")
    if not visit.store.comparisons.holds(visit.comparison.id, digest):
        raise NotFound
    return _image(visit.store.files.thumbnail(digest, size))


@blueprint.get("/d/<dataset>" + _IMAGE)
def dataset_image(dataset: str, digest: str, size: str) -> Response:
    store = access.owner_store()
    if not store.datasets.holds(dataset, digest):
        raise NotFound
    return _image(store.files.thumbnail(digest, size))


@blueprint.errorhandler(InputError)
def bad_input(error: InputError) -> ResponseReturnValue:
    return {"error": str(error)}, 400


def _image(path: Path) -> Response:
    response = send_file(path, "image/webp")
    response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response
