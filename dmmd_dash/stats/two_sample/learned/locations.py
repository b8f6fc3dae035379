"""The ME and SCF tests (Jitkrittum et al. 2016), which compare samples at a few learned locations or frequencies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.learning.power import nonzero_median, squared_distance_matrix
from dmmd_dash.stats.learning.training import Schedule, batch, train
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.grams import squared_distances
from dmmd_dash.stats.two_sample.learned.splitting import Fit, TrainingSet, learned_method, mean_differences
from dmmd_dash.stats.two_sample.permutation import with_ties

_LOCATIONS, _STARTS = 5, 6
_RIDGE = 1e-5
_WIDTHS = 2.0 ** np.arange(-8, 4)
SCHEDULE = Schedule(steps=300, rate=0.02, batch=1_000)

FeaturesAndBackward = tuple[Array, Callable[[Array], list[Array]]]
Features = Callable[[Array, Array, float], FeaturesAndBackward]
"""From rows, points and a log width: the features, and what turns a gradient in them into those in the other two."""


def me_features(rows: Array, points: Array, log_width: float) -> FeaturesAndBackward:
    """Compute the mean embedding (ME) features, exp(−‖x − v‖²/width) for each location v."""
    scaled = squared_distances(rows, points) / np.exp(log_width)
    values = np.exp(-scaled)

    def backward(gradient: Array) -> list[Array]:
        weighted = gradient * values
        points_grad = weighted.T @ rows - weighted.sum(axis=0)[:, None] * points
        return [2 * points_grad / np.exp(log_width), np.array([np.vdot(weighted, scaled)])]

    return values, backward


def scf_features(rows: Array, points: Array, log_width: float) -> FeaturesAndBackward:
    """Compute the smooth characteristic function (SCF) features.

    They are the sine and cosine of tᵀz for each frequency t, in the window exp(−‖z‖²/2), where z = x/√width.
    """
    scaled = rows / np.exp(log_width / 2)
    squared_norms, angles = (scaled**2).sum(axis=1, keepdims=True), scaled @ points.T
    sines, cosines = (np.exp(-squared_norms / 2) * wave(angles) for wave in (np.sin, np.cos))
    values = np.hstack([sines, cosines])

    def backward(gradient: Array) -> list[Array]:
        angles_grad = gradient[:, : len(points)] * cosines - gradient[:, len(points) :] * sines
        return [
            angles_grad.T @ scaled,
            np.array(
                [
                    np.vdot(gradient * values, np.broadcast_to(squared_norms, values.shape))
                    - np.vdot(angles_grad, angles)
                ]
            )
            / 2,
        ]

    return values, backward


@dataclass(frozen=True)
class Locations:
    """The trainable test locations (ME) or frequencies (SCF), and their width."""

    features: Features
    points: Array
    log_width: Array

    @property
    def parameters(self) -> list[Array]:
        """The arrays that training changes."""
        return [self.points, self.log_width]

    def __call__(self, rows: Array) -> Array:
        """Return the features of `rows`."""
        return self.features(rows.astype(float), self.points, self.log_width[0])[0]

    def criterion(self, x: Array, y: Array) -> tuple[float, list[Array]]:
        """Return Hotelling's statistic over the harmonic mean of the sizes, and its gradient in `parameters`."""
        values, backward = self.features(np.vstack([x, y], dtype=float), self.points, self.log_width[0])
        sides, harmonic = np.split(values, [len(x)]), 2 / (1 / len(x) + 1 / len(y))
        difference, direction = _discriminant(*sides)
        values_grad = [
            2 / len(side) * np.outer(sign - (side - side.mean(axis=0)) @ direction / (len(side) - 1), direction)
            for sign, side in zip((1, -1), sides, strict=True)
        ]
        return float(difference @ direction / harmonic), backward(np.vstack(values_grad) / harmonic)


def _discriminant(x: Array, y: Array) -> tuple[Array, Array]:
    difference, ridge = x.mean(axis=0) - y.mean(axis=0), _RIDGE * (1 / len(x) + 1 / len(y)) / 2
    return difference, np.linalg.solve(
        np.cov(x.T) / len(x) + np.cov(y.T) / len(y) + ridge * np.eye(len(difference)), difference
    )


def _learn(training_set: TrainingSet, features: Features) -> Fit:
    rng, x, y = training_set.rng, training_set.x, training_set.y
    median, subsamples = (
        nonzero_median(squared_distance_matrix(batch(training_set.rows, 300, rng))),
        [side[: min(4 * len(side) // 5, 1_000)] for side in (x, y)],
    )
    starts = [
        batch(np.vstack(subsamples), _LOCATIONS, rng).astype(float)
        if features is me_features
        else rng.normal(size=(_LOCATIONS, x.shape[1]))
        for _ in range(_STARTS)
    ]
    options = (Locations(features, points, np.log([median * width])) for points in starts for width in _WIDTHS)
    locations = max(options, key=lambda option: option.criterion(*subsamples)[0])
    curve = train(locations, x, y, SCHEDULE, rng, training_set.progress)
    direction = _discriminant(locations(x), locations(y))[1]

    def statistics(rows: Array, unit: Indices, members: Array, progress: Progress) -> Array:
        """Whiten by the pooled rows, which no relabelling changes, so that Hotelling's test is exact."""
        values = locations(rows)
        differences = mean_differences(values, unit, members)
        whitened = np.linalg.solve(np.cov(values.T) + _RIDGE * np.eye(values.shape[1]), differences.T)
        return with_ties(np.einsum("rl,lr->r", differences, whitened), 1)

    return Fit(
        statistics,
        lambda rows: locations(rows) @ direction,
        curve,
        locations=locations.points if features is me_features else None,
    )


METHODS = {
    "me": learned_method(
        "ME", "learns five places where the datasets differ, and shows them", partial(_learn, features=me_features)
    ),
    "scf": learned_method(
        "SCF",
        "learns five frequencies; for changes of spread, in few dimensions",
        partial(_learn, features=scf_features),
    ),
}
