"""What a model says of the items."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.data.paths import natural_order
from dmmd_dash.stats.rows import Array

GUESSES = 3
LABELS_ALONE = ""
"""The name of a record that holds true labels, and no predictions."""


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

    @property
    def holds_only_labels(self) -> bool:
        return self.name == LABELS_ALONE

    def after(self, earlier: "Predictions") -> "Predictions":
        """Add to an earlier model of the same name. Where both speak of an item, this one counts."""
        if not (self.classes and earlier.classes):
            return self
        own, before = (
            (model.truth if self.holds_only_labels else model.guesses[:, 0]) >= 0 for model in (self, earlier)
        )
        if not (before & ~own).any():
            return replace(self, notes=[*self.notes, f"This replaces earlier predictions named “{self.name}”."])
        classes, (new, old) = _merged_classes(self, earlier)
        replaced = [f"{(own & before).sum():,} earlier predictions were replaced, and the others kept."]
        return Predictions(
            name=self.name,
            classes=classes,
            guesses=np.where(own[:, None], new[self.guesses], old[earlier.guesses]),
            probabilities=np.where(own[:, None], self.probabilities, earlier.probabilities),
            truth=np.where(own, new[self.truth], old[earlier.truth]),
            notes=[*earlier.notes, *self.notes, *(replaced if (own & before).any() else [])],
        )

    def judged_by(self, labels: "Predictions") -> "Predictions":
        """Take the true labels that were added by themselves."""
        classes, (own, new) = _merged_classes(self, labels)
        truth = np.where(labels.truth >= 0, new[labels.truth], own[self.truth])
        return replace(self, classes=classes, guesses=own[self.guesses], truth=truth)

    def carried(self, earlier: ItemTable, later: ItemTable) -> "Predictions":
        """Number its items as a comparison does that has gained datasets. Those get their labels, and no prediction."""
        starts = dict(zip((own.name for own in earlier.datasets), earlier.starts, strict=False))
        numbers = np.concatenate(
            [
                np.arange(own.size) + starts[own.name] if own.name in starts else np.full(own.size, -1)
                for own in later.datasets
            ]
        )
        places, is_old = {label: place for place, label in enumerate(self.classes)}, numbers >= 0
        labels = np.array([*(places.get(label, -1) for label in later.classes), -1])[later.labels]
        return replace(
            self,
            guesses=np.where(is_old[:, None], self.guesses[numbers], -1),
            probabilities=np.where(is_old[:, None], self.probabilities[numbers], np.nan),
            truth=np.where(is_old, self.truth[numbers], -1 if self.holds_only_labels else labels),
        )


def _merged_classes(*models: Predictions) -> tuple[list[str], list[Array]]:
    """Return all their classes, and for each model where its own are among those. −1 stays."""
    classes = sorted({label for model in models for label in model.classes}, key=natural_order)
    place = {label: i for i, label in enumerate(classes)}
    return classes, [np.array([*map(place.__getitem__, model.classes), -1]) for model in models]


def latest(recorded: Iterable[Predictions]) -> list[Predictions]:
    """Merge what was recorded under each name, oldest first."""
    merged: dict[tuple[str, str | None], Predictions] = {}
    for model in recorded:
        key = model.name, model.trained_on
        merged[key] = model.after(merged[key]) if key in merged else model
    return list(merged.values())


def added_labels(recorded: Iterable[Predictions]) -> Predictions | None:
    return next(iter(latest(model for model in recorded if model.holds_only_labels)), None)


def current_models(recorded: Iterable[Predictions]) -> dict[int, Predictions]:
    """Number the models. Share links hold the numbers, which outlast the removal of a model."""
    merged = latest(recorded)
    labels, models = added_labels(merged), (model for model in merged if not model.holds_only_labels)
    return {
        number: model.judged_by(labels) if labels else model for number, model in enumerate(models) if model.classes
    }


def models_for(models: Mapping[int, Predictions], dataset: str) -> dict[int, Predictions]:
    """Select the user's own models, and then ours that were trained on this dataset."""
    fitting = [(number, model) for number, model in models.items() if model.trained_on in (None, dataset)]
    return dict(sorted(fitting, key=lambda entry: entry[1].trained_on is not None))
