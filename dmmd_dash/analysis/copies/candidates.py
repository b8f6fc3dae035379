"""The few images that each might be a copy of: its neighbours, in spaces that one change or another leaves alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from dmmd_dash.analysis.vectors.properties import FREQUENCIES, ImageProperties
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.stats.neighbours import about_nearest
from dmmd_dash.stats.rows import Array, Indices, take
from dmmd_dash.stats.two_sample.scan.views import Features, damped

_BY_SHAPE, _BY_VECTOR, _BY_COLOUR, _BY_BOTH = 4, 8, 10, 24
_STEADY = [2, 3, 6]
"""The quantiles of a colour plane that a crop moves least."""
_COMPONENTS, _FEWER_FROM = 192, 30_000


class Candidates:
    """Images go by their position in `distinct`. Those `asking` look among those `standing`; both are in order."""

    def __init__(self, datasets: Sequence[Dataset], images: ImageProperties, distinct: Indices) -> None:
        self._vectors, self._images, self._distinct = [dataset.rows for dataset in datasets], images, distinct
        self._rng = np.random.default_rng(0)

    def by_shape(self, asking: Indices, standing: Indices) -> Indices:
        """Return a row of neighbours for each image. A mirror, a resizing or a brightening does not move them."""
        return self._nearest(self._shapes[standing], asking, standing, _BY_SHAPE)

    def graph(self, asking: Indices, standing: Indices, known: Indices) -> csr_array:
        """Join images to their `known` neighbours, and to those by vector and by colour, in both directions."""
        near = [known]
        if len(asking):
            points = self._looks if len(standing) == len(self._distinct) else self._looks[standing]
            colours = 3 * len(_STEADY)
            spaces = (points[:, :-colours], _BY_VECTOR), (points[:, -colours:], _BY_COLOUR), (points, _BY_BOTH)
            near += [self._nearest(space, asking, standing, count) for space, count in spaces]
        ends = np.hstack(near, dtype=np.int32)
        starts = np.repeat(asking.astype(np.int32), ends.shape[1])
        graph = csr_array((np.ones(ends.size, bool), (starts, ends.ravel())), shape=(len(self._distinct),) * 2)
        return graph + graph.T

    def _nearest(self, points: Array, asking: Indices, standing: Indices, count: int) -> Indices:
        return standing[about_nearest(points, np.searchsorted(standing, asking), count, self._rng)].astype(np.int32)

    @cached_property
    def _shapes(self) -> Array:
        fingerprints = self._images.fingerprints.reshape(-1, FREQUENCIES, FREQUENCIES)[:, :8, :8]
        return self._placed(Features(lambda numbers: np.abs(fingerprints[numbers]).reshape(-1, 64), 48, 0.25, 10))

    @cached_property
    def _looks(self) -> Array:
        """The vectors, whitened, since a crop moves them most along their main axes; and then the colours."""
        components = _COMPONENTS if len(self._distinct) < _FEWER_FROM else _COMPONENTS // 2
        vectors = self._placed(Features(lambda numbers: damped(take(self._vectors, numbers)), components, 0.5, 60))
        colours = self._images.colours[self._distinct].reshape(len(vectors), 3, -1)[:, :, _STEADY]
        colours = np.nan_to_num(colours.reshape(len(vectors), -1))
        colours = (colours - colours.mean(axis=0)) / (colours.std(axis=0) + 1e-3) / colours.shape[1] ** 0.5
        return np.hstack([vectors, colours])

    def _placed(self, features: Features) -> Array:
        return features.fit(self._distinct, self._rng)(self._distinct)
