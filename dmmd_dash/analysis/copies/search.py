"""The search for copies: near neighbours are candidates, fingerprints line them up, and pixels decide."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.sparse import csr_array

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.copies.alignment import aligned, finer_likeness, rough_likeness
from dmmd_dash.analysis.copies.candidates import Candidates
from dmmd_dash.analysis.copies.pixels import SIDE, is_copy
from dmmd_dash.analysis.vectors.properties import PROPERTIES, ImageProperties
from dmmd_dash.data.datasets import Contents, Dataset, Read
from dmmd_dash.data.images import decode
from dmmd_dash.data.pictures import Picture
from dmmd_dash.progress import Progress
from dmmd_dash.stats.near_copies import linked
from dmmd_dash.stats.parallel import anywhere, in_parallel, in_turn
from dmmd_dash.stats.rows import Array, Indices, slices, take

_VERSION = 4
"""Part of the key of remembered families: raise it when the search changes."""
_STAGE = "Looking for copies"
_ROUGHLY, _ALIGNED, _TRIES = 0.8, 12, 2
_CLOSELY = 0.965, 0.975
"""For a whole image, whose highlights may be burnt out; and for a crop, of which some will fit a look-alike."""
_SURELY, _SAME_COLOURS, _TINY = 0.998, 0.03, 6
"""Fingerprints and palettes that agree so well need no look at the pixels, unless a side is below 2**`_TINY`."""
_CROPPED = 0.92
_FINELY, _LONG_SHOTS = 0.93, 400
"""Whole images whose detail agrees less are nearly always look-alikes, so only the best of them are looked at."""
_PAIRS_A_PARCEL = 128


def originals(
    datasets: Sequence[Dataset], files: Indices, images: ImageProperties, cache: Cache, progress: Progress
) -> Indices:
    """Return for each image the number of the one that stands for its family of copies. It is one that is not cropped.

    `files` numbers the images from 0, so that those with the same content share a value.
    """
    distinct, pictures = np.unique(files, return_index=True)[1], [key for own in datasets for key in own.pictures()]
    pictures = [pictures[number] for number in distinct]

    def key() -> str:
        first = take([dataset.rows for dataset in datasets], distinct[:1])  # It tells which encoder was used.
        return hashlib.sha256(f"copies/{_VERSION}/{' '.join(pictures)}".encode() + first.tobytes()).hexdigest()

    def search() -> list[float]:
        found = _Search(datasets, distinct, pictures, images, progress).originals()
        copies = np.flatnonzero(found != np.arange(len(found)))
        return [*copies.tolist(), *found[copies].tolist()]

    found, (copies, of) = distinct.copy(), np.array(cache.remembered(key, search), np.intp).reshape(2, -1)
    found[copies] = distinct[of]
    return found[files]


class _Search:
    """Images go by their position in `distinct`, and pairs are (2, k) arrays: the wholes, and their supposed parts."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        distinct: Indices,
        pictures: Sequence[str],
        images: ImageProperties,
        progress: Progress,
    ) -> None:
        self._distinct, self._images, self._progress = distinct, images, progress
        self._pictures, self._read = pictures, Contents(datasets)
        self._sizes = images.properties[distinct, list(PROPERTIES).index("size")]
        # Boxes of one image overlap, and are no copies for that.
        self._files = np.unique([Picture.of_key(key).digest for key in pictures], return_inverse=True)[1]
        self._candidates = Candidates(datasets, images, distinct)

    def originals(self) -> Indices:
        """Join each image to its best copy, and go on among the images that stand for the families so far.

        To join all that are alike would make one family of a whole film, in which no frame is a copy of the last.
        """
        found, is_cropped = np.arange(len(self._distinct)), np.zeros(len(self._distinct), bool)
        blank = ~(np.einsum("ij,ij->i", self._images.fingerprints, self._images.fingerprints)[self._distinct] > 0)
        asking = standing = np.flatnonzero(~blank)
        while len(standing) > 1 and len(asking):
            links, cropped = self._links(asking, standing)
            is_cropped[links[1, cropped]] = True
            family, degrees = linked(links, len(found)), np.bincount(links.ravel(), minlength=len(found))
            order = np.lexsort((-self._sizes, -degrees, is_cropped))
            chosen = order[np.unique(family[order], return_index=True)[1]][family]
            found, asking, standing = chosen[found], np.unique(chosen[links]), np.unique(chosen[standing])
        return found

    def _links(self, asking: Indices, standing: Indices) -> tuple[Indices, Array]:
        """Confirm the best pair of each image that is asking. Also tells which of those pairs have a cropped part."""
        self._progress(_STAGE, 0, 1)
        alike = self._candidates.by_shape(asking, standing)
        plain = np.column_stack([self._plain_likeness(np.array([asking, column])) for column in alike.T])
        sure = np.array([asking, alike[np.arange(len(asking)), plain.argmax(axis=1)]])[:, plain.max(axis=1) >= _SURELY]
        is_linked = np.isin(np.arange(len(self._distinct)), sure)
        left = ~is_linked[asking]
        graph = self._candidates.graph(asking[left], standing, alike[left])
        pairs, likeness, mirrored, boxes = self._lined_up(graph)
        tried, confirmed = np.zeros((2, len(likeness)), bool)

        def task(i: int) -> _Pair:
            whole, part = (self._pictures[position] for position in pairs[:, i])
            return _Pair(whole, part, boxes[i], mirrored[i], self._read.of([whole, part]))

        for _ in range(_TRIES):
            untried = np.flatnonzero(~tried)
            due = untried[_best(pairs[:, untried], likeness[untried], 1, ~is_linked)]
            for done, answer in enumerate(anywhere(_is_copy, map(task, due), _PAIRS_A_PARCEL)):
                tried[due[done]], confirmed[due[done]] = True, answer
                self._progress(_STAGE, len(due) + done, 2 * len(due))
            is_linked[pairs[:, confirmed]] = True
        cropped = _are_cropped(boxes[confirmed])
        return np.hstack([sure, pairs[:, confirmed]]), np.append(np.zeros(sure.shape[1], bool), cropped)

    def _plain_likeness(self, pairs: Indices) -> Array:
        """Return the correlations of pairs as they are; or 0, where only the pixels can tell."""
        numbers, likeness = self._distinct[pairs], np.zeros(pairs.shape[1])
        for part in slices(len(likeness), 4096):
            gaps = np.abs(np.subtract(*self._images.palettes[numbers[:, part]])).max(axis=1)
            likeness[part] = np.einsum("ij,ij->i", *self._images.fingerprints[numbers[:, part]]) * (
                gaps <= _SAME_COLOURS
            )
        return likeness * (self._sizes[pairs].min(axis=0) >= _TINY) * np.not_equal(*self._files[pairs])

    def _lined_up(self, graph: csr_array) -> tuple[Indices, Array, Array, Array]:
        """Keep each image's few neighbours that are most like a crop of it. Returns the pairs, each one way round.

        With them comes what `aligned` says of them.
        """
        fingerprints, wholes = self._images.fingerprints, np.flatnonzero(np.diff(graph.indptr))

        def roughly(some: slice) -> Indices:
            self._progress(_STAGE, some.start, 2 * len(wholes))
            parts = [graph.indices[graph.indptr[whole] : graph.indptr[whole + 1]] for whole in wholes[some]]
            likeness, crops = rough_likeness(
                fingerprints, self._distinct[wholes[some]], [self._distinct[own] for own in parts]
            )
            found = np.array([np.repeat(wholes[some], list(map(len, parts))), np.concatenate(parts), crops])
            kept = np.flatnonzero((likeness >= _ROUGHLY) & np.not_equal(*self._files[found[:2]]))
            return found[:, kept[_best(found[:1, kept], likeness[kept], _ALIGNED)]]

        found = np.hstack([np.empty((3, 0), np.intp), *in_parallel(roughly, slices(len(wholes), 64))])
        pairs, crops = found[:2], found[2]
        if not len(crops):
            return pairs, np.empty(0), np.zeros(0, np.bool_), np.empty((0, 4))

        def closely(some: slice) -> tuple[Array, Array, Array]:
            whole, part = fingerprints[self._distinct[pairs[:, some]]]
            return aligned(whole, part, crops[some])

        likeness, mirrored, boxes = map(
            np.concatenate, zip(*in_parallel(closely, slices(len(crops), 256)), strict=True)
        )
        order = np.argsort(-likeness, kind="stable")
        order = order[(likeness >= np.take(_CLOSELY, _are_cropped(boxes)))[order]]
        kept = order[np.unique(np.sort(pairs[:, order], axis=0), axis=1, return_index=True)[1]]
        kept = kept[self._are_worth_a_look(pairs[:, kept], mirrored[kept], boxes[kept])]
        return pairs[:, kept], likeness[kept], mirrored[kept], boxes[kept]

    def _are_worth_a_look(self, pairs: Indices, mirrored: Array, boxes: Array) -> Array:
        def finely(some: slice) -> Array:
            whole, part = self._images.fingerprints[self._distinct[pairs[:, judged[some]]]]
            return finer_likeness(whole, part, mirrored[judged[some]], boxes[judged[some]])

        likeness = np.ones(len(boxes))
        judged = np.flatnonzero(~_are_cropped(boxes) & (self._sizes[pairs].min(axis=0) >= _TINY))
        if len(judged) > _LONG_SHOTS:
            likeness[judged] = np.concatenate(list(in_parallel(finely, slices(len(judged), 256))))
        long_shots = np.sort(likeness[likeness < _FINELY])
        return likeness >= (long_shots[-_LONG_SHOTS] if len(long_shots) > _LONG_SHOTS else -np.inf)


class _Pair(NamedTuple):
    whole: str
    part: str
    box: Array
    mirrored: bool
    read: Read


def _is_copy(pair: _Pair) -> bool:
    whole, part = _image(pair.read, pair.whole), _image(pair.read, pair.part)
    with in_turn():
        return is_copy(whole, part, pair.box, pair.mirrored)


def _image(read: Read, picture: str) -> Image.Image:
    digest, region, levels = Picture.of_key(picture)
    image = decode(read(digest), 2 * SIDE, region, levels)
    return image.resize((min(image.width, 3 * SIDE), min(image.height, 3 * SIDE)), Image.Resampling.BICUBIC)


def _are_cropped(boxes: Array) -> Array:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) < _CROPPED


def _best(pairs: Indices, likeness: Array, count: int, wanted: Array | None = None) -> Indices:
    """Return the positions of the pairs that are among the best few of one of their images, of those `wanted`."""
    ends, positions = pairs.ravel(), np.tile(np.arange(pairs.shape[1]), len(pairs))
    order = np.lexsort((-likeness[positions], ends))
    is_best = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order]) < count
    return np.unique(positions[order[is_best if wanted is None else is_best & wanted[ends[order]]]])
