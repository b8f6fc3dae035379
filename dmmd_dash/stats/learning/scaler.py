"""Rows made fit for a network: centred, of unit size, and with few enough dimensions not to be learnt by heart."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.rows import Array

_REACH = 1e3


@dataclass(frozen=True)
class InputScaler:
    centre: Array
    axes: Array

    @staticmethod
    def of(rows: Array, dimensions: int) -> "InputScaler":
        """Distances keep their proportions, but for what lies beyond the leading principal components."""
        centre = np.median(rows, axis=0).astype(float)
        centred = rows - centre
        lengths = np.linalg.norm(centred, axis=1)
        usual = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
        if rows.shape[1] <= dimensions:
            return InputScaler(centre, np.eye(rows.shape[1]) * rows.shape[1] ** 0.5 / usual)
        # One wild row must not claim an axis.
        centred /= np.maximum(lengths / 3, usual)[:, None]
        axes = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)[2][:dimensions].T
        return InputScaler(centre, axes * axes.shape[1] ** 0.5 / usual)

    def __call__(self, rows: Array) -> Array:
        return np.clip((rows - self.centre) @ self.axes, -_REACH, _REACH).astype(np.float32)
