"""The routes that assets/upload.js talks to."""

import json
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import OperationalError

from dmmd_dash import config
from dmmd_dash.data.archives import TOO_LARGE, Entry, archive_stem, members, named_like_archive
from dmmd_dash.data.folders import content_of, walk
from dmmd_dash.data.paths import printable
from dmmd_dash.data.tables.files import read_table
from dmmd_dash.errors import InputError
from dmmd_dash.jobs.launch import Launcher
from dmmd_dash.store.catalogue import is_full
from dmmd_dash.web import access, urls
from dmmd_dash.web.replies import DISK_FULL

blueprint = Blueprint("uploads", __name__)

_UNSENT = {"large": TOO_LARGE, "unreadable": "the browser could not read it"}


@blueprint.post("/uploads")
def begin() -> ResponseReturnValue:
    uploads = access.owner_store().uploads
    id_ = uploads.begin(request.args.get("fingerprint", ""))
    return {"id": id_, "received": uploads.received(id_)}


@blueprint.post("/uploads/<upload>/files")
def add_files(upload: str) -> ResponseReturnValue:
    """`paths` names the `files`, in order; `unsent` maps the paths of others to why they did not come."""
    try:
        sent = list(zip(map(str, json.loads(request.form["paths"])), request.files.getlist("files"), strict=True))
        unsent = [(path, _UNSENT[why]) for path, why in json.loads(request.form.get("unsent", "{}")).items()]
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError("A batch needs a list of paths, one for each file.") from error
    access.owner_store().uploads.add(upload, chain(((path, file.read()) for path, file in sent), unsent))
    return {"received": len(sent) + len(unsent)}


@blueprint.post("/uploads/<upload>/archive")
def add_to_archive(upload: str) -> ResponseReturnValue:
    name, offset = request.args["name"], request.args.get("offset", 0, int)
    return {"size": access.owner_store().uploads.append(upload, name, offset, request.stream)}


@blueprint.post("/uploads/<upload>/unpack")
def unpack(upload: str) -> Response:
    return _reporting(access.owner_store().uploads.unpacking(upload, request.args["name"]))


@blueprint.post("/uploads/<upload>/import")
def import_from_server(upload: str) -> Response:
    roots = access.policy().import_roots
    location = Path(os.path.realpath(request.args["path"].replace("\0", "")))
    # One answer for what is forbidden and what is absent, so that neither gives the other away.
    if not _allowed(location, roots) or not os.path.exists(location):  # noqa: PTH110  It never raises.
        raise InputError(f"There is no such folder or file under {' or '.join(map(str, roots)) or 'an allowed root'}.")
    return _reporting(access.owner_store().uploads.adding(upload, _entries(location, roots)))


@blueprint.post("/uploads/<upload>/finish")
def finish(upload: str) -> ResponseReturnValue:
    return {"datasets": access.owner_store().uploads.finish(upload)}


@blueprint.post("/c/<id_>/predictions")
def attach_predictions(id_: str) -> ResponseReturnValue:
    visit, name = access.visit(urls.comparison(id_)).finished(), printable(request.args.get("name") or "predictions")
    if (request.content_length or 0) > config.BYTES_PER_FILE:
        raise InputError(f"{name} is {TOO_LARGE}.")
    models = Launcher(visit.store).attach_predictions(id_, read_table(name, request.get_data()))
    latest = next(i for i, each in visit.scene.models.items() if (each.name, each.trained_on) == (models[0].name, None))
    return {"model": latest}


@blueprint.errorhandler(InputError)
def bad_input(error: InputError) -> ResponseReturnValue:
    return {"error": str(error)}, 400


@blueprint.errorhandler(OSError)
@blueprint.errorhandler(OperationalError)
def no_room(error: Exception) -> ResponseReturnValue:
    if not is_full(error):
        raise error
    return {"error": DISK_FULL}, 507


def _allowed(location: Path, roots: tuple[Path, ...]) -> bool:
    return any(map(Path(os.path.realpath(location)).is_relative_to, roots))


def _entries(location: Path, roots: tuple[Path, ...]) -> Iterator[Entry]:
    if location.is_dir():
        for path, file in walk(location, f"{location.name}/", may_enter=lambda folder: _allowed(folder, roots)):
            yield path, content_of(file) if _allowed(file, roots) else "a link that leads outside the allowed folders"
    elif named_like_archive(location.name):
        yield from ((f"{archive_stem(location.name)}/{path}", each) for path, each in members(location, location.name))
    else:
        yield location.name, content_of(location)


def _reporting(counts: Iterator[int]) -> Response:
    """Long work answers line by line, which shows progress and keeps proxies from giving up."""

    def lines() -> Iterator[str]:
        try:
            yield from (json.dumps({"files": count}) + "\n" for count in counts)
            yield json.dumps({"done": True}) + "\n"
        except InputError as error:
            yield json.dumps({"error": str(error)}) + "\n"
        except (OSError, OperationalError) as error:
            if not is_full(error):
                raise
            yield json.dumps({"error": DISK_FULL}) + "\n"

    return Response(lines(), mimetype="application/x-ndjson", headers={"X-Accel-Buffering": "no"})
