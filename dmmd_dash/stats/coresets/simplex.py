"""The optimal weights for given exemplars: a quadratic programme on the simplex."""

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
    """Solve by block pivoting: exchange all wrongly free and wrongly zero weights at once.

    This nearly always ends in a few steps.
    """
    right_hand_sides = np.column_stack([mean, np.ones(len(mean))])
    for _ in range(_PIVOTS):
        support = np.flatnonzero(free) if free.any() else np.array([mean.argmax()])
        unconstrained, inverse_sums = dposv(
            gram.take(support, 0).take(support, 1).T, right_hand_sides[support], lower=1, overwrite_a=1
        )[1].T
        multiplier = (unconstrained.sum() - 1) / inverse_sums.sum()
        weights = np.zeros(len(mean))
        weights[support] = unconstrained - multiplier * inverse_sums
        entering = mean - gram @ weights > multiplier + 1e-10
        entering[support] = False
        if weights.min() >= 0 and not entering.any():
            return weights / weights.sum()
        free = (weights > 0) | entering
    return _by_least_squares(gram, mean)


def _by_least_squares(gram: Array, mean: Array) -> Array:
    """Solve by non-negative least squares: slower, but it cannot cycle. One penalty row holds the sum at 1."""
    factor = cholesky(gram)
    penalty = 1e4
    design = np.vstack([factor, np.full(len(mean), penalty)])
    response = np.append(solve_triangular(factor, mean, trans="T"), penalty)
    weights = nnls(design, response, maxiter=30 * len(mean))[0]
    return weights / weights.sum()
