"""Embedding images, and skipping with a reason those that cannot be."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL import Image

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.vectors.picture_rows import PictureRows
from dmmd_dash.data.datasets import Dataset, Read, Skipped, distinct_pictures, in_path_order, reader_of, skipped_note
from dmmd_dash.data.images import DECODER_VERSION, decode, dimensions
from dmmd_dash.data.pictures import Picture
from dmmd_dash.encoders import Encoder
from dmmd_dash.encoders.base import Embed, Encoding
from dmmd_dash.errors import InputError, UnreadableError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, slices

_BATCH = 8
_SAVE_EVERY = 32
_SIZE_SAMPLE = 48

Outcomes = dict[str, Array | str]
"""By picture key: a vector, or the reason why there is none."""


def choose_encoding(datasets: Sequence[Dataset], encoder: Encoder, fast: bool) -> Encoding:
    """Choose the least input size that fits a typical image. All datasets share it, lest it set them apart."""
    size = encoder.sizes[0]
    if not fast and len(encoder.sizes) > 1:
        read, sides = reader_of(datasets), []
        # Digests are as good as random, and do not depend on names or order.
        for digest, region, _ in map(Picture.of_key, sorted(distinct_pictures(datasets))[:_SIZE_SAMPLE]):
            with suppress(UnreadableError):
                sides.append(np.prod(dimensions(read(digest), region)) ** 0.5)
        typical = np.median(sides) if sides else 0
        size = next((size for size in encoder.sizes if typical <= 1.15 * size), encoder.sizes[-1])
    return Encoding(encoder.name, encoder.revision, size, DECODER_VERSION)


def embed(
    datasets: Sequence[Dataset], encoder: Encoder, encoding: Encoding, cache: Cache, progress: Progress
) -> list[Dataset]:
    """Give the datasets their vectors, computing only those that the cache lacks."""
    read, pictures = reader_of(datasets), distinct_pictures(datasets)
    vectors = PictureRows(pictures, cache, encoding.cache_key)
    problems: dict[str, str] = {}
    missing = [picture for picture in pictures if picture not in vectors]
    # Damaged files are never cached; they alone must not make us fetch and load the encoder.
    while missing and isinstance(outcome := _pixels(read, missing[-1], encoding.input_size), str):
        problems[missing.pop()] = outcome
    if missing:
        encoder.fetch(progress)
        progress(f"Loading {encoder.title}", 0, 1)
        share = cache.share(encoding, missing)  # First, so that helpers load their encoders meanwhile.
        network = encoder.load(encoding.input_size)
        places = {picture: place for place, picture in enumerate(missing, 1)}

        def compute(wanted: Iterable[str]) -> None:
            for outcomes in embed_batches(wanted, read, network, encoding, cache):
                problems.update({key: reason for key, reason in outcomes.items() if isinstance(reason, str)})
                vectors.update(_vectors_in(outcomes))
                progress("Looking at the images", max(map(places.__getitem__, outcomes)), len(missing))

        def left_by_others() -> Iterator[str]:
            """Look up what other workers took at the last moment, and yield what has not come."""
            taken = [picture for picture in missing if picture not in vectors and picture not in problems]
            places.update(dict.fromkeys(taken, len(missing)))
            for part in slices(len(taken), _SAVE_EVERY):
                vectors.update(cache.vectors(encoding.cache_key, taken[part]))
                yield from (picture for picture in taken[part] if picture not in vectors)

        compute(share)
        compute(left_by_others())
    return [_with_vectors(dataset, vectors, problems) for dataset in datasets]


def embed_batches(
    pictures: Iterable[str], read: Read, network: Embed, encoding: Encoding, cache: Cache
) -> Iterator[Outcomes]:
    """Embed pictures on all cores, batch by batch, and keep their vectors in the cache."""
    waiting = iter(pictures)
    batches = iter(lambda: list(islice(waiting, _BATCH)), [])
    unsaved: dict[str, Array] = {}
    for outcomes in in_parallel(lambda batch: _embed_batch(batch, read, network, encoding.input_size), batches):
        unsaved |= _vectors_in(outcomes)
        if len(unsaved) >= _SAVE_EVERY:
            cache.keep_vectors(encoding.cache_key, unsaved)
            unsaved = {}
        yield outcomes
    cache.keep_vectors(encoding.cache_key, unsaved)


def _vectors_in(outcomes: Outcomes) -> dict[str, Array]:
    return {picture: array for picture, array in outcomes.items() if not isinstance(array, str)}


def _pixels(read: Read, picture: str, size: int) -> Array | str:
    """Squeeze the whole picture into a square, so that nothing is cropped unseen; or say what is wrong with it."""
    digest, region, levels = Picture.of_key(picture)
    try:
        return np.asarray(decode(read(digest), size, region, levels).resize((size, size), Image.Resampling.BICUBIC))
    except UnreadableError as error:
        return str(error)


def _embed_batch(batch: Sequence[str], read: Read, network: Embed, size: int) -> Outcomes:
    outcomes = {picture: _pixels(read, picture, size) for picture in batch}
    if readable := _vectors_in(outcomes):
        for picture, vector in zip(readable, network(np.stack(list(readable.values()))), strict=True):
            outcomes[picture] = vector if np.isfinite(vector).all() else "the encoder gave no finite vector for it"
    return outcomes


def _with_vectors(dataset: Dataset, vectors: PictureRows, problems: Mapping[str, str]) -> Dataset:
    pictures = dataset.pictures()
    failed = (
        Skipped(path, problems[key]) for path, key in zip(dataset.paths(), pictures, strict=False) if key in problems
    )
    skipped = in_path_order([*dataset.skipped, *failed])
    rows = [row for row, picture in enumerate(pictures) if picture in vectors]
    if not rows:
        note = skipped_note(skipped)
        raise InputError(f"“{dataset.name}” has no readable images{note}. Leave it out, or add images to it.")
    stacked = vectors.stacked([pictures[row] for row in rows])
    return replace(dataset.take(np.array(rows)), skipped=skipped, vectors=stacked)
