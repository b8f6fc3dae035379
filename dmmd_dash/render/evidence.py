"""What the tests allow a page to claim."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.stats.rows import Array

STEADY = 200
"""A heading trusts a dataset by its size, up to this: beyond it, weights are steady enough."""


@dataclass(frozen=True)
class Standout:
    dataset: int
    exemplar: int
    here: float
    elsewhere: float
    weightiness: float
    """The gap between the two, less for a dataset too small to be steady."""


def confirmations(result: Result) -> Array:
    """(T, T, m): [a, b, i] is whether exemplar i is confirmed to weigh more in b than in a."""
    found = np.zeros((len(result.datasets), *result.weights.shape), bool)
    for pair in result.pairs:
        a, b = result.names.index(pair.a), result.names.index(pair.b)
        rose = result.weights[b, pair.confirmed] > result.weights[a, pair.confirmed]
        found[a, b, pair.confirmed], found[b, a, pair.confirmed] = rose, ~rose
    return found


def standouts(result: Result, shown: Sequence[int]) -> list[Standout]:
    """For each dataset that has one, the confirmed exemplar that most sets it apart from the others."""
    if len(shown) < 2:
        return []
    weights = result.weights[list(shown)]
    elsewhere = np.maximum(weights.sum(axis=0) - weights, 0) / (len(shown) - 1)
    gaps = (weights - elsewhere) * confirmations(result)[np.ix_(shown, shown)].any(axis=0)
    return [
        Standout(t, i, weights[row, i], elsewhere[row, i], gaps[row, i] * min(result.datasets[t].size, STEADY) ** 0.5)
        for row, (t, i) in enumerate(zip(shown, gaps.argmax(axis=1).tolist(), strict=True))
        if gaps[row, i] > 0
    ]


def featured_pair(result: Result) -> tuple[int, int]:
    """The pair to show first: a dataset that was just added, and then the difference that most outruns its noise."""
    added = {dataset.name for dataset in result.datasets if dataset.new}

    def interest(pair: Pair) -> tuple[bool, bool, bool, float]:
        return bool(added & {pair.a, pair.b}), pair.differs, pair.noise is not None, pair.mmd2 / (pair.noise or 1)

    pair = max(result.pairs, key=interest)
    return result.names.index(pair.a), result.names.index(pair.b)


def replaced_share(result: Result, pair: Pair) -> float:
    """What share of a dataset, replaced by look-alikes of one typical item, would make the least detectable MMD²."""
    spread = min(each.spread for each in result.datasets if each.name in (pair.a, pair.b))
    return ((pair.detectable or 0) / max(spread, 1e-9)) ** 0.5
