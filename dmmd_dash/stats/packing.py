"""Where the bubbles go: one place per exemplar, the same in every dataset's panel."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array

_BREATHING_ROOM = 1.04


def pack(weights: Array, similarity: Array, fixed: Array | None = None) -> Array:
    """(m, 2) centres for circles of radius √weight, given (T, m) weights and (m, m) similarities.

    Exemplars that lean to the same datasets end up together. The first ones stay at `fixed`.
    """
    fixed = np.empty((0, 2)) if fixed is None else fixed
    count = weights.shape[1]
    if count == len(fixed):
        return fixed
    # A floor under each radius leaves room for the datasets that may be added later.
    sizes = np.sqrt(np.maximum(weights, 0.25 / count))
    # Opposite leanings would interleave, since that packs tightest, unless each also claims most of its largest size.
    gaps = _BREATHING_ROOM * _gaps(np.vstack([sizes, 0.85 * sizes.max(axis=0)]))
    # The frame is a rounded rectangle, wider for two panels side by side than for a grid of many.
    reach = np.sqrt(weights.max(axis=0))[:, None]
    frame = np.linalg.norm(reach) * (1.45 if len(weights) <= 2 else 1.15) ** np.array([0.5, -0.5])
    homes = frame * _homes(weights, similarity)
    start = 0.85 * homes
    walls = 0 if len(fixed) else 1
    if len(fixed):
        # Newcomers arrive at the right-hand edge, where the latest datasets are.
        homes[:, 0] = fixed[:, 0].max()
        start[:, 0] = homes[:, 0] + 1 + 0.3 * start[:, 0]
        start[: len(fixed)] = fixed
    pull = 1 + weights.max(axis=0)[:, None] / weights.max()

    def strain(free: Array, stiffness: float) -> tuple[float, Array]:
        centres = np.vstack([fixed, free.reshape(-1, 2)])
        distances = squareform(pdist(centres)) + 1e-9
        overlap = np.maximum(gaps - distances, 0)
        push = overlap / distances
        stretch = centres - 0.8 * homes
        gradient = 2 * pull * stretch - 2 * stiffness * (push.sum(axis=1)[:, None] * centres - push @ centres)
        edge = (np.abs(centres) + reach) / frame
        gradient += 8 * walls * edge**7 * np.sign(centres) / frame
        energy = np.sum(pull * stretch**2) + stiffness * np.sum(overlap**2) / 2 + walls * np.sum(edge**8)
        return energy, gradient[len(fixed) :].ravel()

    free = start[len(fixed) :].ravel()
    with single_threaded_blas():
        for stiffness in (1e1, 1e2, 1e3, 1e4, 1e5, 1e6):
            free = minimize(strain, free, (stiffness,), "L-BFGS-B", jac=True, options={"maxiter": 80}).x
    return np.vstack([fixed, free.reshape(-1, 2)])


def radii(weights: Array, centres: Array) -> Array:
    """(T, m) radii, proportional to √weight, as large as they can be with no overlap in any panel."""
    plain = np.sqrt(weights)
    if len(centres) == 1:
        return plain
    needed = squareform(_gaps(plain), checks=False)
    return plain / max(1, 1.01 * np.max(needed / pdist(centres)))


def _gaps(radii: Array) -> Array:
    """Two bubbles need only clear each other panel by panel, which packs tighter than their largest sizes."""
    gaps = np.zeros((radii.shape[1],) * 2)
    for panel in radii:
        np.maximum(gaps, panel[:, None] + panel, out=gaps)
    np.fill_diagonal(gaps, 0)
    return gaps


def _homes(weights: Array, similarity: Array) -> Array:
    """Spread the exemplars over a square: by which datasets they lean to, and otherwise by looks."""
    datasets, count = weights.shape
    lean = (weights / np.maximum(weights.sum(axis=0), 1e-12)).T
    looks = _main_axes(similarity)
    axes = _main_axes(np.hstack([lean, 0.02 * looks / max(looks.std(), 1e-12)]))
    if axes[:, 0] @ lean @ np.linspace(-1, 1, datasets) < 0:
        axes[:, 0] *= -1  # Earlier datasets to the left.
    ranks = axes.argsort(axis=0, kind="stable").argsort(axis=0)
    return 2 * (ranks + 0.5) / count - 1


def _main_axes(rows: Array) -> Array:
    left, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.pad(left * lengths, ((0, 0), (0, 2)))[:, :2]
