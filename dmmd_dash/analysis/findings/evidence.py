"""What the tests allow a page to claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dmmd_dash.analysis.copies.counts import Duplicates
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.analysis.verdicts import LEAST_UNITS
from dmmd_dash.stats.rows import Array

_CLEAR = 12
STEADY = 200
"""A heading trusts a dataset by its size, up to this: beyond it, weights are steady enough."""
# A few duplicates are in every large collection, and explain nothing.
_LEAKED_SHARE, _REPEATED_SHARE = 0.01, 0.05


@dataclass(frozen=True)
class Standout:
    """An exemplar that sets one dataset apart, with its weight there and on average in the others."""

    dataset: int
    exemplar: int
    here: float
    elsewhere: float
    importance: float
    """The gap between the two, less for a dataset too small to be steady."""


def confirmations(result: Result) -> Array:
    """Return (datasets, datasets, exemplars): [a, b, i] is whether exemplar i surely weighs more in b than in a."""
    found = np.zeros((len(result.datasets), *result.weights.shape), bool)
    for pair in result.pairs:
        a, b = result.names.index(pair.a), result.names.index(pair.b)
        rose = result.weights[b, pair.confirmed] > result.weights[a, pair.confirmed]
        found[a, b, pair.confirmed], found[b, a, pair.confirmed] = rose, ~rose
    return found


def standouts(result: Result, shown: Sequence[int]) -> list[Standout]:
    """Find, for each dataset that has one, the confirmed exemplar that most sets it apart."""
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
    """Choose the pair to show first: one with a new dataset, and then the largest MMD² relative to its noise."""
    added = {dataset.name for dataset in result.datasets if dataset.new}

    def interest(pair: Pair) -> tuple[bool, bool, bool, float]:
        return bool(added & {pair.a, pair.b}), pair.differs, pair.noise is not None, pair.mmd2 / (pair.noise or 1)

    pair = max(result.pairs, key=interest)
    a, b = result.names.index(pair.a), result.names.index(pair.b)
    # Links to a comparison of the quick test may name no pair, and must go on showing the one that they did.
    return (b, a) if b == result.reference and result.settings.test == "scan" else (a, b)


def replaced_share(result: Result, pair: Pair) -> float:
    """Express the least detectable MMD² as a share of a dataset, replaced by look-alikes of one typical item."""
    spread = min(dataset.spread for dataset in result.datasets if dataset.name in (pair.a, pair.b))
    return ((pair.detectable or 0) / max(spread, 1e-9)) ** 0.5


def top_standout(result: Result, shown: Sequence[int]) -> Standout | None:
    """Pick the standout to lead with. Whoever adds a dataset wants to hear about that one."""
    options = standouts(result, shown)
    if any(result.datasets[t].new for t in shown):
        options = [standout for standout in options if result.datasets[standout.dataset].new]
    return max(options, key=lambda standout: standout.importance, default=None)


def heaviest_exemplars(weights: Array, count: int) -> list[int]:
    return [i for i in np.argsort(-weights, kind="stable")[:count].tolist() if weights[i]]


def ranked_pairs(result: Result) -> list[Pair]:
    """List the tested pairs: those that differ first, and the farthest apart first."""
    tested = (pair for pair in result.pairs if pair.p_value is not None)
    return sorted(tested, key=lambda pair: (not pair.differs, -pair.mmd2))


def clear_distance(pairs: Sequence[Pair]) -> float:
    """Return the MMD² that is painted at full strength. Noise stays pale, even if it is all there is."""
    return max([1e-12, *(pair.mmd2 for pair in pairs), *(_CLEAR * (pair.noise or 0) for pair in pairs)])


def against_noise(pair: Pair) -> Literal["beyond", "level", "within"]:
    """Say where a tested pair's distance lies against its noise."""
    noise = pair.noise or 0
    return "beyond" if pair.mmd2 > 1.1 * noise else "level" if pair.mmd2 > noise else "within"


def distance_before(pair: Pair) -> float:
    """Return a pair's distance before fair features were learnt, or 0 if that was no more than noise."""
    return pair.mmd2_before if pair.noise and pair.mmd2_before and pair.mmd2_before > pair.noise else 0


def too_small(result: Result) -> set[str]:
    """Name the datasets whose distance to any other is mostly chance."""
    return {dataset.name for dataset in result.datasets if dataset.size < LEAST_UNITS}


def notable_duplicates(result: Result, among: Sequence[int]) -> list[Duplicates]:
    """List the duplicates that are many enough to matter, and that no finding tells. Those across come first."""
    sizes = {result.names[t]: result.datasets[t].size for t in among}
    notable = [
        case
        for case in result.duplicates
        if {case.a, case.b} <= sizes.keys()
        and (case.a == case.b or "leak" not in result.audited)
        and case.exact + case.near
        >= (_REPEATED_SHARE if case.a == case.b else _LEAKED_SHARE) * min(sizes[case.a], sizes[case.b])
    ]
    return sorted(notable, key=lambda case: case.a == case.b)


def duplicates_of(result: Result, among: Sequence[int]) -> list[Duplicates]:
    """List every case that involves one of these datasets, the largest first."""
    names = {result.names[t] for t in among}
    cases = (case for case in result.duplicates if names & {case.a, case.b})
    return sorted(cases, key=lambda case: -case.exact - case.near)
