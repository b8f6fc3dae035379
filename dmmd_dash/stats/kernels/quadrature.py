"""Gauss quadrature that approximates a mean of many Gaussian kernels by fewer terms."""

import numpy as np
from scipy.linalg import eigh_tridiagonal

from dmmd_dash.stats.rows import Array

_TOLERANCE = 1e-6


def fewest_terms(rates: Array) -> tuple[Array, Array]:
    """Return (nodes, shares) such that Σ share·exp(-node·s) is the mean of exp(-rate·s) within 1e-6.

    This is Gauss quadrature over the rates, by the Lanczos recurrence. Its shares are positive and sum
    to 1, so the result is itself a positive definite kernel with k(x, x) = 1.
    """
    rates, counts = np.unique(rates, return_counts=True)
    shares = counts / counts.sum()
    squared = np.geomspace(1e-3 / rates[-1], 20 / rates[0], 512)[:, None]
    exact = np.exp(-squared * rates) @ shares

    basis = [np.sqrt(shares)]
    diagonal: list[float] = []
    off_diagonal: list[float] = []
    for _ in range(len(rates) - 1):
        step = rates * basis[-1]
        diagonal.append(step @ basis[-1])
        nodes, vectors = eigh_tridiagonal(diagonal, off_diagonal)
        if nodes[0] > 0 and np.abs(np.exp(-squared * nodes) @ vectors[0] ** 2 - exact).max() < _TOLERANCE:
            return nodes, vectors[0] ** 2
        step -= np.transpose(basis) @ (basis @ step)
        off_diagonal.append(float(np.linalg.norm(step)))
        if off_diagonal[-1] == 0:
            break
        basis.append(step / off_diagonal[-1])
    return rates, shares
