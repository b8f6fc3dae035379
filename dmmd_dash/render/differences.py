"""Differences: what is more or less common in B than in A (the paper's Figures 9 and 15)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from dmmd_dash.analysis.result import Result
from dmmd_dash.render.charts import chart, error_bars, label
from dmmd_dash.render.evidence import confirmations
from dmmd_dash.render.scene import Block, Chart, Scene
from dmmd_dash.render.words import listed, percent

_PIXELS_PER_PAIR = 28


@dataclass(frozen=True)
class WeightChange:
    exemplar: int
    a: float
    b: float
    a_range: tuple[float, float] | None
    b_range: tuple[float, float] | None
    confirmed: bool

    @property
    def reach(self) -> float:
        """How far its bars extend."""
        return max(self.a, self.b, *(self.a_range or ()), *(self.b_range or ()))

    @property
    def ratio(self) -> float | None:
        """The larger weight over the smaller; None for an exemplar that only one side has."""
        return max(self.a, self.b) / min(self.a, self.b) if self.a and self.b else None


@dataclass(frozen=True)
class Galleries:
    more_in_b: list[WeightChange]
    more_in_a: list[WeightChange]
    alike: list[WeightChange]


@dataclass(frozen=True)
class Side:
    name: str
    colour: str
    hatched: bool
    """Neighbours on the colour ramp of many datasets need more than colour to tell them apart."""


def galleries(result: Result, a: Sequence[int], b: Sequence[int], ratio: float) -> Galleries:
    """Each gallery starts with the largest gap in weight, since a huge ratio of tiny weights matters little."""
    (in_a, ranges_a), (in_b, ranges_b) = _averaged(result, a), _averaged(result, b)
    sure = confirmations(result)
    rose, fell = (sure[np.ix_(one, other)].mean(axis=(0, 1)) > 0.5 for one, other in ((a, b), (b, a)))
    shifts = [
        WeightChange(i, in_a[i], in_b[i], ranges_a[i], ranges_b[i], bool(rose[i] if in_b[i] > in_a[i] else fell[i]))
        for i in range(len(in_a))
        if in_a[i] or in_b[i]
    ]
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
    sides = side(scene, a, b), side(scene, b, a)
    shifts = sorted(found.more_in_a + found.alike + found.more_in_b, key=lambda shift: shift.b - shift.a)
    values = {
        "largest": max(shift.reach for shift in shifts),
        "averaged": len(a) + len(b) > 2,
        "untested": any(scene.result.pair(s, t).noise is None for s in a for t in b if s != t),
    }
    return [
        scene.html("differences.html", found=found, sides=sides, ratio=ratio, **values),
        _paired_bars(scene, shifts, *sides),
    ]


def _averaged(result: Result, datasets: Sequence[int]) -> tuple[list[float], Sequence[tuple[float, float] | None]]:
    """The mean weights of some datasets, and their ranges: independent errors add in squares."""
    weights = result.weights[list(datasets)]
    mean = weights.mean(axis=0)
    if result.intervals is None:
        return mean.tolist(), [None] * len(mean)
    below, above = np.linalg.norm(result.intervals[list(datasets)] - weights[..., None], axis=0).T / len(datasets)
    return mean.tolist(), list(zip(np.maximum(mean - below, 0).tolist(), (mean + above).tolist(), strict=True))


def side(scene: Scene, own: Sequence[int], other: Sequence[int]) -> Side:
    """Several datasets take the colour of the one that lies farthest from the other side."""
    names = [scene.result.names[t] for t in own]
    in_a_row = len(own) > 2 and own[-1] - own[0] == len(own) - 1 and all(scene.result.datasets[t].period for t in own)
    farthest = max(own, key=lambda t: min(abs(t - theirs) for theirs in other))
    return Side(
        f"{names[0]}–{names[-1]}" if in_a_row else listed(names),
        scene.colours[farthest],
        scene.has_ramp and list(own) < list(other),
    )


def _paired_bars(scene: Scene, shifts: Sequence[WeightChange], a: Side, b: Side) -> Chart:
    places = list(range(len(shifts)))
    bars = [
        go.Bar(
            x=places,
            y=weights,
            name=label(side.name),
            marker={"color": side.colour, "pattern": {"shape": "/" * side.hatched, "size": 5, "solidity": 0.6}},
            customdata=[shift.exemplar for shift in shifts],
            hovertext=[
                f"{label(scene.caption(shift.exemplar))}<br>{label(side.name)}: {percent(weight)}"
                for shift, weight in zip(shifts, weights, strict=True)
            ],
            hoverinfo="text",
            error_y=error_bars(weights, ranges),
        )
        for side, weights, ranges in (
            (a, [shift.a for shift in shifts], [shift.a_range for shift in shifts]),
            (b, [shift.b for shift in shifts], [shift.b_range for shift in shifts]),
        )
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
