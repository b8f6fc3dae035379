"""The settings of a comparison, folded away."""

from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from dmmd_dash import limits
from dmmd_dash.analysis.settings import Settings, checked_settings
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.errors import InputError


def layout() -> Component:
    encoders = {name: f"{encoder.title}: {encoder.hint}" for name, encoder in BUILT_IN.items()}
    fields = [
        _select("encoder", "Encoder", "Decides which pictures count as similar", encoders),
        _number("eps2", "Closeness (ε²)", "Smaller gives more exemplars and more detail", step=0.001, min=0),
        _number(
            "exemplars", "Number of exemplars", "If set, this replaces ε²", 1, limits.EXEMPLARS, placeholder="Automatic"
        ),
        _number("criticisms", "Criticisms", "Of each kind, per dataset", 0, limits.CRITICISMS),
        _number("seed", "Seed", "The same seed gives the same result", 0),
    ]
    return html.Details([html.Summary("Settings"), html.Div(fields, className="fields")], className="fold")


def read(form: dict[str, Any]) -> Settings:
    """An empty field means its default."""
    settings = checked_settings({name: value for name, value in form.items() if value not in (None, "")})
    if settings.encoder not in BUILT_IN:  # A browser has no business naming a file on the server.
        raise InputError(f"Choose one of the encoders {', '.join(BUILT_IN)}.")
    return settings


def _select(name: str, label: str, hint: str, options: dict[str, str]) -> Component:
    data = [{"value": value, "label": text} for value, text in options.items()]
    return dmc.Select(
        id={"setting": name}, label=label, description=hint, data=data, value=data[0]["value"], allowDeselect=False
    )


def _number(name: str, label: str, hint: str, *whole_range: int, **options: Any) -> Component:
    if whole_range:
        options |= dict(zip(("min", "max"), whole_range, strict=False), allowDecimal=False)
    return dmc.NumberInput(
        id={"setting": name}, label=label, description=hint, value=getattr(Settings, name), **options
    )
