"""Importance weights that make one sample resemble another: the odds of a kernel logistic regression between them."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Array, Indices, sample, slices
from dmmd_dash.stats.two_sample.samples import Sample

_LANDMARKS, _TRAINING_ROWS, _VALIDATION_ROWS = 150, 5_000, 2_500
_LARGEST_WEIGHT = 50
"""The cap on a weight, as a multiple of the mean weight."""


@dataclass(frozen=True)
class Importance:
    """Importance weights, with the MMD² between the samples before and after weighting."""

    weights: Array
    """A weight for every row of the first sample's array; their mean is 1."""
    before: float
    after: float
    """Unbiased MMD², on rows of both samples that the weights were not fitted to."""

    @property
    def effective_size(self) -> float:
        """Return the effective sample size, (Σw)²/Σw²."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())


def importance_weights(
    space: KernelSpace, x: Sample, y: Sample, rng: np.random.Generator, progress: Progress
) -> Importance:
    """Estimate the weights that make `x` resemble `y`.

    They are cross-fitted: each half of `x` is weighted by a fit to the other halves of both samples.
    """
    halves = [
        [side.part(0, side.units // 2).rows, side.part(side.units // 2, side.units).rows]
        for side in (x.shuffled(rng), y.shuffled(rng))
    ]
    odds = np.empty((2, len(x.array)))
    for half in (0, 1):
        progress("Weighting the items", half, 2)
        training = [
            _sampled_points(space, side, side_halves[half], _TRAINING_ROWS, rng)[1]
            for side, side_halves in zip((x, y), halves, strict=True)
        ]
        odds[half] = _log_odds(space, training[0], training[1], x.array, rng)
    logits = odds[0]
    logits[halves[0][0]] = odds[1, halves[0][0]]
    weights = np.exp(logits - logits.max())
    weights = np.minimum(weights, _LARGEST_WEIGHT * weights.mean())
    weights /= weights.mean()

    held_out_mmd2 = []
    for half in (0, 1):
        rows, first = _sampled_points(space, x, halves[0][half], _VALIDATION_ROWS, rng)
        _, second = _sampled_points(space, y, halves[1][half], _VALIDATION_ROWS, rng)
        held_out_mmd2.append(
            [weighted_mmd2(space, first, second, row_weights) for row_weights in (np.ones(len(rows)), weights[rows])]
        )
    before, after = np.mean(held_out_mmd2, axis=0).tolist()
    return Importance(weights.astype(np.float32), before, after)


def weighted_mmd2(space: KernelSpace, x: Array, y: Array, weights: Array) -> float:
    """Return the unbiased MMD² between placed points, `x` being weighted. Each point's pair with itself is left out."""
    w, n = weights / weights.sum(), len(y)
    within_x = (w @ space.between(x, x) @ w - w @ w) / max(1 - w @ w, 1e-12)
    within_y = (space.between(y, y).sum(dtype=float) - n) / (n * (n - 1))
    return float(within_x + within_y - 2 * w @ space.between(x, y).mean(axis=1, dtype=float))


def _sampled_points(
    space: KernelSpace, side: Sample, rows: Indices, most: int, rng: np.random.Generator
) -> tuple[Indices, Array]:
    chosen = np.sort(rows[sample(len(rows), most, rng)])
    return chosen, space.place(side.array[chosen])


def _log_odds(space: KernelSpace, x: Array, y: Array, rows: Array, rng: np.random.Generator) -> Array:
    """Return the log-odds of `y` against `x` at `rows`, by logistic regression on Nyström features."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    landmarks = np.vstack([points[sample(len(points), _LANDMARKS, rng)] for points in (x, y)])
    eigenvalues, eigenvectors = np.linalg.eigh(space.precisely_between(landmarks, landmarks))
    whitening = eigenvectors[:, eigenvalues > 1e-4] / np.sqrt(eigenvalues[eigenvalues > 1e-4])

    def features(points: Array) -> Array:
        return space.between(landmarks, points).T @ whitening

    search = GridSearchCV(
        LogisticRegression(class_weight="balanced", max_iter=200),
        {"C": [0.01, 0.1, 1, 10, 100]},
        scoring=_balanced_likelihood,
        cv=StratifiedKFold(3),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The weights are checked on other rows.
        search.fit(features(np.vstack([x, y])), np.arange(len(x) + len(y)) >= len(x))
    return np.concatenate(
        [search.decision_function(features(space.place(rows[part]))) for part in slices(len(rows), 4096)]
    )


def _balanced_likelihood(model: Any, features: Array, in_y: Array) -> float:
    logits = model.decision_function(features)
    return -float(np.logaddexp(0, -logits[in_y]).mean() + np.logaddexp(0, logits[~in_y]).mean())
