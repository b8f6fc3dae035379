"""The crop of one image that is most like another, mirrored or not, found from their fingerprints alone.

A fingerprint holds an image's lowest cosine frequencies. To crop is linear in them, one axis at a time, and to mirror
flips the sign of every other column. So no image is decoded here.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.fft import idctn
from scipy.ndimage import gaussian_filter

from dmmd_dash.analysis.vectors.properties import EMPHASIS, FREQUENCIES
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.scan.views import unit_length

_LEAST_SIDE = 0.75
"""Of the original's width or height."""
_ROUGH, _FINE = (6, 0.05), (9, 0.0125)
"""The frequencies that are compared, and the step by which each edge of the crop moves."""
_SWEEPS, _HOPEFUL = 2, 0.955
"""A second sweep seldom adds more than 0.01."""


@dataclass(frozen=True)
class _Crops:
    """The crops along one axis."""

    spans: Array
    """(crops, 2): where each starts and stops, from 0 to 1."""
    operators: Array
    """(crops, frequencies, `FREQUENCIES`): from an image's spectrum to the crop's."""

    @property
    def frequencies(self) -> int:
        return int(self.operators.shape[1])


@cache
def _crops(frequencies: int, step: float) -> _Crops:
    steps = round((1 - _LEAST_SIDE) / step)
    spans = np.array([(i * step, 1 - j * step) for i in range(steps + 1) for j in range(steps + 1 - i)])
    at = (np.arange(64) + 0.5) / 64

    def cosines(places: Array, count: int) -> Array:
        return np.cos(np.pi * places[..., None] * np.arange(count)) * np.where(np.arange(count), 2**0.5, 1) / 8

    within = cosines(spans[:, :1] + at * np.diff(spans), FREQUENCIES)
    return _Crops(spans, (cosines(at, frequencies).T @ within).astype(np.float32))


def rough_likeness(fingerprints: Array, wholes: Indices, parts: list[Indices]) -> tuple[Array, Indices]:
    """Try a coarse grid of crops of each of `wholes` on each of its `parts`.

    Returns, for all those pairs end to end, the best correlation and a number for that crop, which `aligned` takes.
    """
    crops = _crops(*_ROUGH)
    count, side, flat = len(crops.spans), crops.frequencies, crops.operators.reshape(-1, FREQUENCIES)
    lowest = np.arange(FREQUENCIES**2).reshape(FREQUENCIES, -1)[:side, :side].ravel()
    emphasis, mirror = EMPHASIS[:side, :side].ravel(), np.tile(_mirror(side), side)
    grids = (flat @ _spectra(fingerprints[wholes]) @ flat.T).reshape(-1, count, side, count, side).swapaxes(2, 3)
    grids = grids.reshape(len(wholes), count**2, side**2)
    grids /= np.maximum(np.sqrt(grids**2 @ emphasis**2), 1e-20)[:, :, None]
    targets = unit_length(fingerprints[np.concatenate(parts)[:, None], lowest]) * emphasis
    targets = np.split(np.stack([targets, targets * mirror], axis=1), np.cumsum([len(own) for own in parts])[:-1])
    best, likeness = [], []
    for grid, own in zip(grids, targets, strict=True):
        found = (own.reshape(-1, side**2) @ grid.T).reshape(len(own), -1)
        best.append(found.argmax(axis=1))
        likeness.append(found[np.arange(len(own)), best[-1]])
    return np.concatenate(likeness), np.concatenate(best)


def aligned(wholes: Array, parts: Array, rough: Indices) -> tuple[Array, Array, Array]:
    """Improve the `rough` crops of pairs of fingerprints, by a fine search along each axis in turn.

    Returns the correlations, whether each part is mirrored, and each crop's left, top, right and bottom.
    """
    coarse, crops = _crops(*_ROUGH), _crops(*_FINE)
    mirrored, _, start = np.unravel_index(rough, (2, len(coarse.spans), len(coarse.spans)))
    side, spectra = crops.frequencies, _spectra(wholes)
    targets = parts.reshape(spectra.shape)[:, :side, :side] * np.where(mirrored[:, None, None], _mirror(side), 1)
    targets = unit_length(targets.reshape(len(parts), -1)).reshape(targets.shape) * EMPHASIS[:side, :side]
    across = np.abs(coarse.spans[:, None] - crops.spans).sum(axis=2).argmin(axis=1)[start]
    down, likeness, hopeful = np.empty_like(across), np.empty(len(across)), np.arange(len(across))
    for _ in range(_SWEEPS):
        own, wanted = spectra[hopeful], targets[hopeful]
        down[hopeful], _ = _best_down(crops, own, wanted, across[hopeful])
        across[hopeful], likeness[hopeful] = _best_down(crops, own.swapaxes(1, 2), wanted.swapaxes(1, 2), down[hopeful])
        if not len(hopeful := np.flatnonzero(likeness >= _HOPEFUL)):
            break
    return likeness, mirrored > 0, np.stack([crops.spans[across], crops.spans[down]], axis=2).reshape(-1, 4)


def finer_likeness(wholes: Array, parts: Array, mirrored: Array, boxes: Array) -> Array:
    """Return the correlations of pairs that are `aligned`, in their finest detail, faint or bold.

    A crop has detail that the whole's fingerprint lacks, so this says little of one.
    """
    crops = _crops(FREQUENCIES, _FINE[1])
    across, down = (
        crops.operators[np.abs(boxes[:, None, axis::2] - crops.spans).sum(axis=2).argmin(axis=1)] for axis in (0, 1)
    )
    cut = down @ _spectra(wholes) @ across.swapaxes(1, 2) * EMPHASIS
    targets = parts.reshape(cut.shape) * np.where(mirrored[:, None, None], _mirror(FREQUENCIES), 1)
    both = unit_length(np.vstack([cut, targets]).reshape(-1, FREQUENCIES**2)).reshape(2, *cut.shape) * EMPHASIS
    details = idctn(both, s=(2 * FREQUENCIES,) * 2, axes=(2, 3), norm="ortho")
    strength = gaussian_filter((details**2).mean(axis=0), (0, 2, 2))
    details /= np.sqrt(strength + strength.mean(axis=(1, 2), keepdims=True) / 100)
    return np.einsum("ij,ij->i", *map(unit_length, details.reshape(2, len(cut), -1)))


def _best_down(crops: _Crops, spectra: Array, targets: Array, across: Indices) -> tuple[Indices, Array]:
    """Choose the best vertical crop for given horizontal ones, and return it with its correlation.

    The emphasis, squared, is u² + v². So a crop's length is a sum of two products, and the crop is never formed.
    """
    down, squares = crops.operators, np.arange(crops.frequencies, dtype=np.float32) ** 2
    halfway = spectra @ down[across].swapaxes(1, 2)

    def summed(per_pair: Array, per_crop: Array) -> Array:
        return per_pair.reshape(len(per_pair), -1) @ per_crop.reshape(len(per_crop), -1).T

    lengths = summed(halfway @ halfway.swapaxes(1, 2), (down.swapaxes(1, 2) * squares) @ down)
    lengths += summed((halfway * squares) @ halfway.swapaxes(1, 2), down.swapaxes(1, 2) @ down)
    found = summed(targets @ halfway.swapaxes(1, 2), down) / np.sqrt(np.maximum(lengths, 1e-12))
    return found.argmax(axis=1), found.max(axis=1)


def _spectra(fingerprints: Array) -> Array:
    return fingerprints.reshape(-1, FREQUENCIES, FREQUENCIES) / np.maximum(EMPHASIS, 1)


def _mirror(count: int) -> Array:
    return (-1) ** np.arange(count, dtype=np.float32)
