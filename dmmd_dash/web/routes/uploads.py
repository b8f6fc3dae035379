"""The released routes for files, which scripts may call. The dashboard uses those of the API."""

import json
from collections.abc import Iterator

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue

from dmmd_dash.web import access
from dmmd_dash.web.api import comparisons, uploads
from dmmd_dash.web.api.base import answer_errors_in_json, explain

blueprint = Blueprint("uploads", __name__)
answer_errors_in_json(blueprint)

blueprint.post("/uploads")(uploads.begin)
blueprint.post("/uploads/<upload>/files")(uploads.add_files)
blueprint.post("/uploads/<upload>/archive")(uploads.add_to_archive)
blueprint.post("/c/<id_>/predictions")(comparisons.attach_predictions)

# These do the import job's three steps within a request, with no worker.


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
