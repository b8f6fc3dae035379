"""Learning where some points lie among the rest."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.rows import Array

_RIDGE = 1.0


@dataclass(frozen=True)
class Region:
    """The points of a view that a ridge discriminant puts above a threshold."""

    centre: Array
    width: float
    slopes: Array
    threshold: float

    def margins(self, points: Array) -> Array:
        return _with_bump(points, self.centre, self.width) @ self.slopes - self.threshold


def region_around(points: Array, target: Array) -> tuple[Region, Array]:
    """Fit a region to the points that `target` weighs. Also returns their scores, for choosing its threshold."""
    centre = np.average(points, axis=0, weights=target)
    width = 2 * np.average(((points - centre) ** 2).sum(axis=1), weights=target) + 1e-6 * points.var(axis=0).sum()
    slopes, scores = _discriminant(_with_bump(points, centre, width), target / target.max())
    return Region(centre, width, slopes, 0), scores


def best_threshold(scores: Array, inside: Array) -> tuple[float, float]:
    """Return the threshold above which the points agree best with those `inside`, and their Dice coefficient."""
    order = np.argsort(-scores, kind="stable")
    agreement = 2 * np.cumsum(inside[order]) / (np.arange(1, len(order) + 1) + inside.sum())
    best = int(agreement.argmax())
    return float(scores[order[best : best + 2]].mean()), float(agreement[best])


def _with_bump(points: Array, centre: Array, width: float) -> Array:
    """Add each point's nearness to a centre, with which a linear rule can enclose a group that others surround."""
    offsets = points - centre
    return np.column_stack([offsets / (width**0.5 or 1), np.exp(-(offsets**2).sum(axis=1) / (width or 1))])


def _discriminant(features: Array, target: Array) -> tuple[Array, Array]:
    """Fit a ridge regression. Returns its slopes, and each row's score had that row been left out."""
    mean = features.mean(axis=0)
    scatter = (centred := features - mean).T @ centred
    ridge = np.append(np.full(len(mean) - 1, np.diag(scatter)[:-1].mean()), scatter[-1, -1] / 10)
    solved = centred @ np.linalg.inv(scatter + np.diag(_RIDGE * ridge + 1e-9))
    slopes, leverage = solved.T @ target, np.einsum("ij,ij->i", solved, centred)
    scores = (centred @ slopes - leverage * (target - target.mean())) / (1 - leverage) + mean @ slopes
    return slopes, scores
