"""Criteria that predict a kernel test's power, with their gradients in the kernel matrix."""

from collections.abc import Callable

import numpy as np

from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import doubly_centred, squared_distances

Gradient = Callable[[], Array]
"""A function that computes a gradient in the kernel matrix, so that it costs nothing unless it is needed."""


def mmd_terms(kernel: Array, m: int) -> tuple[float, Array]:
    """Return the unbiased MMD² between the first m rows and the rest, and each row's witness less its sample's mean."""
    n = len(kernel) - m
    to_x, to_y = kernel[:, :m].sum(axis=1, dtype=float), kernel[:, m:].sum(axis=1, dtype=float)
    diagonal = kernel.diagonal().astype(float)
    mmd2 = (
        (to_x[:m] - diagonal[:m]).sum() / (m * (m - 1))
        + (to_y[m:] - diagonal[m:]).sum() / (n * (n - 1))
        - 2 * to_y[:m].sum() / (m * n)
    )
    witness = to_x / m - to_y / n
    return mmd2, witness - np.repeat([witness[:m].mean(), witness[m:].mean()], [m, n])


def mmd_power(kernel: Array, m: int, ridge: float = 1e-8) -> tuple[float, Gradient]:
    """Return the power criterion J = MMD²/√(σ² + ridge) of Liu et al. (2020), and its gradient.

    The samples are the first m rows and the rest, and may differ in size.
    """
    n = len(kernel) - m
    sizes, w = np.repeat([m, n], [m, n]), np.repeat([1 / m, -1 / n], [m, n])
    mmd2, deviations = mmd_terms(kernel, m)
    harmonic, scaled_deviations = 2 * m * n / (m + n), deviations / sizes**2
    variance = 4 * harmonic * scaled_deviations @ deviations + ridge

    def gradient() -> Array:
        factors = np.column_stack([-2 * harmonic * mmd2 / variance**1.5 * scaled_deviations, w]).astype(kernel.dtype)
        blocks = np.full_like(kernel, -1 / (m * n * variance**0.5))
        blocks[:m, :m], blocks[m:, m:] = (1 / (size * (size - 1) * variance**0.5) for size in (m, n))
        np.fill_diagonal(blocks, 0)
        blocks += factors @ factors[:, ::-1].T
        return blocks

    return float(mmd2 / variance**0.5), gradient


def hsic_power(kernel: Array, groups: Array, ridge: float = 1e-8) -> tuple[float, Gradient]:
    """Return the power criterion J = HSIC/√(σ² + ridge), and its gradient.

    HSIC measures the dependence of the rows on `groups`, a category of any number of values.
    """
    n, same = len(kernel), (groups[:, None] == groups).astype(float)
    others = same - np.eye(n)
    totals = others.sum(axis=0)
    weights = (others - (totals[:, None] + totals) / (n - 2) + totals.sum() / ((n - 1) * (n - 2))) / (n * (n - 3))
    np.fill_diagonal(weights, 0)
    hsic, same = np.vdot(weights, kernel), doubly_centred(same)
    means = (doubly_centred(kernel.astype(float)) * same).mean(axis=1)
    variance = 4 * means.var() + ridge

    def gradient() -> Array:
        variance_grad = doubly_centred(8 * (means - means.mean())[:, None] * same / n**2)
        return (weights / variance**0.5 - hsic / (4 * variance**1.5) * (variance_grad + variance_grad.T)).astype(
            kernel.dtype
        )

    return float(hsic / variance**0.5), gradient


def squared_distance_matrix(features: Array) -> Array:
    """Return the (n, n) squared Euclidean distances between all rows."""
    centred = features - features.mean(axis=0)
    return squared_distances(centred, centred)


def gaussian(distances: Array, scale: float) -> Array:
    """Return the Gaussian kernel exp(−distances/scale) of squared distances."""
    # Below exp(-40), products in float32 turn subnormal and many times slower.
    exponents = distances * (-1 / scale)
    return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)


def backprop_distances(gradient: Array, features: Array) -> Array:
    """Turn a symmetric gradient in the squared distances into the gradient in the features."""
    centred = features - features.mean(axis=0)
    return 4 * (gradient.sum(axis=1)[:, None] * centred - gradient @ centred)


def nonzero_median(distances: Array) -> float:
    """Return the median of the distances that are not zero, or 1 if all are."""
    nonzero = distances[distances > 1e-6 * distances.max()]
    return float(np.median(nonzero)) if nonzero.size else 1.0
