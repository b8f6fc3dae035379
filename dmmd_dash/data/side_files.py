"""Files that describe an image beside them, and are no items themselves."""

import posixpath
import re
from collections.abc import Collection, Iterable

MASK = "the mask of another image"
ANNOTATION = "it describes an image, and such annotations are not read"

_MASK_FOLDER = re.compile(r"(?<![^/])(masks?|segmentations?|segmentation(class|object))/", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"(?<![^/])(images?|imgs?|jpegimages)/", re.IGNORECASE)
_MASK_ENDING = re.compile(r"[-_.](mask|seg|segmentation)$", re.IGNORECASE)
_ANNOTATIONS = (".txt", ".json", ".xml", ".cls")


def side_files(images: Collection[str], others: Iterable[str]) -> dict[str, str]:
    """Give the reason to leave out each mask among `images`, and each annotation among the `others`.

    Only what bears the name of another image counts, so a class of pictures of face masks stays.
    """
    named = {path: _MASK_ENDING.sub("", _stem(path)) for path in images}
    suspects = {path for path, stem in named.items() if stem != _stem(path) or _MASK_FOLDER.search(path)}
    stems = {stem for path, stem in named.items() if path not in suspects}
    # Classes are often numbered alike, so a folder of masks must lie beside one that is named for images.
    is_paired = any(_IMAGE_FOLDER.search(path) for path in images)
    masks = (path for path in suspects if named[path] in stems and (is_paired or named[path] != _stem(path)))
    annotations = (path for path in others if path.lower().endswith(_ANNOTATIONS) and _stem(path) in stems)
    return dict.fromkeys(masks, MASK) | dict.fromkeys(annotations, ANNOTATION)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
