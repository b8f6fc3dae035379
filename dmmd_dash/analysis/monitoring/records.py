"""What a monitor keeps: each batch's verdict, and the findings that it follows."""

from dataclasses import dataclass, field
from typing import Literal

from dmmd_dash.analysis.findings.finding import Finding, Kind
from dmmd_dash.analysis.monitoring.recognition import ByColumn, ByLook, Cloud, Recogniser
from dmmd_dash.analysis.result_format import RESULT_KEYS
from dmmd_dash.serialisation import Schema

Count = tuple[int, int]
"""So many items, of so many."""
Excuse = Literal["accepted", "small"]


@dataclass(frozen=True, kw_only=True)
class Followed:
    """A finding that is counted in every later batch, until the reference changes."""

    number: int
    kind: Kind
    by: str | None
    is_more: bool
    """Whether batches have more of it than the reference."""
    usual: Count
    """In the reference."""
    before: list[Count]
    """In the quiet batches just before it was first seen, oldest first."""
    recogniser: Recogniser
    cloud: Cloud


@dataclass(frozen=True)
class Sighting:
    """A finding of one batch."""

    finding: Finding
    followed: int
    excuse: Excuse | None
    """Why it raised no alarm."""
    slow: bool
    """Whether it shows only when the last batches are pooled."""

    @property
    def text(self) -> str:
        return "Slow drift. " * self.slow + self.finding.text


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """It is made once, and never changes."""

    size: int
    distinct: int
    """Near-copies count once."""
    noun: str
    skipped: int
    p_value: float
    level: float
    """The α that the batch was tested at."""
    least_group: int | None
    """A smaller group could have been missed; 0 if any could. None if none was looked for."""
    weights: list[float]
    """Of the exemplars that there were."""
    sightings: list[Sighting] = field(default_factory=list)
    pooled: list[str] = field(default_factory=list)
    """The batches that were tested together, if that showed slow drift."""
    counts: dict[int, Count] = field(default_factory=dict)
    """Of every finding that was followed then, by its number."""

    @property
    def sighted(self) -> set[int]:
        return {sighting.followed for sighting in self.sightings}

    @property
    def alarming(self) -> list[Sighting]:
        return [sighting for sighting in self.sightings if not sighting.excuse]

    @property
    def alarm(self) -> bool:
        return bool(self.alarming)

    @property
    def is_slow(self) -> bool:
        return any(sighting.slow for sighting in self.alarming)


VERDICT = Schema(
    Verdict,
    {
        Verdict: "size distinct noun skipped p_value level least_group weights sightings pooled counts",
        Sighting: "finding followed excuse slow",
        Finding: RESULT_KEYS[Finding],
    },
)
FOLLOWED = Schema(
    Followed,
    {
        Followed: "number kind by is_more usual before recogniser cloud",
        Cloud: "centre spread count",
        Recogniser: "by_column by_look",
        ByColumn: "column values low high",
        ByLook: "aspect scale centre width slopes threshold",
    },
)
