"""SigLIP's vectors of a few items and texts, at length 1. Each is computed once, and cached."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from dmmd_dash import cluster
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.vectors.looking import look_at
from dmmd_dash.data.datasets import Contents
from dmmd_dash.data.images import DECODER_VERSION
from dmmd_dash.encoders import siglip
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.encoders.network import Network
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices

_OF_IMAGES = Encoding(siglip.ENCODER.name, f"{siglip.ENCODER.revision}+int8", siglip.ENCODER.sizes[0], DECODER_VERSION)
_OF_TEXTS = f"{_OF_IMAGES.model}/text"
_LOADING = f"Loading {siglip.ENCODER.title}"


def check_has_images(has_images: bool) -> None:
    if not has_images:
        raise InputError("Only images can be put into words, and these datasets hold none.")


def has_all_vectors(result: Result) -> bool:
    """Tell whether the comparison was itself made with SigLIP."""
    encoding = result.method.encoding
    is_same = encoding and (encoding.encoder, encoding.revision) == (siglip.ENCODER.name, siglip.ENCODER.revision)
    return bool(is_same) and not result.method.derivation


def image_vectors(
    result: Result, items: ItemTable, numbers: Indices, cache: Cache, progress: Progress
) -> dict[int, Array]:
    """Return vectors by item number. An image that came with a vector of its own may be unreadable, and gets none."""
    if has_all_vectors(result):
        return dict(zip(numbers.tolist(), unit(items.vectors(numbers)), strict=True))
    pictures = {number: item.picture for number, item in zip(numbers.tolist(), items.items_at(numbers), strict=True)}
    known = picture_vectors(filter(None, pictures.values()), Contents(items.datasets), cache, progress)
    return {number: known[picture] for number, picture in pictures.items() if picture in known}


def picture_vectors(pictures: Iterable[str], contents: Contents, cache: Cache, progress: Progress) -> dict[str, Array]:
    known = cache.vectors(_OF_IMAGES.cache_key, wanted := list(dict.fromkeys(pictures)))
    if missing := [picture for picture in wanted if picture not in known]:
        siglip.ENCODER.fetch(progress)
        progress(_LOADING, 0, 1)
        network, done = Network(siglip.ENCODER, _OF_IMAGES, siglip.image_tower(_OF_IMAGES.input_size, int8=True)), 0
        with cluster.using(""):  # They are few, and no worker need have this large model.
            for seen in look_at(missing, contents, network, cache):
                known |= seen.vectors
                progress("Putting the images into words", done := done + seen.count, len(missing))
    return {picture: unit(vector) for picture, vector in known.items()}


def text_vectors(texts: Sequence[str], cache: Cache, progress: Progress) -> list[Array]:
    keys = {hashlib.sha256(text.encode()).hexdigest(): text for text in texts}
    known = cache.vectors(_OF_TEXTS, keys)
    if missing := [key for key in keys if key not in known]:
        siglip.ENCODER.fetch(progress)
        progress(_LOADING, 0, 1)
        network, computed = siglip.text_tower(int8=True), dict[str, Array]()
        for key, (vector,) in zip(missing, in_parallel(lambda key: network([keys[key]]), missing), strict=True):
            computed[key] = vector
            progress("Reading the words", len(computed), len(missing))
        cache.keep_vectors(_OF_TEXTS, computed)
        known |= computed
    by_text = {text: unit(known[key]) for key, text in keys.items()}
    return [by_text[text] for text in texts]


def unit(vectors: Array) -> Array:
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
