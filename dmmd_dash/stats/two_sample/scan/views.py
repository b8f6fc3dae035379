"""Views: the ways in which a scan looks at items. Items go by number, so that none is read before it is needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.rows import Array, Indices, sample, slices

Read = Callable[[Indices], Array]
"""Returns a row, or a value, for each of some items."""

_FITTING_ROWS = 3_000
_WIDE = 32
"""From this many entries, a vector is taken for an embedding, whose direction says more than its length."""


@dataclass(frozen=True)
class Features:
    """Numbers that describe items, and how they become coordinates: by principal components, partly whitened."""

    read: Read
    components: int
    whitening: float
    """Component i is scaled by (λᵢ + λⱼ)^−whitening, where j is `floor`."""
    floor: int
    weight: float = 1
    standardise: bool = False
    directions: bool = True
    """Whether the coordinates are scaled to length `weight`."""

    def fit(self, numbers: Indices, rng: np.random.Generator) -> Read:
        """Find the axes from some items, and return the function that places any."""
        rows = np.ma.masked_invalid(self.read(numbers[sample(len(numbers), _FITTING_ROWS, rng)]).astype(float))
        centre = rows.mean(axis=0).filled(0)
        scale = rows.std(axis=0).filled(0) if self.standardise else np.abs(rows - centre).filled(0).max()
        scale = np.where(scale > 1e-9 * np.abs(centre).max(), scale, np.inf)

        def centred(raw: Array) -> Array:
            return np.nan_to_num(np.clip((raw - centre) / scale, -1e6, 1e6).astype(np.float32), copy=False)

        variances, axes = _principal_axes(centred(rows.filled(np.nan)), self.components, rng)
        floor = variances[min(self.floor, len(variances) // 3)] + 1e-6 * variances[0] + 1e-20
        axes = axes * (variances + floor) ** -self.whitening

        def place(chosen: Indices) -> Array:
            points = np.vstack([centred(self.read(chosen[part])) @ axes for part in slices(len(chosen), 512)])
            return self.weight * unit_length(points) if self.directions else points

        return place


@dataclass(frozen=True)
class Measure:
    """One value per item, such as its sharpness or a column of a table. NaN is unknown."""

    name: str
    read: Read
    categories: Sequence[str] | None = None
    """If given, the values are positions in this."""


@dataclass(frozen=True)
class View:
    """A scan looks at neighbourhoods in a view's `features`, and at the tails and categories of its `measures`."""

    name: str
    features: Sequence[Features] = ()
    measures: Sequence[Measure] = ()

    def fit(self, numbers: Indices, rng: np.random.Generator) -> Read:
        """Return the function that gives items their coordinates in this view."""
        parts = [features.fit(numbers, rng) for features in self.features]
        return lambda chosen: np.hstack([place(chosen) for place in parts])


def of_vectors(read: Read, *, embedding: bool = True) -> Features:
    """Describe items by their vectors. Short ones, and those that are no `embedding`, keep their distances."""
    if not embedding or read(np.zeros(1, np.intp)).shape[1] < _WIDE:
        return Features(read, components=96, whitening=0, floor=0, directions=False)
    return Features(lambda numbers: damped(read(numbers)), components=96, whitening=0.4, floor=20)


def damped(rows: Array) -> Array:
    """Take square roots, which keep a few strong entries from deciding who is whose neighbour."""
    return unit_length(np.copysign(np.sqrt(np.abs(rows, dtype=np.result_type(rows, np.float32))), rows))


def unit_length(rows: Array) -> Array:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-20)[:, None]


def _principal_axes(centred: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the largest variances and their (features, count) axes, by a random range finder (Halko et al. 2011)."""
    width = centred.shape[1]
    basis = np.eye(width, dtype=np.float32)
    if width > 1.5 * count:
        basis = rng.standard_normal((width, count + 16), np.float32)
        for _ in range(2):
            basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    reduced = (centred @ basis).astype(float)
    variances, turn = np.linalg.eigh(reduced.T @ reduced / len(centred))
    return variances[::-1][:count].clip(0).astype(np.float32), (basis @ turn[:, ::-1][:, :count]).astype(np.float32)
