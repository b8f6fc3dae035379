"""The test behind every verdict, on any two sets of datasets."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, comb

import numpy as np

from dmmd_dash.analysis.cache import Cache, Json
from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.analysis.result import Pair
from dmmd_dash.analysis.sampling import DisjointSamples, matched, pooled
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.stats.rows import Indices, slices
from dmmd_dash.stats.two_sample import obvious
from dmmd_dash.stats.two_sample.base import Run
from dmmd_dash.stats.two_sample.interface import run_test
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.two_sample.scan.test import LEAST_MOVED, MOST_ROWS, Scan, scan

LEAST_UNITS = 5
_MOST_PERMUTATIONS = 99_999
"""Unless the level is so low that these could not reach it."""
# Rows tested in all pairs together, and per side at the least. Past that, time would grow faster than certainty.
_ROW_BUDGET, ROWS_PER_SIDE = 1_000_000, 3_000
_SCAN_BUDGET, _ROWS_PER_SCAN = 200_000, 4_000
_FEW_TESTS, _MANY_TESTS = 6, 100
_ROWS_KEPT = 60_000
"""In a family's scans together, at about 4 kB each. Larger ones are run again to find their groups."""
_HASTY_BELOW, _FEW_HITS = 0.01, 3.5
_OBVIOUS_SHARE = 0.001
"""Of the level, among many tests. An obvious difference needs no more."""
_TEST_VERSION = 8
"""Part of the key of remembered p-values: raise it when the verdict test changes."""


@dataclass(frozen=True)
class Verdict:
    p_value: float
    permutations: int
    rows_used: tuple[int, int]
    least_group: tuple[int, int] | None


class ContrastTest:
    """The test of one contrast, as one of `family` that together have the level `alpha`."""

    def __init__(self, survey: Survey, contrast: Contrast, alpha: float, family: int, cache: Cache) -> None:
        self.contrast, self.level = contrast, alpha / family
        self.permutations = min(1000 * ceil(5 / self.level / 1000) - 1, max(_MOST_PERMUTATIONS, ceil(2 / self.level)))
        self._survey, self._settings, self._family, self._cache = survey, survey.settings, family, cache
        self._kept_scan: Scan | None = None

    @property
    def can_reject(self) -> bool:
        return can_reject(self.both.a.units, self.both.b.units, self.level)

    def needs_more_than(self, earlier: Pair) -> bool:
        """Tell whether an earlier p-value may lie above this level only as a bound, or for its few permutations."""
        p_value, permutations = earlier.p_value or 1, earlier.permutations
        is_coarse = permutations < self.permutations and p_value * (permutations + 1) < _FEW_HITS
        # A scan that was settled early has no least group.
        is_bound = earlier.differs and not earlier.least_group and self._settings.test == "scan"
        return p_value > self.level and (is_bound or is_coarse)

    @property
    def both(self) -> DisjointSamples:
        return self._matched[0]

    @cached_property
    def samples(self) -> list[Sample]:
        """The rows that are tested."""
        most = max(_ROW_BUDGET // (2 * self._family), ROWS_PER_SIDE)
        return [capped(side, most, self._settings.seed) for side in (self.both.a, self.both.b)]

    def run(self) -> Verdict:
        """Test, and `release` the samples."""
        p_value, *counts = self._cache.remembered(lambda: self._key, self._outcome)
        self.release()
        permutations, used_a, used_b, *least = map(int, counts)
        return Verdict(p_value, permutations, (used_a, used_b), (least[0], least[1]) if least else None)

    def release(self) -> None:
        """Let go of the samples, which for many large pairs would fill the memory."""
        for name in ("samples", "_matched"):
            vars(self).pop(name, None)

    def scan(self, enough: float = 0) -> Scan:
        """Return the combined test with its windows. It is run again unless it was kept, and comes out the same."""
        if self._kept_scan:
            return self._kept_scan
        run = Run(self.samples[0], self.samples[1], self.permutations, np.random.default_rng(self._settings.seed))
        rows = int(np.clip(_SCAN_BUDGET // self._family, _ROWS_PER_SCAN, MOST_ROWS))
        units = LEAST_MOVED if self._family <= _MANY_TESTS else LEAST_MOVED // 3  # A little power for much time.
        views, hasty = self._survey.views, self.level < _HASTY_BELOW
        return scan(
            run,
            views,
            self._matched[1],
            rows,
            hasty=hasty,
            least_units=units,
            enough=enough if self._family > _FEW_TESTS else None,
        )

    def remembered(self, about: Callable[[], str], compute: Callable[[], Json]) -> Json:
        """Cache numbers that depend on this test, and on nothing else but what `about` says."""
        return self._cache.remembered(lambda: hashlib.sha256((self._key + about()).encode()).hexdigest(), compute)

    def _outcome(self) -> list[float]:
        if self._settings.test != "scan":
            x, y = self.samples
            outcome = run_test(self._settings.test, x, y, self._settings.seed, self.permutations)
            return [outcome.p_value, len(outcome.null), *outcome.rows_used]
        # Groups are sought in a few of the scans that reject. Where there are many, none is kept or need be whole.
        spent = _OBVIOUS_SHARE if self._family > _FEW_TESTS else 0
        if spent and (bound := self._bound_if_obvious()):
            return [bound, self.permutations, *(min(sample.units, obvious.UNITS) for sample in self.samples)]
        found = self.scan(enough=self.level * (1 - spent))
        has_room = self._family <= _FEW_TESTS and self._family * len(found.numbers) <= _ROWS_KEPT
        if has_room and found.outcome.p_value <= self._settings.alpha:
            self._kept_scan = found
        least = found.least_group(self.level) if found.views else ()
        return [min(found.outcome.p_value / (1 - spent), 1), len(found.outcome.null), *found.outcome.rows_used, *least]

    def _bound_if_obvious(self) -> float | None:
        """Return the least p-value that the permutations could give, if a quicker test proves as much."""
        least, rng = 1 / (1 + self.permutations), np.random.default_rng(self._settings.seed)
        return (
            least if obvious.obvious_p_value(self.samples[0], self.samples[1], rng) <= _OBVIOUS_SHARE * least else None
        )

    @cached_property
    def _matched(self) -> tuple[DisjointSamples, Indices]:
        """The samples, and the item number of each row of their arrays."""
        sides, seed = self._survey.sides, self._settings.seed
        a, b = (pooled([sides[t] for t in own], MOST_ROWS // 2, seed) for own in (self.contrast.a, self.contrast.b))
        return matched(a, b, seed), np.concatenate([a.numbers, b.numbers])

    @cached_property
    def _key(self) -> str:
        settings, images = self._settings, self._survey.images
        parts = settings.test, _TEST_VERSION, settings.seed, self.permutations, self.level, self._family
        digest = hashlib.sha256(repr((*parts, [view.name for view in self._survey.views])).encode())
        for sample, start in zip(self.samples, (0, len(self.samples[0].array)), strict=True):
            digest.update(hashlib.sha256(sample.unit.tobytes()).digest())
            for rows in (sample.rows[part] for part in slices(len(sample.rows), 4096)):
                digest.update(sample.array[rows].tobytes())
                digest.update(images.properties[self._matched[1][start + rows]].tobytes() if images else b"")
        return digest.hexdigest()


def capped(sample: Sample, rows: int, seed: int) -> Sample:
    """Keep a random part of a sample's units, with about this many rows."""
    if len(sample.rows) <= rows:
        return sample
    return sample.shuffled(np.random.default_rng(seed)).part(0, max(rows * sample.units // len(sample.rows), 100))


def can_reject(m: int, n: int, level: float) -> bool:
    """Tell whether there are enough relabellings to reach the level.

    With equal sizes, swapping the samples gives the same statistic.
    """
    return min(m, n) >= LEAST_UNITS and comb(m + n, min(m, n, 20)) * level >= 2 * (1 + (m == n))
