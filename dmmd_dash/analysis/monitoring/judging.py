"""A batch's verdict: its own test against the reference, and then that of the last quiet batches together."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.monitoring.batches import beside_reference, check_was_tested
from dmmd_dash.analysis.monitoring.columns import as_batch
from dmmd_dash.analysis.monitoring.following import Match, matched
from dmmd_dash.analysis.monitoring.recognition import Items
from dmmd_dash.analysis.monitoring.records import Count, Excuse, Followed, Sighting, Verdict
from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.analysis.monitoring.shares import changed_share
from dmmd_dash.analysis.pipeline import Analysis, score
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.survey import survey
from dmmd_dash.analysis.verdicts import ContrastTest
from dmmd_dash.data.datasets import Dataset, stacked
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.progress import Progress

_STILL_THERE = 1 / 3
"""Of a slow drift, the newest batch must itself show this much. Or the alarm would outlast its cause."""


@dataclass(frozen=True)
class Past:
    """All that a verdict needs of the batches before. It does not grow with their number."""

    latest: Analysis
    """Of the last batch, or else of the reference."""
    quiet: Sequence[Dataset] = ()
    """The last few batches since the last alarm, oldest first."""
    followed: Sequence[Followed] = ()
    accepted: Collection[int] = ()
    next_number: int = 1


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    analysis: Analysis
    pooled: Analysis | None
    """If it showed slow drift."""
    new: list[Followed]


def judged(batch: Inputs, past: Past, rules: Rules, cache: Cache, progress: Progress) -> Judgement:
    """Judge a batch that has its vectors."""
    usual, like = past.latest.items.datasets[0], past.latest.result.method.representation
    batch = replace(batch, datasets=[own := as_batch(batch.datasets[0], usual, like, rules.settings)])
    reference, data = beside_reference(batch, past.latest, rules.level(pooled=False), rules.settings)
    analysis = score(replace(reference, least_repeated=0), data, cache, progress)  # A camera may die on Friday.
    check_was_tested(result := analysis.result)
    (pair,), families, follower = result.pairs, analysis.items.near_copies, _Follower(past, rules, cache, analysis)
    sightings, pooled = follower.sightings(analysis, slow=False), None
    if past.quiet and all(sighting.excuse for sighting in sightings):
        pooled = _pooled([*past.quiet, own], analysis, rules, cache, progress)
        told = {sighting.followed for sighting in sightings}
        slow = [each for each in follower.sightings(pooled, slow=True) if each.followed not in told] if pooled else []
        sightings, pooled = [*sightings, *slow], pooled if slow else None
    verdict = Verdict(
        size=own.size,
        distinct=own.size if families is None else len(np.unique(families[analysis.items.span(1)])),
        noun=own.noun,
        skipped=len(own.skipped),
        p_value=1 if pair.p_value is None else pair.p_value,
        level=result.settings.alpha,
        least_group=pair.least_group[1] if pair.least_group else None,
        weights=result.weights[1].tolist(),
        sightings=sightings,
        pooled=[each.name for each in (*past.quiet, own)] if pooled else [],
        counts=follower.counts(sightings),
    )
    return Judgement(verdict, analysis, pooled, follower.new)


def _pooled(
    batches: Sequence[Dataset], latest: Analysis, rules: Rules, cache: Cache, progress: Progress
) -> Analysis | None:
    """Analyse some batches as one, unless the test alone shows that nothing would come of it."""
    whole = stacked(f"{batches[0].name} to {batches[-1].name}", [batch.under_its_name() for batch in batches])
    reference, data = beside_reference(Inputs([whole]), latest, level := rules.level(pooled=True), rules.settings)
    surveyed = survey(data, reference.settings, cache, progress)
    progress("Looking for slow drift", 0, 1)
    test = ContrastTest(surveyed, Contrast((0,), (1,)), level, 1, cache)
    return score(reference, data, cache, progress) if test.can_reject and test.run().p_value <= level else None


class _Follower:
    """Ties findings to those that are followed, and begins to follow the rest."""

    def __init__(self, past: Past, rules: Rules, cache: Cache, analysis: Analysis) -> None:
        self._past, self._rules, self._cache = past, rules, cache
        self._batch = Items(analysis.items.datasets[1:2], cache)
        self.new = list[Followed]()

    def sightings(self, analysis: Analysis, *, slow: bool) -> list[Sighting]:
        """Small changes pass only if all of them together are small."""
        found = list(self._matched(analysis, slow))
        unaccepted = [finding for finding, match in found if not match.is_accepted]
        excuse: Excuse | None = "small" if changed_share(unaccepted, analysis) < self._rules.min_share else None
        return [
            Sighting(finding, match.followed.number, "accepted" if match.is_accepted else excuse, slow)
            for finding, match in found
        ]

    def _matched(self, analysis: Analysis, slow: bool) -> Iterator[tuple[Finding, Match]]:
        past, result, items = self._past, analysis.result, Items(analysis.items.datasets[:2], self._cache)
        for finding, members in zip(result.findings, analysis.items.members, strict=True):
            if not _is_a_change(finding, result):
                continue
            known, number = [*past.followed, *self.new], past.next_number + len(self.new)
            match = matched(finding, members, items, known, past.accepted, number)
            if slow and not self._is_still_there(match.followed, items):
                continue
            if match.is_new:
                before = match.followed.recogniser.counts(Items(past.quiet, self._cache)) if past.quiet else []
                self.new.append(replace(match.followed, before=before))
            yield finding, match

    def counts(self, sightings: Sequence[Sighting]) -> dict[int, Count]:
        """Count all that are followed in this batch. Where it has a finding of its own, that count stands."""
        name, numbers = self._batch.datasets[0].name, [own.followed for own in sightings]
        told = {
            own.followed: (own.finding.counts[name], own.finding.out_of[name])
            for own in sightings
            if not (own.slow or own.finding.within) and own.finding.change and numbers.count(own.followed) == 1
        }
        followed = [*self._past.followed, *self.new]
        return {own.number: told.get(own.number) or own.recogniser.counts(self._batch)[0] for own in followed}

    def _is_still_there(self, followed: Followed, pooled: Items) -> bool:
        counts = [*followed.recogniser.counts(pooled), *followed.recogniser.counts(self._batch)]
        usual, together, now = (count / max(size, 1) for count, size in counts)
        return (now - usual) * (together - usual) >= _STILL_THERE * (together - usual) ** 2


def _is_a_change(finding: Finding, result: Result) -> bool:
    """Copies and shortcuts are none, and neither are the shares of a column that the owner set aside."""
    is_set_aside = finding.kind in ("label", "metadata") and column_key(finding.by or "") == column_key(
        result.settings.within or ""
    )
    return finding.a != finding.b and finding.kind not in ("leak", "conflict") and not is_set_aside
