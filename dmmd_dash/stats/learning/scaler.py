"""Preprocessing for networks: centring, scaling to unit size, and reducing the dimensions against overfitting."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.rows import Array

_LARGEST_INPUT = 1e3


@dataclass(frozen=True)
class InputScaler:
    """An affine map from rows to a network's inputs: subtract `centre`, then project on `axes`."""

    centre: Array
    axes: Array

    @staticmethod
    def of(rows: Array, dimensions: int) -> "InputScaler":
        """Fit a scaler to `rows`, keeping at most `dimensions` principal components.

        Distances keep their proportions, but for what lies beyond those components.
        """
        centre = np.median(rows, axis=0).astype(float)
        centred = rows - centre
        norms = np.linalg.norm(centred, axis=1)
        median_norm = float(np.median(norms[norms > 0])) if norms.any() else 1.0
        if rows.shape[1] <= dimensions:
            return InputScaler(centre, np.eye(rows.shape[1]) * rows.shape[1] ** 0.5 / median_norm)
        # One wild row must not claim an axis.
        centred /= np.maximum(norms / 3, median_norm)[:, None]
        axes = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)[2][:dimensions].T
        return InputScaler(centre, axes * axes.shape[1] ** 0.5 / median_norm)

    def __call__(self, rows: Array) -> Array:
        """Return the scaled rows in float32, with extreme values clipped."""
        return np.clip((rows - self.centre) @ self.axes, -_LARGEST_INPUT, _LARGEST_INPUT).astype(np.float32)
