"""At which few locations (ME) or frequencies (SCF) do the samples differ? (Jitkrittum et al. 2016.)"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.power import distances_of, typical
from dmmd_dash.stats.learning.training import Schedule, batch, train
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.grams import squared_distances
from dmmd_dash.stats.two_sample.learned.splitting import Fit, TrainingSet, learned, mean_gaps
from dmmd_dash.stats.two_sample.permutation import with_ties

_COUNT, _STARTS = 5, 6
_RIDGE = 1e-5
_WIDTHS = 2.0 ** np.arange(-8, 4)
SCHEDULE = Schedule(steps=300, rate=0.02, batch=1_000)

Traced = tuple[Array, Callable[[Array], list[Array]]]
Features = Callable[[Array, Array, float], Traced]
"""From rows, points and a log width: the features, and what turns a gradient in them into those in the other two."""


def bumps(rows: Array, points: Array, log_width: float) -> Traced:
    """exp(−‖x − v‖²/width) for each location v."""
    scaled = squared_distances(rows, points) / np.exp(log_width)
    values = np.exp(-scaled)

    def backward(gradient: Array) -> list[Array]:
        pull = gradient * values
        towards = pull.T @ rows - pull.sum(axis=0)[:, None] * points
        return [2 * towards / np.exp(log_width), np.array([np.vdot(pull, scaled)])]

    return values, backward


def waves(rows: Array, points: Array, log_width: float) -> Traced:
    """The sine and cosine of tᵀz for each frequency t, in the window exp(−‖z‖²/2), where z = x/√width."""
    scaled = rows / np.exp(log_width / 2)
    lengths, angles = (scaled**2).sum(axis=1, keepdims=True), scaled @ points.T
    sines, cosines = (np.exp(-lengths / 2) * wave(angles) for wave in (np.sin, np.cos))
    values = np.hstack([sines, cosines])

    def backward(gradient: Array) -> list[Array]:
        in_angles = gradient[:, : len(points)] * cosines - gradient[:, len(points) :] * sines
        return [
            in_angles.T @ scaled,
            np.array([np.vdot(gradient * values, np.broadcast_to(lengths, values.shape)) - np.vdot(in_angles, angles)])
            / 2,
        ]

    return values, backward


@dataclass(frozen=True)
class Locations:
    features: Features
    points: Array
    log_width: Array

    @property
    def parameters(self) -> list[Array]:
        return [self.points, self.log_width]

    def __call__(self, rows: Array) -> Array:
        return self.features(rows.astype(float), self.points, self.log_width[0])[0]

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Hotelling's statistic, over the harmonic mean of the sizes."""
        values, backward = self.features(np.vstack([x, y], dtype=float), self.points, self.log_width[0])
        sides, harmonic = np.split(values, [len(x)]), 2 / (1 / len(x) + 1 / len(y))
        gap, direction = _discriminant(*sides)
        in_values = [
            2 / len(each) * np.outer(sign - (each - each.mean(axis=0)) @ direction / (len(each) - 1), direction)
            for sign, each in zip((1, -1), sides, strict=True)
        ]
        return float(gap @ direction / harmonic), backward(np.vstack(in_values) / harmonic)


def _discriminant(x: Array, y: Array) -> tuple[Array, Array]:
    gap, ridge = x.mean(axis=0) - y.mean(axis=0), _RIDGE * (1 / len(x) + 1 / len(y)) / 2
    return gap, np.linalg.solve(np.cov(x.T) / len(x) + np.cov(y.T) / len(y) + ridge * np.eye(len(gap)), gap)


def _learn(training_set: TrainingSet, features: Features) -> Fit:
    rng, x, y = training_set.rng, training_set.x, training_set.y
    median, seen = (
        typical(distances_of(batch(training_set.rows, 300, rng))),
        [each[: min(4 * len(each) // 5, 1_000)] for each in (x, y)],
    )
    starts = [
        batch(np.vstack(seen), _COUNT, rng).astype(float)
        if features is bumps
        else rng.normal(size=(_COUNT, x.shape[1]))
        for _ in range(_STARTS)
    ]
    options = (Locations(features, points, np.log([median * width])) for points in starts for width in _WIDTHS)
    probes = max(options, key=lambda each: each.criterion(*seen)[0])
    curve = train(probes, x, y, SCHEDULE, rng, training_set.progress)
    direction = _discriminant(probes(x), probes(y))[1]

    def statistics(rows: Array, unit: Indices, members: Array, progress: Progress) -> Array:
        """Whitened by the pooled rows, which no relabelling changes, so the test is exact."""
        values = probes(rows)
        gaps = mean_gaps(values, unit, members)
        whitened = np.linalg.solve(np.cov(values.T) + _RIDGE * np.eye(values.shape[1]), gaps.T)
        return with_ties(np.einsum("rl,lr->r", gaps, whitened), 1)

    return Fit(
        statistics, lambda rows: probes(rows) @ direction, curve, locations=probes.points if features is bumps else None
    )


METHODS = {
    "me": learned(
        "ME", "learns five places where the datasets differ, and shows them", partial(_learn, features=bumps)
    ),
    "scf": learned(
        "SCF", "learns five frequencies; for changes of spread, in few dimensions", partial(_learn, features=waves)
    ),
}
