"""Images re-encoded for display."""

import base64
import io

from PIL import Image

from dmmd_dash.data.images import Region, decode

SIDES = {"small": 288, "large": 1280, "full": 8192}
_TINY = 64


def thumbnail(content: bytes, side: int, region: Region | None = None) -> bytes:
    """Encode an image, or a region of it, as WebP of at most `side` pixels a side, with no metadata."""
    image = decode(content, side, region)
    if tiny := max(image.size) < _TINY:
        # Enlarged here, pixel for pixel, because a browser would blur it.
        factor = min(side, 512) // max(image.size)
        image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    image.save(encoded, "WEBP", lossless=tiny, quality=88, method=2)
    return encoded.getvalue()


def data_url(webp: bytes) -> str:
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"
