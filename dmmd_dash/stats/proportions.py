"""Whether some kind of item makes up more of one sample than of another."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from dmmd_dash.stats.rows import Array, Indices


def evidence(inside: ArrayLike, size: ArrayLike, other_inside: ArrayLike, other_size: ArrayLike) -> Array:
    """Return the log-likelihood ratio for `inside` of `size` being another share than `other_inside` of `other_size`.

    It is negative where the first share is the smaller.
    """
    a, m, b, n = (np.asarray(values, float) for values in (inside, size, other_inside, other_size))
    return np.sign(a * n - b * m) * np.maximum(_likelihood(a, m) + _likelihood(b, n) - _likelihood(a + b, m + n), 0)


def fisher_p_value(inside: int, size: int, other_inside: int, other_size: int) -> float:
    """Return twice the smaller tail of Fisher's exact test, or 1."""
    both = inside + other_inside
    possible = np.arange(max(0, both - other_size), min(both, size) + 1)
    logs = -sum(
        gammaln(cell + 1) for cell in (possible, size - possible, both - possible, other_size - both + possible)
    )
    chances = np.exp(logs - np.max(logs))
    tail = min(chances[possible <= inside].sum(), chances[possible >= inside].sum())
    return float(np.clip(2 * tail / chances.sum(), 1e-300, 1))


def best_prefix(scores: Array, counted: Array, most: int, thrift: float = 0) -> tuple[int, float]:
    """Rank rows by falling score, and cut where the `counted` rows are most surely in excess before the cut.

    Returns the number of rows before the cut, which is at most `most` and parts no equal scores, and its evidence,
    which is divided by that number to the power of `thrift`.
    """
    order = np.argsort(-scores, kind="stable")
    sizes = np.flatnonzero(scores[order][1:] < scores[order][:-1])[:most] + 1
    sizes = sizes[sizes <= most]
    inside, total = np.cumsum(counted[order])[sizes - 1], np.count_nonzero(counted)
    found = evidence(inside, total, sizes - inside, len(counted) - total) / sizes**thrift
    return (int(sizes[found.argmax()]), float(found.max())) if found.size and found.max() > 0 else (0, 0)


def _likelihood(inside: Array, size: Array) -> Array:
    share = inside / np.maximum(size, 1e-12)
    return xlogy(inside, share) + xlogy(size - inside, 1 - share)


def design_effects(codes: Indices, clusters: Indices, samples: Indices, shape: tuple[int, int]) -> Array:
    """Return, by sample and code, how many rows are worth one independent row (Rao and Scott, 1992).

    Over all samples, it is the variance of a code's count by whole `clusters` over that by single rows, and at least 1.
    In each, the excess over 1 is scaled to the size of its own clusters, which lie within `samples`.
    """
    sizes, shares = np.bincount(clusters).astype(float), np.bincount(codes, minlength=shape[1]) / len(codes)
    pairs, counts = np.unique(clusters * shape[1] + codes, return_counts=True)
    own, code = np.divmod(pairs, shape[1])
    squares = sizes @ sizes * shares**2 + np.bincount(code, counts * (counts - 2 * shares[code] * sizes[own]), shape[1])
    excess = np.maximum(squares / np.maximum(len(codes) * shares * (1 - shares), 1e-12) - 1, 0)
    companions = sizes[clusters] - 1
    per_sample = np.bincount(samples, companions, shape[0]) / np.maximum(np.bincount(samples, minlength=shape[0]), 1)
    return 1 + np.outer(per_sample / max(companions.mean(), 1e-12), excess)
