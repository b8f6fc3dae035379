"""Starting, changing and deleting comparisons, and asking for tasks on them."""

import logging
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field, RootModel

from dmmd_dash.analysis.settings import checked_settings
from dmmd_dash.web import access, urls
from dmmd_dash.web.api.base import NO_CONTENT, Body, body
from dmmd_dash.web.api.jobs import described
from dmmd_dash.web.cache import forget_views

log = logging.getLogger(__name__)
blueprint = Blueprint("comparisons", __name__, url_prefix="/comparisons")


class Start(Body):
    """Datasets, and those with a role, go by their ids. With `example`, the rest is not needed."""

    datasets: tuple[str, ...] = ()
    settings: dict[str, Any] = Field(default_factory=dict)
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


@blueprint.post("")
def start() -> ResponseReturnValue:
    workspace, asked = access.owner(), body(Start)
    if asked.example is not None:
        return _started(workspace.comparisons.start_example(asked.example))
    datasets, settings = workspace.datasets.get(asked.datasets), checked_settings(asked.settings)
    return _started(
        workspace.comparisons.start(datasets, settings, asked.pool, asked.candidates, asked.reference, asked.generated)
    )


@blueprint.post("/<id_>/extend")
def extend(id_: str) -> ResponseReturnValue:
    workspace = access.owner()
    return _started(workspace.comparisons.extend(id_, workspace.datasets.get(body(Extend).datasets)))


@blueprint.post("/<id_>/resize")
def resize(id_: str) -> ResponseReturnValue:
    return _started(access.owner().comparisons.resize(id_, body(Resize).exemplars))


@blueprint.post("/<id_>/derive")
def derive(id_: str) -> ResponseReturnValue:
    asked = body(Derive)
    return _started(access.owner().comparisons.derive(id_, asked.job, asked.level))


@blueprint.post("/<id_>/retry")
def retry(id_: str) -> ResponseReturnValue:
    access.owner().comparisons.retry(id_)
    return _started(id_)


@blueprint.post("/<id_>/tasks/<task>")
def request_task(id_: str, task: str) -> ResponseReturnValue:
    """The body holds the task's parameters."""
    return described(access.owner().tasks.request(id_, task, body(RootModel[dict[str, Any]]).root)), 202


@blueprint.patch("/<id_>")
def retitle(id_: str) -> ResponseReturnValue:
    access.owner().comparisons.rename(id_, body(Retitle).title)
    return NO_CONTENT


@blueprint.patch("/<id_>/exemplars/<int:number>")
def name_exemplar(id_: str, number: int) -> ResponseReturnValue:
    access.owner().comparisons.name_exemplar(id_, number, body(Name).name)
    return NO_CONTENT


@blueprint.delete("/<id_>/models/<int:number>")
def remove_model(id_: str, number: int) -> ResponseReturnValue:
    access.owner().tasks.remove_model(id_, number)
    return NO_CONTENT


@blueprint.delete("/<id_>")
def delete(id_: str) -> ResponseReturnValue:
    access.owner().comparisons.delete(id_)
    forget_views()
    log.info("Comparison %r deleted", id_)
    return NO_CONTENT


def _started(id_: str) -> ResponseReturnValue:
    workspace = access.owner()
    job = workspace.comparisons.job(id_)
    return {"id": id_, "url": urls.comparison(id_), "job": job and job.id}, 202
