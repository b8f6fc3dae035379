"""What every coreset algorithm is given."""

from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Array, Indices


@dataclass(frozen=True)
class Problem:
    space: KernelSpace
    points: Array
    """The U candidates, placed in `space`."""
    means: Array
    """(T, U) μ_t(u)."""
    self_similarity: Array
    """(T,) C_t."""
    targets: Array
    """(T,) the MMD² at which each dataset is satisfied."""

    def mmd2(self, chosen: Indices, gram: Array, weights: Array) -> Array:
        """(T,) for (T, m) weights on the chosen candidates, whose kernel matrix is `gram`."""
        return self.self_similarity + np.sum(weights * (weights @ gram - 2 * self.means[:, chosen]), 1)

    def among(self, candidates: Indices) -> "Problem":
        return replace(self, points=self.points[candidates], means=self.means[:, candidates])
