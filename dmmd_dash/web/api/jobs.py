"""Watching and cancelling jobs, and reading what they made."""

import json
from typing import Any

import numpy as np
from flask import Blueprint, Response
from flask.typing import ResponseReturnValue

from dmmd_dash.services.records import Job
from dmmd_dash.web import access
from dmmd_dash.web.api.base import NO_CONTENT

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs/<job>")


def described(job: Job) -> dict[str, Any]:
    workspace = access.owner()
    return {
        "id": job.id,
        "task": job.task,
        "comparison": job.comparison_id,
        "state": job.state,
        "stage": job.stage,
        "fraction": job.fraction,
        "seconds_left": job.seconds_left,
        "error": job.error,
        "no_worker": workspace.jobs.is_stranded(job),
        "datasets": workspace.imports.datasets_of(job) if job.state == "done" else [],
    }


@blueprint.get("")
def show(job: str) -> ResponseReturnValue:
    return described(access.owner().jobs.get(job))


@blueprint.get("/artifact")
def artifact(job: str) -> ResponseReturnValue:
    workspace = access.owner()
    content = workspace.tasks.dumped_artifact(workspace.jobs.get(job))
    return Response(json.dumps(content, default=_listed), mimetype="application/json")


@blueprint.post("/cancel")
def cancel(job: str) -> ResponseReturnValue:
    access.owner().jobs.cancel(job)
    return NO_CONTENT


def _listed(array: np.ndarray) -> Any:
    """Turn an array into lists, with null where JSON has no number."""
    return np.ma.masked_invalid(array).tolist() if array.dtype.kind == "f" else array.tolist()
