"""Differences: what is more or less common in B than in A (the paper's Figures 9 and 15)."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from dmmd_dash.analysis.findings.weight_changes import weight_changes
from dmmd_dash.phrases import listed, percent
from dmmd_dash.render.charts import chart, error_bars, label
from dmmd_dash.render.presenter import Block, Chart, Presenter

_PIXELS_PER_PAIR = 28


@dataclass(frozen=True)
class Side:
    """How one side, of one or several datasets, is drawn."""

    datasets: list[int]
    name: str
    colour: str
    hatched: bool
    """Neighbours on the colour ramp of many datasets need more than colour to tell them apart."""


def draw(presenter: Presenter, a: Sequence[int], b: Sequence[int], ratio: float) -> list[Block]:
    if not a or not b or set(a) == set(b):
        return [presenter.html("empty.html", message="Choose a dataset for A and another for B.")]
    changes = weight_changes(presenter.result, a, b, ratio)
    galleries = presenter.html(
        "differences.html",
        found=changes,
        sides=(side(presenter, a, b), side(presenter, b, a)),
        ratio=ratio,
        largest=max(change.largest for change in changes.from_a_to_b),
        averaged=len(a) + len(b) > 2,
        untested=any(presenter.result.pair(s, t).noise is None for s in a for t in b if s != t),
    )
    return [galleries, paired_bars(presenter, a, b)]


def side(presenter: Presenter, own: Sequence[int], other: Sequence[int]) -> Side:
    """Name and colour a side. Several datasets take the colour of the one that lies farthest from the other side."""
    result = presenter.result
    names = [result.names[t] for t in own]
    in_a_row = len(own) > 2 and own[-1] - own[0] == len(own) - 1 and all(result.datasets[t].period for t in own)
    farthest = max(own, key=lambda t: min(abs(t - theirs) for theirs in other))
    return Side(
        list(own),
        f"{names[0]}–{names[-1]}" if in_a_row else listed(names),
        presenter.colours[farthest],
        presenter.has_ramp and list(own) < list(other),
    )


def paired_bars(presenter: Presenter, a: Sequence[int], b: Sequence[int]) -> Chart:
    """Chart every exemplar's weight on both sides, over its picture."""
    changes = weight_changes(presenter.result, a, b).from_a_to_b
    exemplars = [change.exemplar for change in changes]
    bars = [
        go.Bar(
            x=list(range(len(changes))),
            y=weights,
            name=label(own.name),
            marker={"color": own.colour, "pattern": {"shape": "/" if own.hatched else "", "size": 5, "solidity": 0.6}},
            customdata=exemplars,
            hovertext=[
                f"{label(presenter.caption(exemplar))}<br>{label(own.name)}: {percent(weight)}"
                for exemplar, weight in zip(exemplars, weights, strict=True)
            ],
            hoverinfo="text",
            error_y=error_bars(weights, ranges),
        )
        for own, weights, ranges in (
            (side(presenter, a, b), [change.a for change in changes], [change.a_range for change in changes]),
            (side(presenter, b, a), [change.b for change in changes], [change.b_range for change in changes]),
        )
    ]
    anchored = {"xref": "x", "yref": "paper", "y": -0.02, "sizex": 0.92, "sizey": 0.2, "xanchor": "center"}
    return chart(
        bars,
        "The weight of every exemplar in A and in B",
        height=360,
        least_width=60 + _PIXELS_PER_PAIR * len(changes),
        images=[{**anchored, "x": x, "source": presenter.exemplar_url(i)} for x, i in enumerate(exemplars)],
        margin={"b": 72},
        bargap=0.25,
        xaxis={"showticklabels": False, "range": [-0.5, len(changes) - 0.5]},
        yaxis={"tickformat": ".1~%"},
    )
