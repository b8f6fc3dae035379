"""A comparison: its progress while it is computed, and then its views."""

from dash import Input, Output, State, html
from dash.development.base_component import Component

from dmmd_dash.figures import exemplar
from dmmd_dash.jobs.kinds import COMPARE
from dmmd_dash.web import access, job_status
from dmmd_dash.web.cache import cached
from dmmd_dash.web.markup import components, fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import chosen_view, views_of
from dmmd_dash.web.views.base import scene_of
from dmmd_dash.web.wiring import callback


def layout(path: str, query: Query) -> list[Component]:
    visit = access.visit(path)
    job = visit.store.jobs.latest(visit.comparison.id, COMPARE)
    masthead = fragment("masthead.html", viewer=not visit.as_owner)
    if job is None or job.state != "done":
        buttons = fragment("job_buttons.html", visit=visit, job=job, kind=COMPARE)
        waiting = [
            fragment("job.html", visit=visit, job=job),
            *(job_status.watch(job) if job and job.active else []),
            buttons,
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


@callback(Output("toolbar", "children"), Input("arrival", "data"), State("path", "data"))
def show_toolbar(text: str, path: str) -> list[Component]:
    """Not redrawn when a control changes the query, so that the control keeps the focus."""
    visit, query = access.visit(path), Query(text)
    view = chosen_view(visit.result, query)
    controls = html.Div(view.controls(visit, query), className="controls", key=text)
    return [fragment("tabs.html", views=views_of(visit.result), current=view, path=path), controls]


@callback(Output("view", "children"), Input("query", "data"), State("path", "data"))
def show_view(text: str, path: str) -> list[Component]:
    visit, query = access.visit(path), Query(text)
    view, scene = chosen_view(visit.result, query), scene_of(visit)
    # Image addresses hold the share token, so each address has drawings of its own.
    key = [
        visit.address,
        query.values,
        scene.exemplar_names,
        [job.id for job in visit.store.jobs.finished(visit.comparison.id)],
    ]
    drawing = components(cached(key, lambda: view.draw(scene, query)), view.name)
    return [*drawing, html.Div(view.offer(visit, query), id=f"after-{view.name}", className="offer")]


@callback(Output("exemplar", "children"), Input("selection", "data"), State("path", "data"))
def show_exemplar(text: str, path: str) -> Component | None:
    visit = access.visit(path)
    scene = scene_of(visit)
    for index in Query(text).positions("exemplar", len(scene.result.exemplars)):
        blocks = components(exemplar.draw(scene, index), "exemplar")
        return html.Aside([fragment("exemplar_title.html", visit=visit, scene=scene, index=index), *blocks])
    return None
