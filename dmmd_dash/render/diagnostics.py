"""Duplicates, and shifts in image quality or in columns, in words and pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.copies.counts import Duplicates
from dmmd_dash.analysis.findings.members import example_copies, example_shifted
from dmmd_dash.analysis.findings.profiles import Profile, Shift
from dmmd_dash.analysis.result import Result
from dmmd_dash.phrases import plural_of
from dmmd_dash.render.presenter import Presenter
from dmmd_dash.stats.rows import Array

_EXAMPLES, _PAIRS, _CATEGORIES = 5, 3, 6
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


def shift_cards(presenter: Presenter, a: int, b: int) -> list[ShiftCard]:
    return [_shift_card(presenter, shift) for shift in presenter.result.shifts_between(a, b)]


def duplicate_cards(presenter: Presenter, cases: Sequence[Duplicates]) -> list[DuplicatesCard]:
    pairs = [(presenter.result.names.index(case.a), presenter.result.names.index(case.b)) for case in cases]
    return [
        DuplicatesCard(a, b, case, example_copies(presenter.items, a, b, _PAIRS))
        for case, (a, b) in zip(cases, pairs, strict=True)
    ]


def is_column(result: Result, shift: Shift) -> bool:
    return shift.in_metadata or not result.has_images


def kind_of_item(result: Result, shift: Shift) -> str:
    """Name the items on one side of a shift, as in “darker images”, or “rows where age is below 30”."""
    if is_column(result, shift):
        value = shift.value if isinstance(shift.value, str) else _number(shift.value)
        relation = "" if shift.relation == "is" else f"{shift.relation} "
        return f"{plural_of(result.noun)} where {shift.name} is {relation}{value}"
    if shift.name in _ADJECTIVES:
        return f"{_ADJECTIVES[shift.name][shift.relation != 'below']} images"
    return f"{shift.value} {'images' if shift.name == 'colour' else 'files'}"


def _is_by_degree(result: Result, shift: Shift) -> bool:
    return not is_column(result, shift) and shift.name in _ADJECTIVES


def _claim(result: Result, shift: Shift) -> str:
    return f"has {'' if _is_by_degree(result, shift) else 'a larger share of '}{kind_of_item(result, shift)}"


def _shift_card(presenter: Presenter, shift: Shift) -> ShiftCard:
    result, items, of_column = presenter.result, presenter.items, is_column(presenter.result, shift)
    fewer, more = (result.names.index(name) for _, name in sorted(zip(shift.shares, (shift.a, shift.b), strict=True)))
    wanted = shift.name, shift.in_metadata, shift.relation == "is"
    profile = next(known for known in items.profiles if (known.name, known.in_metadata, known.edges is None) == wanted)
    counts = np.array(profile.counts)[[more, fewer]]
    shares = counts / counts.sum(axis=1, keepdims=True)
    examples = [] if of_column else example_shifted(items, shift, more, _EXAMPLES)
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
