"""The JSON routes under /api/v1, through which the dashboard makes every change. All are the owner's."""

from typing import NoReturn

from flask import Blueprint, request

from dmmd_dash.errors import NotFoundError
from dmmd_dash.web.api import comparisons, datasets, jobs, links
from dmmd_dash.web.api.base import answer_errors_in_json
from dmmd_dash.web.urls import API

blueprint = Blueprint("api", __name__, url_prefix=API)
for module in (comparisons, datasets, jobs, links):
    blueprint.register_blueprint(module.blueprint)
answer_errors_in_json(blueprint)


@blueprint.route("/<path:path>", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def no_such_route(path: str) -> NoReturn:
    """Answer in JSON too, where Dash would send its page."""
    raise NotFoundError(f"There is no route {request.method} {API}/{path}.")
