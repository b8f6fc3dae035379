"""Copies of real images, as they come about when datasets are put together."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.planted import picture, recompressed


def cropped(image, rng):
    """Mostly to 80% of both sides or of one, in the middle or anywhere."""
    kept = np.array([(0.8, 0.8), (0.8, 0.8), (0.8, 1), (1, 0.8), rng.uniform(0.8, 0.95, 2)][rng.integers(5)])
    start = (1 - kept) * (rng.random(2) if rng.random() < 0.7 else 0.5)
    return image.crop(tuple(np.round(np.append(start, start + kept) * (image.size * 2))))


def resized(image, rng):
    factor = rng.choice([0.5, 0.6, 0.75, 1.5])
    method = Image.Resampling(rng.choice([Image.Resampling.BILINEAR, Image.Resampling.LANCZOS]))
    return image.resize((round(image.width * factor), round(image.height * factor)), method)


WAYS = {
    "exact": None,
    "re-encoded": lambda image, rng: recompressed(image, int(rng.integers(30, 80))),
    "resized": resized,
    "brightened": lambda image, rng: ImageEnhance.Brightness(image).enhance(rng.uniform(1.1, 1.3)),
    "mirrored": lambda image, rng: ImageOps.mirror(image),
    "cropped": cropped,
    "mirrored, cropped and resized": lambda image, rng: resized(cropped(ImageOps.mirror(image), rng), rng),
}


@cache
def copied(original, way):
    if WAYS[way] is None:
        return original
    rng = np.random.default_rng(int(original.digest[:8], 16))
    WAYS[way](Image.open(io.BytesIO(original.content)).convert("RGB"), rng).save(
        file := io.BytesIO(), "JPEG", quality=90
    )
    return picture(file.getvalue(), original.kind)
