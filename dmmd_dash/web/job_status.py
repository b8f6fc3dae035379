"""A job as it is seen on a page: an offer to start it, and then its progress."""

from typing import Any

from dash import MATCH, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from dmmd_dash.analysis.tasks.base import Parameters, Task
from dmmd_dash.render.words import time_left
from dmmd_dash.services.comparisons import COMPARE
from dmmd_dash.services.records import Job
from dmmd_dash.web import access
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.replies import redraw, reload
from dmmd_dash.web.visit import Visit
from dmmd_dash.web.wiring import callback


def watch(visit: Visit, job: Job) -> list[Component]:
    return [
        html.Div(_progress(visit, job), id={"part": "progress", "job": job.id}, className="job"),
        dcc.Interval(id={"part": "clock", "job": job.id}, interval=500),
    ]


def offer(visit: Visit, task: Task[Parameters, Any], parameters: Parameters, label: str) -> list[Component]:
    """Show a button that starts a task, then its progress, and nothing once it is done."""
    job = visit.task_job(task, parameters)
    if job and job.state == "done":
        return []
    running = watch(visit, job) if job and job.active else []
    asking = {"task": task.name, "parameters": task.parameters.dump(parameters)}
    return [*running, fragment("offer.html", visit=visit, job=job, label=label, **asking)]


def _progress(visit: Visit, job: Job | None) -> Component:
    return fragment("progress.html", job=job, time_left=time_left, stranded=job is not None and visit.is_stranded(job))


@callback(
    Output({"part": "progress", "job": MATCH}, "children"),
    Input({"part": "clock", "job": MATCH}, "n_intervals"),
    State("path", "data"),
    prevent_initial_call=True,
)
def show_progress(_: int, path: str) -> Component:
    visit = access.visit(path)
    job = visit.job_by_id(ctx.inputs_list[0]["id"]["job"])
    if job and not job.active:
        (reload if job.task == COMPARE else redraw)()
    return _progress(visit, job)
