"""A fixed set of exemplars with its optimal weights, and the effect of dropping or swapping one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.coresets.simplex import RIDGE, best_weights
from dmmd_dash.stats.rows import Array, Indices


@dataclass(frozen=True)
class ExemplarSet:
    """The m chosen candidates, with their (m, m) kernel matrix and (T, m) optimal weights."""

    problem: Problem
    chosen: Indices
    gram: Array
    weights: Array
    allowance: Array
    """(T,) the normaliser of each dataset's MMD² in `objective`; usually its target."""

    @cached_property
    def mmd2(self) -> Array:
        """Each dataset's MMD² from its weighted exemplars, of shape (T,)."""
        return self.problem.mmd2(self.chosen, self.gram, self.weights)

    @cached_property
    def objective(self) -> float:
        """The value that swaps minimise, Σ (MMD²/allowance)⁸: smooth, yet dominated by the worst-fitted dataset."""
        return float(np.sum((self.mmd2 / self.allowance) ** 8))

    def without(self, position: int) -> "ExemplarSet":
        """Return this set less the exemplar at `position`, with the weights solved afresh."""
        keep = np.arange(len(self.chosen)) != position
        return self._refitted(self.chosen[keep], self.gram[keep][:, keep], self.weights[:, keep] > 0)

    def replacing(self, position: int, candidate: int) -> "ExemplarSet":
        """Return this set with `candidate` at `position`, and the weights solved afresh."""
        chosen, gram, points = self.chosen.copy(), self.gram.copy(), self.problem.points
        chosen[position] = candidate
        gram[position] = gram[:, position] = self.problem.space.precisely_between(points[[candidate]], points[chosen])
        return self._refitted(chosen, gram, self.weights > 0)

    def _refitted(self, chosen: Indices, gram: Array, guess: Array) -> "ExemplarSet":
        return replace(self, chosen=chosen, gram=gram, weights=best_weights(gram, self.problem.means[:, chosen], guess))

    @cached_property
    def supports(self) -> list[tuple[Indices, Array, Array, float]]:
        """Per dataset: the exemplars of non-zero weight, and on those P, p/Σp and 1/Σp of `docs/methods.md`."""
        supports = []
        for weights in self.weights:
            used = np.flatnonzero(weights)
            factor = dpotrf(self.gram[used][:, used] + RIDGE * np.eye(len(used)), lower=1)[0]
            inverse = np.tril(dpotri(factor, lower=1)[0])
            inverse += np.tril(inverse, -1).T
            inverse_sums = inverse.sum(axis=1)
            total = inverse_sums.sum()
            supports.append(
                (used, inverse - np.outer(inverse_sums, inverse_sums) / total, inverse_sums / total, 1 / total)
            )
        return supports

    def objective_after_drop(self) -> Array:
        """Estimate the (m,) objective after dropping each exemplar, as if the other weights could turn negative."""
        mmd2 = np.repeat(self.mmd2[:, None], len(self.chosen), axis=1)
        for dataset, (used, precision, _, _) in enumerate(self.supports):
            mmd2[dataset, used] += self.weights[dataset, used] ** 2 / np.maximum(precision.diagonal(), 0.25)
        return np.sum((mmd2 / self.allowance[:, None]) ** 8, axis=0)

    def objective_after_swap(self, shortlist: Indices) -> Array:
        """Estimate the (m, shortlist) objective after swapping each exemplar for each candidate.

        As for a drop, the estimate lets weights turn negative.
        """
        problem = self.problem
        similarity = problem.space.between(problem.points[self.chosen], problem.points[shortlist]).astype(np.float32)
        multiplier = np.sum(self.weights * (problem.means[:, self.chosen] - self.weights @ self.gram), axis=1)
        slopes = (problem.means[:, shortlist] - self.weights @ similarity - multiplier[:, None]).astype(np.float32)
        objective = np.zeros(similarity.shape, np.float32)
        for dataset, (used, precision, centre, offset) in enumerate(self.supports):
            used_similarity, slope = similarity[used], slopes[dataset]
            # Each candidate as an affine combination of the exemplars in use, and its squared residual.
            coefficients = precision.astype(np.float32) @ used_similarity + centre.astype(np.float32)[:, None]
            residual = (
                1
                + offset
                - np.einsum("ju,ju->u", coefficients, used_similarity)
                - centre.astype(np.float32) @ used_similarity
            )
            residual = np.maximum(residual, 1e-4).astype(np.float32)
            diagonal = np.maximum(precision.diagonal(), 0.25).astype(np.float32)[:, None]
            weight = self.weights[dataset, used, None].astype(np.float32)
            mmd2 = np.empty_like(objective)
            mmd2[:] = -(np.maximum(slope, 0) ** 2) / residual
            gain = np.maximum(slope + weight / diagonal * coefficients, 0) ** 2 / (
                residual + coefficients**2 / diagonal
            )
            mmd2[used] = weight**2 / diagonal - gain
            mmd2 += float(self.mmd2[dataset])
            mmd2 /= float(self.allowance[dataset])
            np.clip(mmd2, 1e-3, 1e3, out=mmd2)
            for _ in range(3):
                mmd2 *= mmd2
            objective += mmd2
        objective[:, similarity.max(axis=0) > 1 - 1e-4] = np.inf
        return objective
