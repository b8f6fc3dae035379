"""Map: where everything lies (the paper's Figure 1). assets/map.js draws its points."""

from dataclasses import dataclass

import numpy as np
from plotly.colors import qualitative, sample_colorscale

from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.tasks.map import SIDE, MapLayout
from dmmd_dash.render.presenter import Block, Presenter
from dmmd_dash.stats.rows import Array

ASPECT = 1.7
_GREY, _RIGHT, _WRONG = "#a5a39c", "#56b4e9", "#d5451b"
_LABEL_COLOURS = [*qualitative.D3[:7], *qualitative.D3[8:], "#00897b", "#ffc107", "#7986cb"]
_STEPS = 9
_OF_NOISE = 0.25
"""How strongly the leanings are painted where no difference was found: one step at the most."""


@dataclass(frozen=True)
class Colouring:
    codes: Array
    """For each point, a position in `key`."""
    key: list[tuple[str, str]]
    """Names and colours. An entry with no name is a step of a ramp."""


def colourings(presenter: Presenter, has_model: bool) -> dict[str, str]:
    """Return the titles, by name, of the colourings that apply."""
    applies = {
        "dataset": True,
        "label": bool(presenter.items.classes),
        "witness": len(presenter.result.datasets) > 1,
        "finding": bool(presenter.result.findings),
        "error": has_model,
    }
    return {name: "Leaning" if name == "witness" else name.title() for name, does in applies.items() if does}


def draw(
    presenter: Presenter,
    layout: MapLayout | None,
    colour: str,
    pair: tuple[int, int],
    model: Predictions | None,
    pinned: bool,
    finding: int = 0,
) -> list[Block]:
    if layout is None:
        return [presenter.html("map.html", points=None, lit=None)]
    order = np.random.default_rng(0).permutation(len(layout.numbers))  # Or the last dataset would cover the others.
    if colour == "finding":
        colouring = _of_finding(presenter, layout, finding)
        order = order[np.argsort(colouring.codes[order] > 0, kind="stable")]
    else:
        colouring = _colouring(presenter, layout, colour, *pair, model)
    points = {
        "numbers": layout.numbers[order].tolist(),
        "places": layout.places[order].ravel().tolist(),
        "codes": colouring.codes[order].tolist(),
        "colours": [colour for _, colour in colouring.key],
        "side": SIDE,
        "small": int(colour == "finding"),  # So many of the first colours are a backdrop.
    }
    places, width = pins(presenter, layout)
    values = {"pins": (100 * places).round(2).tolist() if pinned else [], "width": 100 * width, "aspect": ASPECT}
    lit = presenter.result.findings[finding] if colour == "finding" else None
    return [presenter.html("map.html", points=points, key=colouring.key, colour=colour, lit=lit, **values)]


def pins(presenter: Presenter, layout: MapLayout) -> tuple[Array, float]:
    """Return the centres of the exemplars' thumbnails and their width, as shares of the map."""
    width = min(0.04, 0.3 / len(presenter.exemplar_numbers) ** 0.5)
    return _spread(layout.places[np.searchsorted(layout.numbers, presenter.exemplar_numbers)] / SIDE, width), width


def dataset_key(presenter: Presenter) -> list[tuple[str, str]]:
    """Return the name and colour of each dataset, and of the pool if there is one."""
    key = list(zip(presenter.result.names, presenter.colours, strict=True))
    return [*key, ("exemplar pool", _GREY)][: len(presenter.items.datasets)]


def _colouring(
    presenter: Presenter, layout: MapLayout, colour: str, a: int, b: int, model: Predictions | None
) -> Colouring:
    items, names = presenter.items, presenter.result.names
    if colour == "label":
        labels = items.labels[layout.numbers]
        counts = np.bincount(labels[labels >= 0], minlength=len(items.classes))
        shown = np.sort(np.argsort(-counts, kind="stable")[: len(_LABEL_COLOURS)])
        codes = np.full(len(items.classes) + 1, len(shown))
        codes[shown] = np.arange(len(shown))
        rest = [("other or none", _GREY)] if (codes[labels] == len(shown)).any() else []
        return Colouring(codes[labels], [*zip((items.classes[i] for i in shown), _LABEL_COLOURS, strict=False), *rest])
    if colour == "witness":
        scaled = layout.leaning(items.owners(layout.numbers), a, b)
        if a != b and not (pair := presenter.result.pair(a, b)).differs and pair.p_value is not None:
            scaled *= _OF_NOISE
        ramp = sample_colorscale(["rgb(0,114,178)", "rgb(190,188,182)", "rgb(213,94,0)"], _STEPS)
        titles = [f"more like {names[a]}", *[""] * (_STEPS - 2), f"more like {names[b]}"]
        return Colouring(np.rint((scaled + 1) / 2 * (_STEPS - 1)).astype(int), list(zip(titles, ramp, strict=True)))
    if colour == "error" and model is not None:
        codes = np.where(model.scored, model.wrong, 2)[layout.numbers]
        return Colouring(codes, [(f"{model.name} is right", _RIGHT), ("wrong", _WRONG), ("not known", _GREY)])
    return Colouring(items.owners(layout.numbers), dataset_key(presenter))


def _of_finding(presenter: Presenter, layout: MapLayout, position: int) -> Colouring:
    """Colour a finding's items by their dataset, and leave the rest grey."""
    inside = np.isin(layout.numbers, presenter.items.members[position])
    present, places = np.unique(presenter.items.owners(layout.numbers[inside]), return_inverse=True)
    codes, key = np.zeros(len(inside), int), dataset_key(presenter)
    codes[inside] = 1 + places
    return Colouring(codes, [("not in this finding", _GREY), *(key[t] for t in present)])


def _spread(places: Array, width: float) -> Array:
    """Nudge the thumbnails apart, so that none hides another."""
    scale = np.array([1, 1 / ASPECT])
    centres = places * scale + np.random.default_rng(0).normal(0, 1e-4, places.shape)
    for _ in range(60):
        gaps = centres[:, None] - centres
        distances = np.linalg.norm(gaps, axis=2) + np.eye(len(centres))
        overlaps = np.maximum(1.08 * width - distances, 0)
        if overlaps.max() < 0.02 * width:
            break
        centres = np.clip(centres + np.einsum("ij,ijk->ik", overlaps / np.maximum(2 * distances, 1e-9), gaps), 0, scale)
    return centres / scale
