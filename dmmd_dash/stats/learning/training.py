"""Gradient ascent of a criterion on two samples, with early stopping on validation rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.learning.network import DIVERGED, Adam
from dmmd_dash.stats.rows import Array, sample

Curve = list[tuple[float, float, float | None]]
"""A training curve: the step, and the criterion on the training and on the validation rows."""

_CHECKPOINTS, _VALIDATION_ROWS = 25, 400


class Trainable(Protocol):
    """A model that `train` can fit."""

    @property
    def parameters(self) -> Sequence[Array]:
        """The arrays that training changes in place."""

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Return the value to be maximised, and its gradient in each of `parameters`."""


@dataclass(frozen=True)
class Schedule:
    """Training hyperparameters: steps, learning rate, batch size, validation share and weight decay."""

    steps: int
    rate: float
    batch: int = 128
    """The batch size, in rows of each sample."""
    aside: float = 0.2
    """The share of rows that is set aside for validation."""
    decay: float = 0

    def split(self, rows: Array) -> list[Array]:
        """Split `rows` into training and validation rows. None validate if fewer than four would."""
        count = min(int(self.aside * len(rows)), _VALIDATION_ROWS)
        if count < 4:
            count = 0
        return np.split(rows, [len(rows) - count])


def train(
    model: Trainable,
    x: Array,
    y: Array,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress = silent,
    score: Callable[[Array, Array], float] | None = None,
) -> Curve:
    """Maximise the model's criterion with Adam, and return the training curve.

    The model ends as it was when it did best on the validation rows, the last of `x` and `y`. That may be before any
    training. `score` says how well it does, by default its criterion.
    """
    (x, x_validation), (y, y_validation) = schedule.split(x), schedule.split(y)
    validates = len(x_validation) > 0 and len(y_validation) > 0
    evaluate = score or (lambda x, y: model.criterion(x, y)[0])
    optimiser, every = Adam(model.parameters, schedule.rate, schedule.decay), max(schedule.steps // _CHECKPOINTS, 1)
    curve: Curve = []
    best_score, best_parameters = -np.inf, None
    with np.errstate(all="ignore"):  # What is not finite is caught below, with a message.
        for step in range(schedule.steps + 1):
            batches = batch(x, schedule.batch, rng), batch(y, schedule.batch, rng)
            value, gradients = model.criterion(*batches)
            if not np.isfinite(value):
                raise InputError(DIVERGED)
            if step % every == 0:
                progress("Training", step, schedule.steps)
                validation_score = evaluate(x_validation, y_validation) if validates else None
                training_score = evaluate(x[: len(x_validation)], y[: len(y_validation)]) if validates else value
                curve.append((step, training_score, validation_score))
                if validation_score is not None and validation_score > best_score:
                    best_score, best_parameters = validation_score, [parameter.copy() for parameter in model.parameters]
            optimiser.ascend(gradients)
    for values, best_values in zip(model.parameters, best_parameters or (), strict=False):
        values[...] = best_values
    return curve


def batch(rows: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw up to `size` of the rows, without replacement."""
    return rows[sample(len(rows), size, rng)]
