"""The page between choosing datasets and comparing them. Their order lives in the address."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from dash import ALL, Input, Output, State, ctx, html
from dash.development.base_component import Component

from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.data.dates import parse_period
from dmmd_dash.data.items import Skipped
from dmmd_dash.jobs.launch import Launcher
from dmmd_dash.render.scene import dataset_colours
from dmmd_dash.store import Store
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.pages import settings_form
from dmmd_dash.web.pages.preview import KINDS, Preview, data_settings, preview
from dmmd_dash.web.query import Query
from dmmd_dash.web.replies import go
from dmmd_dash.web.wiring import callback

_SAMPLES = 8
_SKIPPED = 200
_OTHERS = 40


@dataclass(frozen=True)
class Row:
    dataset: StoredDataset
    colour: str | None
    """None for a dataset that has nothing to compare."""
    samples: list[str]
    skipped: list[Skipped]
    earlier: str | None
    later: str | None
    without: str
    """Like the two above, the address of this page after that change."""


def layout(query: Query) -> list[Component]:
    like = access.owner_store().comparisons.get(query.values.get("like", ""))
    base = _base(query)
    start = html.Button("Compare", id="start", className="button primary large", disabled=True)
    main = [
        fragment("setup.html", base=base),
        html.Div(fragment("reading.html") if query.words("datasets") else None, id="chosen-datasets"),
        fragment("dropzone.html", more=True, import_roots=access.policy().import_roots),
        html.Div(id="other-datasets"),
        html.Div(id="preview"),
        *([] if base else [settings_form.layout(like.settings if like else Settings())]),
        html.Div([html.Span(id="start-note", className="note"), start], className="start-bar"),
    ]
    return [fragment("masthead.html"), html.Main(main, className="narrow")]


@callback(
    Output("chosen-datasets", "children"),
    Output("other-datasets", "children"),
    Output("preview", "children"),
    Output("start-note", "children"),
    Output("start", "disabled"),
    Input("query", "data"),
)
def list_datasets(query: str) -> tuple[Component, Component, Component, Component, bool]:
    store = access.owner_store()
    chosen, base = store.datasets.get(Query(query).words("datasets")), _base(Query(query))
    address = partial(_with_datasets, Query(query))
    taken = [each.dataset_id for each in store.comparisons.selections(base.comparison.id)] if base else []
    ids = [dataset.id for dataset in chosen]
    usable = [dataset for dataset in chosen if dataset.size]
    others = {
        each: address([*ids, each.id])
        for each in store.datasets.newest(_OTHERS)
        if each.size and each.id not in ids + taken
    }
    settings = base.comparison.settings if base else checked_settings(data_settings(Query(query)))
    # What joins an earlier comparison can only be judged together with it, which the job does.
    seen = Preview() if base or not usable else preview(store, usable, settings)
    return (
        fragment(
            "chosen.html",
            tables=seen.tables,
            rows=_rows(store, chosen, address, len(taken)),
            siblings=(siblings := _siblings(chosen)),
            alike=_share_their_names(siblings),
        ),
        fragment("others.html", others=others),
        fragment("preview.html", preview=seen, kinds=KINDS, group_by=settings.group_by, can_group=usable and not base),
        fragment("start_note.html", datasets=usable, base=base, preview=seen),
        not usable or seen.problem is not None,
    )


@callback(
    Input("start", "n_clicks"),
    State("query", "data"),
    State({"setting": ALL}, "value"),
    prevent_initial_call=True,
    running=[(Output("start", "disabled"), True, False)],
)
def start(clicks: int | None, query: str, _: list[Any]) -> None:
    store = access.owner_store()
    if clicks:
        form = {state["id"]["setting"]: state.get("value") for state in ctx.states_list[1]}
        chosen = [dataset for dataset in store.datasets.get(Query(query).words("datasets")) if dataset.size]
        if base := _base(Query(query)):
            go(urls.comparison(Launcher(store).extend(base.comparison, chosen)))
        else:
            settings, pool = settings_form.read(form | data_settings(Query(query)), chosen)
            go(urls.comparison(Launcher(store).compare(chosen, settings, pool)))


def _base(query: Query) -> access.Visit | None:
    """The comparison that the datasets are to join."""
    return access.visit(urls.comparison(query.values["extends"])) if "extends" in query.values else None


def _with_datasets(query: Query, ids: list[str]) -> str:
    return urls.with_query(urls.at(urls.SETUP), **query.values | {"datasets": ",".join(ids)})


def _rows(store: Store, chosen: list[StoredDataset], address: Callable[[list[str]], str], before: int) -> list[Row]:
    ids = [dataset.id for dataset in chosen]
    only_tables = all(dataset.is_table for dataset in chosen)
    compared = [dataset for dataset in chosen if dataset.size and dataset.is_table == only_tables]
    colours = iter(dataset_colours(before + len(compared))[before:])

    def swapped(i: int) -> str | None:
        return address([*ids[:i], ids[i + 1], ids[i], *ids[i + 2 :]]) if 0 <= i < len(ids) - 1 else None

    return [
        Row(
            dataset,
            next(colours) if dataset in compared else None,
            store.datasets.samples(dataset.id, 0 if dataset.is_table else _SAMPLES),
            store.datasets.skipped(dataset.id, _SKIPPED),
            earlier=swapped(i - 1),
            later=swapped(i),
            without=address(ids[:i] + ids[i + 1 :]),
        )
        for i, dataset in enumerate(chosen)
    ]


def _siblings(chosen: list[StoredDataset]) -> list[list[StoredDataset]]:
    """Datasets that were sub-folders of one folder, and so may really be its classes."""
    groups: dict[tuple[str, str], list[StoredDataset]] = {}
    for dataset in (each for each in chosen if not each.is_table):
        groups.setdefault((dataset.origin, dataset.parent_folder), []).append(dataset)
    return [group for (_, parent), group in groups.items() if parent and len(group) > 1 and not _dated(group)]


def _share_their_names(groups: list[list[StoredDataset]]) -> bool:
    """Several folders with mostly the same sub-folders are nearly always labelled datasets."""
    names = [{each.name for each in group} for group in groups]
    return len(names) > 1 and 2 * len(set.intersection(*names)) >= len(set.union(*names))


def _dated(group: list[StoredDataset]) -> bool:
    """As 1990s and 2024-W10 are. A bare 1909 could be the number of a class."""
    dates = [each.name for each in group if (period := parse_period(each.name)) and period.label == each.name]
    return 2 * sum(not name.isdigit() for name in dates) > len(group)
