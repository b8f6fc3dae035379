"""Whether the database answers, and a worker is alive."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dmmd_dash.web import access

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    if (workers := access.workers_alive()) is None:
        return {"status": "no database", "workers": 0}, 503
    # A server without a worker still shows results, so only whoever asks about that hears of it as an error.
    code = 503 if "worker" in request.args and not workers else 200
    return {"status": "ok" if workers else "no worker", "workers": workers}, code
