"""Which datasets are tested against which, and how α is shared so that all the findings together hold it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Protocol

import numpy as np

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.dates import Period

_ALL_PAIRS_UP_TO = 12
_COLUMNS_SHARE, _CUTS_SHARE, _SHORTCUTS_SHARE = 0.1, 0.2, 0.02
_CLASSES_SHARE, _CLASSES_SHARE_IF_ASKED = 0.08, 0.5
_CUTS_FROM = 4
_NAMED_FIRST = re.compile("(train(ing)?|ref(erence)?|baseline|before|old)(?![a-z])", re.IGNORECASE)
"""Sub-folders come in the order of their names, which puts “live” before “train”."""


class Dated(Protocol):
    """A dataset, or its summary."""

    @property
    def name(self) -> str: ...
    @property
    def period(self) -> Period | None: ...


@dataclass(frozen=True)
class Contrast:
    """Two sets of datasets, by their positions. `a` comes first."""

    a: tuple[int, ...]
    b: tuple[int, ...]
    singles_one_out: bool = field(default=False, compare=False)
    """Whether it is one of the cuts that set each dataset against all the rest."""

    @property
    def datasets(self) -> tuple[int, ...]:
        return self.a + self.b

    @property
    def is_pair(self) -> bool:
        return len(self.datasets) == 2


@dataclass(frozen=True)
class Plan:
    """What is tested, and each part's share of α."""

    pairs: list[Contrast]
    cuts: list[Contrast]
    """Pooled datasets: earlier against later, which shows a change that builds up slowly, or each against the rest."""
    columns_share: float
    """For labels and metadata."""
    classes_share: float = 0
    shortcuts_share: float = 0

    def share_within_classes(self, datasets_differ: bool) -> float:
        """Once the datasets are known to differ, no alarm about that can be false, and its share is free again."""
        return max(self.classes_share, _CLASSES_SHARE_IF_ASKED * datasets_differ)

    @property
    def cuts_share(self) -> float:
        return _CUTS_SHARE if self.cuts else 0

    @property
    def pairs_share(self) -> float:
        return 1 - self.cuts_share - self.columns_share - self.classes_share - self.shortcuts_share


def plan_tests(datasets: Sequence[Dataset], settings: Settings, has_columns: bool, has_classes: bool = False) -> Plan:
    """Plan the tests, from the datasets' names and dates alone. `has_classes` says whether there are several labels."""
    names, reference = [dataset.name for dataset in datasets], settings.reference
    asked = [sorted(map(names.index, pair)) for pair in settings.pairs]

    def planned(a: int, b: int) -> bool:
        if reference:
            return reference in (names[a], names[b])
        return len(names) <= _ALL_PAIRS_UP_TO or a in (0, b - 1)

    pairs = [Contrast((a,), (b,)) for a, b in combinations(range(len(names)), 2) if planned(a, b) or [a, b] in asked]
    if settings.test != "scan":
        return Plan(pairs, [], 0)
    dated, everything, cuts = in_time_order(datasets), list(range(len(names))), []
    if not (reference or dated) and 2 < len(names) <= _ALL_PAIRS_UP_TO:
        cuts += [Contrast(tuple(other for other in everything if other != t), (t,), True) for t in everything]
    if not reference and len(order := dated or everything) >= _CUTS_FROM:
        cuts += _in_time(order, [datasets[t].size for t in order])
    classes = _CLASSES_SHARE_IF_ASKED if settings.within else _CLASSES_SHARE * has_classes
    shortcuts = (_SHORTCUTS_SHARE if pairs else 1) * (has_classes and datasets[0].has_images)
    return Plan(
        pairs, list(dict.fromkeys(cuts)), _COLUMNS_SHARE if has_columns else 0, classes * bool(pairs), shortcuts
    )


def baseline(datasets: Sequence[Dated], settings: Settings) -> int:
    """Pick the dataset that change is told from: the reference, or the earliest, or one named as if it were first."""
    names = [dataset.name for dataset in datasets]
    if settings.reference:
        return names.index(settings.reference)
    return [*in_time_order(datasets), *(t for t, name in enumerate(names) if _NAMED_FIRST.match(name)), 0][0]


def in_precedence(datasets: Sequence[Dated], settings: Settings) -> list[int]:
    """List the datasets by their right to a picture that several hold: the baseline first, and generated ones last."""
    first = dict.fromkeys([baseline(datasets, settings), *in_time_order(datasets), *range(len(datasets))])
    return sorted(first, key=lambda t: datasets[t].name in settings.generated)


def in_time_order(datasets: Sequence[Dated]) -> list[int]:
    """List the dated datasets from the earliest; or none, unless they mostly follow one another.

    Two samples of one archive are dated by their files too, but neither comes after the other.
    """
    periods = {t: dataset.period for t, dataset in enumerate(datasets) if dataset.period}
    order = sorted(periods, key=lambda t: periods[t].middle)
    follows = [periods[a].middle < periods[b].start and periods[a].end <= periods[b].middle for a, b in pairwise(order)]
    return order if follows and 2 * sum(follows) >= len(follows) else []


def _in_time(order: list[int], sizes: Sequence[int]) -> list[Contrast]:
    """Set the first half of the items against the second, and the first third against the last."""
    before = np.cumsum(sizes)[:-1] / sum(sizes)
    third, half, two_thirds = (1 + int(np.abs(before - share).argmin()) for share in (1 / 3, 1 / 2, 2 / 3))
    cuts = [(order[:half], order[half:]), (order[:third], order[two_thirds:])]
    return [Contrast(tuple(a), tuple(b)) for a, b in cuts if len(a) + len(b) > 2]
