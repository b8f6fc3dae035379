"""The routes that take files. assets/upload.js sends them here, and then starts the import as a job."""

import json
from collections.abc import Iterator
from itertools import chain

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue

from dmmd_dash import config
from dmmd_dash.data.files import TOO_LARGE, File
from dmmd_dash.data.paths import printable
from dmmd_dash.errors import InputError
from dmmd_dash.web import access
from dmmd_dash.web.api.base import answer_errors_in_json, explain

blueprint = Blueprint("uploads", __name__)
answer_errors_in_json(blueprint)

_UNSENT = {"large": TOO_LARGE, "unreadable": "the browser could not read it"}


@blueprint.post("/uploads")
def begin() -> ResponseReturnValue:
    upload, received = access.owner().imports.begin(request.args.get("fingerprint", ""))
    return {"id": upload, "received": received}


@blueprint.post("/uploads/<upload>/files")
def add_files(upload: str) -> ResponseReturnValue:
    """Receive a batch. `paths` names the `files`, in order; `unsent` maps other paths to why they did not come."""
    try:
        sent = list(zip(map(str, json.loads(request.form["paths"])), request.files.getlist("files"), strict=True))
        reasons = json.loads(request.form.get("unsent", "{}"))
        unsent = [File.unreadable(path, _UNSENT[reason]) for path, reason in reasons.items()]
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError("A batch needs a list of paths, one for each file.") from error
    access.owner().imports.add_files(upload, chain((File.of_bytes(path, file.read()) for path, file in sent), unsent))
    return {"received": len(sent) + len(unsent)}


@blueprint.post("/uploads/<upload>/archive")
def add_to_archive(upload: str) -> ResponseReturnValue:
    name, offset = request.args["name"], request.args.get("offset", 0, int)
    return {"size": access.owner().imports.add_to_archive(upload, name, offset, request.stream)}


@blueprint.post("/c/<id_>/predictions")
def attach_predictions(id_: str) -> ResponseReturnValue:
    tasks, name = access.owner().tasks, printable(request.args.get("name") or "predictions")
    if (request.content_length or 0) > config.BYTES_PER_FILE:
        raise InputError(f"{name} is {TOO_LARGE}.")
    model = tasks.attach_predictions(id_, File.of_bytes(name, request.get_data()))
    return {"notice": "The labels were added."} if model is None else {"model": model}


# Released routes that scripts may call. They do the import job's three steps within a request, with no worker.


@blueprint.post("/uploads/<upload>/unpack")
def unpack(upload: str) -> Response:
    return _reporting(access.owner().imports.apart("unpack", upload, request.args["name"]))


@blueprint.post("/uploads/<upload>/import")
def import_from_server(upload: str) -> Response:
    return _reporting(access.owner().imports.apart("copy_from_server", upload, request.args["path"]))


@blueprint.post("/uploads/<upload>/finish")
def finish(upload: str) -> ResponseReturnValue:
    return {"datasets": list(access.owner().imports.apart("finish", upload))}


def _reporting(counts: Iterator[int]) -> Response:
    """Answer line by line, which shows progress and keeps proxies from giving up."""

    def lines() -> Iterator[str]:
        try:
            yield from (json.dumps({"files": count}) + "\n" for count in counts)
            yield json.dumps({"done": True}) + "\n"
        except Exception as error:  # The status has been sent already.
            yield json.dumps({"error": explain(error)[0]}) + "\n"

    return Response(lines(), mimetype="application/x-ndjson", headers={"X-Accel-Buffering": "no"})
