"""Plain facts about each image, and a fingerprint that survives resizing and recompression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.fft import dct

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.vectors import texture
from dmmd_dash.analysis.vectors.measuring import in_batches
from dmmd_dash.analysis.vectors.picture_rows import PictureRows
from dmmd_dash.data.datasets import Contents, Dataset, distinct_pictures
from dmmd_dash.data.images import DECODER_VERSION, FORMATS, decode, format_and_size
from dmmd_dash.data.pictures import Picture, Region
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_turn
from dmmd_dash.stats.rows import Array

PROPERTIES: dict[str, Sequence[str] | float] = {
    "brightness": 0.02,
    "contrast": 0.01,
    "sharpness": 0.1,
    "size": 0.1,
    "aspect ratio": 0.05,
    "colour": ("colour", "grey"),
    "file format": FORMATS,
    "noise": 0.2,
    "blockiness": 0.05,
    "warmth": 0.02,
    "tint": 0.02,
    "saturation": 0.02,
}
"""With their categories, or the least change worth noting. New ones go last, since stored arrays go by position.

Sharpness, size, aspect ratio and noise are base-2 logarithms. Warmth runs from blue to orange, and tint from green to
magenta; both are those of the lighter half of the image, which is where a colour cast shows.
"""

CACHE_KEY = f"properties/3/{DECODER_VERSION}"
SIDE, _LEAST_SIDE, _BATCH = 256, 16, 32
_SMALL = 40_000
FREQUENCIES, _PATCHES = 16, 4
_PALETTE = 3 * _PATCHES**2
_WIDTHS = len(PROPERTIES), _PALETTE, FREQUENCIES**2, texture.GRAIN_WIDTH, texture.COLOURS_WIDTH
# Low frequencies dominate every picture, and would make all look alike.
EMPHASIS = np.hypot(*np.mgrid[:FREQUENCIES, :FREQUENCIES]).astype(np.float32)
_COSINES = dct(np.eye(32), axis=0, norm="ortho")[:FREQUENCIES]


@dataclass(frozen=True)
class ImageProperties:
    """Measurements of the images, a row each. An image that could not be read is NaN throughout."""

    properties: Array
    palettes: Array
    fingerprints: Array
    """Of unit length, or zero for a blank image."""
    grain: Array
    colours: Array


def image_properties(datasets: Sequence[Dataset], cache: Cache, progress: Progress) -> ImageProperties:
    """Measure every image, or take its figures from the cache."""
    read, pictures = Contents(datasets), distinct_pictures(datasets)
    known = PictureRows(pictures, cache, CACHE_KEY)
    missing = [picture for picture in pictures if picture not in known]
    for done, batch in enumerate(in_batches(_decoded_and_measured, missing, read, _BATCH, 2)):
        cache.keep_vectors(CACHE_KEY, batch)
        known.update(batch)
        progress("Checking image quality", done * _BATCH, len(missing))
    unread = np.full(sum(_WIDTHS), np.nan, np.float32)
    known.update({picture: unread for picture in missing if picture not in known})
    rows = known.stacked([picture for dataset in datasets for picture in dataset.pictures()])
    properties, *others = np.split(rows, np.cumsum(_WIDTHS)[:-1], axis=1)
    return ImageProperties(properties.copy(), *others)


def _decoded_and_measured(content: bytes, picture: Picture) -> Array:
    return measure(decode(content, SIDE, picture.region, picture.levels), content, picture.region)


def measure(image: Image.Image, content: bytes, region: Region | None) -> Array:
    """Return the row of an image that was decoded from `content` for `SIDE`. The image is shrunk in place."""
    aspect = image.width / image.height
    image.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    with in_turn(image.width * image.height <= _SMALL):
        return _measured(image, aspect, *format_and_size(content, region))


def _measured(image: Image.Image, aspect: float, format_: str, size: tuple[int, int]) -> Array:
    grey = image.convert("L")
    light = np.asarray(grey, np.float32) / 255
    bends = [np.diff(light, 2, axis) for axis in (0, 1) if light.shape[axis] > 2]
    detail = sum(float(np.mean(bend**2)) for bend in bends) ** 0.5
    colours = np.asarray(image.resize((16, 16), Image.Resampling.BOX), np.int16)
    planes = texture.colour_planes(image.resize((max(image.width, _LEAST_SIDE), max(image.height, _LEAST_SIDE))))
    patches = colours.reshape(-1, 3) / 255
    red, green, blue = patches[np.argsort(patches.sum(axis=1))[len(patches) // 2 :]].mean(axis=0)
    contrast = light.std()
    properties = [
        light.mean(),
        contrast,
        np.log2(max(detail / (contrast + 0.01), 0.01)),
        np.log2(size[0] * size[1]) / 2,
        np.log2(aspect),
        np.ptp(colours, axis=2).max() <= 3,
        FORMATS.index(format_),
        texture.noise(planes),
        texture.blockiness(planes),
        red - blue,
        (red + blue) / 2 - green,
        np.ptp(patches, axis=1).mean(),
    ]
    palette = np.asarray(image.resize((_PATCHES, _PATCHES), Image.Resampling.BOX)).ravel() / 255
    spectrum = _COSINES @ np.asarray(grey.resize((32, 32), Image.Resampling.LANCZOS), float) @ _COSINES.T
    fingerprint = (spectrum * EMPHASIS).ravel()
    length = np.linalg.norm(fingerprint)
    fingerprint /= length if length > 50 else np.inf
    return np.concatenate(
        [properties, palette, fingerprint, texture.grain(planes), texture.colours(planes)], dtype="f4"
    )
