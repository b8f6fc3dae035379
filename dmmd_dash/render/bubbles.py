"""Bubbles: what each dataset looks like, in the same vocabulary (the paper's Figure 8)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.result import Result
from dmmd_dash.render.evidence import Standout, standouts
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.stats.packing import radii
from dmmd_dash.stats.rows import Array


@dataclass(frozen=True)
class Bubble:
    """Lengths are percentages of the panel's width, and `top` of its height."""

    index: int
    left: float
    top: float
    width: float
    weight: float
    largest_here: bool


def draw(scene: Scene, shown: Sequence[int], large: bool) -> list[Block]:
    extent = _common_extent([scene.result])
    values = {"panels": lay_out(scene.result, shown, extent), "standout": standout(scene.result, shown)}
    return [scene.html("bubbles.html", aspect=extent[0] / extent[1], columns=_columns(shown, large), **values)]


def draw_apart(scene: Scene, apart: Sequence[Result], shown: Sequence[int], large: bool) -> list[Block]:
    """`apart` holds a result per dataset, or nothing yet."""
    extent = _common_extent(apart or [scene.result])
    panels = {t: (Scene(apart[t], scene.image_url), lay_out(apart[t], [0], extent)[0]) for t in shown if apart}
    return [
        scene.html("bubbles_apart.html", aspect=extent[0] / extent[1], columns=_columns(shown, large), panels=panels)
    ]


def _columns(shown: Sequence[int], large: bool) -> int:
    return min(len(shown), 2 if large or len(shown) == 4 else 3 if len(shown) in (3, 5, 6, 9) else 4)


def _geometry(result: Result) -> tuple[Array, Array, Array]:
    """Centres about the middle, radii, and the width and height that they take up."""
    centres = np.array([exemplar.position for exemplar in result.exemplars])
    sizes = radii(result.weights, centres)
    reach = sizes.max(axis=0)[:, None]
    low, high = (centres - reach).min(axis=0), (centres + reach).max(axis=0)
    return centres - (low + high) / 2, sizes, high - low


def _common_extent(results: Sequence[Result]) -> Array:
    """One scale for all panels, in a frame that is neither tall nor very flat."""
    extent = np.max([_geometry(result)[2] for result in results], axis=0)
    return np.maximum(extent, extent[::-1] * [1.1, 0.5])


def lay_out(result: Result, shown: Sequence[int], extent: Array) -> dict[int, list[Bubble]]:
    weights, (centres, sizes, _) = result.weights, _geometry(result)
    places = 100 * centres / extent + 50
    peaks = np.array(shown)[weights[list(shown)].argmax(axis=0)]
    return {
        t: [
            Bubble(i, places[i, 0], places[i, 1], 200 * sizes[t, i] / extent[0], weights[t, i], peaks[i] == t)
            for i in np.argsort(-weights[t], kind="stable").tolist()
            if weights[t, i] > 0
        ]
        for t in shown
    }


def standout(result: Result, shown: Sequence[int]) -> Standout | None:
    found = standouts(result, shown)
    if any(result.datasets[t].new for t in shown):  # Whoever adds a dataset wants to hear about that one.
        found = [each for each in found if result.datasets[each.dataset].new]
    return max(found, key=lambda each: each.weightiness, default=None)
