"""The same picture more than once: as the very same file, or resized, recompressed or lightly retouched."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from dmmd_dash.analysis.findings.properties import PROPERTIES, ImageProperties
from dmmd_dash.progress import Progress
from dmmd_dash.stats.near_copies import linked
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, slices

MOST_SEARCHED = 200_000
"""The search for near-copies takes time quadratic in the distinct images. Beyond this, only files are compared."""

# Resized and recompressed copies correlate above 0.997; among 7,580 paintings of single fruits, no two reach 0.99.
_CORRELATION = 0.993
# In an image below 64 pixels a side, compression reaches the frequencies of the fingerprint.
_TINY, _TINY_CORRELATION = 6, 0.98
_COLOUR_GAP = 0.04
_TILE, _BAND = 256, 8192


@dataclass(frozen=True, kw_only=True)
class Duplicates:
    """Images of `b` that are also in `a`; or, where the two are one dataset, that repeat another in it."""

    a: str
    b: str
    exact: int
    near: int


def families(files: Indices, images: ImageProperties, progress: Progress) -> Indices:
    """Number the images so that copies and near-copies share a number.

    `files` does so for exact copies alone, from 0.
    """
    distinct = np.unique(files, return_index=True)[1]
    if len(distinct) > MOST_SEARCHED:
        return files
    fingerprints, palettes = np.nan_to_num(images.fingerprints[distinct], copy=False), images.palettes[distinct]
    tiny = images.properties[distinct, list(PROPERTIES).index("size")] < _TINY

    def agreeing(later: Indices, earlier: Indices) -> Array:
        pairs = np.array([later, earlier])[:, _same_colours(palettes[later], palettes[earlier])]
        return pairs[:, np.unique(pairs[0], return_index=True)[1]]

    def links(part: slice) -> Array:
        """Link each image to one earlier near-copy, which is enough to connect its family."""
        found = [np.empty((2, 0), np.intp)]
        for band in slices(part.stop, _BAND):
            correlations = fingerprints[part] @ fingerprints[band].T
            least = (
                np.where(tiny[part, None] | tiny[band], _TINY_CORRELATION, _CORRELATION) if tiny.any() else _CORRELATION
            )
            is_like = correlations >= least
            if band.stop > part.start:
                is_like &= np.arange(band.start, band.stop) < np.arange(part.start, part.stop)[:, None]
            # The likest first, or among thousands of like frames the colours of every pair would be compared.
            rows = np.flatnonzero(is_like.any(axis=1))
            likest = np.where(is_like[rows], correlations[rows], 0).argmax(axis=1)
            found.append(agreeing(rows + part.start, likest + band.start))
            is_like[found[-1][0] - part.start] = False
            rows, columns = np.nonzero(is_like)
            found.append(agreeing(rows + part.start, columns + band.start))
        return np.hstack(found)

    found = []
    for done, tile_links in enumerate(in_parallel(links, slices(len(distinct), _TILE))):
        found.append(tile_links)
        progress("Looking for duplicates", (done * _TILE) ** 2, len(distinct) ** 2)
    return linked(np.hstack(found), len(distinct))[files]


def count_duplicates(names: Sequence[str], owners: Indices, files: Indices, family: Indices) -> list[Duplicates]:
    exact, either = (_shared(len(names), owners, groups) for groups in (files, family))
    return [
        Duplicates(a=names[a], b=names[b], exact=int(exact[a, b]), near=int(either[a, b] - exact[a, b]))
        for a, b in np.argwhere(np.triu(either)).tolist()
    ]


def _shared(datasets: int, owners: Indices, kinds: Indices) -> Array:
    """Count, at [a, b], the images of b whose kind is also in a. The diagonal counts all but the first of each kind."""
    counts = csr_array((np.ones(len(kinds), int), (owners, kinds)), shape=(datasets, kinds.max() + 1))
    present = (counts > 0).astype(int)
    return (present @ counts.T).toarray() - np.diag(present.sum(axis=1))


def _same_colours(one: Array, other: Array) -> Array:
    """Tell whether images have the same colours, apart from exposure.

    A red flag and a blue one of one pattern do not.
    """
    gaps = (one - other).reshape(len(one), one.shape[1] // 3, 3)
    hues_agree = np.abs(gaps - gaps.mean(axis=2, keepdims=True)).max(axis=(1, 2)) <= _COLOUR_GAP
    return hues_agree & (np.ptp(gaps.mean(axis=2), axis=1) <= 3 * _COLOUR_GAP)
