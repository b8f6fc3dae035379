"""What all routes share: checked bodies, pages, and errors of one shape, {"error": "A sentence."}."""

import logging
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from apiflask import HTTPError
from flask import Blueprint, Request, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field
from werkzeug.exceptions import HTTPException

from dmmd_dash import config
from dmmd_dash.errors import ConflictError, InputError, NotFoundError
from dmmd_dash.services.records import is_full
from dmmd_dash.web import urls

log = logging.getLogger(__name__)

Entry = TypeVar("Entry")
Json = dict[str, Any]
_STATUSES = {NotFoundError: 404, ConflictError: 409}


class ApiRequest(Request):
    def on_json_loading_failed(self, e: ValueError | None) -> Any:
        """An empty body asks for all the defaults."""
        if e is None or not self.path.startswith(urls.API):
            return super().on_json_loading_failed(e)
        if self.get_data():
            raise InputError(f"The request is not valid JSON: {e}.")
        return {}


class Body(BaseModel, extra="forbid", str_max_length=10_000, use_attribute_docstrings=True):
    pass


class Answer(BaseModel, from_attributes=True, use_attribute_docstrings=True):
    pass


class Paging(Body):
    limit: Annotated[int, Field(ge=1, le=config.PAGE_SIZE)] = 100
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0

    def page(self, read: Callable[[int, int], Sequence[Entry]], show: Callable[[Entry], Any] = lambda own: own) -> Json:
        """Make a page from a function that takes a count and an offset."""
        found = read(self.limit + 1, self.offset)
        onward = urls.with_query(urls.at(request.path), limit=self.limit, offset=self.offset + self.limit)
        return {"items": list(map(show, found[: self.limit])), "next": onward if len(found) > self.limit else None}


class Page(Answer, Generic[Entry]):
    items: list[Entry]
    next: str | None
    """The address of the next page, if there is one."""


def raw_body(media_type: str, schema: Json | None = None) -> Json:
    """Describe, for `doc(extensions=…)`, a body that the route reads by itself."""
    return {
        "requestBody": {
            "required": True,
            "content": {media_type: {"schema": schema or {"type": "string", "format": "binary"}}},
        }
    }


def explain(error: Exception) -> tuple[str, int]:
    """Return what to tell the user of an error, and its HTTP status. An unexpected one is logged."""
    if isinstance(error, InputError):
        return str(error), _STATUSES.get(type(error), 400)
    if isinstance(error, HTTPError) and isinstance(error.detail, dict):
        place, (problem, *_) = next(entry for fields in error.detail.values() for entry in fields.items())
        return f"{'The request' if place == '_schema' else f'“{place}” in the request'} is not valid: {problem}.", 400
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
        headers = error.get_headers() if isinstance(error, HTTPException) else []
        return {"error": message}, status, [header for header in headers if header[0] != "Content-Type"]
