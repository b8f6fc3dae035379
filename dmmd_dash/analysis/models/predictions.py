"""What a model says of the items."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from dmmd_dash.data.paths import natural_order
from dmmd_dash.stats.rows import Array

GUESSES = 3


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """What one model says of the items. Arrays go by item number, and hold positions in `classes`, or −1."""

    name: str
    classes: list[str]
    guesses: Array
    """(items, GUESSES) the prediction, and then the likeliest of the other classes."""
    probabilities: Array
    """Of each guess, or NaN."""
    truth: Array
    trained_on: str | None = None
    """The dataset, if we trained it."""
    notes: list[str] = field(default_factory=list)

    @property
    def scored(self) -> Array:
        return (self.guesses[:, 0] >= 0) & (self.truth >= 0)

    @property
    def wrong(self) -> Array:
        return self.scored & (self.guesses[:, 0] != self.truth)

    def withdrawn(self) -> "Predictions":
        """Return the record that removes this model."""
        nothing = np.empty((0, GUESSES))
        return replace(self, classes=[], guesses=nothing, probabilities=nothing, truth=nothing[:, 0], notes=[])

    def after(self, earlier: "Predictions") -> "Predictions":
        """Add to an earlier model of the same name if this speaks of other items, or else replace it."""
        if not (self.classes and earlier.classes):
            return self
        own = self.guesses[:, 0] >= 0
        if (earlier.guesses[own, 0] >= 0).any():
            return replace(self, notes=[*self.notes, f"This replaces earlier predictions named “{self.name}”."])
        classes = sorted({*self.classes, *earlier.classes}, key=natural_order)
        place = {label: i for i, label in enumerate(classes)}
        new, old = (np.array([*map(place.__getitem__, model.classes), -1]) for model in (self, earlier))
        return Predictions(
            name=self.name,
            classes=classes,
            guesses=np.where(own[:, None], new[self.guesses], old[earlier.guesses]),
            probabilities=np.where(own[:, None], self.probabilities, earlier.probabilities),
            truth=np.where(own, new[self.truth], old[earlier.truth]),
            notes=[*earlier.notes, *self.notes],
        )


def current_models(recorded: Iterable[Predictions]) -> dict[int, Predictions]:
    """Merge what was recorded, oldest first. Share links hold the keys, which outlast the removal of a model."""
    merged: dict[tuple[str, str | None], Predictions] = {}
    for model in recorded:
        key = model.name, model.trained_on
        merged[key] = model.after(merged[key]) if key in merged else model
    return {number: model for number, model in enumerate(merged.values()) if model.classes}


def models_for(models: Mapping[int, Predictions], dataset: str) -> dict[int, Predictions]:
    """Select the user's own models, and then ours that were trained on this dataset."""
    fitting = [(number, model) for number, model in models.items() if model.trained_on in (None, dataset)]
    return dict(sorted(fitting, key=lambda entry: entry[1].trained_on is not None))
