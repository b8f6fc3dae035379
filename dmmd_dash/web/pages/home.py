"""The home page."""

import zipfile
from dataclasses import dataclass
from functools import cache, partial

from dash import Input, Output, dcc, html
from dash.development.base_component import Component

from dmmd_dash.analysis.findings.evidence import heaviest_exemplars
from dmmd_dash.data.thumbnails import data_url, thumbnail
from dmmd_dash.errors import DamagedError
from dmmd_dash.examples import EXAMPLES, Example
from dmmd_dash.examples.weekly import WEEKLY
from dmmd_dash.render.presenter import item_url
from dmmd_dash.render.words import gist
from dmmd_dash.services.records import ComparisonRecord, Job
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.wiring import callback

_PER_PAGE = 12
_COVER, _STRIP = 5, 20


@dataclass(frozen=True)
class Card:
    comparison: ComparisonRecord
    job: Job | None
    datasets: int
    cover: list[str]
    is_damaged: bool = False
    verdict: str = ""
    has_findings: bool = False


def layout(query: Query) -> list[Component]:
    access.owner()
    covers = {example: _example_cover(example) for example in (*EXAMPLES.values(), WEEKLY)}
    main = [
        fragment("home.html", examples=covers, import_roots=access.policy().import_roots),
        html.Div(id="monitors"),
        html.Div(id="past-comparisons"),
        html.Div(id="kept-datasets"),
        dcc.Interval(id="home-clock", interval=2000, disabled=True),
    ]
    return [fragment("masthead.html", is_home=True, can_log_out=access.policy().password is not None), html.Main(main)]


@callback(
    Output("past-comparisons", "children"),
    Output("home-clock", "disabled"),
    Input("query", "data"),
    Input("home-clock", "n_intervals"),
)
def list_comparisons(query: str, _: int) -> tuple[Component, bool]:
    workspace, page = access.owner(), _page(query, "comparisons")
    found = workspace.comparisons.newest(_PER_PAGE + 1, page * _PER_PAGE)
    cards = [_card(workspace, comparison) for comparison in found[:_PER_PAGE]]
    settled = not any(card.job and card.job.active for card in cards)
    return fragment("comparisons.html", cards=cards, page=page, more=len(found) > _PER_PAGE), settled


@callback(Output("monitors", "children"), Input("query", "data"))
def list_monitors(query: str) -> Component:
    monitors, page = access.owner().monitors, _page(query, "monitors")
    found = monitors.newest(_PER_PAGE + 1, page * _PER_PAGE)
    shown = [(monitor, monitors.versions(monitor), monitors.latest(monitor, _STRIP)) for monitor in found[:_PER_PAGE]]
    return fragment("monitors.html", monitors=shown, page=page, more=len(found) > _PER_PAGE)


@callback(Output("kept-datasets", "children"), Input("query", "data"))
def list_datasets(query: str) -> Component:
    workspace, page = access.owner(), _page(query, "datasets")
    found = workspace.datasets.newest(4 * _PER_PAGE + 1, 4 * _PER_PAGE * page)
    shown = {dataset: workspace.datasets.samples(dataset, 1) for dataset in found[: 4 * _PER_PAGE]}
    return fragment("datasets.html", datasets=shown, page=page, more=len(found) > len(shown))


def _page(query: str, name: str) -> int:
    return int(Query(query).number(name, 0, 0, 10**6))


def _card(workspace: Workspace, comparison: ComparisonRecord) -> Card:
    job = workspace.comparisons.job(comparison.id)
    if job is None or job.state != "done":
        return Card(comparison, job, len(workspace.comparisons.inputs(comparison.id)), [])
    try:
        result = workspace.comparisons.result(comparison.id)
    except DamagedError:
        return Card(comparison, job, len(workspace.comparisons.inputs(comparison.id)), [], is_damaged=True)
    picture_url = partial(urls.image, urls.comparison(comparison.id))
    heaviest = heaviest_exemplars(result.weights.max(axis=0), _COVER)
    cover = [item_url(result, result.exemplars[i], picture_url) for i in heaviest]
    return Card(comparison, job, len(result.datasets), cover, verdict=gist(result), has_findings=bool(result.findings))


@cache
def _example_cover(example: Example) -> list[str]:
    with zipfile.ZipFile(example.archive) as archive:
        return [data_url(thumbnail(archive.read(name), 144)) for name in example.cover]
