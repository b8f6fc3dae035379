"""The third stage: which pairs of datasets differ, by how much, and in which exemplars."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import ceil, comb

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.measures import Measured
from dmmd_dash.analysis.result import Pair
from dmmd_dash.analysis.sampling import Matched, Testable, matched
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.progress import Progress
from dmmd_dash.stats import shifts
from dmmd_dash.stats.means import unbiased_distances
from dmmd_dash.stats.rows import Array, Indices
from dmmd_dash.stats.two_sample.interface import run_test
from dmmd_dash.stats.two_sample.noise import least_detectable, noise_per_unit
from dmmd_dash.stats.two_sample.permutation import holm
from dmmd_dash.stats.two_sample.samples import Sample

LEAST_UNITS = 5
_ALL_PAIRS_UP_TO = 12
_MOST_PERMUTATIONS = 99_999
# Rows tested in all pairs together, and per side at the least. Past that, time would grow faster than certainty.
_ROW_BUDGET, _ROWS_PER_SIDE = 1_000_000, 3_000
_TEST_VERSION = 1
"""Part of the key of remembered p-values: raise it when the verdict test changes."""


class Judge:
    """Tests datasets that have a coreset: `exemplars` are its stacked rows."""

    def __init__(
        self, measured: Measured, exemplars: Indices, weights: Array, settings: Settings, cache: Cache
    ) -> None:
        self._measured, self._exemplars, self._weights = measured, exemplars, weights
        self._settings, self._cache = settings, cache
        self.sides = [Testable.of(dataset, settings.test_groups) for dataset in measured.datasets]

    def intervals(self) -> Array | None:
        """(T, m, 2). Plain DMMD's weights are not the best for its exemplars, so the method does not fit them."""
        if self._settings.algorithm == "dmmd":
            return None
        voters = (self._voting(t, side.sample()) for t, side in enumerate(self.sides))
        return np.array([shifts.intervals(*each, self._rng()) for each in zip(voters, self._weights, strict=True)])

    def pairs(self, progress: Progress) -> list[Pair]:
        """Every pair with its distance, and those in the plan with a verdict."""
        names = [side.dataset.name for side in self.sides]
        asked = [sorted(map(names.index, pair)) for pair in self._settings.pairs]
        every = list(combinations(range(len(names)), 2))
        plan = [(a, b) for a, b in every if len(names) <= _ALL_PAIRS_UP_TO or a in (0, b - 1) or [a, b] in asked]
        found = {}
        for done, (a, b) in enumerate(plan):
            progress("Testing the differences", done, len(plan))
            found[a, b] = self._tested(a, b, len(plan))
        judged = [key for key, pair in found.items() if pair.problem is None]
        for key, adjusted in zip(judged, holm([found[key].p_value or 1 for key in judged]), strict=True):
            found[key] = self._concluded(found[key], *key, adjusted)
        return [found.get(key) or self._measured_only(*key) for key in every]

    def afterthought(self, a: int, b: int) -> Pair:
        """A pair picked after seeing the distances, and so adjusted as one of all the pairs there are."""
        family = comb(len(self.sides), 2)
        pair = self._tested(a, b, family)
        return pair if pair.problem else self._concluded(pair, a, b, min(1, family * (pair.p_value or 1)))

    def _measured_only(self, a: int, b: int) -> Pair:
        return Pair(a=self.sides[a].dataset.name, b=self.sides[b].dataset.name, mmd2=float(self._distances[a, b]))

    def _tested(self, a: int, b: int, family: int) -> Pair:
        both, level = self._matched(a, b), self._settings.alpha / family
        pair = replace(self._measured_only(a, b), shared_files=both.shared_files, shared_groups=both.shared_groups)
        m, n = both.a.units, both.b.units
        # With equal sizes, swapping the samples gives the same statistic, which doubles the least p-value.
        if min(m, n) < LEAST_UNITS or comb(m + n, min(m, n, 20)) * level < 2 * (1 + (m == n)):
            same_files = both.shared_files == len(self.sides[a].rows) == len(self.sides[b].rows)
            return replace(pair, p_value=1.0, p_adjusted=1.0, problem="same files" if same_files else "too little data")

        permutations = min(1000 * ceil(5 / level / 1000) - 1, _MOST_PERMUTATIONS)
        samples = [self._capped(each, max(_ROW_BUDGET // (2 * family), _ROWS_PER_SIDE)) for each in (both.a, both.b)]

        def test() -> list[float]:
            outcome = run_test(self._settings.test, samples[0], samples[1], self._settings.seed, permutations)
            return [outcome.p_value, *outcome.rows_used]

        p_value, used_a, used_b = self._cache.remembered(lambda: self._key(samples, permutations), test)
        noise = max(self._noise[a], self._noise[b]) * sum(1 / each.units for each in samples)
        pair = replace(pair, permutations=permutations, noise=noise, detectable=least_detectable(noise, level))
        return replace(pair, p_value=p_value, rows_used=(int(used_a), int(used_b)))

    def _concluded(self, pair: Pair, a: int, b: int, adjusted: float) -> Pair:
        if adjusted > self._settings.alpha:
            return replace(pair, p_adjusted=adjusted)
        both = self._matched(a, b)
        sure = shifts.confirmed(self._voting(a, both.a), self._voting(b, both.b), self._settings.alpha, self._rng())
        # Votes and weights can disagree where a weight is held at zero; what is shown must be what was confirmed.
        confirmed = np.flatnonzero(sure * (self._weights[b] - self._weights[a]) > 0).tolist()
        return replace(pair, p_adjusted=adjusted, differs=True, confirmed=confirmed)

    def _matched(self, a: int, b: int) -> Matched:
        return matched(self.sides[a], self.sides[b], self._settings.seed)

    def _capped(self, sample: Sample, rows: int) -> Sample:
        if len(sample.rows) <= rows:
            return sample
        return sample.shuffled(self._rng()).part(0, max(rows * sample.units // len(sample.rows), 100))

    def _voting(self, t: int, sample: Sample) -> Sample:
        return replace(sample, array=self._votes[t])

    def _key(self, samples: Sequence[Sample], permutations: int) -> str:
        digest = hashlib.sha256(f"{self._settings.test} {_TEST_VERSION} {self._settings.seed} {permutations}".encode())
        for sample in samples:
            digest.update(hashlib.sha256(sample.array[sample.rows].tobytes() + sample.unit.tobytes()).digest())
        return digest.hexdigest()

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._settings.seed)

    @cached_property
    def _votes(self) -> list[Array]:
        points = self._measured.points(self._exemplars)
        return [shifts.votes(self._measured.space, points, side.dataset.rows) for side in self.sides]

    @cached_property
    def _noise(self) -> list[float]:
        return [noise_per_unit(self._measured.space, side.sample(), self._rng()) for side in self.sides]

    @cached_property
    def _distances(self) -> Array:
        rows = [side.dataset.rows for side in self.sides]
        return unbiased_distances(self._measured.space, rows, self._measured.means, self._rng())
