"""The home page."""

import zipfile
from dataclasses import dataclass
from functools import cache, partial

from dash import Input, Output, dcc, html
from dash.development.base_component import Component

from dmmd_dash.analysis.kinds import COMPARE
from dmmd_dash.data.thumbnails import inline_thumbnail
from dmmd_dash.examples import EXAMPLES, Example
from dmmd_dash.render.scene import Scene
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import Comparison
from dmmd_dash.store.jobs import Job
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.wiring import callback

_PER_PAGE = 12
_COVER = 5


@dataclass(frozen=True)
class Card:
    comparison: Comparison
    job: Job | None
    datasets: int
    cover: list[str]


def layout(query: Query) -> list[Component]:
    access.owner_store()
    covers = {example: _example_cover(example) for example in EXAMPLES.values()}
    main = [
        fragment("home.html", examples=covers, import_roots=access.policy().import_roots),
        html.Div(id="past-comparisons"),
        html.Div(id="kept-datasets"),
        dcc.Interval(id="home-clock", interval=2000, disabled=True),
    ]
    return [fragment("masthead.html", can_log_out=access.policy().password is not None), html.Main(main)]


@callback(
    Output("past-comparisons", "children"),
    Output("home-clock", "disabled"),
    Input("query", "data"),
    Input("home-clock", "n_intervals"),
)
def list_comparisons(query: str, _: int) -> tuple[Component, bool]:
    store, page = access.owner_store(), _page(query, "comparisons")
    found = store.comparisons.newest(_PER_PAGE + 1, page * _PER_PAGE)
    cards = [_card(store, comparison) for comparison in found[:_PER_PAGE]]
    settled = not any(card.job and card.job.active for card in cards)
    return fragment("comparisons.html", cards=cards, page=page, more=len(found) > _PER_PAGE), settled


@callback(Output("kept-datasets", "children"), Input("query", "data"))
def list_datasets(query: str) -> Component:
    store, page = access.owner_store(), _page(query, "datasets")
    found = store.datasets.newest(4 * _PER_PAGE + 1, 4 * _PER_PAGE * page)
    shown = {
        dataset: store.datasets.samples(dataset.id, int(not dataset.is_table)) for dataset in found[: 4 * _PER_PAGE]
    }
    return fragment("datasets.html", datasets=shown, page=page, more=len(found) > len(shown))


def _page(query: str, name: str) -> int:
    return int(Query(query).number(name, 0, 0, 10**6))


def _card(store: Store, comparison: Comparison) -> Card:
    job = store.jobs.latest(comparison.id, COMPARE)
    if job and job.state == "done":
        result = store.results.load(comparison.id)
        heaviest = (-result.weights.max(axis=0)).argsort()[:_COVER]
        scene = Scene(result, partial(urls.image, urls.comparison(comparison.id)))
        return Card(comparison, job, len(result.datasets), [scene.exemplar_url(i) for i in heaviest])
    return Card(comparison, job, len(store.comparisons.selections(comparison.id)), [])


@cache
def _example_cover(example: Example) -> list[str]:
    with zipfile.ZipFile(example.archive) as archive:
        return [inline_thumbnail(archive.read(name), 144) for name in example.cover]
