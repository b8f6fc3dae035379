"""Projection to a plane: t-SNE (van der Maaten and Hinton 2008) of landmarks, with other rows beside their nearest."""

import numpy as np
from threadpoolctl import threadpool_limits

from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Array, Indices, sample, slices
from dmmd_dash.stats.two_sample.grams import squared_distances

_LANDMARKS, _DIMENSIONS, _NEIGHBOURS = 2_000, 50, 8


def project(rows: Array, first: Indices, rng: np.random.Generator, progress: Progress) -> Array:
    """Return (n, 2) positions of the rows within the unit square. The rows `first` are among the landmarks."""
    from sklearn.manifold import TSNE

    progress("Laying out the map", 0, 1)
    landmarks = np.union1d(first, sample(len(rows), _LANDMARKS, rng))
    centre = rows[landmarks].mean(axis=0, dtype=float)
    _, singular_values, axes = np.linalg.svd(rows[landmarks] - centre, full_matrices=False)
    axes = axes[:_DIMENSIONS].T / (singular_values[0] or 1)
    reduced = np.vstack([(rows[part] - centre) @ axes for part in slices(len(rows), 2048)])
    if reduced.shape[1] <= 2 or len(rows) < 12:
        positions = np.column_stack([reduced, rng.normal(0, 0.05 * reduced.std(), len(rows))])[:, :2]
    else:
        tsne = TSNE(perplexity=min(30, len(landmarks) / 4), max_iter=500, random_state=int(rng.integers(2**31)))
        with threadpool_limits(1):  # Its threads wait for each other by spinning, which starves any other job.
            landmark_positions = tsne.fit_transform(reduced[landmarks] / reduced.std())
        positions = np.empty((len(rows), 2))
        for part in slices(len(rows), 1024):
            progress("Placing the items", part.start, len(rows))
            positions[part] = _interpolated(
                squared_distances(reduced[part], reduced[landmarks]), landmark_positions, rng
            )
        positions[landmarks] = landmark_positions
    return (positions - positions.min(axis=0)) / np.maximum(np.ptp(positions, axis=0), 1e-12)


def _interpolated(distances: Array, landmarks: Array, rng: np.random.Generator) -> Array:
    """Place rows at the median of their nearest landmarks, which unlike the mean does not fall between two clusters."""
    near = landmarks[np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]]
    middle = np.median(near, axis=1)
    jitter = np.minimum(np.median(np.abs(near - middle[:, None]), axis=1), 0.01 * np.ptp(landmarks))
    return middle + jitter * rng.normal(size=middle.shape)
