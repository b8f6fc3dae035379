"""Server-rendered HTML and charts as Dash components."""

import json
import time
from collections.abc import Sequence
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component
from jinja2 import ChoiceLoader, PackageLoader
from markupsafe import Markup

from dmmd_dash import config
from dmmd_dash.analysis.words.questions import sample_size
from dmmd_dash.data.containers import CONTAINER_SUFFIXES
from dmmd_dash.data.datasets import rarest_first
from dmmd_dash.data.formats import ARCHIVE_SUFFIXES
from dmmd_dash.encoders import siglip
from dmmd_dash.render import monitor_words
from dmmd_dash.render.presenter import Block, Chart
from dmmd_dash.render.templating import TEMPLATES
from dmmd_dash.web import urls

_PAGES = TEMPLATES.overlay(loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("dmmd_dash.render")]))


class Fragment(Component):
    """HTML from our own escaping templates. Thousands of pictures draw at once this way; as components they crawl."""

    _namespace = "dmmd"  # Its browser half is assets/fragment.js.
    _type = "Fragment"

    def __init__(self, markup: str) -> None:
        self._prop_names = ["markup"]
        self._valid_wildcard_attributes: list[str] = []
        super().__init__(markup=markup)  # type: ignore[no-untyped-call]


def sends(method: str, *path: object, then: str, notice: str = "", body: dict[str, Any] | None = None) -> Markup:
    """Return the attribute that makes a button or form call a JSON route. A form adds its fields to the body.

    `then` is what assets/requests.js does afterwards, such as "redraw"; and `notice` is shown if all went well.
    """
    request = {"method": method, "url": urls.api(*path), "body": body or {}, "then": then, "notice": notice}
    return Markup('data-request="{}"').format(json.dumps(request))


def opens(dialog: str, id_: str, copy: bool = False) -> Markup:
    """Return the attribute that makes a button open one of web/dialogs.py. `copy` copies the share link at once."""
    return Markup('data-dialog="{}"').format(json.dumps({"name": dialog, "id": id_, "copy": copy}))


def render(template: str, **values: Any) -> str:
    return _PAGES.get_template(template).render(**values)


def fragment(template: str, **values: Any) -> Fragment:
    return Fragment(render(template, **values))


def components(blocks: Sequence[Block], place: str) -> list[Component]:
    """Turn blocks into Dash components. `place` keeps the ids of charts in different parts of a page apart."""
    return [
        Fragment(block) if isinstance(block, str) else _graph(block, f"{place}-{i}") for i, block in enumerate(blocks)
    ]


def _graph(figure: Chart, name: str) -> Component:
    layout = figure["layout"]
    graph = dcc.Graph(
        id={"chart": name},
        figure=figure,
        responsive=True,
        config={"displayModeBar": False},
        style={"height": layout["height"], "minWidth": layout["meta"]["least_width"]},
    )
    described: dict[str, Any] = {"aria-label": layout["meta"]["description"]}
    return html.Div(
        graph, className="chart in-row" if layout["meta"]["in_row"] else "chart", role="figure", tabIndex=0, **described
    )


def _day(moment: float) -> str:
    return time.strftime("%d %b %Y", time.localtime(moment)).lstrip("0")


_PAGES.globals = _PAGES.globals | {"urls": urls, "config": config, "day": _day, "sends": sends, "opens": opens}
_PAGES.globals |= {"rarest_first": rarest_first, "monitor_words": monitor_words}
_PAGES.globals |= {"siglip": siglip, "sample_size": sample_size}
_PAGES.globals |= {"archive_suffixes": ARCHIVE_SUFFIXES, "container_suffixes": CONTAINER_SUFFIXES}
