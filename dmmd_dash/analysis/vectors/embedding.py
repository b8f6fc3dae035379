"""Embedding images, and skipping with a reason those that cannot be."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dmmd_dash import cluster
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.vectors import intensity
from dmmd_dash.analysis.vectors.looking import Seen, look_at
from dmmd_dash.analysis.vectors.picture_rows import PictureRows
from dmmd_dash.data.datasets import Contents, Dataset, Read, Skipped, distinct_pictures, in_path_order, skipped_note
from dmmd_dash.data.images import DECODER_VERSION, decode, dimensions
from dmmd_dash.data.pictures import Picture
from dmmd_dash.encoders import Encoder
from dmmd_dash.encoders.base import Encoding, Precision
from dmmd_dash.encoders.network import Network
from dmmd_dash.encoders.runtime import has_accelerator
from dmmd_dash.errors import InputError, UnreadableError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import slices

_SIZE_SAMPLE, _FROM_THE_CACHE = 48, 4096


def choose_encoding(
    datasets: Sequence[Dataset], encoder: Encoder, fast: bool, precision: Precision | None = None
) -> Encoding:
    """Choose the least input size that fits a typical image and at which the encoder sees well; and the precision.

    All datasets share both, lest they set them apart.
    """
    sizes = encoder.sizes[:1] if fast else [size for size in encoder.sizes if size >= encoder.least_size]
    size = sizes[0]
    if len(sizes) > 1:
        read, sides = Contents(datasets), []
        # Digests are as good as random, and do not depend on names or order.
        for digest, region, _ in map(Picture.of_key, sorted(distinct_pictures(datasets))[:_SIZE_SAMPLE]):
            with suppress(UnreadableError):
                sides.append(np.prod(dimensions(read(digest), region)) ** 0.5)
        typical = np.median(sides) if sides else 0
        size = next((size for size in sizes if typical <= 1.15 * size), sizes[-1])
    is_int8 = encoder.load_int8 and (precision == "int8" or not (precision or has_accelerator()))
    return Encoding(encoder.name, encoder.revision, size, DECODER_VERSION, "int8" if is_int8 else "full")


def look_at_new_files(
    datasets: Sequence[Dataset], encoder: Encoder, encoding: Encoding, cache: Cache, progress: Progress
) -> None:
    """Put all that later steps will ask of files never seen before into the cache, so that none decodes them again."""
    pictures, new = distinct_pictures(datasets), list[str]()
    for part in slices(len(pictures), _FROM_THE_CACHE):
        digests = {picture: Picture.of_key(picture).digest for picture in pictures[part]}
        seen = cache.vectors(intensity.CACHE_KEY, digests.values())
        unseen = [picture for picture, digest in digests.items() if digest not in seen]
        embedded = cache.vectors(encoding.cache_key, unseen)
        new += (picture for picture in unseen if picture not in embedded)
    for _ in looks(new, Contents(datasets), encoder, encoding, cache, progress, is_first=True):
        pass


def embed(
    datasets: Sequence[Dataset], encoder: Encoder, encoding: Encoding, cache: Cache, progress: Progress
) -> list[Dataset]:
    """Give the datasets their vectors, computing only those that the cache lacks."""
    pictures, problems = distinct_pictures(datasets), dict[str, str]()
    vectors = PictureRows(pictures, cache, encoding.cache_key)
    missing = [picture for picture in pictures if picture not in vectors]
    for seen in looks(missing, Contents(datasets), encoder, encoding, cache, progress):
        vectors.update(seen.vectors)
        problems |= seen.problems
    return [_with_vectors(dataset, vectors, problems) for dataset in datasets]


def looks(
    pictures: list[str],
    contents: Contents,
    encoder: Encoder,
    encoding: Encoding,
    cache: Cache,
    progress: Progress,
    *,
    is_first: bool = False,
) -> Generator[Seen, None, None]:
    """Get the encoder, and `look_at` pictures with a report of progress."""
    if not cluster.is_used():
        # Damaged files are never cached; they alone must not make us fetch the encoder.
        while pictures and (problem := _problem(contents, pictures[-1])):
            yield Seen(problems={pictures.pop(): problem})
        if pictures:
            encoder.fetch(progress)
    done = 0
    for seen in look_at(pictures, contents, Network(encoder, encoding), encoding, cache, is_first=is_first):
        progress("Looking at the images", done := done + seen.count, len(pictures))
        yield seen


def _problem(read: Read, picture: str) -> str | None:
    digest, region, levels = Picture.of_key(picture)
    try:
        decode(read(digest), 1, region, levels)
    except UnreadableError as error:
        return str(error)
    return None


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
