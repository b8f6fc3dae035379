"""Map: where everything lies (the paper's Figure 1). assets/map.js draws its points."""

from dataclasses import dataclass

import numpy as np
from plotly.colors import qualitative, sample_colorscale

from dmmd_dash.analysis.tasks.layout import SIDE, MapLayout
from dmmd_dash.render.scene import Block, Scene
from dmmd_dash.stats.rows import Array

_ASPECT = 1.7
_GREY, _RIGHT, _WRONG = "#a5a39c", "#56b4e9", "#d5451b"
_LABEL_COLOURS = [*qualitative.D3[:7], *qualitative.D3[8:], "#004d40", "#ffc107", "#1a237e"]
_STEPS = 9


@dataclass(frozen=True)
class Colouring:
    codes: Array
    """For each point, a position in `key`."""
    key: list[tuple[str, str]]
    """Names and colours. An entry with no name is a step of a ramp."""


def colourings(scene: Scene, a: int) -> dict[str, str]:
    applies = {
        "dataset": True,
        "label": bool(scene.atlas.classes),
        "witness": len(scene.result.datasets) > 1,
        "error": bool(scene.models_for(a)),
    }
    return {name: "Leaning" if name == "witness" else name.title() for name, does in applies.items() if does}


def draw(scene: Scene, colour: str, a: int, b: int, model: int | None, pinned: bool) -> list[Block]:
    layout = scene.layout
    if layout is None:
        return [scene.html("map.html", points=None)]
    colouring = _colouring(scene, layout, colour, a, b, model)
    order = np.random.default_rng(0).permutation(len(layout.numbers))  # Or the last dataset would cover the others.
    points = {
        "numbers": layout.numbers[order].tolist(),
        "places": layout.places[order].ravel().tolist(),
        "codes": colouring.codes[order].tolist(),
        "colours": [colour for _, colour in colouring.key],
        "side": SIDE,
    }
    width = min(0.04, 0.3 / len(scene.exemplar_numbers) ** 0.5)
    places = layout.places[np.searchsorted(layout.numbers, scene.exemplar_numbers)] / SIDE
    pins = (100 * _spread(places, width)).round(2).tolist() if pinned else []
    values = {"pins": pins, "width": 100 * width, "aspect": _ASPECT, "colour": colour}
    return [scene.html("map.html", points=points, key=colouring.key, **values)]


def _colouring(scene: Scene, layout: MapLayout, colour: str, a: int, b: int, model: int | None) -> Colouring:
    atlas, names = scene.atlas, scene.result.names
    if colour == "label":
        labels = atlas.labels[layout.numbers]
        counts = np.bincount(labels[labels >= 0], minlength=len(atlas.classes))
        shown = np.sort(np.argsort(-counts, kind="stable")[: len(_LABEL_COLOURS)])
        codes = np.full(len(atlas.classes) + 1, len(shown))
        codes[shown] = np.arange(len(shown))
        rest = [("other or none", _GREY)] * bool((codes[labels] == len(shown)).any())
        return Colouring(codes[labels], [*zip((atlas.classes[i] for i in shown), _LABEL_COLOURS, strict=False), *rest])
    if colour == "witness":
        witness = layout.densities[b] - layout.densities[a]
        # The tighter dataset is more alike to everything, so neutral is half-way between their own means.
        owners = atlas.owners(layout.numbers)
        witness -= np.mean([witness[owners == t].mean() for t in (a, b)])
        scaled = np.clip(witness / (np.quantile(np.abs(witness), 0.95) or 1), -1, 1)
        ramp = sample_colorscale(["rgb(0,114,178)", "rgb(190,188,182)", "rgb(213,94,0)"], _STEPS)
        titles = [f"more like {names[a]}", *[""] * (_STEPS - 2), f"more like {names[b]}"]
        return Colouring(np.rint((scaled + 1) / 2 * (_STEPS - 1)).astype(int), list(zip(titles, ramp, strict=True)))
    if colour == "error" and model is not None:
        chosen = scene.models[model]
        codes = np.where(chosen.scored, chosen.wrong, 2)[layout.numbers]
        return Colouring(codes, [(f"{chosen.name} is right", _RIGHT), ("wrong", _WRONG), ("not known", _GREY)])
    key = [*zip(names, scene.colours, strict=True), *[("exemplar pool", _GREY)] * (len(atlas.sources) > len(names))]
    return Colouring(atlas.owners(layout.numbers), key)


def _spread(places: Array, width: float) -> Array:
    """Nudge the thumbnails apart, so that none hides another."""
    scale = np.array([1, 1 / _ASPECT])
    centres = places * scale + np.random.default_rng(0).normal(0, 1e-4, places.shape)
    for _ in range(60):
        gaps = centres[:, None] - centres
        distances = np.linalg.norm(gaps, axis=2) + np.eye(len(centres))
        overlaps = np.maximum(1.08 * width - distances, 0)
        if overlaps.max() < 0.02 * width:
            break
        centres = np.clip(centres + np.einsum("ij,ijk->ik", overlaps / np.maximum(2 * distances, 1e-9), gaps), 0, scale)
    return centres / scale
