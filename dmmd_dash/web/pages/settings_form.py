"""The settings of a comparison, folded away."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, html
from dash.development.base_component import Component

from dmmd_dash import config
from dmmd_dash.analysis.settings import SETTINGS, Settings
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.render.fit import ALGORITHM_TITLES
from dmmd_dash.services.records import ComparisonInput
from dmmd_dash.web import access
from dmmd_dash.web.pages.preview import settings_in_address
from dmmd_dash.web.query import Query
from dmmd_dash.web.views.controls import as_data
from dmmd_dash.web.wiring import callback, in_browser

_IN_ADDRESS = "set."
"""Before a setting's name in the address, where assets/requests.js keeps every change."""


def starting_values(query: Query, like: Settings, inputs: Sequence[ComparisonInput]) -> dict[str, Any]:
    """Take each setting from the address, or else from an earlier comparison with these `inputs`."""
    ids = {given.name: given.dataset_id for given in inputs if not like.is_split}
    values = SETTINGS.dump(like) | {
        "reference": ids.get(like.reference or "", like.reference),
        "candidates": [ids.get(name, name) for name in like.candidates],
        "generated": [ids.get(name, name) for name in like.generated],
        "pool": next((given.dataset_id for given in inputs if given.is_pool), None),
    }
    for name, usual in values.items():
        with suppress(KeyError, ValueError):
            given = json.loads(query.values[_IN_ADDRESS + name])
            values[name] = (
                given if isinstance(given, list) == isinstance(usual, list) and not isinstance(given, dict) else usual
            )
    return values


def layout(values: Mapping[str, Any], is_open: bool) -> Component:
    """Build the form, filled in with `starting_values`."""
    select, number, menu = partial(_select_field, values), partial(_number_field, values), partial(_menu_field, values)
    encoders = {name: f"{encoder.title}: {encoder.hint}" for name, encoder in BUILT_IN.items()}
    count = {"min": 1, "max": config.EXEMPLARS, "placeholder": "Automatic"}
    common = [
        dmc.Select(**menu("reference", "Reference", "Test each dataset against this one only"), placeholder="None"),
        dmc.MultiSelect(**menu("generated", "Generated", "Score these as a generator’s output"), placeholder="None"),
        dmc.Select(
            **menu("within", "Apart from", "Such as the camera: compare only like with like"), placeholder="Nothing"
        ),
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
        dmc.Select(
            **_field(values, "precision", "Precision", "Of ResNet-18; 8-bit is quicker, and nearly as good"),
            data=as_data({"int8": "8-bit", "full": "Full"}),
            placeholder="Automatic",
        ),
        select("noise_aware", "Small datasets", "How closely to summarise them", small),
        select(
            "kernel",
            "Kernel scales",
            "Judge likeness by the variety within each",
            {"dataset": "Per dataset", "label": "Per label"},
        ),
        dmc.Select(
            **menu("test_groups", "Related images", "Such as frames of one video; tests keep them together"),
            placeholder="None",
        ),
        dmc.MultiSelect(**menu("candidates", "Exemplars from", "Only from these datasets"), placeholder="All"),
        dmc.Select(**menu("pool", "Separate pool", "Gives exemplars, but is not compared"), placeholder="None"),
    ]
    return html.Details(
        [html.Summary("Settings"), html.Div(common + rare, className="fields")], className="fold", open=is_open
    )


def is_changed(query: Query) -> bool:
    return any(name.startswith(_IN_ADDRESS) for name in query.values)


in_browser(
    "() => { dmmd.keepSettings(dash_clientside.callback_context.triggered) }",
    Input({"setting": ALL}, "value"),
    prevent_initial_call=True,
)


@callback(
    *(Output({"setting": name}, "data") for name in ("candidates", "reference", "generated", "pool")),
    Input("query", "data"),
)
def offer_datasets(query: str) -> tuple[list[dict[str, str]], ...]:
    """Offer the datasets by their ids; or after a split, the groups by their names."""
    datasets, settings = access.owner().datasets, settings_in_address(Query(query))
    chosen = [dataset for dataset in datasets.existing(Query(query).words("datasets")) if dataset.size]
    given = compared = {
        own.id: own.name for own in chosen if not own.is_table or all(other.is_table for other in chosen)
    }
    if settings.is_split and chosen:
        compared = {name: name for name in datasets.preview(chosen, settings).groups}
    return as_data(compared), as_data(compared), as_data(compared), as_data(given)


def _field(values: Mapping[str, Any], name: str, label: str, hint: str) -> dict[str, Any]:
    return {"id": {"setting": name}, "label": label, "description": hint, "value": values[name]}


def _menu_field(values: Mapping[str, Any], name: str, label: str, hint: str) -> dict[str, Any]:
    """Describe a menu that a callback fills. Until then it offers what is chosen, or Mantine would drop that."""
    chosen = values[name] if isinstance(values[name], list) else [values[name]]
    return _field(values, name, label, hint) | {"data": as_data({str(value): "…" for value in chosen if value})}


def _select_field(values: Mapping[str, Any], name: str, label: str, hint: str, options: dict[str, str]) -> Component:
    field = _field(values, name, label, hint) | {"value": str(values[name]).lower()}
    return dmc.Select(**field, data=as_data(options), allowDeselect=False)


def _number_field(values: Mapping[str, Any], name: str, label: str, hint: str, **options: Any) -> Component:
    options = {"min": 0, "allowDecimal": False} | options
    return dmc.NumberInput(**_field(values, name, label, hint), **options)


@callback(*(Output({"setting": name}, "data") for name in ("test_groups", "within")), Input("query", "data"))
def offer_columns(query: str) -> tuple[list[dict[str, str]], ...]:
    datasets = access.owner().datasets
    chosen = datasets.existing(Query(query).words("datasets"))
    names = [name for dataset in chosen for name in datasets.column_names(dataset)[:100]]
    related = {"label": "Those in one sub-folder"} | {name: f"Those with the same {name}" for name in names}
    return as_data(related), as_data({"label": "The label"} | {name: name for name in names})
