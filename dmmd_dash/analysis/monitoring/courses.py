"""The course of a followed finding through the batches: when it began, and where it is heading."""

from collections.abc import Mapping
from dataclasses import dataclass

from dmmd_dash.analysis.monitoring.records import Count, Followed, Sighting, Verdict
from dmmd_dash.stats.proportions import fisher_p_value

_SURELY_MOVED = 0.1
"""5% for each direction."""
_STEADY = 1.25
"""Shares within this factor of one another."""


@dataclass(frozen=True)
class Course:
    counts: dict[str, Count]
    """By batch, in their order."""
    sightings: dict[str, Sighting]
    """In the batches where a test confirmed it."""

    @staticmethod
    def of(followed: Followed, verdicts: Mapping[str, Verdict]) -> "Course":
        """Take the verdicts of all the batches, by name and in order."""
        counts = {name: own.counts[followed.number] for name, own in verdicts.items() if followed.number in own.counts}
        names = list(verdicts)
        earlier = names[: names.index(next(iter(counts)))][::-1]
        sightings = {
            name: sighting
            for name, own in verdicts.items()
            for sighting in reversed(own.sightings)
            if sighting.followed == followed.number
        }
        return Course(dict(reversed(list(zip(earlier, followed.before[::-1], strict=False)))) | counts, sightings)

    @property
    def first(self) -> str:
        return next(iter(self.sightings))

    @property
    def last(self) -> str:
        return next(reversed(self.sightings))

    @property
    def is_current(self) -> bool:
        return self.last == next(reversed(self.counts))

    @property
    def text(self) -> str:
        """Such as “first seen in week 31, growing”."""
        if self.first == self.last:
            return f"first seen in {self.first}" if self.is_current else f"seen only in {self.first}"
        return f"first seen in {self.first}, {self._heading if self.is_current else f'last in {self.last}'}"

    @property
    def _heading(self) -> str:
        """Set the latest count against the one before, and failing that against the first."""
        *earlier, now = (self.counts[name] for name in self.sightings)
        is_more = self.sightings[self.last].finding.more_in != self.sightings[self.last].finding.a

        def direction(then: Count) -> str:
            return "growing" if (now[0] * then[1] > then[0] * now[1]) == is_more else "shrinking"

        for then in (earlier[-1], earlier[0]):
            if fisher_p_value(*now, *then) <= _SURELY_MOVED:
                return direction(then)
        low, high = sorted((now[0] * earlier[-1][1], earlier[-1][0] * now[1]))
        return f"perhaps {direction(earlier[-1])}" if high > _STEADY * low else "about steady"
