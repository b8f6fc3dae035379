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
from dmmd_dash.stats.rows import sample, slices

_SIZE_SAMPLE, _FROM_THE_CACHE = 48, 4096


def choose_encoding(
    datasets: Sequence[Dataset], encoder: Encoder, fast: bool, precision: Precision | None = None
) -> Encoding:
    """Choose the least input size that fits a typical image and at which the encoder sees well; and the precision.

    All datasets share both, lest they set them apart.
    """
    sizes = _sizes(encoder, fast)
    # Digests are as good as random, and do not depend on names or order.
    sides = _sides(sorted(distinct_pictures(datasets))[:_SIZE_SAMPLE], Contents(datasets)) if len(sizes) > 1 else [0]
    return _encoding(encoder, _fitting(sizes, np.median(sides)), precision)


def foresee_encoding(
    pictures: Sequence[str], read: Read, encoder: Encoder, fast: bool, precision: Precision | None
) -> Encoding | None:
    """Say what `choose_encoding` will, before the digests that it goes by are known; or nothing, if that is in doubt.

    Where the middle half of another sample agrees on the size, it is wrong less than once in 200 times.
    """
    sizes, drawn = _sizes(encoder, fast), sample(len(pictures), _SIZE_SAMPLE, np.random.default_rng(0))
    sides = _sides([pictures[place] for place in drawn], read) if len(sizes) > 1 else [0]
    least, greatest = (_fitting(sizes, side) for side in np.quantile(sides, [0.25, 0.75]))
    return _encoding(encoder, least, precision) if least == greatest else None


def _sizes(encoder: Encoder, fast: bool) -> Sequence[int]:
    return encoder.sizes[:1] if fast else [size for size in encoder.sizes if size >= encoder.least_size]


def _sides(pictures: Sequence[str], read: Read) -> list[float]:
    sides = list[float]()
    for digest, region, _ in map(Picture.of_key, pictures):
        with suppress(UnreadableError):
            sides.append(np.prod(dimensions(read(digest), region)) ** 0.5)
    return sides or [0]


def _fitting(sizes: Sequence[int], side: float) -> int:
    return next((size for size in sizes if side <= 1.15 * size), sizes[-1])


def _encoding(encoder: Encoder, size: int, precision: Precision | None) -> Encoding:
    is_int8 = encoder.load_int8 and (precision == "int8" or not (precision or has_accelerator()))
    return Encoding(encoder.name, encoder.revision, size, DECODER_VERSION, "int8" if is_int8 else "full")


def look_at_new_files(
    datasets: Sequence[Dataset], encoder: Encoder, encoding: Encoding, cache: Cache, progress: Progress
) -> None:
    """Put all that later steps will ask of files never seen before into the cache, so that none decodes them again."""
    new = never_seen(distinct_pictures(datasets), encoding, cache)
    for _ in looks(new, Contents(datasets), encoder, encoding, cache, progress, is_first=True):
        pass


def never_seen(pictures: Sequence[str], encoding: Encoding | None, cache: Cache) -> list[str]:
    new = list[str]()
    for part in slices(len(pictures), _FROM_THE_CACHE):
        digests = {picture: Picture.of_key(picture).digest for picture in pictures[part]}
        seen = cache.vectors(intensity.CACHE_KEY, digests.values())
        unseen = [picture for picture, digest in digests.items() if digest not in seen]
        embedded = cache.vectors(encoding.cache_key, unseen) if encoding else {}
        new += (picture for picture in unseen if picture not in embedded)
    return new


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
    pictures: Sequence[str],
    contents: Contents,
    encoder: Encoder,
    encoding: Encoding,
    cache: Cache,
    progress: Progress,
    *,
    is_first: bool = False,
) -> Generator[Seen, None, None]:
    """Get the encoder, and `look_at` pictures with a report of progress."""
    fetch_if_needed(encoder, pictures, contents, progress)
    done = 0
    for seen in look_at(pictures, contents, Network(encoder, encoding), cache, is_first=is_first):
        progress("Looking at the images", done := done + seen.count, len(pictures))
        yield seen


def fetch_if_needed(encoder: Encoder, pictures: Sequence[str], read: Read, progress: Progress) -> None:
    """Download the weights, if they are to be used here. Damaged files are never cached, and are no reason to."""
    if pictures and not cluster.is_used() and encoder.needs_download() and any(_decodes(read, own) for own in pictures):
        encoder.fetch(progress)


def _decodes(read: Read, picture: str) -> bool:
    digest, region, levels = Picture.of_key(picture)
    try:
        decode(read(digest), 1, region, levels)
    except UnreadableError:
        return False
    return True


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
