"""The TIFF files that are more than 8-bit grey or colour."""

import io
import logging
from contextlib import suppress
from functools import cache

import numpy as np

from dmmd_dash.data.rasters.raster import Raster
from dmmd_dash.stats.rows import Array

SIGNATURES = (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+")
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_BEYOND_PILLOW = (33003, 33004, 33005, 34712, 34887, 34927, 34933, 34934, 50001, 50002, 52546)
"""The compressions JPEG 2000, LERC, WebP, PNG, JPEG XR and JPEG XL."""
_ALPHA = (1, 2)
_ORIENTATION, _NO_DATA = 274, 42113

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # What matters is raised, and becomes a file's reason.


def open_tiff(content: bytes) -> Raster | None:
    """Return None for a TIFF file that Pillow shows rightly, or whose fault it is to name."""
    import tifffile

    try:
        pages = tifffile.TiffFile(io.BytesIO(content)).pages
        page = pages.first
    except Exception:
        return None
    if page.dtype is None or page.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB):
        return None
    has_alpha, is_rgb = bool(page.extrasamples) and page.extrasamples[-1] in _ALPHA, page.photometric == _RGB
    is_deep = page.dtype not in (np.uint8, bool)
    is_pillows = page.compression not in _BEYOND_PILLOW and not content.startswith(b"MM\0+")
    if is_pillows and not is_deep and page.samplesperpixel - has_alpha == (3 if is_rgb else 1):
        return None

    @cache
    def read() -> Array:
        values = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, height, width, samples)
        values = np.moveaxis(values, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
        return np.abs(values) if np.iscomplexobj(values) else values

    no_data = None
    with suppress(ValueError):
        no_data = float(page.tags.valueof(_NO_DATA, "").replace(",", "."))
    return Raster(
        format="TIFF",
        size=(page.imagewidth, page.imagelength),
        read=read,
        samples=page.samplesperpixel,
        bytes_per_sample=page.dtype.itemsize * page.imagedepth,
        frames=sum(not other.aspage().is_reduced for other in pages[:2]) * page.imagedepth,
        is_rgb=is_rgb,
        has_alpha=has_alpha,
        # The tag is text, and must be rounded as the values were.
        no_data=float(np.float32(no_data)) if page.dtype == np.float32 and abs(no_data or 1e99) < 1e30 else no_data,
        levels=None if is_deep else (0, 1 if page.dtype == bool else 255),
        inverted=page.photometric == _WHITE_IS_ZERO,
        orientation=int(page.tags.valueof(_ORIENTATION, 1)),
        profile=page.iccprofile,
    )
