"""Making monitors, adding batches, and acting on what they find. A monitor goes by its id or its name."""

import logging

from apiflask import APIBlueprint
from flask import request
from pydantic import Field

from dmmd_dash.analysis.monitoring.records import Count, Excuse
from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.analysis.settings import checked_settings
from dmmd_dash.errors import ConflictError, InputError
from dmmd_dash.services import records
from dmmd_dash.services.monitors import Origin
from dmmd_dash.web import access, urls
from dmmd_dash.web.api.base import Answer, Body, Json, Page, Paging
from dmmd_dash.web.api.datasets import Import
from dmmd_dash.web.api.jobs import Job, described
from dmmd_dash.web.api.results import Finding
from dmmd_dash.web.api.uploads import form_with_files, received_form
from dmmd_dash.web.cache import forget_views

log = logging.getLogger(__name__)
blueprint = APIBlueprint("monitors", __name__, url_prefix="/monitors")


class NewMonitor(Body):
    """Give `datasets`, a `comparison` or an `example`."""

    name: str = ""
    datasets: tuple[str, ...] = ()
    """Together they are the reference."""
    settings: Json = Field(default_factory=dict)
    """With `datasets`: the keywords of `dmmd.compare`, such as encoder and alpha."""
    comparison: str | None = None
    """Its settings are kept. One of its datasets is the reference, and the others are the first batches."""
    reference: str | None = None
    """The name of that one."""
    example: str | None = None
    horizon: int = Rules.horizon
    min_share: float = Rules.min_share
    notify: str | None = None
    """Where alerts go: a webhook, or any URL of Apprise. It is never shown again."""


class Changes(Body):
    name: str | None = None
    notify: str | None = None
    """Empty for no alerts."""


class NewBatch(Import):
    """Give an `upload`, a `path` or `datasets`."""

    datasets: tuple[str, ...] = ()
    name: str | None = None


class Decision(Body):
    name: str | None = None
    accepted: bool | None = None
    """Whether it is the new normal, and raises no alarm from now on."""


class Promotion(Body):
    batches: tuple[int, ...] = ()
    keep_reference: bool = False
    """Whether the present reference is part of the new one."""


class Listed(Answer):
    id: str
    name: str
    url: str


class Monitors(Page[Listed]):
    pass


class Started(Listed):
    job: str


class Version(Answer):
    number: int
    made_of: list[str]
    comparison: str


class Followed(Answer):
    number: int
    name: str
    accepted: bool
    course: str
    counts: dict[str, Count]
    """By batch: so many items, of so many."""


class BatchSummary(Answer):
    number: int
    name: str
    size: int
    alarm: bool
    p_value: float
    slow: bool
    """Whether the alarm came from pooling the last batches."""
    pooled: list[str]
    skipped: int
    reference: int
    comparison: str


class Monitor(Listed):
    alpha: float
    horizon: int
    min_share: float
    notifies: bool
    unsent: list[str]
    """The batches whose alerts have not been delivered."""
    references: list[Version]
    followed: list[Followed]
    batches: list[BatchSummary]


class Sighting(Finding):
    followed: int
    excuse: Excuse | None
    slow: bool


class Batch(BatchSummary):
    findings: list[Sighting]


class Batches(Page[Batch]):
    pass


@blueprint.get("")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Monitors)
def newest(paging: Paging) -> Json:
    """List the monitors, newest first."""
    return paging.page(access.owner().monitors.newest, _listed)


@blueprint.post("")
@blueprint.input(NewMonitor, arg_name="asked")
@blueprint.output(Started, 202)
def create(asked: NewMonitor) -> Json:
    """Make a monitor."""
    monitors = (workspace := access.owner()).monitors
    if asked.example is not None:
        job = monitors.start_example(asked.example)
    elif asked.comparison is not None:
        if asked.datasets or asked.settings:
            raise InputError("A monitor that is made from a comparison takes its datasets and settings from there.")
        job = monitors.start_from_comparison(
            asked.name, asked.comparison, asked.reference, asked.horizon, asked.min_share, asked.notify
        )
    else:
        rules = Rules(checked_settings(asked.settings), asked.horizon, asked.min_share)
        job = monitors.start_from_datasets(asked.name, workspace.datasets.get(asked.datasets), rules, asked.notify)
    return _listed(monitors.get(str(job.monitor_id))) | {"job": job.id}


@blueprint.get("/<monitor>")
@blueprint.output(Monitor)
def show(monitor: str) -> Json:
    """Read a monitor, with each batch's verdict and the findings that it follows."""
    history = (monitors := access.owner().monitors).history(monitors.get(monitor))
    batches = [monitors.described(batch, with_items=False) for batch in history.batches]
    return _listed(history.monitor) | monitors.about(history) | {"batches": batches}


@blueprint.patch("/<monitor>")
@blueprint.input(Changes, arg_name="asked")
@blueprint.output({}, 204)
def change(monitor: str, asked: Changes) -> None:
    """Rename a monitor, or say where its alerts go."""
    found = (monitors := access.owner().monitors).get(monitor)
    if asked.notify is not None:
        monitors.set_destination(found, asked.notify)
    if asked.name is not None:
        monitors.rename(found, asked.name)


@blueprint.delete("/<monitor>")
@blueprint.output({}, 204)
def delete(monitor: str) -> None:
    """Delete a monitor with its batches."""
    (monitors := access.owner().monitors).delete(monitors.get(monitor))
    forget_views()
    log.info("Monitor %r deleted", monitor)


@blueprint.get("/<monitor>/batches")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Batches)
def batches(monitor: str, paging: Paging) -> Json:
    """List the batches with their findings, oldest first."""
    found = (monitors := access.owner().monitors).get(monitor)
    return paging.page(lambda count, offset: monitors.batches(found, count, offset), monitors.described)


@blueprint.post("/<monitor>/batches")
@blueprint.input(NewBatch, arg_name="asked")
@blueprint.output(Job, 202)
def add_batch(monitor: str, asked: NewBatch) -> Json:
    """Add a batch. The finished job has its number; a failed one says why it was refused."""
    found = (workspace := access.owner()).monitors.get(monitor)
    if bool(asked.datasets) == (asked.upload is not None or asked.path is not None):
        raise InputError("Give the batch as an upload or a path, or else as datasets.")
    ids = tuple(dataset.id for dataset in workspace.datasets.get(asked.datasets))
    files = None if ids else workspace.imports.checked(asked.upload, asked.archives, asked.path)
    return described(workspace.monitors.start_batch(found, Origin(datasets=ids, files=files, name=asked.name)))


@blueprint.post("/<monitor>/batches/upload")
@blueprint.doc(extensions=form_with_files("files", name="The batch's name; by default the archive's"))
@blueprint.output(Job, 202)
def upload_batch(monitor: str) -> Json:
    """Send a batch in one request: an archive, a table or images."""
    found = (workspace := access.owner()).monitors.get(monitor)
    origin = Origin(files=workspace.imports.checked(*received_form()), name=request.form.get("name") or None)
    return described(workspace.monitors.start_batch(found, origin))


@blueprint.get("/<monitor>/batches/<int:number>")
@blueprint.output(Batch)
def batch(monitor: str, number: int) -> Json:
    """Read one batch, as `dmmd monitor add --json` writes it."""
    monitors = access.owner().monitors
    return monitors.described(monitors.batch(monitors.get(monitor), number))


@blueprint.patch("/<monitor>/findings/<int:number>")
@blueprint.input(Decision, arg_name="asked")
@blueprint.output({}, 204)
def decide(monitor: str, number: int, asked: Decision) -> None:
    """Name a followed finding, or accept it."""
    (monitors := access.owner().monitors).change_followed(monitors.get(monitor), number, asked.name, asked.accepted)


@blueprint.post("/<monitor>/references")
@blueprint.input(Promotion, arg_name="asked")
@blueprint.output(Job, 202)
def promote(monitor: str, asked: Promotion) -> Json:
    """Make a new version of the reference out of some batches. The history stays."""
    monitors = access.owner().monitors
    return described(monitors.start_promotion(monitors.get(monitor), asked.batches, asked.keep_reference))


@blueprint.post("/<monitor>/alerts")
@blueprint.output({}, 204)
def send_alerts(monitor: str) -> None:
    """Send the undelivered alerts now."""
    if (workspace := access.owner()).alerts.send_all(workspace.monitors.get(monitor)):
        raise ConflictError("The alerts could still not be delivered. Check where they go.")


def _listed(monitor: records.Monitor) -> Json:
    return {"id": monitor.id, "name": monitor.name, "url": urls.monitor(monitor.id)}
