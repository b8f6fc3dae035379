"""Sets of items that a page can point at. A *pick* such as `near:3` names one, and share links hold it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from dmmd_dash.analysis.audit.leaks import matches
from dmmd_dash.analysis.findings import members
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.tasks.map import MapLayout
from dmmd_dash.render.diagnostics import kind_of_item
from dmmd_dash.render.findings import columns_of
from dmmd_dash.render.presenter import Presenter
from dmmd_dash.stats.rows import Indices

_MOST_CORNERS = 200


@dataclass(frozen=True)
class Selection:
    title: str
    numbers: Indices
    note: str = ""
    matches: Indices | None = None
    """For copies, what each of `numbers` is a copy of."""
    columns: dict[str, bool] = field(default_factory=dict)
    """If there are any, it is shown as a table."""


def select(
    presenter: Presenter, pick: str, models: Mapping[int, Predictions], layout: MapLayout | None
) -> Selection | None:
    """Resolve a pick, or return None if it makes no sense."""
    kinds: dict[str, Callable[..., Selection]] = {
        "finding": lambda id_: _finding(presenter, str(id_)),
        "near": lambda exemplar: near(presenter, exemplar),
        "wrong": lambda model, exemplar: _wrong(presenter, models[model], exemplar),
        "confused": lambda model, truth, guess: _confused(models[model], truth, guess),
        "lasso": lambda *corners: _lasso(layout, corners),
        "copies": lambda a, b: _copies(presenter, a, b),
        "shifted": lambda position: _shifted(presenter, position),
    }
    kind, _, rest = pick.partition(":")
    try:
        arguments = [int(text) for text in rest.split(",")]
        return kinds[kind](*arguments) if 0 <= min(arguments) <= max(arguments) < 10**6 else None
    except (LookupError, TypeError, ValueError):
        return None


def near(presenter: Presenter, exemplar: int) -> Selection:
    title = f"Nearest to {presenter.gist(exemplar)}"
    return Selection(title, members.nearest_to(presenter.result, presenter.items, exemplar))


def _finding(presenter: Presenter, id_: str) -> Selection:
    position = [finding.id for finding in presenter.result.findings].index(id_)
    finding = presenter.result.findings[position]
    numbers, note = presenter.items.members[position], finding.detail[0].upper() + finding.detail[1:]
    return Selection(
        finding.title, numbers, note, matches(presenter.items, finding, numbers), columns_of(presenter, finding)
    )


def _wrong(presenter: Presenter, model: Predictions, exemplar: int) -> Selection:
    numbers = near(presenter, exemplar).numbers
    return Selection(f"{model.name} is wrong, near {presenter.gist(exemplar)}", numbers[model.wrong[numbers]])


def _confused(model: Predictions, truth: int, guess: int) -> Selection:
    numbers = np.flatnonzero((model.truth == truth) & (model.guesses[:, 0] == guess))
    return Selection(f"“{model.classes[truth]}”, taken by {model.name} for “{model.classes[guess]}”", numbers)


def _lasso(layout: MapLayout | None, corners: tuple[int, ...]) -> Selection:
    if layout is None or len(corners) > 2 * _MOST_CORNERS:
        raise LookupError
    return Selection("Chosen on the map", layout.within(np.reshape(corners, (-1, 2))))


def _copies(presenter: Presenter, a: int, b: int) -> Selection:
    names = presenter.result.names
    title = f"Repeated in {names[a]}" if a == b else f"In both {names[a]} and {names[b]}"
    return Selection(title, members.copies(presenter.items, a, b))


def _shifted(presenter: Presenter, position: int) -> Selection:
    shift = presenter.result.shifts[position]
    return Selection(kind_of_item(presenter.result, shift).capitalize(), members.shifted(presenter.items, shift))
