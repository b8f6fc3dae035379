"""A comparison: its progress while it is computed, and then its views."""

from dash import Input, Output, State, dcc, html
from dash.development.base_component import Component

from dmmd_dash.figures.timeline import weight_chart
from dmmd_dash.figures.words import time_left
from dmmd_dash.jobs.kinds import COMPARE
from dmmd_dash.web import access
from dmmd_dash.web.cache import cached
from dmmd_dash.web.markup import components, fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.replies import go
from dmmd_dash.web.views import chosen_view, views_of
from dmmd_dash.web.views.base import scene_of
from dmmd_dash.web.wiring import callback


def layout(path: str, query: Query) -> list[Component]:
    visit = access.visit(path)
    job = visit.store.jobs.latest(visit.comparison.id, COMPARE)
    masthead = fragment("masthead.html", viewer=not visit.as_owner)
    if job is None or job.state != "done":
        clock = [html.Div(id="job-progress"), dcc.Interval(id="job-clock", interval=500)] if job and job.active else []
        waiting = [
            fragment("job.html", visit=visit, job=job),
            *clock,
            fragment("job_buttons.html", visit=visit, job=job),
        ]
        return [masthead, html.Main(waiting, className="narrow waiting")]
    main = [
        fragment("title.html", visit=visit, result=visit.result),
        html.Div(id="toolbar"),
        html.Div(id="view"),
        fragment("small_print.html", visit=visit, result=visit.result),
        html.Div(id="exemplar"),
    ]
    return [masthead, html.Main(main)]


@callback(Output("job-progress", "children"), Input("job-clock", "n_intervals"), State("path", "data"))
def show_progress(_: int, path: str) -> Component:
    visit = access.visit(path)
    job = visit.store.jobs.latest(visit.comparison.id, COMPARE)
    if job is None or not job.active:
        go()
    return fragment("progress.html", job=job, time_left=time_left)


@callback(Output("toolbar", "children"), Input("arrival", "data"), State("path", "data"))
def show_toolbar(text: str, path: str) -> list[Component]:
    """Not redrawn when a control changes the query, so that the control keeps the focus."""
    result, query = access.visit(path).result, Query(text)
    view = chosen_view(result, query)
    controls = html.Div(view.controls(result, query), className="controls", key=text)
    return [fragment("tabs.html", views=views_of(result), current=view, path=path), controls]


@callback(Output("view", "children"), Input("query", "data"), State("path", "data"))
def show_view(text: str, path: str) -> list[Component]:
    visit, query = access.visit(path), Query(text)
    view, scene = chosen_view(visit.result, query), scene_of(visit)
    # Image addresses hold the share token, so each address has drawings of its own.
    key = [visit.address, query.values, scene.exemplar_names]
    return components(cached(key, lambda: view.draw(scene, query)), view.name)


@callback(Output("exemplar", "children"), Input("selection", "data"), State("path", "data"))
def show_exemplar(text: str, path: str) -> Component | None:
    visit = access.visit(path)
    scene = scene_of(visit)
    for index in Query(text).positions("exemplar", len(scene.result.exemplars)):
        blocks = components([scene.html("exemplar.html", index=index), weight_chart(scene, index)], "exemplar")
        return html.Aside([fragment("exemplar_title.html", visit=visit, scene=scene, index=index), *blocks])
    return None
