"""Criteria that foretell a kernel test's power, with their gradients in the kernel matrix."""

from collections.abc import Callable

import numpy as np

from dmmd_dash.stats.rows import Array
from dmmd_dash.stats.two_sample.grams import doubly_centred, squared_distances

Gradient = Callable[[], Array]
"""Computed only if it is asked for."""


def mmd_terms(kernel: Array, m: int) -> tuple[float, Array]:
    """The unbiased MMD² between the first m rows and the rest, and each row's witness less its sample's mean."""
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
    """J = MMD² / √(σ² + ridge) between the first m rows and the rest (Liu et al. 2020), for any two sizes."""
    n = len(kernel) - m
    sizes, w = np.repeat([m, n], [m, n]), np.repeat([1 / m, -1 / n], [m, n])
    mmd2, deviations = mmd_terms(kernel, m)
    harmonic, pulls = 2 * m * n / (m + n), deviations / sizes**2
    variance = 4 * harmonic * pulls @ deviations + ridge

    def gradient() -> Array:
        sides = np.column_stack([-2 * harmonic * mmd2 / variance**1.5 * pulls, w]).astype(kernel.dtype)
        blocks = np.full_like(kernel, -1 / (m * n * variance**0.5))
        blocks[:m, :m], blocks[m:, m:] = (1 / (each * (each - 1) * variance**0.5) for each in (m, n))
        np.fill_diagonal(blocks, 0)
        blocks += sides @ sides[:, ::-1].T
        return blocks

    return float(mmd2 / variance**0.5), gradient


def hsic_power(kernel: Array, groups: Array, ridge: float = 1e-8) -> tuple[float, Gradient]:
    """The like for the dependence of the rows on a category of any number of values."""
    n, same = len(kernel), (groups[:, None] == groups).astype(float)
    others = same - np.eye(n)
    totals = others.sum(axis=0)
    weights = (others - (totals[:, None] + totals) / (n - 2) + totals.sum() / ((n - 1) * (n - 2))) / (n * (n - 3))
    np.fill_diagonal(weights, 0)
    hsic, same = np.vdot(weights, kernel), doubly_centred(same)
    means = (doubly_centred(kernel.astype(float)) * same).mean(axis=1)
    variance = 4 * means.var() + ridge

    def gradient() -> Array:
        of_variance = doubly_centred(8 * (means - means.mean())[:, None] * same / n**2)
        return (weights / variance**0.5 - hsic / (4 * variance**1.5) * (of_variance + of_variance.T)).astype(
            kernel.dtype
        )

    return float(hsic / variance**0.5), gradient


def distances_of(features: Array) -> Array:
    """Squared, between all rows."""
    centred = features - features.mean(axis=0)
    return squared_distances(centred, centred)


def gaussian(distances: Array, scale: float) -> Array:
    # Below exp(-40), products in float32 turn subnormal and many times slower.
    exponents = distances * (-1 / scale)
    return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)


def through_distances(gradient: Array, features: Array) -> Array:
    """A symmetric gradient in the squared distances, as one in the features."""
    centred = features - features.mean(axis=0)
    return 4 * (gradient.sum(axis=1)[:, None] * centred - gradient @ centred)


def typical(distances: Array) -> float:
    """The median of those that are not zero."""
    apart = distances[distances > 1e-6 * distances.max()]
    return float(np.median(apart)) if apart.size else 1.0
