"""A comparison: its progress while it is computed, and then its views."""

import json
import secrets
from typing import Any
from urllib.parse import urlencode

from dash import Input, Output, State, dcc, html
from dash.development.base_component import Component

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks import describe
from dmmd_dash.render import detail
from dmmd_dash.web import access, job_status
from dmmd_dash.web.cache import cached
from dmmd_dash.web.markup import Fragment, components, fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.views import chosen_view, views_of
from dmmd_dash.web.views.controls import chosen_pair
from dmmd_dash.web.visit import Visit
from dmmd_dash.web.wiring import callback

_STAND_IN = secrets.token_hex(16)


def layout(path: str, query: Query) -> list[Component]:
    visit = access.visit(path)
    job = visit.main_job()
    masthead = fragment("masthead.html", viewer=not visit.as_owner)
    if job is None or job.state != "done":
        buttons = fragment("job_buttons.html", visit=visit, job=job)
        waiting = [
            fragment("job.html", visit=visit, job=job),
            *(job_status.watch(visit, job) if job and job.active else []),
            buttons,
        ]
        looking = (
            [html.Div(id="first-look"), dcc.Interval(id="first-look-clock", interval=500)] if job and job.active else []
        )
        return [masthead, html.Main([html.Div(waiting, className="waiting"), *looking])]
    main = [
        fragment("title.html", visit=visit, result=visit.result),
        html.Div(id="toolbar"),
        html.Div(id="view"),
        fragment("small_print.html", visit=visit, result=visit.result),
        html.Div(id="detail"),
    ]
    return [masthead, html.Main(main)]


@callback(
    Output("first-look", "children"),
    Output("first-look-clock", "disabled"),
    Input("first-look-clock", "n_intervals"),
    State("path", "data"),
)
def show_first_look(_: int | None, path: str) -> tuple[Component | None, bool]:
    drawn = access.visit(path).first_look()
    return Fragment(drawn) if drawn else None, bool(drawn)


@callback(Output("toolbar", "children"), Input("query", "data"), State("path", "data"))
def show_toolbar(text: str, path: str) -> list[Component]:
    """Draw a view's controls. Within one view, React keeps each in its place, and so in focus."""
    visit, query = access.visit(path), Query(text)
    view = chosen_view(visit.result, query)
    controls = html.Div(view.controls(visit, query), className="controls", key=view.name)
    return [
        fragment("tabs.html", views=views_of(visit.result), current=view, path=path, kept=_kept(visit.result, query)),
        controls,
    ]


@callback(Output("view", "children"), Input("query", "data"), State("path", "data"))
def show_view(text: str, path: str) -> list[Component]:
    visit, query = access.visit(path), Query(text)
    view, comparison = chosen_view(visit.result, query), visit.comparison
    # Addresses hold the share token. All links share one drawing, made with a stand-in for theirs.
    anonymous = visit.at(f"{visit.address.rpartition('/')[0]}/{_STAND_IN}")
    key = [
        anonymous.address,
        visit.record.id,
        {name: value for name, value in query.values.items() if view.shows_pair or name not in ("a", "b")},
        comparison.exemplar_names,
        [run.job for run in comparison.runs],
    ]
    blocks = json.dumps(cached(key, lambda: view.draw(anonymous, query)))
    drawing = components(json.loads(blocks.replace(_STAND_IN, visit.address.rpartition("/")[2])), view.name)
    offer = html.Div(view.offer(visit, query), id=f"after-{view.name}", className="offer")
    drawing.insert(1 if view.offer_first(visit, query) else len(drawing), offer)
    return [*_describing(visit), *drawing]


@callback(Output("detail", "children"), Input("selection", "data"), State("path", "data"))
def show_detail(text: str, path: str) -> Component | None:
    visit, query = access.visit(path), Query(text)
    if not query.values:
        return None
    presenter, pick = visit.presenter, query.values.get("pick", "")
    exemplars = [presenter.exemplar_numbers[i] for i in query.positions("exemplar", len(presenter.result.exemplars))]
    number = exemplars[0] if exemplars else int(query.number("item", -1, 0, len(presenter.items) - 1))
    paging = detail.Paging(
        dataset=next(iter(query.positions("of", len(presenter.result.datasets))), None),
        page=int(query.number("page", 0, 0, 10**9)),
        state=urlencode({name: value for name, value in query.values.items() if name not in ("of", "page")}),
        csv=f"{visit.address}/selection.csv?pick=",
    )
    if number >= 0:
        blocks = detail.draw_item(presenter, list(visit.comparison.models.values()), number, paging)
        title = presenter.items.item(number).path.rpartition("/")[2]
    elif selection := visit.select(pick):
        blocks, title = detail.draw_selection(presenter, pick, selection, paging), selection.title
    else:
        return None
    index = presenter.exemplar_numbers.index(number) if number in presenter.exemplar_numbers else None
    heading = fragment("detail_title.html", visit=visit, presenter=presenter, index=index, title=title)
    named: dict[str, Any] = {"aria-label": title}
    return html.Aside([heading, *components(blocks, "detail")], **named)


def _describing(visit: Visit) -> list[Component]:
    """Show the owner, above any view, how far the words are or why they failed."""
    job = visit.task_job(describe.TASK) if visit.as_owner else None
    if job is None or not (job.active or job.state == "failed"):
        return []
    offer = job_status.offer(visit, describe.TASK, describe.TASK.parameters.load(job.parameters), "Try the words again")
    return [html.Div(offer, className="describing")]


def _kept(result: Result, query: Query) -> dict[str, str]:
    """Return the parameters that go along to the next view: the chosen pair, model and test."""
    sides = {name: ",".join(map(str, query.positions(name, len(result.datasets)))) for name in "ab"}
    if len(set(chosen_pair(result, query))) == 1:
        sides = {}  # Some views have no control to part them again.
    return sides | {name: query.values.get(name, "") for name in ("model", "method", "tasks", "related")}
