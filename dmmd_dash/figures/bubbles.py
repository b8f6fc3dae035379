"""Bubbles: what each dataset looks like, in the same vocabulary (the paper's Figure 8)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.result import Result
from dmmd_dash.figures.scene import Block, Scene
from dmmd_dash.stats.packing import radii
from dmmd_dash.stats.rows import Array

# Beyond this size a dataset's weights are steady enough that its size should not count further.
_STEADY = 200


@dataclass(frozen=True)
class Bubble:
    """Lengths are percentages of the panel's width, and `top` of its height."""

    index: int
    left: float
    top: float
    width: float
    weight: float
    largest_here: bool


@dataclass(frozen=True)
class Standout:
    dataset: int
    exemplar: int
    here: float
    elsewhere: float


def draw(scene: Scene, shown: Sequence[int], large: bool) -> list[Block]:
    result = scene.result
    aspect, panels = lay_out(result.weights, np.array([each.position for each in result.exemplars]), shown)
    columns = min(len(shown), 2 if large or len(shown) == 4 else 3 if len(shown) in (3, 5, 6, 9) else 4)
    return [scene.html("bubbles.html", panels=panels, aspect=aspect, columns=columns, standout=standout(result, shown))]


def lay_out(weights: Array, centres: Array, shown: Sequence[int]) -> tuple[float, dict[int, list[Bubble]]]:
    """The panels' common width over height, and the bubbles of each dataset in `shown`."""
    sizes = radii(weights, centres)
    reach = sizes.max(axis=0)[:, None]
    low, high = (centres - reach).min(axis=0), (centres + reach).max(axis=0)
    extent = np.maximum(high - low, (high - low)[::-1] * [1.1, 0.5])
    places = 100 * (centres - (low + high) / 2) / extent + 50
    peaks = np.array(shown)[weights[list(shown)].argmax(axis=0)]
    panels = {
        t: [
            Bubble(i, places[i, 0], places[i, 1], 200 * sizes[t, i] / extent[0], weights[t, i], peaks[i] == t)
            for i in np.argsort(-weights[t], kind="stable").tolist()
            if weights[t, i] > 0
        ]
        for t in shown
    }
    return extent[0] / extent[1], panels


def standout(result: Result, shown: Sequence[int]) -> Standout | None:
    """The exemplar that most sets one dataset apart from the others, if any clearly does."""
    if len(shown) < 2:
        return None
    weights = result.weights[list(shown)]
    elsewhere = np.maximum(weights.sum(axis=0) - weights, 0) / (len(shown) - 1)
    trust = np.sqrt([[min(result.datasets[t].size, _STEADY)] for t in shown])
    score = (weights - elsewhere) * trust * (weights >= 2 * elsewhere)
    t, i = np.unravel_index(score.argmax(), score.shape)
    return Standout(shown[t], int(i), float(weights[t, i]), float(elsewhere[t, i])) if score[t, i] > 0 else None
