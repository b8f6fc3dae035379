"""Marks that one class carries, such as a watermark, a logo or a frame: fine detail that is in the same place."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.vectors.measuring import Measure, in_batches
from dmmd_dash.data.datasets import Contents, Dataset
from dmmd_dash.data.images import decode
from dmmd_dash.data.pictures import Picture
from dmmd_dash.stats.proportions import fisher_p_value
from dmmd_dash.stats.rows import Array, Indices, slices

_VERSION = 2
"""Part of the key of remembered marks: raise it when the search changes."""
_SIDE, _CLEAR = 64, 6
"""Detail of `_CLEAR` grey levels counts in full."""
_BATCH = 8
_LEAST_IMAGES, _ENOUGH_IMAGES = 16, 120
"""Of a class: half to learn a mark from, and half to test it on."""
_FIRST_PIXELS, _LEAST_PIXELS, _MOST_PIXELS, _REFINEMENTS = 60, 45, 200, 3
_AGREED, _CARRIED = 0.6, 0.48
_LEAST_SHARE, _LEAST_RATIO, _MOST_MARKS = 0.25, 15, 4
"""Other classes all but lack a mark. Subjects that are laid out alike share edges too, but less cleanly."""


@dataclass(frozen=True)
class Marked:
    code: int
    p_value: float
    rows: Indices
    """Of all the images that carry it."""


@dataclass(frozen=True)
class _Mark:
    pixels: Indices
    signs: Array

    def strength(self, details: Array) -> Array:
        """From −1 to 1: a grey mark is lighter than a dark picture, and darker than a light one."""
        return details[..., self.pixels] @ self.signs / len(self.pixels)

    def is_on(self, details: Array) -> Array:
        return np.abs(self.strength(details)) >= _CARRIED


def marked_classes(
    dataset: Dataset, rows: Indices, codes: Array, budget: int, level: float, seed: int, cache: Cache
) -> list[Marked]:
    """Find the marks that are significant at a level, from at most `budget` of some `rows` with the labels `codes`."""
    rng, sizes = np.random.default_rng(seed), np.bincount(codes)
    largest = np.argsort(-sizes, kind="stable")[: min(np.sum(sizes >= _LEAST_IMAGES), budget // (2 * _LEAST_IMAGES))]
    if len(largest) < 2:
        return []
    each, pictures = min(_ENOUGH_IMAGES, budget // len(largest)), dataset.pictures()
    drawn = np.concatenate([rng.permutation(np.flatnonzero(codes == code))[:each] for code in largest])
    read, sampled = Contents([dataset]), [pictures[row] for row in rows[drawn]]

    def key() -> str:
        return hashlib.sha256(f"marks/{_VERSION, level, sampled, codes[drawn].tolist(), pictures}".encode()).hexdigest()

    def search() -> list[list[Any]]:
        found = sorted(_confirmed(read, sampled, codes[drawn], level), key=lambda entry: entry[0])
        carried = partial(_carried, [mark for *_, mark in found])
        is_on = list(_measured(carried, read, pictures if found else [], np.zeros(len(found), bool)))
        return [
            [code, p, np.flatnonzero(own).tolist()]
            for (code, p, _), own in zip(found, np.transpose(is_on), strict=True)
        ]

    return [Marked(code, p_value, np.array(rows, np.intp)) for code, p_value, rows in cache.remembered(key, search)]


def _confirmed(read: Contents, pictures: Sequence[str], codes: Array, level: float) -> list[tuple[int, float, _Mark]]:
    """Learn a mark for each class from every other image, and test it on the rest."""
    details, learnt = _details(read, pictures[::2]), {}
    total = details.sum(axis=0, dtype=np.float32)
    for code in np.unique(codes).tolist():
        own = details[codes[::2] == code].astype(np.float32)
        if mark := _learnt(own, (total - own.sum(axis=0)) / (len(details) - len(own))):
            learnt[code] = mark
    if not learnt:
        return []
    details, found = _details(read, pictures[1::2]), []
    for code, mark in learnt.items():
        inside, outside = (mark.is_on(details)[side] for side in (codes[1::2] == code, codes[1::2] != code))
        p_value = fisher_p_value(inside.sum(), len(inside), outside.sum(), len(outside))
        if p_value <= level and inside.mean() >= max(_LEAST_SHARE, _LEAST_RATIO * outside.mean()):
            found.append((code, p_value, mark))
    return sorted(found, key=lambda entry: entry[1])[:_MOST_MARKS]


def _learnt(own: Array, usual: Array) -> _Mark | None:
    """Take the pixels where a class differs most from the `usual`, then the images that have them, and repeat."""
    mean, pixels = own.mean(axis=0), np.empty(0, np.intp)
    for done in range(1 + _REFINEMENTS):
        if done:
            strengths = _Mark(pixels, np.sign(mean[pixels])).strength(own)
            count = max(_LEAST_IMAGES // 2, int(_LEAST_SHARE * len(own)), int(np.sum(np.abs(strengths) >= _CARRIED)))
            carriers = np.argsort(-np.abs(strengths), kind="stable")[:count]
            mean = np.sign(strengths[carriers]) @ own[carriers] / len(carriers)
        excess = np.abs(mean) - np.maximum(usual * np.sign(mean), 0)
        agreed = int(np.sum(excess >= _AGREED))
        pixels = np.argsort(-excess, kind="stable")[: np.clip(agreed, _FIRST_PIXELS, _MOST_PIXELS)]
    return _Mark(pixels, np.sign(mean[pixels])) if agreed >= _LEAST_PIXELS else None


def _details(read: Contents, pictures: Sequence[str]) -> Array:
    return np.array(list(_measured(_detail, read, pictures, np.zeros(3 * _SIDE**2, np.float16))))


def _measured(measure: Measure, read: Contents, pictures: Sequence[str], if_unreadable: Array) -> Iterator[Array]:
    for part, rows in zip(slices(len(pictures), _BATCH), in_batches(measure, pictures, read, _BATCH, 8), strict=True):
        yield from (rows.get(picture, if_unreadable) for picture in pictures[part])


def _carried(marks: Sequence[_Mark], content: bytes, picture: Picture) -> Array:
    detail = _detail(content, picture)
    return np.array([mark.is_on(detail) for mark in marks])


def _detail(content: bytes, picture: Picture) -> Array:
    """Say of each pixel, in each colour plane, whether it is above (1) or below (−1) those around it."""
    image = decode(content, 2 * _SIDE, picture.region, picture.levels).resize((_SIDE, _SIDE), Image.Resampling.BOX)
    sharp, blurred = (
        np.asarray(own.convert("YCbCr"), np.float32) for own in (image, image.filter(ImageFilter.GaussianBlur(1)))
    )
    return np.clip((sharp - blurred) / _CLEAR, -1, 1).astype(np.float16).ravel()
