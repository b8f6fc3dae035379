"""Starting, listing, changing and deleting comparisons, and asking for tasks on them."""

import logging
from typing import Any

from apiflask import APIBlueprint
from flask import request
from pydantic import Field, RootModel

from dmmd_dash import config
from dmmd_dash.analysis.settings import checked_settings
from dmmd_dash.data.files import TOO_LARGE, File
from dmmd_dash.data.paths import printable
from dmmd_dash.errors import InputError
from dmmd_dash.services.records import ComparisonRecord, State
from dmmd_dash.web import access, urls
from dmmd_dash.web.api.base import Answer, Body, Json, Page, Paging, raw_body
from dmmd_dash.web.api.jobs import Job, described
from dmmd_dash.web.cache import forget_views

log = logging.getLogger(__name__)
blueprint = APIBlueprint("comparisons", __name__, url_prefix="/comparisons")


class Start(Body):
    """Datasets, and those with a role, go by their ids. With `example`, the rest is not needed."""

    datasets: tuple[str, ...] = ()
    settings: Json = Field(default_factory=dict)
    """The keywords of `dmmd.compare`, such as encoder and alpha."""
    pool: str | None = None
    candidates: tuple[str, ...] = ()
    reference: str | None = None
    generated: tuple[str, ...] = ()
    example: str | None = None


class Extend(Body):
    datasets: list[str]


class Resize(Body):
    exemplars: int


class Derive(Body):
    job: str
    level: int = 0


class Retitle(Body):
    title: str


class Name(Body):
    name: str


class FileName(Body, extra="ignore"):
    name: str = ""
    """Its ending gives the format, and the rest names the model."""


class TaskParameters(RootModel[dict[str, Any]]):
    """They depend on the task."""


class Comparison(Answer):
    id: str
    title: str
    created: float
    url: str
    job: str | None
    state: State | None
    """That of its job."""


class Comparisons(Page[Comparison]):
    pass


class Attached(Answer):
    model: int | None
    """The number of the table's first model; null if it held only true labels."""


@blueprint.get("")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Comparisons)
def newest(paging: Paging) -> Json:
    """List the comparisons, newest first."""
    return paging.page(access.owner().comparisons.newest, _described)


@blueprint.post("")
@blueprint.input(Start, arg_name="asked")
@blueprint.output(Comparison, 202)
def start(asked: Start) -> Json:
    """Start a comparison."""
    workspace = access.owner()
    if asked.example is not None:
        return _by_id(workspace.comparisons.start_example(asked.example))
    datasets, settings = workspace.datasets.get(asked.datasets), checked_settings(asked.settings)
    return _by_id(
        workspace.comparisons.start(datasets, settings, asked.pool, asked.candidates, asked.reference, asked.generated)
    )


@blueprint.get("/<id_>")
@blueprint.output(Comparison)
def show(id_: str) -> Json:
    """See whether a comparison is finished."""
    return _by_id(id_)


@blueprint.post("/<id_>/extend")
@blueprint.input(Extend, arg_name="asked")
@blueprint.output(Comparison, 202)
def extend(id_: str, asked: Extend) -> Json:
    """Start a comparison with more datasets and the same exemplars."""
    workspace = access.owner()
    return _by_id(workspace.comparisons.extend(id_, workspace.datasets.get(asked.datasets)))


@blueprint.post("/<id_>/resize")
@blueprint.input(Resize, arg_name="asked")
@blueprint.output(Comparison, 202)
def resize(id_: str, asked: Resize) -> Json:
    """Start a comparison with another number of exemplars."""
    return _by_id(access.owner().comparisons.resize(id_, asked.exemplars))


@blueprint.post("/<id_>/derive")
@blueprint.input(Derive, arg_name="asked")
@blueprint.output(Comparison, 202)
def derive(id_: str, asked: Derive) -> Json:
    """Start a comparison by the kernel or the fair features that a job has learnt."""
    return _by_id(access.owner().comparisons.derive(id_, asked.job, asked.level))


@blueprint.post("/<id_>/retry")
@blueprint.output(Comparison, 202)
def retry(id_: str) -> Json:
    """Start again a comparison that failed or was cancelled."""
    access.owner().comparisons.retry(id_)
    return _by_id(id_)


@blueprint.post("/<id_>/tasks/<task>")
@blueprint.input(TaskParameters, arg_name="asked")
@blueprint.output(Job, 202)
def request_task(id_: str, task: str, asked: TaskParameters) -> Json:
    """Start a task, such as a further test."""
    return described(access.owner().tasks.request(id_, task, asked.root))


@blueprint.post("/<id_>/predictions")
@blueprint.doc(extensions=raw_body("application/octet-stream"))
@blueprint.input(FileName, "query", "asked")
@blueprint.output(Attached)
def attach_predictions(id_: str, asked: FileName) -> Json:
    """Attach a table of a model's predictions, or of true labels."""
    tasks, name = access.owner().tasks, printable(asked.name or "predictions")
    if (request.content_length or 0) > config.BYTES_PER_FILE:
        raise InputError(f"{name} is {TOO_LARGE}.")
    return {"model": tasks.attach_predictions(id_, File.of_bytes(name, request.get_data()))}


@blueprint.patch("/<id_>")
@blueprint.input(Retitle, arg_name="asked")
@blueprint.output({}, 204)
def retitle(id_: str, asked: Retitle) -> None:
    """Rename a comparison."""
    access.owner().comparisons.rename(id_, asked.title)


@blueprint.patch("/<id_>/exemplars/<int:number>")
@blueprint.input(Name, arg_name="asked")
@blueprint.output({}, 204)
def name_exemplar(id_: str, number: int, asked: Name) -> None:
    """Name an exemplar."""
    access.owner().comparisons.name_exemplar(id_, number, asked.name)


@blueprint.delete("/<id_>/models/<int:number>")
@blueprint.output({}, 204)
def remove_model(id_: str, number: int) -> None:
    """Remove a model's predictions."""
    access.owner().tasks.remove_model(id_, number)


@blueprint.delete("/<id_>")
@blueprint.output({}, 204)
def delete(id_: str) -> None:
    """Delete a comparison."""
    access.owner().comparisons.delete(id_)
    forget_views()
    log.info("Comparison %r deleted", id_)


def _by_id(id_: str) -> Json:
    return _described(access.owner().comparisons.record(id_))


def _described(record: ComparisonRecord) -> Json:
    job = access.owner().comparisons.job(record.id)
    return vars(record) | {"url": urls.comparison(record.id), "job": job and job.id, "state": job and job.state}
