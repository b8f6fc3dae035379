"""A coreset while it grows."""

import numpy as np

from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.coresets.simplex import best_weights
from dmmd_dash.stats.rows import Array, Indices

# A candidate this close to what is already there is a copy, and dividing by the gap would amplify rounding.
_COPY = 1e-5


class Mixture:
    """Exemplars and weights, with the running sums that let a step cost one new kernel column.

    In the notation of `docs/methods.md`, `cover` is c_t(u), `own` is A_t and `cross` is B_t.
    """

    def __init__(self, problem: Problem, capacity: int) -> None:
        datasets, candidates = problem.means.shape
        self.problem = problem
        self.chosen: Indices = np.empty(0, np.intp)
        self.weights = np.empty((datasets, 0))
        self.gram = np.empty((0, 0))
        self.cover = np.zeros((datasets, candidates), problem.space.dtype)
        self.available = np.ones(candidates, bool)
        self.own = self.cross = np.zeros(datasets)
        self._means = problem.means.astype(problem.space.dtype)
        # Pages are only touched when written, so spare capacity costs no memory.
        self._columns = np.empty((capacity, candidates), problem.space.dtype)
        self._basis = np.empty((capacity, candidates), problem.space.dtype)
        self._spanned = 0
        self._leftover = np.empty(0)

    @property
    def mmd2(self) -> Array:
        return self.problem.self_similarity + self.own - 2 * self.cross

    def witness(self, datasets: Array) -> Array:
        return self._means[datasets] - self.cover[datasets]

    def slope(self, datasets: Array) -> Array:
        """g: how fast MMD² falls as weight moves to each candidate, or 0 if it would rise."""
        slope = self.witness(datasets)
        slope -= (self.cross - self.own).astype(slope.dtype)[datasets, None]
        return np.maximum(slope, 0, out=slope)

    def curvature(self, datasets: Array) -> Array:
        """h: the squared distance in kernel space from the mixture to each candidate."""
        curvature = (1 + self.own).astype(self.cover.dtype)[datasets, None] - 2 * self.cover[datasets]
        return np.maximum(curvature, _COPY, out=curvature)

    def leftover(self) -> Array:
        """The squared distance from each candidate to the affine hull of the exemplars.

        It is the remainder of a Cholesky factorisation of the kernel centred on the first exemplar.
        """
        first = self._columns[0]
        if not self._leftover.size:
            self._leftover = 2 - 2 * first.astype(float)
        while self._spanned < len(self.chosen) - 1:
            done, pivot = self._spanned, self.chosen[self._spanned + 1]
            column = self._columns[done + 1] - first - first[pivot] + 1
            column -= self._basis[:done, pivot] @ self._basis[:done]
            self._basis[done] = column / np.sqrt(self._leftover[pivot]) if self._leftover[pivot] > _COPY else 0
            self._leftover -= self._basis[done] ** 2
            self._spanned += 1
        return np.maximum(self._leftover, _COPY)

    def mix_in(self, candidate: int) -> None:
        """DMMD: each dataset moves its best share of weight to the candidate."""
        share = np.ones(len(self.weights))
        if len(self.chosen):
            cover = self.weights @ self._columns[: len(self.chosen), candidate]
            slope = self.problem.means[:, candidate] - cover - (self.cross - self.own)
            share = np.clip(slope / np.maximum(1 - 2 * cover + self.own, _COPY), 0, 1)
        column = self._append(candidate)
        moved = share.astype(column.dtype)[:, None]
        self.cover += moved * (column - self.cover)
        self._set_weights(np.column_stack([self.weights * (1 - share[:, None]), share]))

    def refit_with(self, candidate: int) -> None:
        """Add the candidate and solve for all weights afresh."""
        hopeful = self._means[:, candidate] - self.cover[:, candidate] > self.cross - self.own
        self._append(candidate)
        self.refit(np.column_stack([self.weights > 0, hopeful]))

    def refit(self, guess: Array) -> None:
        self._set_weights(best_weights(self.gram, self.problem.means[:, self.chosen], guess))
        self.cover = self.weights.astype(self.cover.dtype) @ self._columns[: len(self.chosen)]

    def _append(self, candidate: int) -> Array:
        space, points = self.problem.space, self.problem.points
        column = self._columns[len(self.chosen)] = space.between(points[[candidate]], points)[0]
        self.available &= column < 1 - _COPY
        self.available[candidate] = False
        self.chosen = np.append(self.chosen, candidate)
        self.gram = np.pad(self.gram, (0, 1))
        self.gram[-1] = self.gram[:, -1] = space.precisely_between(points[[candidate]], points[self.chosen])[0]
        return column

    def _set_weights(self, weights: Array) -> None:
        self.weights = weights
        self.own = np.sum(weights @ self.gram * weights, axis=1)
        self.cross = np.sum(weights * self.problem.means[:, self.chosen], axis=1)
