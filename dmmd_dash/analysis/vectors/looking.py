"""One look at each picture, which gives its vector, its properties and its file's depth from one decoding."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.encoders.network import Network
from dmmd_dash.errors import ChangedError, UnreadableError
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
    network: Network,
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

    look = partial(_look, network, is_first)
    return kept(anywhere(look, batches(), _BATCHES_A_PARCEL, takes_turns=True), network.encoding, cache)


def first_looks(digests: Sequence[str], network: Network | None) -> Iterator[Callable[[Mapping[str, bytes]], Seen]]:
    """Split the first look at some files into tasks, each of which takes their contents. It needs no network."""
    return (partial(_look_at_contents, network, digests[part]) for part in slices(len(digests), _BATCH))


def _look_at_contents(network: Network | None, digests: Sequence[str], contents: Mapping[str, bytes]) -> Seen:
    if not contents.keys() >= {*digests}:  # They were read anew, for a worker that died.
        raise ChangedError("A file has changed or gone since it was first read. Start again.")
    return _look(network, True, _Batch(digests, contents.__getitem__, set()))


def kept(batches: Iterable[Seen], encoding: Encoding | None, cache: Cache) -> Iterator[Seen]:
    """Pass on what is seen, and keep it in the cache, even if the work is broken off."""
    unsaved: list[Seen] = []
    try:
        for seen in batches:
            unsaved.append(seen)
            if len(unsaved) * _BATCH >= _SAVE_EVERY:
                _keep(unsaved, encoding, cache)
                unsaved = []
            yield seen
    finally:
        _keep(unsaved, encoding, cache)


def _keep(batches: Sequence[Seen], encoding: Encoding | None, cache: Cache) -> None:
    if encoding:
        cache.keep_vectors(encoding.cache_key, {key: row for seen in batches for key, row in seen.vectors.items()})
    cache.keep_vectors(properties.CACHE_KEY, {key: row for seen in batches for key, row in seen.properties.items()})
    cache.keep_vectors(intensity.CACHE_KEY, {key: row for seen in batches for key, row in seen.depths.items()})


def _look(network: Network | None, is_first: bool, batch: _Batch) -> Seen:
    seen, squares = Seen(len(batch.pictures)), dict[str, Array]()
    for picture in batch.pictures:
        digest, region, levels = parts = Picture.of_key(picture)
        try:
            content = batch.read(digest)
            if is_first and digest not in seen.depths:
                seen.depths[digest] = intensity.depth_of(content)
            if is_first and intensity.needs_levels(seen.depths[digest]):
                continue
            image = decode(content, properties.SIDE, region, levels)
            if network:
                squares[picture] = _square(image, content, parts, network.encoding)
        except UnreadableError as error:
            seen.problems[picture] = str(error)
            continue
        if picture not in batch.measured:
            seen.properties[picture] = properties.measure(image, content, region)
    vectors = network(np.stack(list(squares.values()))) if network and squares else ()
    for picture, vector in zip(squares, vectors, strict=True):
        if np.isfinite(vector).all():
            seen.vectors[picture] = vector
        else:
            seen.problems[picture] = "the encoder gave no finite vector for it"
    return seen


def _square(image: Image.Image, content: bytes, picture: Picture, encoding: Encoding) -> Array:
    """Squeeze the whole picture into the network's square, so that nothing is cropped unseen."""
    size = encoding.input_size
    # Full precision gives the vectors of earlier releases, for which a large JPEG was decoded smaller.
    is_redone = encoding.precision == "full" and not picture.region and may_decode_smaller(content, image, size)
    if is_redone or size > properties.SIDE:
        image = decode(content, size, picture.region, picture.levels)
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))
