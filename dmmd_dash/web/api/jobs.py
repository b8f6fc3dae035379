"""Watching and cancelling jobs, and reading what they made."""

import json
from typing import Any

import numpy as np
from apiflask import APIBlueprint
from flask import Response
from pydantic import RootModel

from dmmd_dash.services import records
from dmmd_dash.web import access
from dmmd_dash.web.api.base import Answer, Json, Page, Paging

blueprint = APIBlueprint("jobs", __name__, url_prefix="/jobs")


class Job(Answer):
    id: str
    task: str
    comparison: str | None
    monitor: str | None
    state: records.State
    stage: str
    fraction: float
    seconds_left: float | None
    error: str | None
    no_worker: bool
    """Whether it waits in vain, since no worker is running."""
    datasets: list[str]
    """Those that an import has made."""
    batch: int | None = None
    """The number of the batch that it has added to a monitor."""
    is_new: bool | None = None
    """False if that batch had been added before."""


class Jobs(Page[Job]):
    pass


class Artifact(RootModel[Any]):
    """Its keys depend on the task."""


def described(job: records.Job) -> Json:
    workspace = access.owner()
    return (vars(job) | (job.outcome or {})) | {
        "comparison": job.comparison_id,
        "monitor": job.monitor_id,
        "no_worker": workspace.jobs.is_stranded(job),
        "datasets": workspace.imports.datasets_of(job) if job.state == "done" else [],
    }


@blueprint.get("")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Jobs)
def newest(paging: Paging) -> Json:
    """List the jobs, newest first."""
    return paging.page(access.owner().jobs.newest, described)


@blueprint.get("/<job>")
@blueprint.output(Job)
def show(job: str) -> Json:
    """See how far a job is. Ask again while its state is “queued” or “running”."""
    return described(access.owner().jobs.get(job))


@blueprint.get("/<job>/artifact")
@blueprint.output(Artifact)
def artifact(job: str) -> Response:
    """Read what a task has made."""
    workspace = access.owner()
    content = workspace.tasks.dumped_artifact(workspace.jobs.get(job))
    return Response(json.dumps(content, default=_listed), mimetype="application/json")


@blueprint.post("/<job>/cancel")
@blueprint.output({}, 204)
def cancel(job: str) -> None:
    """Cancel a job, unless it has ended."""
    access.owner().jobs.cancel(job)


def _listed(array: np.ndarray) -> Any:
    """Turn an array into lists, with null where JSON has no number."""
    return np.ma.masked_invalid(array).tolist() if array.dtype.kind == "f" else array.tolist()
