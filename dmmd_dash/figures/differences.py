"""Differences: what is more or less common in B than in A (the paper's Figures 9 and 15)."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from dmmd_dash.analysis.result import Result
from dmmd_dash.figures.charts import chart, label
from dmmd_dash.figures.scene import Block, Chart, Scene
from dmmd_dash.figures.words import listed, percent

_PIXELS_PER_PAIR = 28


@dataclass(frozen=True)
class Shift:
    exemplar: int
    a: float
    b: float

    @property
    def ratio(self) -> float | None:
        """The larger weight over the smaller; None for an exemplar that only one side has."""
        return max(self.a, self.b) / min(self.a, self.b) if self.a and self.b else None


@dataclass(frozen=True)
class Galleries:
    more_in_b: list[Shift]
    more_in_a: list[Shift]
    alike: list[Shift]


@dataclass(frozen=True)
class Side:
    name: str
    colour: str


def galleries(result: Result, a: Sequence[int], b: Sequence[int], ratio: float) -> Galleries:
    """Each gallery starts with the largest gap in weight, since a huge ratio of tiny weights matters little."""
    means = (result.weights[list(side)].mean(axis=0).tolist() for side in (a, b))
    shifts = [Shift(i, *weights) for i, weights in enumerate(zip(*means, strict=True)) if any(weights)]
    shifts.sort(key=lambda shift: -abs(shift.b - shift.a))
    alike = [shift for shift in shifts if shift.b <= ratio * shift.a and shift.a <= ratio * shift.b]
    return Galleries(
        [shift for shift in shifts if shift.b > ratio * shift.a],
        [shift for shift in shifts if shift.a > ratio * shift.b],
        sorted(alike, key=lambda shift: -shift.a - shift.b),
    )


def draw(scene: Scene, a: Sequence[int], b: Sequence[int], ratio: float) -> list[Block]:
    if not a or not b or set(a) == set(b):
        return [scene.html("empty.html", message="Choose a dataset for A and another for B.")]
    found = galleries(scene.result, a, b, ratio)
    side_a, side_b = _side(scene, a, b), _side(scene, b, a)
    shifts = sorted(found.more_in_a + found.alike + found.more_in_b, key=lambda shift: shift.b - shift.a)
    largest = max(max(shift.a, shift.b) for shift in shifts)
    return [
        scene.html("differences.html", found=found, a=side_a, b=side_b, ratio=ratio, largest=largest),
        _paired_bars(scene, shifts, side_a, side_b),
    ]


def _side(scene: Scene, own: Sequence[int], other: Sequence[int]) -> Side:
    """Several datasets take the colour of the one that lies farthest from the other side."""
    names = [scene.result.names[t] for t in own]
    in_a_row = len(own) > 2 and own[-1] - own[0] == len(own) - 1 and all(scene.result.datasets[t].period for t in own)
    farthest = max(own, key=lambda t: min(abs(t - theirs) for theirs in other))
    return Side(f"{names[0]}–{names[-1]}" if in_a_row else listed(names), scene.colours[farthest])


def _paired_bars(scene: Scene, shifts: Sequence[Shift], a: Side, b: Side) -> Chart:
    places = list(range(len(shifts)))
    bars = [
        go.Bar(
            x=places,
            y=weights,
            name=label(side.name),
            marker_color=side.colour,
            customdata=[shift.exemplar for shift in shifts],
            hovertext=[f"{label(side.name)}: {percent(weight)}" for weight in weights],
            hoverinfo="text",
        )
        for side, weights in ((a, [shift.a for shift in shifts]), (b, [shift.b for shift in shifts]))
    ]
    anchored = {"xref": "x", "yref": "paper", "y": -0.02, "sizex": 0.92, "sizey": 0.2, "xanchor": "center"}
    return chart(
        bars,
        "The weight of every exemplar in A and in B",
        height=360,
        least_width=60 + _PIXELS_PER_PAIR * len(shifts),
        images=[{**anchored, "x": x, "source": scene.exemplar_url(shift.exemplar)} for x, shift in enumerate(shifts)],
        margin={"b": 72},
        bargap=0.25,
        xaxis={"showticklabels": False, "range": [-0.5, len(shifts) - 0.5]},
        yaxis={"tickformat": ".1~%"},
    )
