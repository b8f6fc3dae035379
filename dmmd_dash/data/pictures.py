"""What an item shows: a file's image, or a region of it, at an intensity range."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Region = tuple[int, int, int, int]
"""A box within an upright image, in pixels: left, top, right, bottom."""
Levels = tuple[float, float]
"""The values of a deep image that are shown as black and as white."""


def picture_key(digest: str, region: Sequence[int] | None, levels: Sequence[float] | None = None) -> str:
    """Name a picture in one string. Vectors and thumbnails are kept under this key."""
    if not region and not levels:
        return digest
    return f"{digest}@{','.join(map(str, region or ()))}" + (f"~{levels[0]!r},{levels[1]!r}" if levels else "")


class Picture(NamedTuple):
    digest: str
    region: Region | None = None
    levels: Levels | None = None

    @staticmethod
    def of_key(key: str) -> "Picture":
        """Take a `picture_key` apart. Raises `ValueError` if it is none."""
        digest, _, detail = key.partition("@")
        box, _, span = detail.partition("~")
        picture = Picture(digest)
        if box:
            left, top, right, bottom = map(int, box.split(","))
            picture = picture._replace(region=(left, top, right, bottom))
        if span:
            black, white = map(float, span.split(","))
            if not 0 < white - black < math.inf:
                raise ValueError("white must lie above black")
            picture = picture._replace(levels=(black, white))
        return picture
