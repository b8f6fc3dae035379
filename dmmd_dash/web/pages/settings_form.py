"""The settings of a comparison, folded away."""

from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html
from dash.development.base_component import Component

from dmmd_dash import config
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.render.fit import ALGORITHM_TITLES
from dmmd_dash.web import access
from dmmd_dash.web.query import Query
from dmmd_dash.web.views.controls import as_data
from dmmd_dash.web.wiring import callback


def layout(like: Settings) -> Component:
    """Build the form, filled in with the settings `like`."""
    select, number = partial(_select_field, like), partial(_number_field, like)
    encoders = {name: f"{encoder.title}: {encoder.hint}" for name, encoder in BUILT_IN.items()}
    count = {"min": 1, "max": config.EXEMPLARS, "placeholder": "Automatic"}
    common = [
        dmc.Select(**_field("reference", "Reference", "Test each dataset against this one only"), placeholder="None"),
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
            "Judge likeness by the variety within each",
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
    chosen = access.owner().datasets.existing(Query(query).words("datasets"))
    return (as_data({dataset.id: dataset.name for dataset in chosen if dataset.size}),) * 2


@callback(Output({"setting": "reference"}, "data"), Input("query", "data"))
def offer_references(query: str) -> list[dict[str, str]]:
    """Offer nothing after a split, whose groups have no ids."""
    return [] if Query(query).values.get("group") else offer_datasets(query)[0]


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
    datasets, options = access.owner().datasets, {"label": "Those in one sub-folder"}
    for dataset in datasets.existing(Query(query).words("datasets")):
        options |= {name: f"Those with the same {name}" for name in datasets.column_names(dataset)[:100]}
    return as_data(options)
