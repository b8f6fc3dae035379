"""What all JSON routes share: checked bodies, and errors of one shape, {"error": "A sentence."}."""

import logging
from typing import TypeVar

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from dmmd_dash.errors import InputError, NotFoundError
from dmmd_dash.services.records import is_full

log = logging.getLogger(__name__)

NO_CONTENT = "", 204


class Body(BaseModel, extra="forbid"):
    """The JSON body of a request."""


Model = TypeVar("Model", bound=BaseModel)


def body(model: type[Model]) -> Model:
    try:
        return model.model_validate_json(request.get_data() or b"{}")
    except ValidationError as error:
        first = error.errors()[0]
        place = f"“{'.'.join(map(str, first['loc']))}” in the request" if first["loc"] else "The request"
        raise InputError(f"{place} is not valid: {first['msg']}.") from error


def explain(error: Exception) -> tuple[str, int]:
    """Return what to tell the user of an error, and its HTTP status. An unexpected one is logged."""
    if isinstance(error, InputError):
        return str(error), 404 if isinstance(error, NotFoundError) else 400
    if isinstance(error, HTTPException):
        return str(error.description), error.code or 500
    if is_full(error):
        return "The server’s disk is full. Nothing is lost: delete something or make room, and try again.", 507
    log.error("A request failed", exc_info=error)
    return "Something went wrong. Try again; the server’s log has the details.", 500


def answer_errors_in_json(blueprint: Blueprint) -> None:
    @blueprint.errorhandler(Exception)
    def answer(error: Exception) -> ResponseReturnValue:
        message, status = explain(error)
        return {"error": message}, status
