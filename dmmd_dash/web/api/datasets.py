"""Importing, listing, renaming, merging and deleting datasets."""

import logging

from apiflask import APIBlueprint

from dmmd_dash.services.records import StoredDataset
from dmmd_dash.web import access
from dmmd_dash.web.api.base import Answer, Body, Json, Page, Paging
from dmmd_dash.web.api.jobs import Job, described
from dmmd_dash.web.api.uploads import form_with_files, received_form

log = logging.getLogger(__name__)
blueprint = APIBlueprint("datasets", __name__, url_prefix="/datasets")


class Import(Body):
    upload: str | None = None
    """An upload whose files have all been sent."""
    archives: tuple[str, ...] = ()
    """The names of those that came in pieces."""
    path: str | None = None
    """A folder or file on the server, under DMMD_IMPORT_ROOTS."""


class Rename(Body):
    name: str


class Merge(Body):
    groups: list[list[str]]
    """Each becomes one dataset."""
    replace: bool = False
    """Whether the parts go, unless a comparison has used them."""


class Dataset(Answer):
    id: str
    name: str
    created: float
    is_table: bool
    size: int
    """Its images; 1 for a table."""
    skipped: int


class Datasets(Page[Dataset]):
    pass


class Merged(Answer):
    merged: dict[str, str]
    """The dataset that each part has become."""


@blueprint.get("")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Datasets)
def newest(paging: Paging) -> Json:
    """List the datasets, newest first."""
    return paging.page(access.owner().datasets.newest)


@blueprint.post("")
@blueprint.input(Import, arg_name="asked")
@blueprint.output(Job, 202)
def start_import(asked: Import) -> Json:
    """Make datasets of an upload, or of a path on the server. The finished job lists them."""
    return described(access.owner().imports.start(asked.upload, asked.archives, asked.path))


@blueprint.post("/upload")
@blueprint.doc(extensions=form_with_files("files"))
@blueprint.output(Job, 202)
def upload() -> Json:
    """Send archives, tables or images in one request, and make datasets of them."""
    return described(access.owner().imports.start(*received_form()))


@blueprint.post("/merge")
@blueprint.input(Merge, arg_name="asked")
@blueprint.output(Merged)
def merge(asked: Merge) -> Json:
    """Make one dataset of sub-folders that were taken for several."""
    datasets, merged = access.owner().datasets, dict[str, str]()
    for parts in asked.groups:
        merged |= dict.fromkeys(parts, datasets.merge(parts, replace=asked.replace))
    return {"merged": merged}


@blueprint.get("/<dataset>")
@blueprint.output(Dataset)
def show(dataset: str) -> StoredDataset:
    """Read one dataset."""
    return access.owner().datasets.get([dataset])[0]


@blueprint.patch("/<dataset>")
@blueprint.input(Rename, arg_name="asked")
@blueprint.output({}, 204)
def rename(dataset: str, asked: Rename) -> None:
    """Rename a dataset."""
    access.owner().datasets.rename(dataset, asked.name)


@blueprint.delete("/<dataset>")
@blueprint.output({}, 204)
def delete(dataset: str) -> None:
    """Delete a dataset. Comparisons and monitors that were made from it keep working."""
    access.owner().datasets.delete(dataset)
    log.info("Dataset %r deleted", dataset)
