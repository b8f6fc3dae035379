"""Histograms of one property or column in every dataset, and the shifts in them that are both sure and large."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtri, xlogy

from dmmd_dash.stats.rows import Array, Indices

_BINS = 24
_ALPHA = 0.01
_MOST_PER_PAIR = 8
# A shift matters if it moves a tenth of a dataset, or a smaller part that the other dataset nearly lacks.
_LARGE_GAP, _SMALL_GAP, _LARGE_RATIO = 0.1, 0.04, 4


@dataclass(frozen=True)
class Profile:
    name: str
    counts: list[list[int]]
    """(datasets, bins)"""
    edges: list[float] | None = None
    """For numbers. The outer bins also hold whatever lies beyond them."""
    categories: list[str] | None = None
    noticeable: float = 0
    """Values that move by less than this have not shifted, however many do."""
    in_metadata: bool = False


@dataclass(frozen=True, kw_only=True)
class Shift:
    """One dataset has far more items than the other whose `name` is `relation` `value`."""

    a: str
    b: str
    name: str
    relation: Literal["below", "at least", "is"]
    value: float | str
    shares: tuple[float, float]
    """Of such items, in `a` and in `b`."""
    in_metadata: bool = False
    """Whether `name` is a column that describes images, and no property of the images themselves."""


def of_numbers(name: str, values: Array, owners: Indices, datasets: int, noticeable: float = 0) -> Profile:
    values, owners = values[~np.isnan(values)].astype(float), owners[~np.isnan(values)]
    ends = [np.quantile(values[owners == t], [0.01, 0.99]) for t in np.unique(owners)] or [np.zeros(2)]
    low, high = np.min(ends), np.max(ends)
    if not noticeable and (values == values.round()).all() and high - low < 1e9:
        step = (high - low) // _BINS + 1  # Whole numbers in uneven bins would make a comb of the plot.
        edges = np.arange(np.floor(low), high + step + 0.5, step)
    else:
        edges = np.linspace(low, max(high, low + 1e-6 * max(abs(low), 1)), _BINS + 1)
    bins = np.searchsorted(edges[1:-1], values, side="right")
    return Profile(name, _counts(bins, len(edges) - 1, owners, datasets), edges=edges.tolist(), noticeable=noticeable)


def of_categories(name: str, codes: Array, categories: Sequence[str], owners: Indices, datasets: int) -> Profile:
    known = codes >= 0
    counts = _counts(codes[known].astype(int), len(categories), owners[known], datasets)
    return Profile(name, counts, categories=list(categories))


def find_shifts(profiles: Sequence[Profile], names: Sequence[str]) -> list[Shift]:
    """Find each pair's shifts, largest first. The level is shared by all thresholds of all profiles."""
    cuts = sum(len(profile.counts[0]) for profile in profiles)
    least = float(chdtri(1, _ALPHA / max(cuts, 1)))
    by_pair: dict[tuple[str, str], dict[str, Shift]] = {}
    found = [shift for profile in profiles for shift in _shifts(profile, names, least)]
    for shift in sorted(found, key=lambda shift: -abs(shift.shares[0] - shift.shares[1])):
        by_pair.setdefault((shift.a, shift.b), {}).setdefault(shift.name, shift)
    return [shift for shifts in by_pair.values() for shift in list(shifts.values())[:_MOST_PER_PAIR]]


def _shifts(profile: Profile, names: Sequence[str], least: float) -> Iterator[Shift]:
    counts = np.array(profile.counts, float)
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    inside = counts if profile.edges is None else counts.cumsum(axis=1)
    a, b = np.triu_indices(len(names), 1)
    shares = np.array([inside[a] / sizes[a], inside[b] / sizes[b]])
    # Of the two sides of a cut, the smaller is the one worth naming.
    flipped = (shares.mean(axis=0) > 0.5) & (profile.edges is not None)
    shares = np.where(flipped, 1 - shares, shares)
    gaps = np.ptp(shares, axis=0)
    large = (gaps >= _LARGE_GAP) | ((gaps >= _SMALL_GAP) & (shares.max(axis=0) >= _LARGE_RATIO * shares.min(axis=0)))
    if profile.edges:
        large &= gaps.sum(axis=1, keepdims=True) * (profile.edges[1] - profile.edges[0]) >= gaps * profile.noticeable
    pooled = _likelihood(inside[a] + inside[b], sizes[a] + sizes[b])
    evidence = 2 * (_likelihood(inside[a], sizes[a]) + _likelihood(inside[b], sizes[b]) - pooled)
    both_present = counts[a].sum(axis=1, keepdims=True) * counts[b].sum(axis=1, keepdims=True) > 0
    scores = np.where(large & (evidence >= least) & both_present, evidence, 0)
    for pair in np.flatnonzero(scores.any(axis=1)):
        best = np.flatnonzero(scores[pair] == scores[pair].max())
        cut = best[len(best) // 2]  # Across an empty stretch, every cut is as good.
        yield Shift(
            a=names[a[pair]],
            b=names[b[pair]],
            name=profile.name,
            in_metadata=profile.in_metadata,
            relation="is" if profile.edges is None else "at least" if flipped[pair, cut] else "below",
            value=profile.edges[cut + 1] if profile.edges else (profile.categories or [])[cut],
            shares=(float(shares[0, pair, cut]), float(shares[1, pair, cut])),
        )


def _likelihood(inside: Array, size: Array) -> Array:
    return xlogy(inside, inside / size) + xlogy(size - inside, 1 - inside / size)


def _counts(bins: Indices, width: int, owners: Indices, datasets: int) -> list[list[int]]:
    return np.bincount(owners * width + bins, minlength=datasets * width).reshape(datasets, width).tolist()
