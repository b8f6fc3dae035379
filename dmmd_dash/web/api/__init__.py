"""The HTTP API under /api/v1, through which the dashboard too makes every change. All of it is the owner's."""

from typing import NoReturn

from apiflask import APIBlueprint
from flask import current_app, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import MethodNotAllowed, NotFound

from dmmd_dash.errors import NotFoundError
from dmmd_dash.web.api import comparisons, datasets, idempotency, jobs, links, monitors, results, tokens, uploads
from dmmd_dash.web.api.base import answer_errors_in_json
from dmmd_dash.web.urls import API

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]

blueprint = APIBlueprint("api", __name__, url_prefix=API)
for module in (uploads, datasets, comparisons, results, monitors, links, jobs, tokens):
    blueprint.register_blueprint(module.blueprint)
answer_errors_in_json(blueprint)
blueprint.before_request(idempotency.answer_as_before)
blueprint.after_request(idempotency.keep_answer)


@blueprint.route("/<path:path>", methods=_METHODS)
def no_such_route(path: str) -> NoReturn:
    """Answer in JSON too, where Dash would send its page."""
    routes = current_app.url_map.bind("")
    if allowed := [own for own in _METHODS if routes.match(request.path, own)[0] != request.endpoint]:
        raise MethodNotAllowed(allowed, f"{API}/{path} takes {', '.join(allowed)}, and not {request.method}.")
    raise NotFoundError(f"There is no route {request.method} {API}/{path}.")


@blueprint.app_errorhandler(NotFound)
def unroutable(error: NotFound) -> ResponseReturnValue:
    """Some paths match no route at all, such as one with a line break."""
    return ({"error": "There is no such route."}, 404) if request.path.startswith(API) else error
