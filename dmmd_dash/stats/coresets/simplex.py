"""The best weights for given exemplars."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import dposv
from scipy.optimize import nnls

from dmmd_dash.stats.rows import Array

RIDGE = 1e-9
"""Added to a kernel matrix so that it can be factorised even with copies among the exemplars."""
_PIVOTS = 12


def best_weights(gram: Array, means: Array, guess: Array) -> Array:
    """Minimise wᵀKw − 2wᵀμ over w ≥ 0, Σw = 1, for each row of the (T, m) `means`.

    `guess` marks the weights expected to be positive. A good one makes this a single solve per dataset.
    """
    gram = gram + RIDGE * np.eye(len(gram))
    return np.array([_by_pivoting(gram, mean, free) for mean, free in zip(means, guess, strict=True)])


def _by_pivoting(gram: Array, mean: Array, free: Array) -> Array:
    """Exchange all wrongly free and wrongly zero weights at once, which nearly always ends in a few steps."""
    sides = np.column_stack([mean, np.ones(len(mean))])
    for _ in range(_PIVOTS):
        face = np.flatnonzero(free) if free.any() else np.array([mean.argmax()])
        fit, spread = dposv(gram.take(face, 0).take(face, 1).T, sides[face], lower=1, overwrite_a=1)[1].T
        level = (fit.sum() - 1) / spread.sum()
        weights = np.zeros(len(mean))
        weights[face] = fit - level * spread
        wanted = mean - gram @ weights > level + 1e-10
        wanted[face] = False
        if weights.min() >= 0 and not wanted.any():
            return weights / weights.sum()
        free = (weights > 0) | wanted
    return _by_least_squares(gram, mean)


def _by_least_squares(gram: Array, mean: Array) -> Array:
    """Slower, but cannot cycle. One heavy row holds the sum at 1."""
    factor = cholesky(gram)
    heavy = 1e4
    design = np.vstack([factor, np.full(len(mean), heavy)])
    wanted = np.append(solve_triangular(factor, mean, trans="T"), heavy)
    weights = nnls(design, wanted, maxiter=30 * len(mean))[0]
    return weights / weights.sum()
