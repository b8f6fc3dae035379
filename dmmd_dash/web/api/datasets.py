"""Importing, renaming, merging and deleting datasets."""

import logging

from flask import Blueprint
from flask.typing import ResponseReturnValue

from dmmd_dash.web import access
from dmmd_dash.web.api.base import NO_CONTENT, Body, body
from dmmd_dash.web.api.jobs import described

log = logging.getLogger(__name__)
blueprint = Blueprint("datasets", __name__, url_prefix="/datasets")


class Import(Body):
    upload: str | None = None
    """An upload whose files have all been sent, and the names of the archives among them."""
    archives: tuple[str, ...] = ()
    path: str | None = None
    """A folder or file on the server."""


class Rename(Body):
    name: str


class Merge(Body):
    groups: list[list[str]]
    """Each becomes one dataset."""
    replace: bool = False
    """Whether the parts go, unless a comparison has used them."""


@blueprint.post("")
def start_import() -> ResponseReturnValue:
    asked = body(Import)
    return described(access.owner().imports.start(asked.upload, asked.archives, asked.path)), 202


@blueprint.patch("/<dataset>")
def rename(dataset: str) -> ResponseReturnValue:
    access.owner().datasets.rename(dataset, body(Rename).name)
    return NO_CONTENT


@blueprint.post("/merge")
def merge() -> ResponseReturnValue:
    """Answer with the dataset that each part has become."""
    datasets, merged = access.owner().datasets, dict[str, str]()
    for parts in (asked := body(Merge)).groups:
        merged |= dict.fromkeys(parts, datasets.merge(parts, replace=asked.replace))
    return {"merged": merged}


@blueprint.delete("/<dataset>")
def delete(dataset: str) -> ResponseReturnValue:
    access.owner().datasets.delete(dataset)
    log.info("Dataset %r deleted", dataset)
    return NO_CONTENT
