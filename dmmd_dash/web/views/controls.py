"""Inputs that write their value into the query string, under their name."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from dmmd_dash import config
from dmmd_dash.analysis.findings.evidence import featured_pair
from dmmd_dash.analysis.models.predictions import Predictions, models_for
from dmmd_dash.analysis.result import Result
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.query import Query
from dmmd_dash.web.visit import Visit


def switch(name: str, label: str, options: Mapping[str, str], query: Query, kind: str = "") -> Component:
    named: dict[str, Any] = {"aria-label": label}
    value = query.choice(name, options)
    return labelled(
        label, dmc.SegmentedControl(id={"parameter": name}, data=as_data(options), value=value, **named), kind
    )


def select(name: str, label: str, options: Mapping[str, str], value: str) -> Component:
    return _select(name, label, as_data(options), value)


def grouped_select(name: str, label: str, groups: Mapping[str, Mapping[str, str]], value: str) -> Component:
    return _select(name, label, [{"group": title, "items": as_data(own)} for title, own in groups.items()], value)


def _select(name: str, label: str, data: list[Any], value: str) -> Component:
    field = dmc.Select(id={"parameter": name}, label=label, data=data, value=value, allowDeselect=False)
    return html.Div(field, className="control one")


def as_data(options: Mapping[Any, str]) -> list[dict[str, str]]:
    """Put options in the form that Mantine takes."""
    return [{"value": str(value), "label": text} for value, text in options.items()]


def chosen_pair(result: Result, query: Query) -> tuple[int, int]:
    (a, b), count = featured_pair(result) if result.pairs else (0, 0), len(result.datasets)
    return (query.positions("a", count) or [a])[0], (query.positions("b", count) or [b])[0]


def pair(result: Result, query: Query, labels: tuple[str, str] = ("A", "B")) -> list[Component]:
    names = {str(t): name for t, name in enumerate(result.names)}
    sides = zip("ab", labels, chosen_pair(result, query), strict=True)
    return [select(name, label, names, str(chosen)) for name, label, chosen in sides]


def offered_models(visit: Visit, query: Query) -> dict[int, Predictions]:
    return models_for(visit.comparison.models, visit.result.names[chosen_pair(visit.result, query)[0]])


def chosen_model_number(visit: Visit, query: Query) -> int | None:
    offered = list(map(str, offered_models(visit, query)))
    return int(query.choice("model", offered)) if offered else None


def chosen_model(visit: Visit, query: Query) -> Predictions | None:
    number = chosen_model_number(visit, query)
    return None if number is None else visit.comparison.models[number]


def model(visit: Visit, query: Query) -> list[Component]:
    names = {str(number): model.name for number, model in offered_models(visit, query).items()}
    return [select("model", "Model", names, str(chosen_model_number(visit, query)))] if len(names) > 1 else []


def several(
    name: str, label: str, options: Mapping[int, str], chosen: Sequence[int], placeholder: str = ""
) -> Component:
    return html.Div(
        dmc.MultiSelect(
            id={"parameter": name},
            label=label,
            data=as_data(options),
            value=[str(position) for position in chosen],
            placeholder=placeholder,
        ),
        className="control wide",
    )


def datasets(name: str, label: str, result: Result, chosen: Sequence[int], placeholder: str = "") -> Component:
    return several(name, label, dict(enumerate(result.names)), chosen, placeholder)


def dataset_filter(result: Result, query: Query) -> list[Component]:
    if len(result.datasets) < 3:
        return []
    return [datasets("datasets", "Datasets", result, query.positions("datasets", len(result.datasets)), "All")]


def filtered_datasets(result: Result, query: Query) -> list[int]:
    return query.positions("datasets", len(result.datasets)) or list(range(len(result.datasets)))


def resize(visit: Visit) -> list[Component]:
    now = len(visit.result.exemplars)
    counts = {"Fewer exemplars": 2 * now // 3, "More exemplars": min(3 * now // 2 + 1, config.EXEMPLARS)}
    offered = {label: count for label, count in counts.items() if count not in (0, now)}
    return [fragment("resize.html", visit=visit, counts=offered)] if visit.may_build_on else []


def save_image(name: str) -> Component:
    return fragment("save_image.html", name=name)


def labelled(label: str, control: Component, kind: str = "") -> Component:
    return html.Div([html.Span(label, className="control-label"), control], className=f"control {kind}")
