"""A fixed set of exemplars with its best weights, and what would come of dropping or swapping one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from dmmd_dash.stats.coresets.problem import Problem
from dmmd_dash.stats.coresets.simplex import RIDGE, best_weights
from dmmd_dash.stats.rows import Array, Indices


@dataclass(frozen=True)
class ExemplarSet:
    problem: Problem
    chosen: Indices
    gram: Array
    weights: Array
    allowance: Array
    """(T,) what each MMD² is measured against."""

    @cached_property
    def mmd2(self) -> Array:
        return self.problem.mmd2(self.chosen, self.gram, self.weights)

    @cached_property
    def strain(self) -> float:
        """Σ (MMD²/allowance)⁸: smooth, yet ruled by the dataset that is worst off."""
        return float(np.sum((self.mmd2 / self.allowance) ** 8))

    def without(self, position: int) -> "ExemplarSet":
        keep = np.arange(len(self.chosen)) != position
        return self._refitted(self.chosen[keep], self.gram[keep][:, keep], self.weights[:, keep] > 0)

    def replacing(self, position: int, candidate: int) -> "ExemplarSet":
        chosen, gram, points = self.chosen.copy(), self.gram.copy(), self.problem.points
        chosen[position] = candidate
        gram[position] = gram[:, position] = self.problem.space.precisely_between(points[[candidate]], points[chosen])
        return self._refitted(chosen, gram, self.weights > 0)

    def _refitted(self, chosen: Indices, gram: Array, guess: Array) -> "ExemplarSet":
        return replace(self, chosen=chosen, gram=gram, weights=best_weights(gram, self.problem.means[:, chosen], guess))

    @cached_property
    def faces(self) -> list[tuple[Indices, Array, Array, float]]:
        """Per dataset: the exemplars it uses, and on those P, p/Σp and 1/Σp of `docs/methods.md`."""
        faces = []
        for weights in self.weights:
            used = np.flatnonzero(weights)
            factor = dpotrf(self.gram[used][:, used] + RIDGE * np.eye(len(used)), lower=1)[0]
            inverse = np.tril(dpotri(factor, lower=1)[0])
            inverse += np.tril(inverse, -1).T
            spread = inverse.sum(axis=1)
            total = spread.sum()
            faces.append((used, inverse - np.outer(spread, spread) / total, spread / total, 1 / total))
        return faces

    def strain_after_drop(self) -> Array:
        """(m,) estimated, as if the remaining weights could turn negative."""
        mmd2 = np.repeat(self.mmd2[:, None], len(self.chosen), axis=1)
        for dataset, (used, precision, _, _) in enumerate(self.faces):
            mmd2[dataset, used] += self.weights[dataset, used] ** 2 / np.maximum(precision.diagonal(), 0.25)
        return np.sum((mmd2 / self.allowance[:, None]) ** 8, axis=0)

    def strain_after_swap(self, shortlist: Indices) -> Array:
        """(m, shortlist) estimated likewise, for every exemplar out and every candidate in."""
        problem, single = self.problem, np.float32
        similarity = problem.space.between(problem.points[self.chosen], problem.points[shortlist]).astype(single)
        level = np.sum(self.weights * (problem.means[:, self.chosen] - self.weights @ self.gram), axis=1)
        slopes = (problem.means[:, shortlist] - self.weights @ similarity - level[:, None]).astype(single)
        strain = np.zeros(similarity.shape, single)
        for dataset, (used, precision, centre, offset) in enumerate(self.faces):
            near, slope = similarity[used], slopes[dataset]
            # Each candidate as an affine blend of the exemplars in use, and what the blend leaves over.
            blend = precision.astype(single) @ near + centre.astype(single)[:, None]
            leftover = 1 + offset - np.einsum("ju,ju->u", blend, near) - centre.astype(single) @ near
            leftover = np.maximum(leftover, 1e-4).astype(single)
            stiffness = np.maximum(precision.diagonal(), 0.25).astype(single)[:, None]
            weight = self.weights[dataset, used, None].astype(single)
            mmd2 = np.empty_like(strain)
            mmd2[:] = -(np.maximum(slope, 0) ** 2) / leftover
            gain = np.maximum(slope + weight / stiffness * blend, 0) ** 2 / (leftover + blend**2 / stiffness)
            mmd2[used] = weight**2 / stiffness - gain
            mmd2 += float(self.mmd2[dataset])
            mmd2 /= float(self.allowance[dataset])
            np.clip(mmd2, 1e-3, 1e3, out=mmd2)
            for _ in range(3):
                mmd2 *= mmd2
            strain += mmd2
        strain[:, similarity.max(axis=0) > 1 - 1e-4] = np.inf
        return strain
