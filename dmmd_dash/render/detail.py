"""One item up close, or a selection of items page by page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from dmmd_dash.analysis.findings.trends import time_axis
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.phrases import percent
from dmmd_dash.render.charts import chart, error_bars, label
from dmmd_dash.render.presenter import Block, Chart, Presenter
from dmmd_dash.render.selections import Selection, near

_BESIDE_AN_ITEM, _ON_THEIR_OWN = 12, 24


@dataclass(frozen=True)
class Paging:
    """Where the reader is in a selection, and how to get elsewhere."""

    dataset: int | None
    page: int
    state: str
    """The rest of the query that opens this panel."""
    csv: str
    """The address of any pick as a table, up to the pick itself."""


def draw_item(presenter: Presenter, models: Sequence[Predictions], number: int, paging: Paging) -> list[Block]:
    """Draw an item with the exemplar that stands for it, which may be itself."""
    itself = number in presenter.exemplar_numbers
    exemplar = presenter.exemplar_numbers.index(number) if itself else int(presenter.items.nearest[number])
    pick = f"near:{exemplar}"
    return [
        presenter.html(
            "item.html",
            models=models,
            number=number,
            item=presenter.items.item(number),
            exemplar=exemplar,
            itself=itself,
        ),
        _weight_chart(presenter, exemplar),
        _page(presenter, pick, near(presenter, exemplar), paging, _BESIDE_AN_ITEM, beside_an_item=True),
    ]


def draw_selection(presenter: Presenter, pick: str, selection: Selection, paging: Paging) -> list[Block]:
    return [_page(presenter, pick, selection, paging, _ON_THEIR_OWN, beside_an_item=False)]


def _page(
    presenter: Presenter, pick: str, selection: Selection, paging: Paging, size: int, beside_an_item: bool
) -> str:
    owners = presenter.items.owners(selection.numbers)
    counts = np.bincount(owners, minlength=len(presenter.result.datasets))[: len(presenter.result.datasets)]
    chosen = np.arange(len(owners)) if paging.dataset is None else np.flatnonzero(owners == paging.dataset)
    size = size if selection.matches is None else size // 2
    first = min(paging.page, max(len(chosen) - 1, 0) // size) * size
    shown = chosen[first : first + size]
    values = {"numbers": selection.numbers[shown].tolist(), "first": first, "size": size, "total": len(chosen)}
    values["matches"] = None if selection.matches is None else selection.matches[shown].tolist()
    return presenter.html(
        "selection.html",
        beside_an_item=beside_an_item,
        pick=pick,
        note=selection.note,
        columns=selection.columns,
        counts=counts.tolist(),
        all=len(owners),
        paging=paging,
        **values,
    )


def _weight_chart(presenter: Presenter, exemplar: int) -> Chart:
    """Chart one exemplar's weight in every dataset: a curve in time where all are dated, and otherwise bars."""
    result, axis = presenter.result, time_axis(presenter.result)
    in_time = axis is not None and axis.dated and len(axis.datasets) == len(result.datasets) > 2
    order = axis.datasets if axis and in_time else list(range(len(result.datasets)))
    weights = result.weights[order, exemplar].tolist()
    names = [label(result.names[t], 16) for t in order]
    bars = error_bars(weights, [(result.exemplars[exemplar].intervals or {}).get(result.names[t]) for t in order])
    shared = {
        "marker": {"color": [presenter.colours[t] for t in order]},
        "hovertext": [f"{name}: {percent(weight)}" for name, weight in zip(names, weights, strict=True)],
        "hoverinfo": "text",
    }
    description, share_axis = (
        "The weight of this exemplar in each dataset",
        {"tickformat": ".1~%", "rangemode": "tozero"},
    )
    if axis and in_time:
        curve = go.Scatter(
            shared, x=axis.places, y=weights, error_y=bars, mode="lines+markers", line_color="#8c8c8c", marker_size=9
        )
        every = -(-len(order) // 5)
        ticks = {"tickvals": axis.places[::every], "ticktext": names[::every]}
        return chart([curve], description, height=190, xaxis=ticks, yaxis=share_axis)
    ticks = {"tickvals": order, "ticktext": names, "autorange": "reversed", "showgrid": False}
    trace = go.Bar(shared, x=weights, y=order, error_x=bars, orientation="h")
    return chart([trace], description, height=50 + 22 * len(order), xaxis=share_axis | {"showgrid": True}, yaxis=ticks)
