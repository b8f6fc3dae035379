"""The fine grain and the colours of an image, which an encoder's last layer is trained to ignore."""

import numpy as np
from PIL import Image

from dmmd_dash.stats.rows import Array

_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_ROW_STRIDES = (3, 2, 1)
"""At each of three scales, every so many rows are enough for a mean."""
_BLOCK = 8
_TO_PLANES = np.array([[0.299, 0.587, 0.114], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
GRAIN_WIDTH, COLOURS_WIDTH = 3 * len(_ROW_STRIDES) * 5 * 2, 3 * len(_QUANTILES)


def colour_planes(image: Image.Image) -> Array:
    """Return the (3, height, width) lightness, red against green, and yellow against blue, in levels of 255."""
    return (_TO_PLANES @ np.asarray(image, np.float32).reshape(-1, 3).T).reshape(3, image.height, image.width)


def grain(planes: Array) -> Array:
    """Measure first and second differences at three scales: the typical one, and the mean, which edges decide."""
    differences = []
    for stride in _ROW_STRIDES:
        above, level, below = (planes[:, start : planes.shape[1] - 2 + start : stride] for start in range(3))
        across, down = _across(level), below - level
        differences += [across, down, _across(across), down - level + above, _across(down)]
        planes = _halved(planes)
    # End to end, since on small images NumPy's time goes into its calls.
    counts = np.repeat([own[0].size for own in differences], 3)
    sizes, starts = np.concatenate(differences, axis=None), np.cumsum(counts) - counts
    means = np.add.reduceat(np.abs(sizes, out=sizes), starts) / counts
    sizes += 0.5
    typical = np.add.reduceat(np.log(sizes, out=sizes), starts) / counts
    return np.hstack([np.log(means + 0.05).reshape(-1, 3), typical.reshape(-1, 3)]).ravel()


def colours(planes: Array) -> Array:
    """Return quantiles of each plane."""
    ordered = np.sort(planes[:, :: 1 + planes.shape[1] // 64, :: 1 + planes.shape[2] // 64].reshape(3, -1))
    return ordered[:, (np.array(_QUANTILES) * ordered.shape[1]).astype(int)].ravel() / 255


def noise(planes: Array) -> float:
    """Return the base-2 logarithm of the grain in the smoothest third of the image."""
    twists = np.abs(_across(planes[0, 1:] - planes[0, :-1]))
    rows, columns = (side // 4 for side in twists.shape)
    strips = twists[: 4 * rows, : 4 * columns].reshape(rows, 4, -1).sum(axis=1)
    patches = np.sort(strips.reshape(-1, 4) @ np.full(4, 1 / 16, np.float32))
    return float(np.log2(np.interp(0.3 * (len(patches) - 1), np.arange(len(patches)), patches) + 0.25))


def blockiness(planes: Array) -> float:
    """Say how much more the lightness jumps at the borders of JPEG's blocks than within them."""
    found = []
    for light in (planes[0, ::2], planes[0].T[::2]):
        jumps = np.log(np.abs(_across(light)) + 0.5).mean(axis=0)
        found.append(_median(jumps[_BLOCK - 1 :: _BLOCK]) - _median(jumps))  # A straight edge may lie on one border.
    return float(np.mean(found))


def _median(values: Array) -> float:
    """On so few values, `np.median` takes ten times as long."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _across(planes: Array) -> Array:
    return planes[..., 1:] - planes[..., :-1]


def _halved(planes: Array) -> Array:
    rows = planes[:, :-1:2] + planes[:, 1::2]
    return (rows[:, :, :-1:2] + rows[:, :, 1::2]) / 4
