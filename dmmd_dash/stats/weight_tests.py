"""Bootstrap intervals for exemplars' weights, and permutation tests of their differences.

Were weights free to turn negative, a dataset's would be the mean over its rows of a fixed vector F(x): each row's
linear contribution to the weights. Means can be bootstrapped and permuted.
"""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.stats.two_sample.binned import in_bins
from dmmd_dash.stats.two_sample.permutation import relabellings
from dmmd_dash.stats.two_sample.samples import Sample

_RESAMPLES = 500
_PERMUTATIONS = 999
_BINS = 200
_LEAST_NEIGHBOURS = 16
# Kernel values are good to about 1e-6; without this, nearly equal exemplars would get huge, opposite contributions.
_RIDGE = 1e-5


class WeightTests:
    """Intervals and tests for the weights of a set of placed exemplars.

    The samples that its methods take are of the arrays that `similarities` returns.
    """

    def __init__(self, space: KernelSpace, exemplars: Array) -> None:
        self._space, self._exemplars = space, exemplars
        inverse = np.linalg.inv(space.precisely_between(exemplars, exemplars) + _RIDGE * np.eye(len(exemplars)))
        inverse_sums = inverse.sum(axis=0)
        self._precision = inverse - np.outer(inverse_sums, inverse_sums) / inverse_sums.sum()
        self._centre = inverse_sums / inverse_sums.sum()

    def similarities(self, rows: Array) -> Array:
        """Return the (n, m) kernel matrix between `rows` and the exemplars."""
        matrix = np.empty((len(rows), len(self._exemplars)), np.float32)

        def fill(part: slice) -> None:
            matrix[part] = self._space.between(self._exemplars, self._space.place(rows[part])).T

        list(in_parallel(fill, slices(len(rows), 512)))
        return matrix

    def contributions(self, similarities: Array) -> Array:
        """Return each row's linear contribution to the weights, F(x) = P k(x) + p/Σp.

        It is affine, so the mean similarity of some rows gives their mean contribution.
        """
        return similarities @ self._precision + self._centre

    def intervals(self, sample: Sample, weights: Array, rng: np.random.Generator) -> Array:
        """Return (m, 2) 95% bootstrap intervals around `weights`."""
        binned = sample.shuffled(rng).binned(-(-sample.units // 1000))
        totals, sizes = _unit_totals([binned], binned.array[binned.rows])
        counts = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), _RESAMPLES).astype(float)
        deviations = self.contributions(counts @ totals / (counts @ sizes)[:, None]) - self.contributions(
            totals.sum(0) / sizes.sum()
        )
        low, high = np.quantile(deviations, [0.025, 0.975], axis=0)
        return np.clip(np.column_stack([weights + np.minimum(low, 0), weights + np.maximum(high, 0)]), 0, 1)

    def confirmed(self, a: Sample, b: Sample, alpha: float, rng: np.random.Generator) -> Array:
        """Test each exemplar for a difference in weight: (m,) +1 where b's is larger, −1 where a's is, otherwise 0.

        A change in one place also moves the weights of unrelated exemplars. So besides the contributions to its
        weight, the share of the rows most like an exemplar must differ in the same direction.
        """
        binned = in_bins(a, b, rng, _BINS)
        in_b = relabellings(np.arange(sum(sample.units for sample in binned)) >= binned[0].units, _PERMUTATIONS, rng)
        similarities = np.vstack([sample.array[sample.rows] for sample in binned])
        rows, exemplars = similarities.shape
        neighbours = max(rows // exemplars, min(_LEAST_NEIGHBOURS, rows // 2))
        is_near = similarities >= np.partition(similarities, -neighbours, axis=0)[-neighbours]
        signs = _significant_signs(binned, self.contributions(similarities), in_b, alpha)
        return np.where(signs == _significant_signs(binned, is_near, in_b, alpha / 2), signs, 0)


def _significant_signs(samples: Sequence[Sample], values: Array, in_b: Array, alpha: float) -> Array:
    """Return the sign of each column's difference, or 0 unless it beats the largest of all under relabelling."""
    totals, sizes = _unit_totals(samples, values)
    totals -= sizes[:, None] * totals.sum(axis=0) / sizes.sum()
    scores = in_b.T.astype(float) @ totals / np.maximum(np.linalg.norm(totals, axis=0), 1e-4)
    p_values = np.mean(np.abs(scores).max(axis=1)[:, None] >= np.abs(scores[0]) - 1e-9, axis=0)
    return np.where(p_values <= alpha, np.sign(scores[0]), 0)


def _unit_totals(samples: Sequence[Sample], values: Array) -> tuple[Array, Array]:
    sizes = np.concatenate([np.bincount(sample.unit) for sample in samples])
    return np.add.reduceat(values, np.cumsum(sizes) - sizes, dtype=float), sizes.astype(float)
