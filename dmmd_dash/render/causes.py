"""Dull causes, in words and pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.findings.duplicates import Duplicates
from dmmd_dash.analysis.findings.profiles import Profile, Shift
from dmmd_dash.analysis.findings.properties import PROPERTIES
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.render.scene import Scene
from dmmd_dash.render.words import percent
from dmmd_dash.stats.rows import Array, Indices

_EXAMPLES, _CATEGORIES = 5, 6
# A few duplicates are in every large collection, and explain nothing.
_LEAKED_SHARE, _REPEATED_SHARE = 0.01, 0.05
_ADJECTIVES = {
    "brightness": ("darker", "brighter"),
    "contrast": ("lower-contrast", "higher-contrast"),
    "sharpness": ("blurrier", "sharper"),
    "size": ("smaller", "larger"),
    "aspect ratio": ("narrower", "wider"),
}


@dataclass(frozen=True)
class ShiftCard:
    position: int
    shift: Shift
    more: int
    fewer: int
    of_column: bool
    claim: str
    bars: list[tuple[str, float, float]]
    """Each bin's name, and its shares of `more` and of `fewer`."""
    ends: tuple[str, str] | None
    """The two ends of an axis of numbers."""
    cut: float | None
    """As a share of that axis."""
    examples: list[int]


@dataclass(frozen=True)
class DuplicatesCard:
    a: int
    b: int
    found: Duplicates
    examples: list[int]
    """Pairs, end to end."""


def shift_cards(scene: Scene, a: int, b: int) -> list[ShiftCard]:
    return [_shift_card(scene, shift) for shift in scene.result.shifts_between(a, b)]


def duplicate_cards(scene: Scene, found: Sequence[Duplicates]) -> list[DuplicatesCard]:
    cards = []
    for each in found:
        a, b = map(scene.result.names.index, (each.a, each.b))
        numbers, family = copies(scene.atlas, a, b), scene.atlas.family
        assert family is not None
        pairs = [numbers[family[numbers] == kind][[0, -1]] for kind in np.unique(family[numbers])[:3]]
        cards.append(DuplicatesCard(a, b, each, np.concatenate(pairs).tolist()))
    return cards


def notable_duplicates(result: Result, among: Sequence[int]) -> list[Duplicates]:
    """Across datasets first."""
    sizes = {result.names[t]: result.datasets[t].size for t in among}
    found = [
        each
        for each in result.duplicates
        if {each.a, each.b} <= sizes.keys()
        and each.exact + each.near
        >= (_REPEATED_SHARE if each.a == each.b else _LEAKED_SHARE) * min(sizes[each.a], sizes[each.b])
    ]
    return sorted(found, key=lambda each: each.a == each.b)


def copies(atlas: ItemTable, a: int, b: int) -> Indices:
    """The images that both datasets hold, or that one repeats, with each picture's copies side by side."""
    if atlas.family is None:
        raise LookupError
    kinds, counts = np.unique(atlas.family[atlas.span(a)], return_counts=True)
    shared = kinds[counts > 1] if a == b else np.intersect1d(kinds, atlas.family[atlas.span(b)])
    numbers = np.union1d(atlas.numbers(a), atlas.numbers(b))
    numbers = numbers[np.isin(atlas.family[numbers], shared)]
    return numbers[np.argsort(atlas.family[numbers], kind="stable")]


def affected(atlas: ItemTable, shift: Shift) -> Indices:
    """The images on the named side of a shift, the most extreme first."""
    if atlas.properties is None or shift.in_metadata:
        raise LookupError
    values = atlas.properties[:, list(PROPERTIES).index(shift.name)]
    if isinstance(categories := PROPERTIES[shift.name], Sequence):
        return np.flatnonzero(values == categories.index(str(shift.value)))
    numbers = np.flatnonzero(values < shift.value if shift.relation == "below" else values >= shift.value)
    return numbers[np.argsort(values[numbers] * (1 if shift.relation == "below" else -1), kind="stable")]


def is_column(result: Result, shift: Shift) -> bool:
    return shift.in_metadata or not result.has_images


def kind_of_item(result: Result, shift: Shift) -> str:
    """Such as “darker images”, or “rows where age is below 30”."""
    if is_column(result, shift):
        value = shift.value if isinstance(shift.value, str) else _number(shift.value)
        relation = "" if shift.relation == "is" else f"{shift.relation} "
        return f"{'images' if result.has_images else 'rows'} where {shift.name} is {relation}{value}"
    if shift.name in _ADJECTIVES:
        return f"{_ADJECTIVES[shift.name][shift.relation != 'below']} images"
    return f"{shift.value} {'images' if shift.name == 'colour' else 'files'}"


def sentence(result: Result, shift: Shift) -> str:
    (fewer, _), (more, name) = sorted(zip(shift.shares, (shift.a, shift.b), strict=True))
    beyond = " lie beyond a cut," * _is_by_degree(result, shift)
    return f"{name} {_claim(result, shift)} ({percent(more)}{beyond} against {percent(fewer)})"


def _is_by_degree(result: Result, shift: Shift) -> bool:
    return not is_column(result, shift) and shift.name in _ADJECTIVES


def _claim(result: Result, shift: Shift) -> str:
    return f"has {'' if _is_by_degree(result, shift) else 'a larger share of '}{kind_of_item(result, shift)}"


def _shift_card(scene: Scene, shift: Shift) -> ShiftCard:
    result, atlas, of_column = scene.result, scene.atlas, is_column(scene.result, shift)
    fewer, more = (result.names.index(name) for _, name in sorted(zip(shift.shares, (shift.a, shift.b), strict=True)))
    wanted = shift.name, shift.in_metadata, shift.relation == "is"
    profile = next(each for each in atlas.profiles if (each.name, each.in_metadata, each.edges is None) == wanted)
    counts = np.array(profile.counts)[[more, fewer]]
    shares, examples = counts / counts.sum(axis=1, keepdims=True), []
    if not of_column:
        numbers = affected(atlas, shift)
        numbers = numbers[atlas.owners(numbers) == more]
        # From the more extreme half, but spread over it: the very extremes are seldom typical.
        examples = numbers[:: max(1, len(numbers) // (2 * _EXAMPLES))][:_EXAMPLES].tolist()
    bars, ends, cut = _plot(profile, shares, shift, not of_column)
    position = result.shifts.index(shift)
    return ShiftCard(position, shift, more, fewer, of_column, _claim(result, shift), bars, ends, cut, examples)


def _plot(
    profile: Profile, shares: Array, shift: Shift, of_images: bool
) -> tuple[list[tuple[str, float, float]], tuple[str, str] | None, float | None]:
    used = np.flatnonzero(shares.any(axis=0))
    if profile.edges is None:
        names = profile.categories or []
        order = sorted(used, key=lambda i: (names[i] != shift.value, -abs(shares[0, i] - shares[1, i])))
        return [(names[i], shares[0, i], shares[1, i]) for i in order[:_CATEGORIES]], None, None
    edges = profile.edges[used[0] : used[-1] + 2]
    low, high = _ends(shift.name if of_images else "", edges[0], edges[-1])
    bars = [("", shares[0, i], shares[1, i]) for i in range(used[0], used[-1] + 1)]
    return bars, (low, high), (float(shift.value) - edges[0]) / (edges[-1] - edges[0])


def _ends(name: str, *ends: float) -> Sequence[str]:
    if name == "size":
        return [f"{2**end:,.0f} px a side" for end in ends]
    if name == "aspect ratio":
        return [f"{2**end:.2g} : 1" for end in ends]
    return _ADJECTIVES.get(name) or [_number(end) for end in ends]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
