"""The paper's three classifiers, for those who have labels but no model. No item is scored by a model that saw it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from dmmd_dash.analysis.inputs.metadata import LABEL_COLUMNS
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.leakage import inputs_without, units
from dmmd_dash.analysis.models.predictions import GUESSES, Predictions
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks.base import Context, DatasetPosition, Task
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Indices, sample, slices

_NAMES = ("Neural network", "Random forest", "Decision tree")
_FOLDS = 5
_LEAST_ROWS, _MOST_ROWS, _MOST_CLASSES = 10, 10_000, 1_000


@dataclass(frozen=True)
class TrainingParameters:
    dataset: DatasetPosition | None = None
    """The one to train on. The user's own predictions are recorded under this task too, with None."""


def can_train(items: ItemTable, dataset: int) -> bool:
    labels = items.labels[items.span(dataset)]
    return bool((labels >= 0).sum() >= _LEAST_ROWS and 2 <= len(np.unique(labels[labels >= 0])) <= _MOST_CLASSES)


def train_classifiers(context: Context[list[Predictions]], parameters: TrainingParameters) -> list[Predictions]:
    """Train by cross-validation. Each fold's model scores the fold that it did not see, and a fifth of all others."""
    from sklearn.exceptions import ConvergenceWarning

    result, items, dataset = context.result, context.items, parameters.dataset
    if dataset is None or not can_train(items, dataset):
        raise InputError(f"Training needs {_LEAST_ROWS} labelled items, of 2 to {_MOST_CLASSES:,} classes.")
    rng = np.random.default_rng(result.settings.seed)
    labelled = items.numbers(dataset)[items.labels[items.span(dataset)] >= 0]
    labelled = labelled[sample(len(labelled), _MOST_ROWS, rng)]
    fold, columns = _folds(result, items, dataset, rng), inputs_without(result, items, LABEL_COLUMNS)
    if len(np.unique(fold[labelled])) < 2:
        raise InputError("The labelled items are all copies of one picture, or of one group, so none can be held out.")
    known = items.vectors(labelled)[:, columns].astype(float)
    centre, scale = known.mean(axis=0), known.std(axis=0).mean() or 1
    guesses = np.full((len(_NAMES), len(items), GUESSES), -1, np.int32)
    probabilities = np.full(guesses.shape, np.nan, np.float32)

    def fit(fitting: tuple[int, int]) -> None:
        kind, held_out = fitting
        seen = fold[labelled] != held_out
        model = _untrained(kind, result.settings.seed).fit((known[seen] - centre) / scale, items.labels[labelled[seen]])
        unseen = np.flatnonzero(fold == held_out)
        for part in (unseen[batch] for batch in slices(len(unseen), 4096)):
            scores = model.predict_proba((items.vectors(part)[:, columns] - centre) / scale)[:, : len(model.classes_)]
            order = np.argsort(-scores, kind="stable")[:, :GUESSES]
            guesses[kind, part, : order.shape[1]] = model.classes_[order]
            probabilities[kind, part, : order.shape[1]] = np.take_along_axis(scores, order, axis=1)

    fittings = [(kind, held_out) for held_out in range(_FOLDS) for kind in range(len(_NAMES))]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Its accuracy is measured, not assumed.
        warnings.filterwarnings("ignore", "The number of unique classes")
        for done, _ in enumerate(in_parallel(fit, fittings)):
            context.progress("Training three classifiers", done, len(fittings))
    shared: dict[str, Any] = {"classes": items.classes, "truth": items.labels, "trained_on": result.names[dataset]}
    return [
        Predictions(name=name, guesses=guesses[kind], probabilities=probabilities[kind], **shared)
        for kind, name in enumerate(_NAMES)
    ]


def _untrained(kind: int, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.tree import DecisionTreeClassifier

    models = MLPClassifier((100,), max_iter=60), RandomForestClassifier(100), DecisionTreeClassifier(max_depth=8)
    return models[kind].set_params(random_state=seed % 2**32)


def _folds(result: Result, items: ItemTable, dataset: int, rng: np.random.Generator) -> Indices:
    unit = units(items, result.settings.test_groups, [dataset])
    fold, own = rng.integers(_FOLDS, size=unit.max() + 1), np.unique(unit[items.span(dataset)])
    fold[rng.permutation(own)] = np.arange(len(own)) % _FOLDS
    return fold[unit]


TASK = Task(
    name="models",
    parameters=Schema(TrainingParameters, {TrainingParameters: "a=dataset"}),
    artifact=Schema(list[Predictions], {Predictions: "name classes guesses probabilities truth trained_on notes"}),
    run=train_classifiers,
)
