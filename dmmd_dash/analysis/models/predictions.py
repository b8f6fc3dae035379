"""What a model says of the items."""

from dataclasses import dataclass, field, replace

import numpy as np

from dmmd_dash.data.paths import natural_order
from dmmd_dash.stats.rows import Array

GUESSES = 3


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Arrays go by item number, and hold positions in `classes`, or −1 for none."""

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
        """What is recorded to remove this model."""
        nothing = np.empty((0, GUESSES))
        return replace(self, classes=[], guesses=nothing, probabilities=nothing, truth=nothing[:, 0], notes=[])

    def after(self, earlier: "Predictions") -> "Predictions":
        """A model of the same name: it adds to the earlier one if it speaks of other items, or else replaces it."""
        if not (self.classes and earlier.classes):
            return self
        own = self.guesses[:, 0] >= 0
        if (earlier.guesses[own, 0] >= 0).any():
            return replace(self, notes=[*self.notes, f"This replaces earlier predictions named “{self.name}”."])
        classes = sorted({*self.classes, *earlier.classes}, key=natural_order)
        place = {each: i for i, each in enumerate(classes)}
        new, old = (np.array([*map(place.__getitem__, each.classes), -1]) for each in (self, earlier))
        return Predictions(
            name=self.name,
            classes=classes,
            guesses=np.where(own[:, None], new[self.guesses], old[earlier.guesses]),
            probabilities=np.where(own[:, None], self.probabilities, earlier.probabilities),
            truth=np.where(own, new[self.truth], old[earlier.truth]),
            notes=[*earlier.notes, *self.notes],
        )
