"""Raising a criterion on two samples, while rows that are set aside say when to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.learning.network import DIVERGED, Adam
from dmmd_dash.stats.rows import Array, sample

Curve = list[tuple[float, float, float | None]]
"""The step, and the criterion on the training rows and on those set aside."""

_CHECKS, _CHECKED_ROWS = 25, 400


class Trainable(Protocol):
    @property
    def parameters(self) -> Sequence[Array]: ...
    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]: ...


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    batch: int = 128
    """Rows a side."""
    aside: float = 0.2
    """The share of rows that is not trained on, but says when to stop."""
    decay: float = 0

    def split(self, rows: Array) -> list[Array]:
        """The rows to train on, and those set aside. Fewer than four would say nothing."""
        count = min(int(self.aside * len(rows)), _CHECKED_ROWS)
        return np.split(rows, [len(rows) - count * (count >= 4)])


def train(
    model: Trainable,
    x: Array,
    y: Array,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress = silent,
    merit: Callable[[Array, Array], float] | None = None,
) -> Curve:
    """The model ends as it was when it did best on the last rows of `x` and `y`, which may be before any training.

    `merit` says how well it does, by default its criterion.
    """
    (x, x_aside), (y, y_aside) = schedule.split(x), schedule.split(y)
    checks, judge = len(x_aside) and len(y_aside), merit or (lambda x, y: model.criterion(x, y)[0])
    optimiser, every = Adam(model.parameters, schedule.rate, schedule.decay), max(schedule.steps // _CHECKS, 1)
    curve: Curve = []
    best, kept = -np.inf, None
    with np.errstate(all="ignore"):  # What is not finite is caught below, with a message.
        for step in range(schedule.steps + 1):
            some = batch(x, schedule.batch, rng), batch(y, schedule.batch, rng)
            value, gradients = model.criterion(*some)
            if not np.isfinite(value):
                raise InputError(DIVERGED)
            if step % every == 0:
                progress("Training", step, schedule.steps)
                checked = judge(x_aside, y_aside) if checks else None
                curve.append((step, judge(x[: len(x_aside)], y[: len(y_aside)]) if checks else value, checked))
                if checked is not None and checked > best:
                    best, kept = checked, [each.copy() for each in model.parameters]
            optimiser.ascend(gradients)
    for values, then in zip(model.parameters, kept or (), strict=False):
        values[...] = then
    return curve


def batch(rows: Array, size: int, rng: np.random.Generator) -> Array:
    return rows[sample(len(rows), size, rng)]
