"""Choosing words on some images and confirming them on others. Arrays are (images, words) similarities."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_softmax, softmax

from dmmd_dash.stats.rows import Array

MEMBERS, OTHERS = 16, 36
"""How many images of a group, and of the rest, are looked at."""
ALPHA = 0.05
"""The most that the chance can be of a word for a random set of images."""
_TRIED, _GIVEN, _LEAST = 4, 3, 4
_PERMUTATIONS = 4_999
_LOGITS = 117
"""SigLIP's own factor from similarities to log-odds."""
_VOTE_LOGITS, _CONTRAST, _CONTRAST_OF_LOOKS = 40, 0.5, 0.85
"""How sharply an image votes, and how much it counts against a word that it fits the rest too."""
_AGREES, _LOOK_AGREES = 10, 4
"""A word must also rank this high on the images that confirm it. Many a wrong word sets a group apart."""
_NEARLY_AS_WELL, _LIFT = 0.4, 3
"""A word needs this share of the best one's votes, and so many times those that it gets from the rest."""


def group_words(members: Array, others: Array, is_look: Array, *, looks_only: bool = False) -> list[int]:
    """Return up to three words that set a group apart, the best first.

    The images vote. If they have no subject of their own, they may still share a faint look, such as a watermark.
    """
    if min(len(members), len(others)) < _LEAST:
        return []

    def votes(inside: Array, outside: Array) -> Array:
        return _votes(inside, outside, is_look | (not looks_only))

    def lead(inside: Array, outside: Array) -> Array:
        return np.where(is_look, inside.mean(axis=0) - _CONTRAST_OF_LOOKS * outside.mean(axis=0), -np.inf)

    won = votes(members, others)
    is_clear = won >= np.maximum(_NEARLY_AS_WELL * won.max(), _LIFT * votes(others, others))
    voted = [word for word in _confirmed(members, others, votes, _AGREES) if is_clear[word]]
    if voted or (is_clear[won.argmax()] and not is_look[won.argmax()]):
        return voted[:_GIVEN]
    return _confirmed(members, others, lead, _LOOK_AGREES)[:_GIVEN]


def _confirmed(members: Array, others: Array, score: Callable[[Array, Array], Array], agrees: int) -> list[int]:
    """Choose words by a score on some of the images, and test them on the remainder at half of α."""
    chosen = np.argsort(-score(members[::2], others[::3]))[:_TRIED]
    inside, outside = members[1::2], np.delete(others, slice(None, None, 3), axis=0)
    # A word's share among all the words is tested, since some images are nearer to any text than others are.
    shares = (log_softmax(_LOGITS * own, axis=1)[:, chosen] for own in (inside, outside))
    p_values = _savage_test(*shares)
    holds = (p_values <= ALPHA / 2 / _TRIED) & np.isin(chosen, np.argsort(-score(inside, outside))[:agrees])
    return sorted(chosen[holds].tolist(), key=(-score(members, others)).__getitem__)


def _savage_test(inside: Array, outside: Array) -> Array:
    """Test for each column whether `inside` ranks higher. Top ranks count most, so a stray costs little."""
    count = len(pooled := np.vstack([inside, outside]))
    ranks = (pooled[:, None] > pooled).sum(axis=1) + 1
    scores = -np.log1p(-ranks / (count + 1))
    drawn = np.random.default_rng(0).random((_PERMUTATIONS, count)).argsort(axis=1)[:, : len(inside)]
    as_high = scores[drawn].sum(axis=1) >= scores[: len(inside)].sum(axis=0) - 1e-9
    return (1 + as_high.sum(axis=0)) / (1 + _PERMUTATIONS)


def exemplar_word(exemplar: Array, neighbour: Array, others: Array) -> int | None:
    """Return the word for one image, if it also fits the image that is most like it."""
    own, near = (_votes(image[None], others) for image in (exemplar, neighbour))
    agreed = np.intersect1d(np.argsort(-own)[:_GIVEN], np.argsort(-near)[:_AGREES])
    return int(agreed[(own * near)[agreed].argmax()]) if len(agreed) else None


def _votes(members: Array, others: Array, allowed: Array | bool = True) -> Array:
    """Each image shares out one vote. By mean similarity, grapes and cherries together would be currants."""
    logits = _VOTE_LOGITS * (members - _CONTRAST * others.mean(axis=0))
    return softmax(np.where(allowed, logits, -np.inf), axis=1).mean(axis=0)
