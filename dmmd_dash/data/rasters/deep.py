"""Deep images in the other formats, such as PNG, PGM, JPEG 2000 and FITS."""

from functools import cache

import numpy as np
from PIL import Image

from dmmd_dash.data.rasters.raster import Raster
from dmmd_dash.stats.rows import Array

_SAMPLES_OF_DEEP_PNG = {b"\x10\x02": 3, b"\x10\x04": 2, b"\x10\x06": 4}
"""By the bit depth and colour type in its header. Pillow would keep only the high byte of these."""


def open_deep(image: Image.Image, content: bytes, orientation: int) -> Raster | None:
    """Return None if an image that Pillow has opened is of 8 bits."""
    samples = _SAMPLES_OF_DEEP_PNG.get(content[24:26], 1) if image.format == "PNG" else 1
    if samples == 1 and image.mode != "F" and not image.mode.startswith("I"):
        return None
    clear = image.info.get("transparency") if samples == 1 else None

    @cache
    def read() -> Array:
        if samples > 1:
            import imagecodecs

            return imagecodecs.png_decode(content)[..., :samples]
        values = np.asarray(image)
        return values if clear is None else np.dstack([values, values != clear])

    return Raster(
        format=str(image.format),
        size=image.size,
        read=read,
        samples=samples + (clear is not None),
        is_rgb=samples > 2,
        has_alpha=samples % 2 == 0 or clear is not None,
        orientation=orientation,
        profile=image.info.get("icc_profile"),
    )
