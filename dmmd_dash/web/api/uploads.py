"""Taking files: all in one request, or as an upload that comes in parts and can be resumed."""

import io
import json
from itertools import chain
from typing import Annotated

from apiflask import APIBlueprint
from flask import g, request
from pydantic import Field

from dmmd_dash.data.files import TOO_LARGE, File
from dmmd_dash.errors import InputError
from dmmd_dash.web import access
from dmmd_dash.web.api.base import Answer, Body, Json, raw_body

blueprint = APIBlueprint("uploads", __name__, url_prefix="/uploads")

_UNSENT = {"large": TOO_LARGE, "unreadable": "the browser could not read it"}


class Resuming(Body, extra="ignore"):
    fingerprint: str = ""
    """An unfinished upload that was begun with the same text is taken up again."""


class Piece(Body, extra="ignore"):
    name: str
    offset: Annotated[int, Field(ge=0)] = 0


class Upload(Answer):
    id: str
    received: list[str]
    """The paths that it has."""


class Received(Answer):
    received: int


class Appended(Answer):
    size: int
    """How much of the archive is here, and so where the next piece begins."""


def form_with_files(*required: str, **fields: str) -> Json:
    """Describe a form that has `files`, and some text fields with their descriptions."""
    properties: Json = {name: {"type": "string", "description": text} for name, text in fields.items()}
    properties["files"] = {"type": "array", "items": {"type": "string", "format": "binary"}}
    return raw_body("multipart/form-data", {"type": "object", "properties": properties, "required": list(required)})


def received_form() -> tuple[str, list[str]]:
    """Keep a form's files as an upload. Returns its id, and the archives among them."""
    if not (files := [(file.filename, file.stream) for _, file in request.files.items(multi=True) if file.filename]):
        raise InputError("Send the files as a form, as curl does with -F files=@week.zip.")
    return access.owner().imports.receive(files)


@blueprint.post("")
@blueprint.input(Resuming, "query", "asked")
@blueprint.output(Upload)
def begin(asked: Resuming) -> Json:
    """Begin an upload that comes in parts."""
    upload, received = access.owner().imports.begin(asked.fingerprint)
    return {"id": upload, "received": received}


@blueprint.post("/<upload>/files")
@blueprint.doc(extensions=form_with_files("paths", paths="A JSON list with the path of each of the files"))
@blueprint.output(Received)
def add_files(upload: str) -> Json:
    """Add some files."""
    try:
        sent = list(zip(map(str, json.loads(request.form["paths"])), request.files.getlist("files"), strict=True))
        reasons = json.loads(request.form.get("unsent", "{}"))  # The browser says why other paths did not come.
        unsent = [File.unreadable(path, _UNSENT[reason]) for path, reason in reasons.items()]
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError("A batch needs a list of paths, one for each file.") from error
    access.owner().imports.add_files(upload, chain((File.of_bytes(path, file.read()) for path, file in sent), unsent))
    return {"received": len(sent) + len(unsent)}


@blueprint.post("/<upload>/archive")
@blueprint.doc(extensions=raw_body("application/octet-stream"))
@blueprint.input(Piece, "query", "asked")
@blueprint.output(Appended)
def add_to_archive(upload: str, asked: Piece) -> Json:
    """Add the next piece of an archive or a large table."""
    piece = io.BytesIO(request.get_data()) if "idempotency_key" in g else request.stream  # A key has read it already.
    return {"size": access.owner().imports.add_to_archive(upload, asked.name, asked.offset, piece)}
