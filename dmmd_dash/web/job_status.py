"""A job as it is seen on a page: an offer to start it, and then its progress."""

from dash import MATCH, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import COMPARE
from dmmd_dash.render.words import time_left
from dmmd_dash.store.jobs import Job
from dmmd_dash.web import access
from dmmd_dash.web.access import Visit
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.replies import go, redraw
from dmmd_dash.web.wiring import callback


def watch(job: Job) -> list[Component]:
    return [
        html.Div(_progress(job), id={"part": "progress", "job": job.id}, className="job"),
        dcc.Interval(id={"part": "clock", "job": job.id}, interval=500),
    ]


def offer(visit: Visit, kind: str, label: str, **parameters: str) -> list[Component]:
    """For work that is done once, on request."""
    job = visit.job(kind, **parameters)
    if job and job.state == "done":
        return []
    running = watch(job) if job and job.active else []
    return [*running, fragment("offer.html", visit=visit, job=job, kind=kind, label=label, parameters=parameters)]


def _progress(job: Job | None) -> Component:
    stranded = job is not None and access.is_stranded(job)
    return fragment("progress.html", job=job, time_left=time_left, stranded=stranded)


@callback(
    Output({"part": "progress", "job": MATCH}, "children"),
    Input({"part": "clock", "job": MATCH}, "n_intervals"),
    State("path", "data"),
    prevent_initial_call=True,
)
def show_progress(_: int, path: str) -> Component:
    visit = access.visit(path)
    job = visit.store.jobs.get(ctx.inputs_list[0]["id"]["job"])
    if job is None or job.comparison_id != visit.comparison.id:
        return _progress(None)
    if not job.active:
        (go if job.kind == COMPARE else redraw)()
    return _progress(job)
