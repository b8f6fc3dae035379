"""The additive Gaussian kernel of Williamson and Henderson (2021), and its median scales."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, sample, slices, take

_MEDIAN_ROWS = 1000


@dataclass(frozen=True, init=False)
class GaussianKernel:
    """A mean of Gaussian kernels: k(x, y) is the mean of exp(-‖x − y‖²/scale) over `scales`.

    Parameters
    ----------
    scales : float or array-like of shape (n_scales,)
        Positive bandwidths, in units of squared Euclidean distance.

    Attributes
    ----------
    scales : tuple of float
        The bandwidths, in the order given.

    Raises
    ------
    InputError
        If there is no scale, or one is not a finite positive number.

    Examples
    --------
    >>> GaussianKernel([1.0, 2.0])([[0.0]], [[0.0], [1.0]]).round(3)
    array([[1.   , 0.487]])
    """

    scales: tuple[float, ...]

    def __init__(self, scales: ArrayLike) -> None:
        try:
            values = np.asarray(scales, dtype=float).ravel()
        except (TypeError, ValueError) as error:
            raise InputError(f"Kernel scales must be numbers, not {scales!r}.") from error
        if values.size == 0 or not np.all(np.isfinite(values) & (values > 0)):
            raise InputError(f"Kernel scales must be one or more positive numbers, not {scales!r}.")
        object.__setattr__(self, "scales", tuple(values.tolist()))

    def __call__(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Evaluate the kernel between every row of `x` and every row of `y`.

        Parameters
        ----------
        x : array-like of shape (n, d)
        y : array-like of shape (m, d)

        Returns
        -------
        ndarray of shape (n, m)
            The kernel matrix, in float64.
        """
        squared = cdist(np.asarray(x, dtype=float), np.asarray(y, dtype=float), "sqeuclidean")
        return np.asarray(sum(np.exp(-squared / scale) for scale in self.scales)) / len(self.scales)


def median_kernel(datasets: Sequence[Array], seed: int, groups: Iterable[Array] | None = None) -> GaussianKernel:
    """Build a kernel by the median heuristic: one scale for all rows, and one per group (by default, per dataset)."""
    rng = np.random.default_rng(seed)
    pooled = median_squared_distance(datasets, rng)
    if pooled is None:
        raise InputError(
            "All the items are identical, so there is nothing to summarise or compare. "
            "Check that you chose the right data, or add items that differ."
        )
    group_scales = (median_squared_distance([rows], rng) for rows in (datasets if groups is None else groups))
    return GaussianKernel([pooled, *(scale for scale in group_scales if scale is not None)])


def median_squared_distance(datasets: Sequence[Array], rng: np.random.Generator) -> float | None:
    """Return the median squared distance over pairs of sampled rows that differ, or None if no two rows do."""
    rows = take(datasets, sample(sum(map(len, datasets)), _MEDIAN_ROWS, rng))
    if (rows == rows[0]).all():
        # Among many copies, a sample can miss the few rows that differ.
        rows = np.vstack([rows[:1], _rows_unlike(rows[0], datasets)])
    squared = _nonzero_squared_distances(rows.astype(float))
    return float(np.median(squared)) if squared.size else None


def _rows_unlike(row: Array, datasets: Sequence[Array]) -> Array:
    for rows in datasets:
        for part in slices(len(rows), _MEDIAN_ROWS):
            differs = (rows[part] != row).any(axis=1)
            if differs.any():
                return rows[part][differs]
    return datasets[0][:0]


def _nonzero_squared_distances(rows: Array) -> Array:
    centred = rows - rows.mean(axis=0)
    products = centred @ centred.T
    norms = products.diagonal()
    squared = norms[:, None] + norms - 2 * products
    upper = ~np.tri(len(rows), dtype=bool)
    if squared[upper].min(initial=np.inf) < 1e-9 * norms.max():
        # Products cannot tell a copy from a near neighbour; differences can.
        doubtful = (upper & (squared < 1e-9 * norms.max())).any(axis=1)
        squared[doubtful] = cdist(rows[doubtful], rows, "sqeuclidean")
    return squared[upper & (squared > 0)]
