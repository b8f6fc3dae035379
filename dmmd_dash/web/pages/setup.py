"""The page between choosing datasets and comparing them. Their order lives in the address."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from dash import ALL, Input, Output, State, html
from dash.development.base_component import Component

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Skipped
from dmmd_dash.data.dates import parse_period
from dmmd_dash.data.paths import split_in
from dmmd_dash.errors import NotFoundError
from dmmd_dash.render.presenter import dataset_colours
from dmmd_dash.services.datasets import DatasetService
from dmmd_dash.services.previews import Preview
from dmmd_dash.services.records import StoredDataset
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.pages import settings_form
from dmmd_dash.web.pages.preview import TYPE_TITLES, groupings, settings_in_address
from dmmd_dash.web.query import Query
from dmmd_dash.web.visit import Visit
from dmmd_dash.web.wiring import callback, in_browser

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
    comparisons, like, inputs = access.owner().comparisons, None, []
    with suppress(NotFoundError):
        like = comparisons.record(query.values.get("like", ""))
        inputs = comparisons.inputs(like.id)
    values = settings_form.starting_values(query, comparisons.settings_as_used(like) if like else Settings(), inputs)
    base = _base(query)
    start = html.Button("Compare", id="start", className="button primary large", disabled=True)
    main = [
        fragment("setup.html", base=base, like=like, gone=[given.name for given in inputs if not given.dataset_id]),
        html.Div(fragment("reading.html") if query.words("datasets") else None, id="chosen-datasets"),
        fragment("dropzone.html", more=True, import_roots=access.policy().import_roots),
        html.Div(id="other-datasets"),
        html.Div(id="preview"),
        *([] if base else [settings_form.layout(values, settings_form.is_changed(query))]),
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
    datasets = access.owner().datasets
    chosen, base = datasets.existing(Query(query).words("datasets")), _base(Query(query))
    address = partial(_with_datasets, Query(query))
    taken = [given.dataset_id for given in base.inputs()] if base else []
    ids = [dataset.id for dataset in chosen]
    usable = [dataset for dataset in chosen if dataset.size]
    page = int(Query(query).number("older", 0, 0, 10**6))
    kept = datasets.newest(_OTHERS + 1, page * _OTHERS)
    pages = {"Newer": page - 1} if page else {}
    pages |= {"Older": page + 1} if kept[_OTHERS:] else {}
    others = {
        dataset: address([*ids, dataset.id])
        for dataset in kept[:_OTHERS]
        if dataset.size and dataset.id not in ids + taken
    }
    settings = base.record.settings if base else settings_in_address(Query(query))
    # What joins an earlier comparison can only be judged together with it, which the job does.
    seen = Preview() if base or not usable else datasets.preview(usable, settings)
    siblings = _siblings(chosen)
    return (
        fragment(
            "chosen.html",
            tables=seen.tables,
            rows=_rows(datasets, chosen, address, len(taken)),
            siblings=siblings,
            just_added={own.id for group in siblings for own in group} <= {*Query(query).words("added")},
            alike=_share_their_names(siblings),
        ),
        fragment(
            "others.html",
            others=others,
            is_paged="older" in Query(query).values,
            pages={title: address(ids, older=str(number)) for title, number in pages.items()},
        ),
        fragment(
            "preview.html",
            preview=seen,
            types=TYPE_TITLES,
            groupings=({settings.group_by: settings.group_by} if settings.group_by else {}) | groupings(seen),
            group_by=settings.group_by,
            boxes=settings.boxes and not base,
            can_group=usable and not base,
        ),
        fragment("start_note.html", datasets=usable, base=base, preview=seen),
        not usable or seen.problem is not None,
    )


in_browser(
    "clicks => { if (clicks) dmmd.compare(...dash_clientside.callback_context.states_list) }",
    Input("start", "n_clicks"),
    State({"setting": ALL}, "value"),
    State({"setting": ALL}, "data"),
    prevent_initial_call=True,
)


def _base(query: Query) -> Visit | None:
    """Return the comparison that the datasets are to join."""
    return access.visit(urls.comparison(query.values["extends"])) if "extends" in query.values else None


def _with_datasets(query: Query, ids: list[str], **changes: str) -> str:
    return urls.with_query(urls.at(urls.SETUP), **query.values | {"datasets": ",".join(ids)} | changes)


def _rows(
    datasets: DatasetService, chosen: list[StoredDataset], address: Callable[[list[str]], str], before: int
) -> list[Row]:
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
            datasets.samples(dataset, _SAMPLES),
            datasets.skipped(dataset.id, _SKIPPED),
            earlier=swapped(i - 1),
            later=swapped(i),
            without=address(ids[:i] + ids[i + 1 :]),
        )
        for i, dataset in enumerate(chosen)
    ]


def _siblings(chosen: list[StoredDataset]) -> list[list[StoredDataset]]:
    """Group datasets that were sub-folders of one folder, and so may really be its classes."""
    groups: dict[tuple[str, str], list[StoredDataset]] = {}
    for dataset in (dataset for dataset in chosen if not dataset.is_table):
        groups.setdefault((dataset.origin, dataset.parent_folder), []).append(dataset)
    return [
        group
        for (_, parent), group in groups.items()
        if parent and len(group) > 1 and not (_dated(group) or _are_splits(group))
    ]


def _share_their_names(groups: list[list[StoredDataset]]) -> bool:
    """Tell whether several folders have mostly the same sub-folders, as labelled datasets do."""
    names = [{dataset.name for dataset in group} for group in groups]
    return len(names) > 1 and 2 * len(set.intersection(*names)) >= len(set.union(*names))


def _are_splits(group: list[StoredDataset]) -> bool:
    return len({dataset.folder for dataset in group}) == 1 or all(split_in(dataset.name) for dataset in group)


def _dated(group: list[StoredDataset]) -> bool:
    """Tell whether datasets are named by dates such as 1990s and 2024-W10.

    A bare 1909 could be the number of a class.
    """
    dates = [
        dataset.name for dataset in group if (period := parse_period(dataset.name)) and period.label == dataset.name
    ]
    return 2 * sum(not name.isdigit() for name in dates) > len(group)
