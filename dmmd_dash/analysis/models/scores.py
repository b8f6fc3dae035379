"""How a model does on each dataset, and how the labels are spread."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.models.errors import ErrorSlice
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.result import Result
from dmmd_dash.stats.rows import Indices


@dataclass(frozen=True)
class Accuracy:
    scored: int
    """The items that have both a label and a prediction."""
    right: int

    @property
    def accuracy(self) -> float:
        return self.right / self.scored


@dataclass(frozen=True)
class LabelShare:
    """One label's counts, shares and summed exemplar weights, each in A and in B."""

    name: str
    counts: list[int]
    shares: list[float]
    weights: list[float]


def accuracy(items: ItemTable, model: Predictions, dataset: int) -> Accuracy | None:
    return _accuracy(model, items.numbers(dataset))


def accuracy_within(
    items: ItemTable, model: Predictions, dataset: int, members: Indices
) -> tuple[Accuracy | None, Accuracy | None]:
    """Return the accuracy on a dataset's items that are among `members`, and on its others."""
    inside = np.isin(own := items.numbers(dataset), members)
    return _accuracy(model, own[inside]), _accuracy(model, own[~inside])


def _accuracy(model: Predictions, numbers: Indices) -> Accuracy | None:
    scored = int(model.scored[numbers].sum())
    return Accuracy(scored, scored - int(model.wrong[numbers].sum())) if scored else None


def label_shares(result: Result, items: ItemTable, model: Predictions | None, a: int, b: int) -> list[LabelShare]:
    """List the labels, largest first. They are the items' own, unless more came with the model."""
    classes, labels = items.classes, items.labels
    if model is not None and (model.truth >= 0).sum() > (labels >= 0).sum():
        classes, labels = model.classes, model.truth
    counts = np.array([np.bincount(labels[items.span(t)] + 1, minlength=len(classes) + 1) for t in (a, b)])
    of_exemplars = labels[[items.number(exemplar.dataset, exemplar.row) for exemplar in result.exemplars]] + 1
    weights = np.array([np.bincount(of_exemplars, result.weights[t], len(classes) + 1) for t in (a, b)])
    shares, names = counts / counts.sum(axis=1, keepdims=True), ["no label", *classes]
    order = [i for i in np.argsort(-shares.max(axis=0), kind="stable") if counts[:, i].any() or weights[:, i].any()]
    listed = [LabelShare(names[i], counts[:, i].tolist(), shares[:, i].tolist(), weights[:, i].tolist()) for i in order]
    return listed if counts[:, 1:].any() else []


def commonest_mistake(items: ItemTable, model: Predictions, errors: ErrorSlice) -> tuple[str, str, int]:
    """Return the true class, what it is taken for, and how often."""
    span = items.span(errors.judged_on or 0)
    wrong = model.wrong[span] & (items.nearest[span] == errors.exemplar)
    mistakes = Counter(zip(model.truth[span][wrong], model.guesses[span, 0][wrong], strict=True))
    (truth, guess), count = mistakes.most_common(1)[0]
    return model.classes[truth], model.classes[guess], count


def confusion_matrices(
    items: ItemTable, model: Predictions, a: int, b: int, most: int
) -> tuple[list[int], dict[int, list[list[int]]]]:
    """Return the `most` classes that are most confused; and per dataset, counts by true and predicted class."""
    scored = {t: items.numbers(t)[model.scored[items.span(t)]] for t in (a, b)}
    numbers = np.concatenate(list(scored.values()))
    involved = np.concatenate([model.truth[numbers], model.guesses[numbers, 0]])
    errors = np.bincount(involved, np.tile(model.wrong[numbers], 2) + 1e-9, len(model.classes))
    shown = np.sort([i for i in np.argsort(-errors, kind="stable")[:most] if errors[i]]).astype(int)
    matrices = {
        t: [
            np.bincount(model.guesses[own[model.truth[own] == i], 0], minlength=len(errors))[shown].tolist()
            for i in shown
        ]
        for t, own in scored.items()
        if len(own)
    }
    return shown.tolist(), matrices
