"""Images re-encoded for display."""

import base64
import io

from PIL import Image, ImageDraw

from dmmd_dash.data.images import decode, dimensions
from dmmd_dash.data.pictures import Levels, Region

SIDES = {"small": 288, "large": 1280, "full": 8192, "context": 1280}
"""In "context", a region is outlined in its whole image."""
_TINY = 64


def thumbnail(content: bytes, side: int, region: Region | None = None, levels: Levels | None = None) -> bytes:
    """Encode an image, or a region of it, as WebP of at most `side` pixels a side, with no metadata."""
    return _encoded(decode(content, side, region, levels), side)


def in_context(content: bytes, side: int, region: Region, levels: Levels | None) -> bytes:
    """Encode a whole image, with a region outlined in two colours so that it shows on any ground."""
    decode(content, side, region, levels)  # Raises unless the region is within the image.
    image = decode(content, side, (0, 0, *dimensions(content)), levels)
    line, (left, top, right, bottom) = max(1, max(image.size) // 160), region
    for colour, width in (("black", 2 * line), ("yellow", line)):
        outside = (left - width, top - width, right + width - 1, bottom + width - 1)
        ImageDraw.Draw(image).rectangle(outside, outline=colour, width=width)
    return _encoded(image, side)


def data_url(webp: bytes) -> str:
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"


def _encoded(image: Image.Image, side: int) -> bytes:
    if tiny := max(image.size) < _TINY:
        # Enlarged here, pixel for pixel, because a browser would blur it.
        factor = min(side, 512) // max(image.size)
        image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    image.save(encoded, "WEBP", lossless=tiny, quality=88, method=2)
    return encoded.getvalue()
