"""Whether two images that line up are one picture. Look-alikes share their outlines, but not their fine detail."""

from functools import cache

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter1d

from dmmd_dash.stats.rows import Array

SIDE = 64
"""Images are compared at no more than this many pixels a side."""
_LEAST_SIDE = 16
_FAINT = 2.0
"""Detail of fewer grey levels than this is left by compression."""
_SAME_DETAIL, _WORTH_MOVING, _MOVES = 0.93, 0.45, 4
_WORST_PATCH = 1.0
_LEAST_CORNERS = 40
"""With fewer pixels at corners, a picture is so plain that others equal it by chance, as one digit does another."""
_PLAIN_GAP = 0.08
_THUMBNAIL, _BACKDROP, _SAME_SILHOUETTE = 40, 0.2, 0.99
"""In a thumbnail of a thing on a plain backdrop, the detail is mostly outline, which one shirt shares with the next."""
_LUMA = 0.299, 0.587, 0.114
_COLOURFUL, _BOLD, _OTHER_HUE, _OTHER_TONE, _RECOLOURED = 30, 90, 0.7, 90, 0.1


def is_copy(whole: Image.Image, part: Image.Image, box: Array, mirrored: bool) -> bool:
    """Tell whether `part` is about this box of `whole`: its left, top, right and bottom, from 0 to 1."""
    sides = np.minimum((box[2:] - box[:2]) * whole.size, part.size)
    size = width, height = tuple(np.clip(sides, _LEAST_SIDE, SIDE).astype(int).tolist())
    target = (ImageOps.mirror(part) if mirrored else part).resize(size, Image.Resampling.BICUBIC)
    grey, target_grey = whole.convert("L"), np.asarray(target.convert("L"))
    if _corners(target_grey) < _LEAST_CORNERS:
        return _are_equal(whole, part)
    best, needed = 0.0, _SAME_SILHOUETTE if _is_silhouette(target_grey) else _SAME_DETAIL
    for _ in range(_MOVES):
        one, other = _details(np.asarray(_cut(grey, box, size)), target_grey)
        likeness = np.sum(one * other) / max(np.sqrt(np.sum(one**2) * np.sum(other**2)), 1e-9)
        if likeness >= needed and _blurred((one - other) ** 2, 2).max() <= _WORST_PATCH:
            return not _is_recoloured(_cut(whole, box, size), target)
        if likeness < _WORTH_MOVING or likeness + 2 * (likeness - best) < needed:
            break
        step = np.clip(_move(one, other), -2, 2) / (width, height, width, height) * np.tile(box[2:] - box[:2], 2)
        box, best = np.clip(box + step, 0, 1), likeness
    return False


def _cut(image: Image.Image, box: Array, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.BICUBIC, tuple(box * (image.size * 2)))


def _details(one: Array, other: Array) -> Array:
    """Return both images' fine detail, made as strong in the faint parts as in the bold."""
    # The darker gets the grey levels of the lighter. That undoes a brightening, with the highlights that it burnt out.
    order = 1 if one.mean() <= other.mean() else -1
    darker, lighter = (one, other)[::order]
    below, model = (np.cumsum(np.bincount(image.ravel(), minlength=256)) for image in (darker, lighter))
    toned = np.interp(below - np.diff(below, prepend=0) / 2, model, np.arange(256) + 0.5)[darker]
    detail = _band(np.array([toned, lighter][::order], np.float32))
    return detail / np.sqrt(_blurred((detail**2).mean(axis=0), 3) + _FAINT**2)


def _move(one: Array, other: Array) -> Array:
    """Say by how many pixels each edge of `one` should move for it to fit `other`: a Gauss–Newton step."""
    down, across = np.gradient((one + other) / 2)
    y, x = np.linspace(0, 1, one.shape[0])[:, None], np.linspace(0, 1, one.shape[1])
    slopes = np.array([across * (1 - x), down * (1 - y), across * x, down * y]).reshape(4, -1)
    return np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(4), slopes @ (other - one).ravel())


def _corners(grey: Array) -> int:
    """Count the pixels around which the detail runs in more than one direction."""
    down, across = np.gradient(_band(grey.astype(np.float32)))
    xx, xy, yy = _blurred(np.array([across * across, across * down, down * down]), 1.5)
    weaker = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    return int(np.sum(weaker > 0.15 * (xx + yy + _FAINT**2)))


def _is_silhouette(grey: Array) -> bool:
    near_each_level = np.convolve(np.bincount(grey.ravel()), np.ones(9))
    return bool(grey.size <= _THUMBNAIL**2 and near_each_level.max() >= _BACKDROP * grey.size)


def _are_equal(one: Image.Image, other: Image.Image) -> bool:
    """Allow only for resizing and compression."""
    width, height = np.minimum(np.minimum(one.size, other.size), SIDE // 2).tolist()
    both = np.array([image.resize((width, height), Image.Resampling.LANCZOS) for image in (one, other)], np.float32)
    grey, means = both.mean(axis=3), both.mean(axis=(1, 2))
    return bool(np.abs(grey[0] - grey[1]).max() <= _PLAIN_GAP * np.ptp(grey) and np.ptp(means, axis=0).max() <= _FAINT)


def _is_recoloured(one: Image.Image, other: Image.Image) -> bool:
    """A red flag is no copy of a blue or a black one of the same pattern. A grey or faded one is."""
    patches = np.array([image.resize((12, 12), Image.Resampling.BOX) for image in (one, other)], float)
    hues = patches - patches.mean(axis=3, keepdims=True)
    strengths = np.linalg.norm(hues, axis=3)
    colourful = strengths.min(axis=0) >= _COLOURFUL
    differ = colourful & (hues.prod(axis=0).sum(axis=2) < _OTHER_HUE * strengths.prod(axis=0))
    # Where both have colour, a bold patch cannot have turned white or black.
    relative = strengths / np.maximum(strengths.mean(axis=(1, 2), keepdims=True), _COLOURFUL / 3)
    bleached = (strengths.max(axis=0) >= _BOLD) & (relative.min(axis=0) < relative.max(axis=0) / 5) & colourful.any()
    retoned = np.abs(np.subtract(*patches) @ _LUMA) > _OTHER_TONE
    return bool((differ | bleached).sum() > _RECOLOURED * colourful.sum() + 2 or retoned.mean() > _RECOLOURED)


def _band(images: Array) -> Array:
    return _blurred(images, 0.7) - _blurred(images, 1.8)


def _blurred(images: Array, sigma: float) -> Array:
    """On images this small, two matrix products are far quicker than a filter."""
    return _blur(images.shape[-2], sigma) @ images @ _blur(images.shape[-1], sigma).T


@cache
def _blur(side: int, sigma: float) -> Array:
    return gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, axis=0, truncate=3)
