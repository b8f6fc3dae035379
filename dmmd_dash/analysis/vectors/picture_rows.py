"""A row of numbers per picture, in one array. An array for each would take twice the memory."""

from collections.abc import Mapping, Sequence

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.stats.rows import Array, slices

_FROM_THE_CACHE = 4096


class PictureRows:
    def __init__(self, pictures: Sequence[str], cache: Cache, key: str) -> None:
        """Start with the rows that the cache has under `key`."""
        self._places = {picture: place for place, picture in enumerate(pictures)}
        self._is_known = np.zeros(len(pictures), bool)
        self._rows = np.empty((len(pictures), 0), np.float32)
        for part in slices(len(pictures), _FROM_THE_CACHE):
            self.update(cache.vectors(key, pictures[part]))

    def __contains__(self, picture: str) -> bool:
        return bool(self._is_known[self._places[picture]])

    def update(self, rows: Mapping[str, Array]) -> None:
        for picture, row in rows.items():
            if not self._rows.size:
                self._rows = np.empty((len(self._places), len(row)), np.float32)
            place = self._places[picture]
            self._rows[place], self._is_known[place] = row, True

    def stacked(self, pictures: Sequence[str]) -> Array:
        """Return the rows of some pictures, which must be known. They are not copied if they lie in order."""
        places = np.array([self._places[picture] for picture in pictures])
        return self._rows[places[0] : places[-1] + 1] if (np.diff(places) == 1).all() else self._rows[places]
