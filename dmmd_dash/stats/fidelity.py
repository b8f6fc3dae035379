"""How well generated rows match real ones, and which of them are copies.

Precision and recall are those of Kynkäänniemi et al. (2019), and density and coverage those of Naeem et al. (2020).
Each row has a ball that reaches its fifth nearest neighbour among its own kind.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.neighbours import closeness
from dmmd_dash.stats.rows import Array, Indices, slices

NEIGHBOURS = 5
_TILE_ENTRIES = 2**21
_COPY = 1 / 3
"""A copy is nearer to a real row than this share of the way from that row to its own nearest."""
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Overlap:
    density: float
    recall: float
    strangeness: Array
    """Each generated row's distance to a real one, in units of that one's ball. Below 1, it is realistic."""
    neglect: Array
    """Each real row's distance to a generated one, in units of its own ball. Below 1, it is covered."""

    @property
    def precision(self) -> float:
        return float(np.mean(self.strangeness < 1))

    @property
    def coverage(self) -> float:
        return float(np.mean(self.neglect < 1))


def overlap(real: Array, generated: Array) -> Overlap:
    """Measure two sets of rows, each of which must have more than `NEIGHBOURS`."""
    real, generated = _centred(real, generated)
    real_balls, balls = (_to_neighbour(rows, NEIGHBOURS) for rows in (real, generated))
    strangeness, neglect = np.empty(len(generated)), np.full(len(real), np.inf)
    recalled, inside = np.zeros(len(real), bool), 0
    for part, squared in _squared_distances(generated, real):
        recalled |= (squared < balls[part, None]).any(axis=0)
        ratios = (squared + 1e-300) / (real_balls + 1e-300)  # A ball of no size holds nothing.
        strangeness[part], neglect = ratios.min(axis=1), np.minimum(neglect, ratios.min(axis=0))
        inside += int(np.count_nonzero(ratios < 1))
    return Overlap(inside / NEIGHBOURS / len(generated), float(recalled.mean()), strangeness**0.5, neglect**0.5)


def copied_from(real: Array, generated: Array) -> Indices:
    """Return for each generated row the real one that it copies, or −1."""
    real, generated = _centred(real, generated)
    found = []
    for _, squared in _squared_distances(generated, real):
        nearest = squared.argmin(axis=1)
        own = np.concatenate([np.partition(gaps, 1)[:, 1] for _, gaps in _squared_distances(real[nearest], real)])
        found.append(np.where(squared.min(axis=1) <= _COPY**2 * own, nearest, -1))
    return np.concatenate(found)


def _centred(real: Array, generated: Array) -> tuple[Array, Array]:
    centre = np.median(real[:1000], axis=0).astype(float)
    return real - centre, generated - centre


def _to_neighbour(rows: Array, which: int) -> Array:
    return np.concatenate([np.partition(squared, which)[:, which] for _, squared in _squared_distances(rows, rows)])


def _squared_distances(queries: Array, points: Array) -> Iterator[tuple[slice, Array]]:
    for part in slices(len(queries), 1 + _TILE_ENTRIES // len(points)):
        lengths = np.einsum("ij,ij->i", queries[part], queries[part])[:, None]
        squared = lengths - 2 * closeness(queries[part], points)
        squared[squared < _ROUNDING * lengths] = 0
        yield part, squared
