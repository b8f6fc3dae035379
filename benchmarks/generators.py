"""The synthetic problems of Liu et al. (2020, 2021). Each function draws a pair of samples."""

import numpy as np

_TILTS = np.array([-0.020, -0.022, -0.024, -0.026, 0, 0.020, 0.022, 0.024, 0.026])


def blobs(rng, count):
    """Nine round modes, against nine tilted ones. As in the authors' code, the factor multiplies from the right."""
    modes = rng.integers(9, size=(2, count))
    centres = np.stack([modes // 3, modes % 3], axis=2)
    factors = np.linalg.cholesky([[[0.03, tilt], [tilt, 0.03]] for tilt in _TILTS])
    noise = rng.normal(size=(2, count, 2))
    return centres[0] + 0.03**0.5 * noise[0], centres[1] + np.einsum("ni,nij->nj", noise[1], factors[modes[1]])


def mixture(rng, count, dimensions=10, tilt=0.5):
    """Two modes; in the second sample their first two coordinates are correlated, in opposite directions."""
    modes, rows = rng.integers(2, size=(2, count)), rng.normal(size=(2, count, dimensions))
    rows[1, :, 1] = tilt * (1 - 2 * modes[1]) * rows[1, :, 0] + (1 - tilt**2) ** 0.5 * rows[1, :, 1]
    return tuple(rows + 0.5 * modes[..., None])


def class_shares(rows, labels, rng, count, shift=0.7):
    """Real images. In the second sample, two of the ten classes are more common by `shift`, and two rarer."""
    first, second = np.array_split(rng.permutation(len(rows)), 2)
    odds = np.array([1 + shift] * 2 + [1 - shift] * 2 + [1] * 6)[labels[second]]
    return rows[first[:count]], rows[rng.choice(second, count, replace=False, p=odds / odds.sum())]
