"""One look at each picture, which gives its vector, its properties and its file's depth from one decoding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.vectors import intensity, properties
from dmmd_dash.data.datasets import Contents, Read
from dmmd_dash.data.images import decode, may_decode_smaller
from dmmd_dash.data.pictures import Picture
from dmmd_dash.encoders.base import Embed, Encoding
from dmmd_dash.errors import UnreadableError
from dmmd_dash.stats.parallel import anywhere
from dmmd_dash.stats.rows import Array, slices

_BATCH, _BATCHES_A_PARCEL = 8, 8
_SAVE_EVERY = 128


class _Batch(NamedTuple):
    pictures: Sequence[str]
    read: Read
    measured: set[str]
    """Those whose properties are known already."""


@dataclass
class Seen:
    """What looking gave. Depths go by digest, and the rest by picture."""

    count: int = 0
    vectors: dict[str, Array] = field(default_factory=dict)
    properties: dict[str, Array] = field(default_factory=dict)
    depths: dict[str, Array] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)


def look_at(
    pictures: Sequence[str],
    contents: Contents,
    network: Embed,
    encoding: Encoding,
    cache: Cache,
    *,
    is_first: bool = False,
) -> Iterator[Seen]:
    """Yield what is seen, batch by batch, and keep it in the cache.

    The first look also measures depths. It gives a deep image no vector, since its levels depend on all the others.
    """

    def batches() -> Iterator[_Batch]:
        for part in slices(len(pictures), 64 * _BATCH):
            measured = cache.vectors(properties.CACHE_KEY, pictures[part]).keys()
            for some in (pictures[part][few] for few in slices(len(pictures[part]), _BATCH)):
                yield _Batch(some, contents.of(some), measured & {*some})

    unsaved: list[Seen] = []
    try:
        look = partial(_look, network, encoding, is_first)
        for seen in anywhere(look, batches(), _BATCHES_A_PARCEL, takes_turns=True):
            unsaved.append(seen)
            if len(unsaved) * _BATCH >= _SAVE_EVERY:
                _keep(unsaved, encoding, cache)
                unsaved = []
            yield seen
    finally:
        _keep(unsaved, encoding, cache)


def _keep(batches: Sequence[Seen], encoding: Encoding, cache: Cache) -> None:
    cache.keep_vectors(encoding.cache_key, {key: row for seen in batches for key, row in seen.vectors.items()})
    cache.keep_vectors(properties.CACHE_KEY, {key: row for seen in batches for key, row in seen.properties.items()})
    cache.keep_vectors(intensity.CACHE_KEY, {key: row for seen in batches for key, row in seen.depths.items()})


def _look(network: Embed, encoding: Encoding, is_first: bool, batch: _Batch) -> Seen:
    seen, squares, size = Seen(len(batch.pictures)), dict[str, Array](), encoding.input_size
    for picture in batch.pictures:
        digest, region, levels = Picture.of_key(picture)
        try:
            content = batch.read(digest)
            if is_first and digest not in seen.depths:
                seen.depths[digest] = intensity.depth_of(content)
            if is_first and intensity.needs_levels(seen.depths[digest]):
                continue
            image = decode(content, properties.SIDE, region, levels)
            # Full precision gives the vectors of earlier releases, for which a large JPEG was decoded smaller.
            is_redone = encoding.precision == "full" and not region and may_decode_smaller(content, image, size)
            shown = decode(content, size, region, levels) if is_redone or size > properties.SIDE else image
        except UnreadableError as error:
            seen.problems[picture] = str(error)
            continue
        # The whole picture is squeezed into a square, so that nothing is cropped unseen.
        squares[picture] = np.asarray(shown.resize((size, size), Image.Resampling.BICUBIC))
        if picture not in batch.measured:
            seen.properties[picture] = properties.measure(image, content, region)
    for picture, vector in zip(squares, network(np.stack(list(squares.values()))) if squares else (), strict=True):
        if np.isfinite(vector).all():
            seen.vectors[picture] = vector
        else:
            seen.problems[picture] = "the encoder gave no finite vector for it"
    return seen
