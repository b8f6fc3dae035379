"""Weights that make one sample resemble another: the odds of a kernel logistic regression that tells them apart."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from dmmd_dash.progress import Progress
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Array, Indices, sample, slices
from dmmd_dash.stats.two_sample.samples import Sample

_LANDMARKS, _TRAINING_ROWS, _CHECKING_ROWS = 150, 5_000, 2_500
_LARGEST = 50
"""No row counts for more than this many of average weight."""


@dataclass(frozen=True)
class Importance:
    weights: Array
    """For every row of the first sample's array; their mean is 1."""
    before: float
    after: float
    """Unbiased MMD², on rows of both samples that the weights were not fitted to."""

    @property
    def effective_size(self) -> float:
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())


def importance_weights(
    space: KernelSpace, x: Sample, y: Sample, rng: np.random.Generator, progress: Progress
) -> Importance:
    """Cross-fitted: each half of `x` is weighted by a fit to the other halves of both samples."""
    halves = [
        [each.part(0, each.units // 2).rows, each.part(each.units // 2, each.units).rows]
        for each in (x.shuffled(rng), y.shuffled(rng))
    ]
    odds = np.empty((2, len(x.array)))
    for half in (0, 1):
        progress("Weighting the items", half, 2)
        seen = [
            _points(space, each, own[half], _TRAINING_ROWS, rng)[1] for each, own in zip((x, y), halves, strict=True)
        ]
        odds[half] = _log_odds(space, seen[0], seen[1], x.array, rng)
    logits = odds[0]
    logits[halves[0][0]] = odds[1, halves[0][0]]
    weights = np.exp(logits - logits.max())
    weights = np.minimum(weights, _LARGEST * weights.mean())
    weights /= weights.mean()

    checks = []
    for half in (0, 1):
        rows, first = _points(space, x, halves[0][half], _CHECKING_ROWS, rng)
        _, second = _points(space, y, halves[1][half], _CHECKING_ROWS, rng)
        checks.append([weighted_mmd2(space, first, second, each) for each in (np.ones(len(rows)), weights[rows])])
    before, after = np.mean(checks, axis=0).tolist()
    return Importance(weights.astype(np.float32), before, after)


def weighted_mmd2(space: KernelSpace, x: Array, y: Array, weights: Array) -> float:
    """Of placed points, without each one's pair with itself."""
    w, n = weights / weights.sum(), len(y)
    within_x = (w @ space.between(x, x) @ w - w @ w) / max(1 - w @ w, 1e-12)
    within_y = (space.between(y, y).sum(dtype=float) - n) / (n * (n - 1))
    return float(within_x + within_y - 2 * w @ space.between(x, y).mean(axis=1, dtype=float))


def _points(
    space: KernelSpace, of: Sample, rows: Indices, most: int, rng: np.random.Generator
) -> tuple[Indices, Array]:
    chosen = np.sort(rows[sample(len(rows), most, rng)])
    return chosen, space.place(of.array[chosen])


def _log_odds(space: KernelSpace, x: Array, y: Array, rows: Array, rng: np.random.Generator) -> Array:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    landmarks = np.vstack([each[sample(len(each), _LANDMARKS, rng)] for each in (x, y)])
    values, axes = np.linalg.eigh(space.precisely_between(landmarks, landmarks))
    whitening = axes[:, values > 1e-4] / np.sqrt(values[values > 1e-4])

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
