"""Telling whether a batch's finding is one that was seen before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.monitoring.batches import REFERENCE
from dmmd_dash.analysis.monitoring.recognition import Cloud, Items, recogniser_of
from dmmd_dash.analysis.monitoring.records import Followed
from dmmd_dash.stats.rows import Array, Indices

_SAME, _COVERED = 0.5, 0.6


@dataclass(frozen=True)
class Match:
    followed: Followed
    is_new: bool
    is_accepted: bool


def matched(
    finding: Finding, members: Indices, items: Items, known: Sequence[Followed], accepted: Collection[int], number: int
) -> Match:
    """Find the known finding that has the same items, or else make one with this `number`."""
    recogniser, is_more = recogniser_of(finding, members, items), finding.more_in != REFERENCE
    is_broad = finding.kind == "overall"
    inside = recogniser.holds(items) if is_broad else np.isin(np.arange(len(items.owners)), members)
    # It is told by the side that has more of it. The other side's few are the ones that chance picked.
    side = (items.owners > 0) == is_more
    numbers, inside = np.flatnonzero(side), inside[side]

    def is_alike(own: Followed, holds: Array) -> bool:
        return bool((holds & inside).any()) and own.cloud.surrounds(Cloud.of(items, numbers[holds & inside]))

    held = ((own, own.recogniser.holds(items)[side]) for own in known if own.is_more == is_more)
    holders = {own.number: holds for own, holds in held if is_alike(own, holds)}
    # A part of a known finding is the same news only if it is of the same kind: blurred dogs are not “more dogs”.
    related = [
        own
        for own in known
        if own.number in holders
        and ((own.kind, own.by) == (finding.kind, finding.by) or _dice(holders[own.number], inside) >= _SAME)
    ]
    for options, is_accepted in (([own for own in related if own.number in accepted], True), (related, False)):
        covered = np.any([holders[own.number] for own in options], axis=0) & inside
        if options and covered.sum() >= (_COVERED if is_accepted else _SAME) * inside.sum():
            return Match(max(options, key=lambda own: _dice(holders[own.number], inside)), False, is_accepted)
    usual = recogniser.counts(items)[0] if is_broad else (finding.counts[REFERENCE], finding.out_of[REFERENCE])
    new = Followed(
        number=number,
        kind=finding.kind,
        by=finding.by,
        is_more=is_more,
        usual=usual,
        before=[],
        recogniser=recogniser,
        cloud=Cloud.of(items, numbers[inside] if inside.any() else numbers),
    )
    return Match(new, True, False)


def _dice(a: Array, b: Array) -> float:
    return float(2 * np.sum(a & b) / max(a.sum() + b.sum(), 1))
