"""Bubbles: what each dataset looks like, in the same vocabulary (the paper's Figure 8)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.analysis.findings.evidence import top_standout
from dmmd_dash.analysis.result import Result
from dmmd_dash.render.presenter import Block, PictureUrl, Presenter, dataset_colours, item_url
from dmmd_dash.render.templating import TEMPLATES
from dmmd_dash.stats.packing import radii
from dmmd_dash.stats.rows import Array


@dataclass(frozen=True)
class Bubble:
    """One exemplar in one panel. Lengths are percentages of the panel's width, and `top` of its height."""

    index: int
    left: float
    top: float
    width: float
    weight: float
    largest_here: bool


def draw(presenter: Presenter, shown: Sequence[int], large: bool) -> list[Block]:
    extent = common_extent([presenter.result])
    values = {"panels": lay_out(presenter.result, shown, extent), "standout": top_standout(presenter.result, shown)}
    return [presenter.html("bubbles.html", aspect=extent[0] / extent[1], columns=column_count(shown, large), **values)]


def draw_apart(presenter: Presenter, apart: Sequence[Result], shown: Sequence[int], large: bool) -> list[Block]:
    """Draw each dataset with a coreset of its own. `apart` holds a result per dataset, or nothing yet."""
    extent = common_extent(apart or [presenter.result])
    panels = {
        t: (replace(presenter, result=apart[t], exemplar_names={}), lay_out(apart[t], [0], extent)[0])
        for t in shown
        if apart
    }
    return [
        presenter.html(
            "bubbles_apart.html", aspect=extent[0] / extent[1], columns=column_count(shown, large), panels=panels
        )
    ]


def draw_first_look(result: Result, picture_url: PictureUrl) -> str:
    """Draw the provisional summary of a sample. Nothing in it opens, and it says nothing of differences."""
    extent, shown = common_extent([result]), range(len(result.datasets))
    return TEMPLATES.get_template("first_look.html").render(
        result=result,
        panels=lay_out(result, shown, extent),
        aspect=extent[0] / extent[1],
        columns=min(len(shown), 4),
        colours=dataset_colours(len(shown)),
        urls_of_exemplars=[item_url(result, exemplar, picture_url) for exemplar in result.exemplars],
    )


def column_count(shown: Sequence[int], large: bool) -> int:
    return min(len(shown), 2 if large or len(shown) == 4 else 3 if len(shown) in (3, 5, 6, 9) else 4)


def _geometry(result: Result) -> tuple[Array, Array, Array]:
    """Return the centres about their middle, the radii, and the width and height that they take up."""
    centres = np.array([exemplar.position for exemplar in result.exemplars])
    sizes = radii(result.weights, centres)
    reach = sizes.max(axis=0)[:, None]
    low, high = (centres - reach).min(axis=0), (centres + reach).max(axis=0)
    return centres - (low + high) / 2, sizes, high - low


def common_extent(results: Sequence[Result]) -> Array:
    """Return the width and height to give all panels, in a frame that is neither tall nor very flat."""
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
