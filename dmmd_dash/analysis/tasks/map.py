"""The map: a sample of the items, projected to two dimensions."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.tasks.base import NO_PARAMETERS, Context, NoParameters, Task
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.kernels.gaussian import GaussianKernel
from dmmd_dash.stats.kernels.space import KernelSpace
from dmmd_dash.stats.projection import project
from dmmd_dash.stats.rows import Array, Indices, sample, slices

MOST_POINTS = 20_000
SIDE = 1_000
_WITNESSES = 2_000


@dataclass(frozen=True)
class MapLayout:
    numbers: Indices
    """The numbers of the items on the map, in increasing order."""
    places: Array
    """(items, 2) whole numbers up to `SIDE`."""
    densities: Array
    """(datasets, items) the mean similarity to each dataset. The difference of two is their witness function."""

    def leaning(self, owners: Indices, a: int, b: int) -> Array:
        """Return how much more each item resembles `b` than `a`, from −1 to 1. `owners` are the items' datasets."""
        witness = self.densities[b] - self.densities[a]
        # The tighter dataset is more alike to everything, so neutral is half-way between their own means.
        witness -= np.mean([witness[owners == t].mean() for t in (a, b)])
        return np.clip(witness / (np.quantile(np.abs(witness), 0.95) or 1), -1, 1)

    def within(self, polygon: Array) -> Indices:
        """Return the items inside a polygon, by the number of its edges that a ray from each crosses."""
        (x, y), inside = self.places.T + 0.5, np.zeros(len(self.places), bool)
        for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return self.numbers[inside]


def lay_out(context: Context[MapLayout], _: NoParameters) -> MapLayout:
    result, items, progress = context.result, context.items, context.progress
    rng, count = np.random.default_rng(result.settings.seed), len(result.datasets)
    exemplars = np.array([items.number(exemplar.dataset, exemplar.row) for exemplar in result.exemplars])
    sizes = np.array([dataset.size for dataset in result.datasets])
    room = MOST_POINTS - len(exemplars) * (sizes.sum() + len(exemplars) > MOST_POINTS)
    # Small datasets are shown whole, and the large ones share what room is left.
    quota = max(cap for cap in range(1, room + 1) if np.minimum(sizes, cap).sum() <= room)
    numbers = np.union1d(
        exemplars, np.concatenate([items.starts[t] + sample(sizes[t], quota, rng) for t in range(count)])
    )
    rows = items.vectors(numbers)
    places = project(rows, np.searchsorted(numbers, exemplars), rng, progress)

    space = KernelSpace(GaussianKernel(result.method.kernel_scales), [rows])
    points, owners, densities = space.place(rows), items.owners(numbers), np.empty((count, len(rows)), np.float32)
    for t in range(count):
        progress("Colouring the map", t, count)
        own = np.flatnonzero(owners == t)
        own = own[sample(len(own), _WITNESSES, rng)]
        for part in slices(len(rows), 1024):
            densities[t, part] = space.between(points[own], points[part]).sum(axis=0)
        itself = np.isin(np.arange(len(rows)), own)  # No item vouches for itself.
        densities[t] = (densities[t] - itself) / np.maximum(len(own) - itself, 1)
    return MapLayout(numbers, np.rint(places * SIDE).astype(np.int16), densities)


TASK = Task(
    name="map",
    parameters=NO_PARAMETERS,
    artifact=Schema(MapLayout, {MapLayout: "numbers places densities"}),
    run=lay_out,
)
