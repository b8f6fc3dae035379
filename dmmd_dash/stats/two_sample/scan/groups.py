"""From a test that rejected to the groups of items that made it reject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.proportions import best_prefix, evidence
from dmmd_dash.stats.regions import Region, region_around
from dmmd_dash.stats.rows import Array, Indices, slices
from dmmd_dash.stats.two_sample.scan.test import Ratios, Scan, Scanned, log_mean
from dmmd_dash.stats.two_sample.scan.views import Measure
from dmmd_dash.stats.two_sample.scan.windows import Tail

_MOST_GROUPS, _REFINEMENTS = 6, 3
_LARGEST_SHARE = 0.6
_HALF = 0.42
"""Where about half the rows are more common in the earlier sample, the other half is new, and the one to name."""
_FURTHER = {True: 2.5, False: 1.4}
"""What a group leaves over would often be found as another. So a further one must pass by this log-likelihood ratio,
which is larger in the same view."""
_THRIFT = 0.12
"""Without it, a region would grow to take in a second group and all that lies between them."""
_TOUCHING = 0.15
"""A group from which a random walk steps into an earlier one this often is the rest of that one."""
_PLAIN = 0.8
"""A rule is easier to act on, so it is preferred if it has this much of a neighbourhood's evidence."""


@dataclass(frozen=True)
class Rule:
    """The items whose measure is at most (`side` −1), at least (1) or equal to (0) a value."""

    measure: Measure
    side: int
    value: float

    def margins(self, values: Array) -> Array:
        """Say how far within the rule each value lies. Outside it, that is negative."""
        margins = self.side * (values - self.value) if self.side else -np.abs(values - self.value)
        return np.nan_to_num(margins, nan=-np.inf)


@dataclass(frozen=True)
class Group:
    view: Scanned
    parts: list[Rule] | list[Region]
    """One rule, or regions that touch."""
    margins: Array
    """Of the scanned rows. Those of members are not negative, and largest for the most typical."""
    more_in_y: bool
    p_value: float

    @property
    def rule(self) -> Rule | None:
        return self.parts[0] if isinstance(self.parts[0], Rule) else None


def groups(scan: Scan, level: float, *, only_in_y: bool = False, y_is_later: bool = True) -> list[Group]:
    """Take the strongest window's group, set its rows aside, and go on while what is left would still reject."""
    found, left, p_value = list[Group](), np.ones(len(scan.numbers), bool), scan.outcome.p_value
    for _ in range(2 * _MOST_GROUPS):
        if len(found) == _MOST_GROUPS or scan.in_y[left].all() or not scan.in_y[left].any():
            break
        margins = [max((_FURTHER[group.view is view] for group in found), default=0) for view in scan.views]
        options = [
            group
            for position, margin in enumerate(margins)
            for group in _strongest(scan, position, left, level, margin, only_in_y)
        ]
        if not options:
            break
        group = max(options, key=lambda option: _strength(option, scan.in_y, left))
        if not found and group.more_in_y != y_is_later and np.mean(group.margins >= 0) >= _HALF:
            group = _complement(group, scan.numbers)
        p_value = max(p_value, group.p_value)
        left &= group.margins < 0
        _add(found, replace(group, p_value=p_value))
    return found


def members(scan: Scan, found: Sequence[Group], numbers: Indices, *, whole_rules: bool) -> list[Indices]:
    """List each group's members among any items, the most typical first. `numbers` are in increasing order.

    An item is in one group only, except that with `whole_rules` a rule has all the items that meet it.
    """

    def margins(part: slice) -> Array:
        placed = {group.view.view.name: group.view.place for group in found if not group.rule}
        points = {name: place(numbers[part]) for name, place in placed.items() if place}
        rows = []
        for group in found:
            values = group.rule.measure.read(numbers[part]) if group.rule else points[group.view.view.name]
            rows.append(np.max([region.margins(values) for region in group.parts], axis=0))
        return np.array(rows, np.float32)

    if not found:
        return []
    everywhere, listed = np.hstack(list(in_parallel(margins, slices(len(numbers), 2048)))), []
    taken, scanned = np.zeros(len(numbers), bool), np.searchsorted(numbers, scan.numbers)
    for group, own in zip(found, everywhere, strict=True):
        own[scanned] = group.margins
        if not (group.rule and whole_rules):
            own[taken] = -1
        inside = np.flatnonzero(own >= 0)
        taken[inside] = True
        listed.append(numbers[inside[np.argsort(-own[inside], kind="stable")]])
    return listed


def _strongest(scan: Scan, position: int, left: Array, level: float, margin: float, only_in_y: bool) -> list[Group]:
    """Return the groups of a view's best neighbourhood and best tail, if the view still rejects."""
    view, labels = scan.views[position], np.zeros((scan.unit.max() + 1, 1), bool)
    labels[scan.unit, 0] = scan.in_y
    windows = view.windows[:, np.flatnonzero(left)]
    ratios, in_excess = Ratios(windows, scan.unit[left], len(labels))(labels)
    is_tail = np.arange(len(ratios)) >= len(ratios) - len(view.tails)
    ratios[windows.sum(axis=1) < np.where(is_tail, 1e-6, 0.5)] = 0
    ratios[~in_excess & only_in_y] = 0
    statistic = log_mean(ratios, view.prior)[0]
    if scan.p_value(position, statistic - margin) > level:
        return []
    found, p_value = [], scan.p_value(position, statistic)
    for among in (np.flatnonzero(mask) for mask in (~is_tail, is_tail) if mask.any()):
        best = among[ratios[among, 0].argmax()]
        counted = scan.in_y == in_excess[best, 0]
        made: tuple[list[Rule] | list[Region], Array] | None
        if is_tail[best]:
            made = _by_rule(view, view.tails[best - among[0]], scan.numbers, counted, left)
        else:
            made = _by_region(view, view.windows[[best]].toarray()[0], counted, left)
        if made and (made[1][left] >= 0).any():
            found.append(Group(view, made[0], made[1], bool(in_excess[best, 0]), p_value))
    return found


def _by_rule(view: Scanned, tail: Tail, numbers: Indices, counted: Array, left: Array) -> tuple[list[Rule], Array]:
    measure = view.view.measures[tail.measure]
    values, value = measure.read(numbers), float(tail.category)
    if tail.side:
        scores = np.nan_to_num(tail.side * values[left], nan=-np.inf)
        size, _ = best_prefix(scores, counted[left], int(_LARGEST_SHARE * len(values)))
        value = tail.side * float(np.sort(scores)[-size]) if size else np.nan
    rule = Rule(measure, tail.side, value)
    return [rule], rule.margins(values)


def _by_region(view: Scanned, window: Array, counted: Array, left: Array) -> tuple[list[Region], Array] | None:
    """Grow or shrink a window to the whole group: learn to tell it from the rest, cut the ranking, and repeat."""
    assert view.points is not None
    points, counted, target = view.points[left].astype(float), counted[left], (window * counted)[left]
    best: tuple[float, Region, Array] | None = None
    for _ in range(_REFINEMENTS):
        if not target.any():
            break
        region, scores = region_around(points, target)
        size, strength = best_prefix(scores, counted, int(_LARGEST_SHARE * len(left)), _THRIFT)
        if not size or (best and strength < 0.9 * best[0]):
            break
        threshold = float(np.sort(scores)[-size - 1 :][:2].mean())
        best, target = (strength, replace(region, threshold=threshold), scores), counted * (scores >= threshold)
    if best is None:
        return None
    margins = np.full(len(left), -1.0)
    margins[left] = best[2] - best[1].threshold
    return [best[1]], margins


def _complement(group: Group, numbers: Indices) -> Group:
    (part,) = group.parts
    if isinstance(part, Region):
        region = replace(part, slopes=-part.slopes, threshold=-part.threshold)
        return replace(group, parts=[region], margins=-group.margins, more_in_y=not group.more_in_y)
    values = part.measure.read(numbers)
    outside = np.unique(values[(group.margins < 0) & ~np.isnan(values)])
    if not outside.size or (not part.side and outside.size > 1):
        return group
    rule = Rule(part.measure, -part.side, float(outside[-1 if part.side > 0 else 0]))
    return replace(group, parts=[rule], margins=rule.margins(values), more_in_y=not group.more_in_y)


def _strength(group: Group, in_y: Array, left: Array) -> float:
    inside, counted = group.margins[left] >= 0, in_y[left] == group.more_in_y
    found = evidence(np.sum(inside & counted), counted.sum(), np.sum(inside & ~counted), np.sum(~counted))
    return float(found) / (_PLAIN if group.rule else 1)


def _add(found: list[Group], group: Group) -> None:
    inside = np.flatnonzero(group.margins >= 0)
    for place, earlier in enumerate(found):
        if _mirrors(group, earlier):
            return
        walk = group.view.walk
        alike = earlier.view is group.view and earlier.more_in_y == group.more_in_y and not (earlier.rule or group.rule)
        if alike and walk is not None and (walk[inside] @ (earlier.margins >= 0)).mean() >= _TOUCHING:
            regions = [part for part in (*earlier.parts, *group.parts) if isinstance(part, Region)]
            found[place] = replace(earlier, parts=regions, margins=np.maximum(earlier.margins, group.margins))
            return
    found.append(group)


def _mirrors(group: Group, earlier: Group) -> bool:
    """Tell whether two rules are one shift told twice, as “more are old” and “fewer are young”."""
    if not (group.rule and earlier.rule and group.rule.measure is earlier.rule.measure):
        return False
    return group.rule.side * earlier.rule.side < 0 and group.more_in_y != earlier.more_in_y
