"""The input of every coreset algorithm."""

from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.rows import Array, Indices


@dataclass(frozen=True)
class Problem:
    """A coreset problem: U candidates, the kernel means of T datasets, and the MMD² that each must reach."""

    space: KernelSpace
    points: Array
    """The U candidates, placed in `space`."""
    means: Array
    """(T, U) μ_t(u), each dataset's kernel mean at each candidate."""
    self_similarity: Array
    """(T,) C_t, the mean similarity of two rows of a dataset."""
    targets: Array
    """(T,) the MMD² at which each dataset is satisfied."""

    def mmd2(self, chosen: Indices, gram: Array, weights: Array) -> Array:
        """Return the (T,) MMD² of (T, m) weights on the chosen candidates, whose kernel matrix is `gram`."""
        return self.self_similarity + np.sum(weights * (weights @ gram - 2 * self.means[:, chosen]), 1)

    def among(self, candidates: Indices) -> "Problem":
        """Return the same problem, restricted to the given candidates."""
        return replace(self, points=self.points[candidates], means=self.means[:, candidates])
