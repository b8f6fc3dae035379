"""Circle packing for the bubble chart: one position per exemplar, the same in every dataset's panel."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array

_PADDING = 1.04


def pack(weights: Array, similarity: Array, fixed: Array | None = None) -> Array:
    """Return (m, 2) centres for circles of radius √weight, given (T, m) weights and (m, m) similarities.

    Exemplars with most weight in the same datasets end up together. The first ones stay at `fixed`.
    """
    fixed = np.empty((0, 2)) if fixed is None else fixed
    count = weights.shape[1]
    if count == len(fixed):
        return fixed
    # A floor under each radius leaves room for the datasets that may be added later.
    sizes = np.sqrt(np.maximum(weights, 0.25 / count))
    # Exemplars of different datasets would interleave, since that packs tightest, unless each also claims most of its
    # largest size.
    least_distances = _PADDING * _least_distances(np.vstack([sizes, 0.85 * sizes.max(axis=0)]))
    # The frame is a rounded rectangle, wider for two panels side by side than for a grid of many.
    largest_radii = np.sqrt(weights.max(axis=0))[:, None]
    frame = np.linalg.norm(largest_radii) * (1.45 if len(weights) <= 2 else 1.15) ** np.array([0.5, -0.5])
    anchors = frame * _anchors(weights, similarity)
    start = 0.85 * anchors
    wall_weight = 0 if len(fixed) else 1
    if len(fixed):
        # New exemplars start at the right-hand edge, where the latest datasets are.
        anchors[:, 0] = fixed[:, 0].max()
        start[:, 0] = anchors[:, 0] + 1 + 0.3 * start[:, 0]
        start[: len(fixed)] = fixed
    springs = 1 + weights.max(axis=0)[:, None] / weights.max()

    def energy_and_gradient(free: Array, stiffness: float) -> tuple[float, Array]:
        centres = np.vstack([fixed, free.reshape(-1, 2)])
        distances = squareform(pdist(centres)) + 1e-9
        overlap = np.maximum(least_distances - distances, 0)
        repulsion = overlap / distances
        outward = repulsion.sum(axis=1)[:, None] * centres - repulsion @ centres
        displacement = centres - 0.8 * anchors
        gradient = 2 * springs * displacement - 2 * stiffness * outward
        edge = (np.abs(centres) + largest_radii) / frame
        gradient += 8 * wall_weight * edge**7 * np.sign(centres) / frame
        energy = np.sum(springs * displacement**2) + stiffness * np.sum(overlap**2) / 2 + wall_weight * np.sum(edge**8)
        return energy, gradient[len(fixed) :].ravel()

    free = start[len(fixed) :].ravel()
    with single_threaded_blas():
        for stiffness in (1e1, 1e2, 1e3, 1e4, 1e5, 1e6):
            free = minimize(energy_and_gradient, free, (stiffness,), "L-BFGS-B", jac=True, options={"maxiter": 80}).x
    return np.vstack([fixed, free.reshape(-1, 2)])


def radii(weights: Array, centres: Array) -> Array:
    """Return (T, m) radii, proportional to √weight, as large as they can be with no overlap in any panel."""
    unscaled = np.sqrt(weights)
    if len(centres) == 1:
        return unscaled
    needed = squareform(_least_distances(unscaled), checks=False)
    return unscaled / max(1, 1.01 * np.max(needed / pdist(centres)))


def _least_distances(radii: Array) -> Array:
    """Return the (m, m) distances at which no two circles overlap.

    Two circles need only clear each other panel by panel, which packs tighter than their largest sizes.
    """
    distances = np.zeros((radii.shape[1],) * 2)
    for panel in radii:
        np.maximum(distances, panel[:, None] + panel, out=distances)
    np.fill_diagonal(distances, 0)
    return distances


def _anchors(weights: Array, similarity: Array) -> Array:
    """Spread the exemplars over a square: by each dataset's share of their weight, and otherwise by similarity."""
    datasets, count = weights.shape
    dataset_shares = (weights / np.maximum(weights.sum(axis=0), 1e-12)).T
    appearance = _principal_components(similarity)
    axes = _principal_components(np.hstack([dataset_shares, 0.02 * appearance / max(appearance.std(), 1e-12)]))
    if axes[:, 0] @ dataset_shares @ np.linspace(-1, 1, datasets) < 0:
        axes[:, 0] *= -1  # Earlier datasets to the left.
    ranks = axes.argsort(axis=0, kind="stable").argsort(axis=0)
    return 2 * (ranks + 0.5) / count - 1


def _principal_components(rows: Array) -> Array:
    left, singular_values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.pad(left * singular_values, ((0, 0), (0, 2)))[:, :2]
