"""Images become vectors, or are skipped with a reason."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL import Image

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.data.images import DECODER_VERSION, UnreadableError, decode, dimensions
from dmmd_dash.data.items import Dataset, Read, Skipped, readers_of
from dmmd_dash.encoders import Encoder
from dmmd_dash.encoders.base import Embed, Encoding
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, slices

_BATCH = 8
_SAVE_EVERY = 32
_SIZE_SAMPLE = 48


def choose_encoding(datasets: Sequence[Dataset], encoder: Encoder, fast: bool) -> Encoding:
    """One input size for all datasets, lest it be a difference between them: the least that fits a typical image."""
    size = encoder.sizes[0]
    if not fast and len(encoder.sizes) > 1:
        readers = readers_of(datasets)
        sides = []
        # Digests are as good as random, and do not depend on names or order.
        for digest in sorted(readers)[:_SIZE_SAMPLE]:
            with suppress(UnreadableError, OSError):
                sides.append(np.prod(dimensions(readers[digest](digest))) ** 0.5)
        typical = np.median(sides) if sides else 0
        size = next((size for size in encoder.sizes if typical <= 1.15 * size), encoder.sizes[-1])
    return Encoding(encoder.name, encoder.revision, size, DECODER_VERSION)


def embed(
    datasets: Sequence[Dataset], encoder: Encoder, encoding: Encoding, cache: Cache, progress: Progress
) -> list[Dataset]:
    readers = readers_of(datasets)
    vectors = cache.vectors(encoding.cache_key, readers)
    problems: dict[str, str] = {}
    missing = [digest for digest in readers if digest not in vectors]
    # Files that are no images are never cached; they alone must not make us fetch and load the encoder.
    while missing and isinstance(outcome := _pixels(readers[missing[-1]], missing[-1], encoding.input_size), str):
        problems[missing.pop()] = outcome
    if missing:
        progress(f"Loading {encoder.title}", 0, 1)
        share = cache.share(encoding, missing)  # First, so that helpers load their encoders meanwhile.
        network = encoder.load(encoding.input_size)
        places = {digest: place for place, digest in enumerate(missing, 1)}

        def compute(digests: Iterable[str]) -> None:
            for outcomes in embedded(digests, readers.__getitem__, network, encoding, cache):
                problems.update({digest: each for digest, each in outcomes.items() if isinstance(each, str)})
                vectors.update({digest: each for digest, each in outcomes.items() if not isinstance(each, str)})
                progress("Looking at the images", max(map(places.__getitem__, outcomes)), len(missing))

        def left_by_others() -> Iterator[str]:
            """What they took is looked up at the last moment, and done here if it has not come."""
            taken = [digest for digest in missing if digest not in vectors and digest not in problems]
            places.update(dict.fromkeys(taken, len(missing)))
            for part in slices(len(taken), _SAVE_EVERY):
                vectors.update(cache.vectors(encoding.cache_key, taken[part]))
                yield from (digest for digest in taken[part] if digest not in vectors)

        compute(share)
        compute(left_by_others())
    return [_with_vectors(dataset, vectors, problems) for dataset in datasets]


def embedded(
    digests: Iterable[str], reader_of: Callable[[str], Read], network: Embed, encoding: Encoding, cache: Cache
) -> Iterator[dict[str, Array | str]]:
    """Batch by batch, each image's vector or what is wrong with it. The vectors are kept in the cache."""
    waiting = iter(digests)
    batches = iter(lambda: {digest: reader_of(digest) for digest in islice(waiting, _BATCH)}, {})
    unsaved: dict[str, Array] = {}
    for outcomes in in_parallel(lambda batch: _embed_batch(batch, network, encoding.input_size), batches):
        unsaved |= {digest: each for digest, each in outcomes.items() if not isinstance(each, str)}
        if len(unsaved) >= _SAVE_EVERY:
            cache.keep_vectors(encoding.cache_key, unsaved)
            unsaved = {}
        yield outcomes
    cache.keep_vectors(encoding.cache_key, unsaved)


def _pixels(read: Read, digest: str, size: int) -> Array | str:
    """The whole image squeezed into a square, so that nothing is cropped unseen; or what is wrong with it."""
    try:
        return np.asarray(decode(read(digest), size).resize((size, size), Image.Resampling.BICUBIC))
    except UnreadableError as error:
        return str(error)
    except OSError as error:
        return f"cannot be read ({error.strerror})"


def _embed_batch(batch: Mapping[str, Read], network: Embed, size: int) -> dict[str, Array | str]:
    outcomes = {digest: _pixels(read, digest, size) for digest, read in batch.items()}
    if readable := {digest: each for digest, each in outcomes.items() if not isinstance(each, str)}:
        for digest, vector in zip(readable, network(np.stack(list(readable.values()))), strict=True):
            outcomes[digest] = vector if np.isfinite(vector).all() else "the encoder gave no finite vector for it"
    return outcomes


def _with_vectors(dataset: Dataset, vectors: Mapping[str, Array], problems: Mapping[str, str]) -> Dataset:
    items = [item for item in dataset.items if item.digest in vectors]
    skipped = [*dataset.skipped]
    skipped += [Skipped(item.path, problems[str(item.digest)]) for item in dataset.items if item.digest in problems]
    if not items:
        found = f" ({len(skipped)} skipped, such as {skipped[0].path}: {skipped[0].reason})" if skipped else ""
        raise InputError(f"“{dataset.name}” has no readable images{found}. Leave it out, or add images to it.")
    return replace(dataset, items=items, skipped=skipped, vectors=np.stack([vectors[str(i.digest)] for i in items]))
