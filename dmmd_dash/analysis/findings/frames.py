"""The frames of a burst: pictures of one scene that are a little moved, cropped or lit differently."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.vectors.properties import ImageProperties
from dmmd_dash.stats.near_copies import bursts, close_pairs, linked, ties
from dmmd_dash.stats.rows import Array, Indices, slices, take

_LINKS_AT_ONCE = 8192
_PIXELS_FACTOR = 5.5


def frames(
    vectors: Sequence[Array], images: ImageProperties, files: Indices, copies: Indices, of_pixels: bool, seed: int
) -> Indices:
    """Number the images so that `copies`, and also the frames of a burst, share a number.

    Frames have close vectors. So have different paintings of like apples, so the pixels must agree too. Vectors
    `of_pixels` are no second opinion, and must be much closer.
    """
    owners = np.repeat(np.arange(len(vectors)), [len(rows) for rows in vectors])
    # Tests take one of each file anyway, so repeats must not make a burst look like a kind.
    distinct = np.sort(np.unique(files * len(vectors) + owners, return_index=True)[1])
    if len(distinct) < len(files):
        vectors = [take(vectors, distinct[owners[distinct] == t]) for t in range(len(vectors))]
    links, lengths = close_pairs(vectors, np.random.default_rng(seed))
    parts = slices(max(len(lengths), 1), _LINKS_AT_ONCE)
    close = np.concatenate([_are_frames(images, distinct[links[:, part]], lengths[part], of_pixels) for part in parts])
    family = linked(np.hstack([links[:, close], ties(copies[distinct])]), len(distinct))
    kept = distinct[bursts(family, owners[distinct])]
    return linked(np.hstack([np.array([distinct, kept]), ties(files)]), len(files))


def _are_frames(images: ImageProperties, ends: Indices, lengths: Array, of_pixels: bool) -> Array:
    """Judge (2, k) pairs of images, whose vectors are `lengths` apart in units of the typical distance.

    Either their shapes agree well, or else the layout of their colours does, which survives a shift or a crop better
    but says nothing of grey images. The bounds keep all but about 1% of 7,580 paintings of single fruits apart.
    """
    lengths = lengths * (_PIXELS_FACTOR if of_pixels else 1)
    agreement = np.einsum("ij,ij->i", *images.fingerprints[ends])
    patches = images.palettes[ends].reshape(2, len(lengths), images.palettes.shape[1] // 3, 3)
    hues = (patches - patches.mean(axis=3, keepdims=True)) / (patches.mean(axis=(2, 3), keepdims=True) + 0.02)
    gap = np.sqrt(((hues[0] - hues[1]) ** 2).mean(axis=(1, 2)))
    variety = np.sqrt(hues.var(axis=2).mean(axis=2)).min(axis=0)
    reach = np.where((variety >= 0.015) & (gap <= 0.008), 0.65, 0.4)
    by_shape = (agreement >= 0.75) & (lengths <= reach * agreement) & (gap <= 0.012)
    by_colour = (agreement >= 0.5) & (lengths <= 0.65) & (lengths * (gap + 0.0005) < 0.075 * variety)
    return by_shape | by_colour
