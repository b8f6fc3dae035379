"""Sets of items that a page can point at. A *pick* such as `near:3` names one, and share links hold it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dmmd_dash.render import causes
from dmmd_dash.render.scene import Scene
from dmmd_dash.stats.rows import Indices

_MOST_CORNERS = 200


@dataclass(frozen=True)
class Selection:
    title: str
    numbers: Indices


def select(scene: Scene, pick: str) -> Selection | None:
    """None if the pick makes no sense."""
    kind, _, rest = pick.partition(":")
    try:
        arguments = [int(each) for each in rest.split(",")]
        return _KINDS[kind](scene, *arguments) if 0 <= min(arguments) <= max(arguments) < 10**6 else None
    except (LookupError, TypeError, ValueError):
        return None


def near(scene: Scene, exemplar: int) -> Selection:
    """Those that an exemplar stands for, most like it first."""
    atlas, title = scene.atlas, f"Nearest to {scene.gist(exemplar)}"
    numbers = np.flatnonzero(atlas.nearest[: atlas.starts[len(scene.result.datasets)]] == exemplar)
    return Selection(title, numbers[np.argsort(-atlas.likeness[numbers], kind="stable")])


def _wrong(scene: Scene, model: int, exemplar: int) -> Selection:
    numbers, chosen = near(scene, exemplar).numbers, scene.models[model]
    return Selection(f"{chosen.name} is wrong, near {scene.gist(exemplar)}", numbers[chosen.wrong[numbers]])


def _confused(scene: Scene, model: int, truth: int, guess: int) -> Selection:
    chosen = scene.models[model]
    numbers = np.flatnonzero((chosen.truth == truth) & (chosen.guesses[:, 0] == guess))
    return Selection(f"“{chosen.classes[truth]}”, taken by {chosen.name} for “{chosen.classes[guess]}”", numbers)


def _lasso(scene: Scene, *corners: int) -> Selection:
    if scene.layout is None or len(corners) > 2 * _MOST_CORNERS:
        raise LookupError
    return Selection("Chosen on the map", scene.layout.within(np.reshape(corners, (-1, 2))))


def _copies(scene: Scene, a: int, b: int) -> Selection:
    names = scene.result.names
    title = f"Repeated in {names[a]}" if a == b else f"In both {names[a]} and {names[b]}"
    return Selection(title, causes.copies(scene.atlas, a, b))


def _shifted(scene: Scene, position: int) -> Selection:
    shift = scene.result.shifts[position]
    return Selection(causes.kind_of_item(scene.result, shift).capitalize(), causes.affected(scene.atlas, shift))


_KINDS: dict[str, Callable[..., Selection]] = {
    "near": near,
    "wrong": _wrong,
    "confused": _confused,
    "lasso": _lasso,
    "copies": _copies,
    "shifted": _shifted,
}
