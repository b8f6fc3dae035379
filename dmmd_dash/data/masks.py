"""Masks: images that describe another image, and are no items themselves."""

import posixpath
import re
from collections.abc import Collection

MASK = "the mask of another image"

_MASK_FOLDER = re.compile(
    r"(?<![^/])([^/]*[-_])?(masks?|segmentations?|segmentation(class|object)|labels?|annotations?|gt|ground.?truth|trimaps)/",
    re.IGNORECASE,
)
_IMAGE_FOLDER = re.compile(r"(?<![^/])([^/]*[-_])?(images?|imgs?|jpegimages)/", re.IGNORECASE)
_MASK_ENDING = re.compile(r"[-_.](mask|seg|segmentation|gt)$", re.IGNORECASE)


def masks_among(images: Collection[str]) -> set[str]:
    """Select the masks. Only what bears the name of another image counts, so a class of face masks stays."""
    named = {path: _MASK_ENDING.sub("", _stem(path)) for path in images}
    suspects = {path for path, stem in named.items() if stem != _stem(path) or _MASK_FOLDER.search(path)}
    others = [path for path in named if path not in suspects] if suspects else []
    stems, places = set(map(_stem, others)), {_place(path, _IMAGE_FOLDER) for path in others} - {None}
    # Classes are often numbered alike, so a folder of masks must lie beside one that is named for images.
    return {
        path
        for path in suspects
        if (named[path] != _stem(path) and named[path] in stems) or _place(path, _MASK_FOLDER) in places
    }


def _place(path: str, folder: re.Pattern[str]) -> tuple[str, str] | None:
    """Return where a path's first such folder lies, and the file's stem."""
    return (path[: found.start()], _stem(path)) if (found := folder.search(path)) else None


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
