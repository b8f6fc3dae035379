"""The settings of a comparison, folded away."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html
from dash.development.base_component import Component

from dmmd_dash import config
from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.data.paths import distinct_names
from dmmd_dash.data.tables.table import Table
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.errors import InputError
from dmmd_dash.render.fit import ALGORITHM_TITLES
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.web import access
from dmmd_dash.web.query import Query
from dmmd_dash.web.views.controls import as_data
from dmmd_dash.web.wiring import callback


def layout(like: Settings) -> Component:
    """Filled in as `like`."""
    select, number = partial(_select_field, like), partial(_number_field, like)
    encoders = {name: f"{encoder.title}: {encoder.hint}" for name, encoder in BUILT_IN.items()}
    count = {"min": 1, "max": config.EXEMPLARS, "placeholder": "Automatic"}
    common = [
        select("encoder", "Encoder", "Decides which pictures count as similar", encoders),
        select("fast", "Speed", "Fast looks at smaller pictures", {"false": "Normal", "true": "Fast"}),
        number("eps2", "Closeness (ε²)", "Smaller gives more exemplars", step=0.001, allowDecimal=True),
        number("exemplars", "Number of exemplars", "If set, this replaces ε²", **count),
        number("criticisms", "Criticisms", "Of each kind, per dataset", max=config.CRITICISMS),
        number("seed", "Seed", "The same seed gives the same result"),
    ]
    small = {"true": "No closer than their own noise", "false": "Held to ε² as well"}
    rare = [
        select("algorithm", "Algorithm", "Compact needs the fewest exemplars", ALGORITHM_TITLES),
        select("noise_aware", "Small datasets", "How closely to summarise them", small),
        select(
            "kernel",
            "Kernel scales",
            "Whose spread sets what counts as near",
            {"dataset": "Per dataset", "label": "Per label"},
        ),
        dmc.Select(
            **_field("test_groups", "Related images", "Such as frames of one video; tests keep them together"),
            placeholder="None",
        ),
        dmc.MultiSelect(**_field("candidates", "Exemplars from", "Only from these datasets"), placeholder="All"),
        dmc.Select(**_field("pool", "Separate pool", "Gives exemplars, but is not compared"), placeholder="None"),
    ]
    return html.Details([html.Summary("Settings"), html.Div(common + rare, className="fields")], className="fold")


@callback(Output({"setting": "candidates"}, "data"), Output({"setting": "pool"}, "data"), Input("query", "data"))
def offer_datasets(query: str) -> tuple[list[dict[str, str]], ...]:
    chosen = access.owner_store().datasets.get(Query(query).words("datasets"))
    return (as_data({dataset.id: dataset.name for dataset in chosen if dataset.size}),) * 2


def read(form: dict[str, Any], chosen: Sequence[StoredDataset]) -> tuple[Settings, str | None]:
    """The settings, and the id of the pool. An empty field means its default."""
    given = {name: value for name, value in form.items() if value not in (None, "")}
    if not float(given.get("eps2", 1)) > 0:
        raise InputError("Closeness (ε²) must be above 0. The default is 0.01.")
    pool, sources = given.pop("pool", None), given.pop("candidates", [])
    names = zip(chosen, distinct_names(dataset.name for dataset in chosen), strict=True)
    given["candidates"] = [name for dataset, name in names if dataset.id in sources and dataset.id != pool]
    settings = checked_settings(given)
    if settings.encoder not in BUILT_IN:  # A browser has no business naming a file on the server.
        raise InputError(f"Choose one of the encoders {', '.join(BUILT_IN)}.")
    return settings, pool


def _field(name: str, label: str, hint: str) -> dict[str, Any]:
    return {"id": {"setting": name}, "label": label, "description": hint}


def _select_field(like: Settings, name: str, label: str, hint: str, options: dict[str, str]) -> Component:
    return dmc.Select(
        **_field(name, label, hint), data=as_data(options), value=str(getattr(like, name)).lower(), allowDeselect=False
    )


def _number_field(like: Settings, name: str, label: str, hint: str, **options: Any) -> Component:
    options = {"min": 0, "allowDecimal": False} | options
    return dmc.NumberInput(**_field(name, label, hint), value=getattr(like, name), **options)


@callback(Output({"setting": "test_groups"}, "data"), Input("query", "data"))
def offer_columns(query: str) -> list[dict[str, str]]:
    store = access.owner_store()
    tables = [dataset for dataset in store.datasets.get(Query(query).words("datasets")) if dataset.is_table]
    options = {"label": "Those in one sub-folder"}
    for dataset in tables:
        with suppress(InputError):  # The preview says what is wrong.
            if isinstance(table := store.datasets.source(dataset, dataset.name), Table):
                options |= {name: f"Those with the same {name}" for name in list(table.columns)[:100]}
    return as_data(options)
