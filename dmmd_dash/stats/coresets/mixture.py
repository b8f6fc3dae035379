"""The state of a coreset during greedy selection."""

import numpy as np

from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.coresets.simplex import best_weights
from dmmd_dash.stats.rows import Array, Indices

# A candidate this close to what is already there is a copy, and dividing by the gap would amplify rounding.
_DUPLICATE_TOLERANCE = 1e-5


class Mixture:
    """Exemplars and weights, with the running sums that let a step cost one new kernel column.

    In the notation of `docs/methods.md`, `coreset_means` is c_t(u), `self_term` is A_t and `cross_term` is B_t.
    Methods that take `datasets` are given their positions, and return a row for each and a column per candidate.
    """

    def __init__(self, problem: Problem, capacity: int) -> None:
        datasets, candidates = problem.means.shape
        self.problem = problem
        self.chosen: Indices = np.empty(0, np.intp)
        self.weights = np.empty((datasets, 0))
        self.gram = np.empty((0, 0))
        self.coreset_means = np.zeros((datasets, candidates), problem.space.dtype)
        self.available = np.ones(candidates, bool)
        self.self_term = self.cross_term = np.zeros(datasets)
        self._means = problem.means.astype(problem.space.dtype)
        # Pages are only touched when written, so spare capacity costs no memory.
        self._columns = np.empty((capacity, candidates), problem.space.dtype)
        self._basis = np.empty((capacity, candidates), problem.space.dtype)
        self._rank = 0
        self._hull_distance = np.empty(0)

    @property
    def mmd2(self) -> Array:
        """Each dataset's MMD² from its weighted exemplars, of shape (T,)."""
        return self.problem.self_similarity + self.self_term - 2 * self.cross_term

    def witness(self, datasets: Array) -> Array:
        """Return the witness function μ_t − c_t at each candidate."""
        return self._means[datasets] - self.coreset_means[datasets]

    def slope(self, datasets: Array) -> Array:
        """Return g: how fast MMD² falls as weight moves to each candidate, or 0 if it would rise."""
        slope = self.witness(datasets)
        slope -= (self.cross_term - self.self_term).astype(slope.dtype)[datasets, None]
        return np.maximum(slope, 0, out=slope)

    def curvature(self, datasets: Array) -> Array:
        """Return h: the squared distance in kernel space from the mixture to each candidate."""
        curvature = (1 + self.self_term).astype(self.coreset_means.dtype)[datasets, None] - 2 * self.coreset_means[
            datasets
        ]
        return np.maximum(curvature, _DUPLICATE_TOLERANCE, out=curvature)

    def hull_distance(self) -> Array:
        """Return the squared distance from each candidate to the affine hull of the exemplars.

        It is the remainder of a Cholesky factorisation of the kernel centred on the first exemplar.
        """
        first = self._columns[0]
        if not self._hull_distance.size:
            self._hull_distance = 2 - 2 * first.astype(float)
        while self._rank < len(self.chosen) - 1:
            done, pivot = self._rank, self.chosen[self._rank + 1]
            column = self._columns[done + 1] - first - first[pivot] + 1
            column -= self._basis[:done, pivot] @ self._basis[:done]
            self._basis[done] = (
                column / np.sqrt(self._hull_distance[pivot]) if self._hull_distance[pivot] > _DUPLICATE_TOLERANCE else 0
            )
            self._hull_distance -= self._basis[done] ** 2
            self._rank += 1
        return np.maximum(self._hull_distance, _DUPLICATE_TOLERANCE)

    def mix_in(self, candidate: int) -> None:
        """Add the candidate as DMMD does: each dataset moves its best share of weight to it."""
        share = np.ones(len(self.weights))
        if len(self.chosen):
            coreset_mean = self.weights @ self._columns[: len(self.chosen), candidate]
            slope = self.problem.means[:, candidate] - coreset_mean - (self.cross_term - self.self_term)
            share = np.clip(slope / np.maximum(1 - 2 * coreset_mean + self.self_term, _DUPLICATE_TOLERANCE), 0, 1)
        column = self._append(candidate)
        moved = share.astype(column.dtype)[:, None]
        self.coreset_means += moved * (column - self.coreset_means)
        self._set_weights(np.column_stack([self.weights * (1 - share[:, None]), share]))

    def refit_with(self, candidate: int) -> None:
        """Add the candidate and solve for all weights afresh."""
        improves = self._means[:, candidate] - self.coreset_means[:, candidate] > self.cross_term - self.self_term
        self._append(candidate)
        self.refit(np.column_stack([self.weights > 0, improves]))

    def refit(self, guess: Array) -> None:
        """Solve for all weights afresh. The (T, m) `guess` marks those expected to be positive."""
        self._set_weights(best_weights(self.gram, self.problem.means[:, self.chosen], guess))
        self.coreset_means = self.weights.astype(self.coreset_means.dtype) @ self._columns[: len(self.chosen)]

    def _append(self, candidate: int) -> Array:
        space, points = self.problem.space, self.problem.points
        column = self._columns[len(self.chosen)] = space.between(points[[candidate]], points)[0]
        self.available &= column < 1 - _DUPLICATE_TOLERANCE
        self.available[candidate] = False
        self.chosen = np.append(self.chosen, candidate)
        self.gram = np.pad(self.gram, (0, 1))
        self.gram[-1] = self.gram[:, -1] = space.precisely_between(points[[candidate]], points[self.chosen])[0]
        return column

    def _set_weights(self, weights: Array) -> None:
        self.weights = weights
        self.self_term = np.sum(weights @ self.gram * weights, axis=1)
        self.cross_term = np.sum(weights * self.problem.means[:, self.chosen], axis=1)
