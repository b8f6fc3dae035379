"""The fine grain and the colours of an image, which an encoder's last layer is trained to ignore."""

import numpy as np
from PIL import Image

from dmmd_dash.stats.rows import Array

_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_ROW_STRIDES = (3, 2, 1)
"""At each of three scales, every so many rows are enough for a mean."""
_BLOCK = 8
GRAIN_WIDTH, COLOURS_WIDTH = 3 * len(_ROW_STRIDES) * 5 * 2, 3 * len(_QUANTILES)


def colour_planes(image: Image.Image) -> Array:
    """Return the (3, height, width) lightness, red against green, and yellow against blue, in levels of 255."""
    red, green, blue = (np.asarray(band, np.float32) for band in image.split())
    return np.stack([0.299 * red + 0.587 * green + 0.114 * blue, red - green, (red + green) / 2 - blue])


def grain(planes: Array) -> Array:
    """Measure first and second differences at three scales: the typical one, and the mean, which edges decide."""
    found = []
    for stride in _ROW_STRIDES:
        above, level, below = (planes[:, start : planes.shape[1] - 2 + start : stride] for start in range(3))
        across, down = np.diff(level, axis=2), below - level
        for difference in (across, down, np.diff(across, axis=2), down - level + above, np.diff(down, axis=2)):
            size = np.abs(difference)
            found += [np.log(size.mean(axis=(1, 2)) + 0.05), np.log(size + 0.5).mean(axis=(1, 2))]
        planes = _halved(planes)
    return np.concatenate(found)


def colours(planes: Array) -> Array:
    """Return quantiles of each plane."""
    ordered = np.sort(planes[:, :: 1 + planes.shape[1] // 64, :: 1 + planes.shape[2] // 64].reshape(3, -1))
    return ordered[:, (np.array(_QUANTILES) * ordered.shape[1]).astype(int)].ravel() / 255


def noise(planes: Array) -> float:
    """Return the base-2 logarithm of the grain in the smoothest third of the image."""
    twists = np.abs(np.diff(np.diff(planes[0], axis=0), axis=1))
    rows, columns = (side // 4 for side in twists.shape)
    patches = twists[: 4 * rows, : 4 * columns].reshape(rows, 4, columns, 4).mean(axis=(1, 3))
    return float(np.log2(np.quantile(patches, 0.3) + 0.25))


def blockiness(planes: Array) -> float:
    """Say how much more the lightness jumps at the borders of JPEG's blocks than within them."""
    found = []
    for light in (planes[0, ::2], planes[0].T[::2]):
        jumps = np.log(np.abs(np.diff(light)) + 0.5).mean(axis=0)
        found.append(jumps[_BLOCK - 1 :: _BLOCK].mean() - jumps.mean())
    return float(np.mean(found))


def _halved(planes: Array) -> Array:
    rows = planes[:, :-1:2] + planes[:, 1::2]
    return (rows[:, :, :-1:2] + rows[:, :, 1::2]) / 4
