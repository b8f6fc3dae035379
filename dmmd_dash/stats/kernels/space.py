"""A kernel prepared for fast evaluation on particular data."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.kernels.quadrature import fewest_terms
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, slices

# A distance taken from products is off by about (machine epsilon × squared norm). These are the largest
# squared norms, in units of the smallest kernel scale, at which kernel values stay within 1e-5.
_FLOAT32_MAX_SQUARED_NORM = 40
_FLOAT64_MAX_SQUARED_NORM = 1e9
# Below exp(-80), float32 turns subnormal and many times slower.
_SMALLEST_EXPONENT = -80


class KernelSpace:
    """Evaluates a kernel by matrix products, in the cheapest precision that the data allows.

    `place` turns rows into *points*: centred, rescaled, and followed by 1 and their squared norm, so that
    a single product gives squared distances.
    """

    def __init__(self, kernel: GaussianKernel, datasets: Sequence[Array]) -> None:
        self.kernel = kernel
        smallest = min(kernel.scales)
        self._unit = smallest**-0.5
        self._rates, self._shares = fewest_terms(smallest / np.array(kernel.scales))
        dataset_means = [rows[:: max(1, len(rows) // 256)].mean(axis=0, dtype=float) for rows in datasets]
        self._centre = np.average(dataset_means, axis=0, weights=[len(rows) for rows in datasets])
        parts = (rows[part] for rows in datasets for part in slices(len(rows), 512))
        max_squared_norm = max(in_parallel(self._largest_squared_norm, parts)) / smallest
        self.dtype = np.dtype(np.float32 if max_squared_norm <= _FLOAT32_MAX_SQUARED_NORM else np.float64)
        self._by_differences = max_squared_norm > _FLOAT64_MAX_SQUARED_NORM
        if self._by_differences:
            # One far outlier drags the centre along, and subtracting that would wipe out the other rows.
            self._centre = np.zeros_like(self._centre)

    def place(self, rows: Array) -> Array:
        """Turn (n, d) rows into the (n, d + 2) points that `between` takes."""
        points = np.empty((len(rows), rows.shape[1] + 2), self.dtype)
        for part in slices(len(rows), 512):
            centred = rows[part] - self._centre
            if not self._by_differences:
                centred *= self._unit
            points[part, :-2] = centred
            points[part, -1] = np.einsum("ij,ij->i", centred, centred)
        points[:, -2] = 1
        return points

    def between(self, few: Array, many: Array) -> Array:
        """Return the kernel matrix of two sets of points. It is quickest with the smaller set first."""
        if self._by_differences:
            return self.precisely_between(few, many)
        mirrored = -2 * few
        mirrored[:, -2], mirrored[:, -1] = few[:, -1], 1
        return self._of_squared_distances(mirrored @ many.T)

    def precisely_between(self, few: Array, others: Array) -> Array:
        """Return the kernel matrix of two sets of points, from their differences in float64.

        Slower than `between`, but positive definite to float64 precision, as a matrix to be factorised must be.
        """
        squared = cdist(few[:, :-2], others[:, :-2], "sqeuclidean")
        if self._by_differences:
            with np.errstate(over="ignore"):
                squared /= min(self.kernel.scales)
        return self._of_squared_distances(squared)

    def _of_squared_distances(self, squared: Array) -> Array:
        np.clip(squared, 0, -_SMALLEST_EXPONENT / float(self._rates[0]), out=squared)
        values, term = np.zeros_like(squared), np.empty_like(squared)
        for rate, share in zip(self._rates.tolist(), self._shares.tolist(), strict=True):
            np.multiply(squared, -rate, out=term)
            np.exp(term, out=term)
            term *= share
            values += term
        return values

    def _largest_squared_norm(self, rows: Array) -> float:
        centred = rows - self._centre
        return float(np.einsum("ij,ij->i", centred, centred).max())
