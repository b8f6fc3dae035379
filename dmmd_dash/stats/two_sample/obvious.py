"""A test for differences so plain that a straight line shows them. It needs no permutations, and takes milliseconds."""

import numpy as np

from dmmd_dash.stats.rows import Array, sample
from dmmd_dash.stats.two_sample.samples import Sample

UNITS, _LEAST_UNITS = 500, 20


def obvious_p_value(x: Sample, y: Sample, rng: np.random.Generator) -> float:
    """Learn a direction from half of each sample, and rank the other halves along it. A unit gives a random row.

    Under relabelling, Mann and Whitney's U has tails below a Gaussian's of its variance, so the bound holds exactly.
    """
    if min(x.units, y.units) < _LEAST_UNITS:
        return 1
    (x_learnt, x_ranked), (y_learnt, y_ranked) = (np.array_split(_one_row_a_unit(side, rng), 2) for side in (x, y))
    direction = _discriminant(x_learnt, y_learnt)
    # Not a matrix product, which may round equal rows differently by their position.
    low, high = np.sort((x_ranked * direction).sum(axis=1)), (y_ranked * direction).sum(axis=1)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        return 1
    m, n = len(low), len(high)
    excess = sum(np.searchsorted(low, high, side).sum() for side in ("left", "right")) / 2 - m * n / 2
    return float(np.exp(-6 * max(excess, 0) ** 2 / (m * n * (m + n + 1))))


def _one_row_a_unit(side: Sample, rng: np.random.Generator) -> Array:
    units = rng.permutation(sample(side.units, UNITS, rng))
    # Not its first, since two datasets may only list their groups' rows in different orders.
    chosen = rng.integers(np.searchsorted(side.unit, units), np.searchsorted(side.unit, units, "right"))
    return np.asarray(side.array[side.rows[chosen]], float)


def _discriminant(x: Array, y: Array) -> Array:
    """Return Fisher's direction from x to y, with a ridge. It is solved among the rows, which may be very long."""
    gap, spread = y.mean(axis=0) - x.mean(axis=0), np.vstack([x - x.mean(axis=0), y - y.mean(axis=0)])
    spread /= np.abs(spread).max() or 1
    products = spread @ spread.T
    ridge = (np.trace(products) / min(spread.shape) or 1) * np.eye(len(products))
    return gap - spread.T @ np.linalg.solve(products + ridge, spread @ gap)
