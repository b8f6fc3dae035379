"""Which pairs of datasets differ, by how much, and in which exemplars."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, count
from math import ceil, comb

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.mean_embeddings import MeanEmbeddings
from dmmd_dash.analysis.result import Pair
from dmmd_dash.analysis.sampling import DisjointSamples, EligibleRows, matched
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.progress import Progress
from dmmd_dash.stats.kernels.means import unbiased_distances
from dmmd_dash.stats.rows import Array, Indices, locate
from dmmd_dash.stats.two_sample.interface import run_test
from dmmd_dash.stats.two_sample.noise import distance, least_detectable, noise_per_unit
from dmmd_dash.stats.two_sample.permutation import holm
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.weight_tests import WeightTests

LEAST_UNITS = 5
_ALL_PAIRS_UP_TO = 12
_MOST_PERMUTATIONS = 99_999
# Rows tested in all pairs together, and per side at the least. Past that, time would grow faster than certainty.
_ROW_BUDGET, _ROWS_PER_SIDE = 1_000_000, 3_000
_ROWS_CONFIRMING = 20_000
_TEST_VERSION = 1
"""Part of the key of remembered p-values: raise it when the verdict test changes."""


class PairTests:
    """Two-sample tests between datasets that have a coreset. `exemplars` index their stacked rows."""

    def __init__(
        self, embeddings: MeanEmbeddings, exemplars: Indices, weights: Array, settings: Settings, cache: Cache
    ) -> None:
        self._embeddings, self._exemplars, self._weights = embeddings, exemplars, weights
        self._settings, self._cache = settings, cache
        self._weight_tests = WeightTests(embeddings.space, embeddings.points(exemplars))
        self.sides = [EligibleRows.of(dataset, settings.test_groups) for dataset in embeddings.datasets]

    def intervals(self) -> Array | None:
        """Return the (datasets, exemplars, 2) ranges of the weights.

        Plain DMMD's weights are not the best for its exemplars, so the method does not fit them.
        """
        if self._settings.algorithm == "dmmd":
            return None
        found = np.full((*self._weights.shape, 2), np.nan)
        for t, sample in enumerate(side.sample() for side in self.sides):
            if sample.units >= LEAST_UNITS:
                found[t] = self._weight_tests.intervals(
                    self._similarity_sample(t, sample), self._weights[t], self._rng()
                )
        return found

    def nearest_exemplars(self) -> tuple[Array, Array]:
        """Return each row's most similar exemplar, and that similarity."""
        pool = self._embeddings.with_pool[len(self.sides) :]
        found = [*self._similarities, *(self._weight_tests.similarities(dataset.rows) for dataset in pool)]
        nearest = np.concatenate([similarities.argmax(axis=1) for similarities in found]).astype(np.int16)
        return nearest, np.concatenate([similarities.max(axis=1) for similarities in found])

    def pairs(self, progress: Progress) -> list[Pair]:
        """Measure every pair's distance, and test those in the plan."""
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

    def test_later_pair(self, a: int, b: int) -> Pair:
        """Test a pair that was picked after seeing the distances, adjusting as for all the pairs there are."""
        family = comb(len(self.sides), 2)
        pair = self._tested(a, b, family)
        return pair if pair.problem else self._concluded(pair, a, b, min(1, family * (pair.p_value or 1)))

    def _measured_only(self, a: int, b: int) -> Pair:
        mmd2, _ = self._distance(a, b, self._matched(a, b))
        return Pair(a=self.sides[a].dataset.name, b=self.sides[b].dataset.name, mmd2=mmd2)

    def _distance(self, a: int, b: int, both: DisjointSamples) -> tuple[float, float]:
        """Return the MMD² between the rows that a test may use, and 1/m + 1/n for their units."""
        plain = both.a.units == self.sides[a].dataset.size and both.b.units == self.sides[b].dataset.size
        if plain or min(both.a.units, both.b.units) < 2:
            distances, sizes = self._distances
            return float(distances[a, b]), 1 / sizes[a] + 1 / sizes[b]
        x, y = (self._capped(side, _ROWS_PER_SIDE * 2) for side in (both.a, both.b))
        return distance(self._embeddings.space, x, y), 1 / x.units + 1 / y.units

    def _tested(self, a: int, b: int, family: int) -> Pair:
        both, level, sides = self._matched(a, b), self._settings.alpha / family, (self.sides[a], self.sides[b])
        mmd2, rarity = self._distance(a, b, both)
        pair = Pair(a=sides[0].dataset.name, b=sides[1].dataset.name, mmd2=mmd2)
        pair = replace(pair, shared_files=both.shared_files, shared_groups=both.shared_groups)
        if not _can_reject(both.a.units, both.b.units, level):
            same = all(len(side.rows) == both.shared_files for side in sides) and sides[0].copies == sides[1].copies
            needed = next(n for n in count(LEAST_UNITS) if _can_reject(n, n, level))
            return replace(
                pair, p_value=1.0, p_adjusted=1.0, needed=needed, problem="same files" if same else "too little data"
            )

        permutations = min(1000 * ceil(5 / level / 1000) - 1, _MOST_PERMUTATIONS)
        samples = [self._capped(side, max(_ROW_BUDGET // (2 * family), _ROWS_PER_SIDE)) for side in (both.a, both.b)]

        def test() -> list[float]:
            outcome = run_test(self._settings.test, samples[0], samples[1], self._settings.seed, permutations)
            return [outcome.p_value, *outcome.rows_used]

        p_value, used_a, used_b = self._cache.remembered(lambda: self._key(samples, permutations), test)
        noise = max(self._noise[a], self._noise[b])
        detectable = least_detectable(noise * sum(1 / side.units for side in samples), level)
        pair = replace(pair, permutations=permutations, noise=float(noise * rarity), detectable=detectable)
        return replace(pair, p_value=p_value, rows_used=(int(used_a), int(used_b)))

    def _concluded(self, pair: Pair, a: int, b: int, adjusted: float) -> Pair:
        if adjusted > self._settings.alpha:
            return replace(pair, p_adjusted=adjusted)
        both, (owners, rows) = (
            self._matched(a, b),
            locate([len(dataset.rows) for dataset in self._embeddings.with_pool], self._exemplars),
        )
        # An exemplar would add to its own weight, and so favour whichever dataset it came from.
        x, y = (
            self._similarity_sample(t, self._capped(side.without(rows[owners == t]), _ROWS_CONFIRMING))
            for t, side in ((a, both.a), (b, both.b))
        )
        sure = self._weight_tests.confirmed(x, y, self._settings.alpha, self._rng()) if x.units and y.units else 0
        # The test and the weights can disagree where a weight is held at zero; confirm only what is shown.
        confirmed = np.flatnonzero(sure * (self._weights[b] - self._weights[a]) > 0).tolist()
        return replace(pair, p_adjusted=adjusted, differs=True, confirmed=confirmed)

    def _matched(self, a: int, b: int) -> DisjointSamples:
        return matched(self.sides[a], self.sides[b], self._settings.seed)

    def _capped(self, sample: Sample, rows: int) -> Sample:
        if len(sample.rows) <= rows:
            return sample
        return sample.shuffled(self._rng()).part(0, max(rows * sample.units // len(sample.rows), 100))

    def _similarity_sample(self, t: int, sample: Sample) -> Sample:
        return replace(sample, array=self._similarities[t])

    def _key(self, samples: Sequence[Sample], permutations: int) -> str:
        digest = hashlib.sha256(f"{self._settings.test} {_TEST_VERSION} {self._settings.seed} {permutations}".encode())
        for sample in samples:
            digest.update(hashlib.sha256(sample.array[sample.rows].tobytes() + sample.unit.tobytes()).digest())
        return digest.hexdigest()

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._settings.seed)

    @cached_property
    def _similarities(self) -> list[Array]:
        return [self._weight_tests.similarities(side.dataset.rows) for side in self.sides]

    @cached_property
    def _noise(self) -> list[float]:
        return [noise_per_unit(self._embeddings.space, side.sample(), self._rng()) for side in self.sides]

    @cached_property
    def _distances(self) -> tuple[Array, Array]:
        rows = [side.dataset.rows for side in self.sides]
        return unbiased_distances(self._embeddings.space, rows, self._embeddings.means, self._rng())


def _can_reject(m: int, n: int, level: float) -> bool:
    """Tell whether there are enough relabellings to reach the level.

    With equal sizes, swapping the samples gives the same statistic.
    """
    return min(m, n) >= LEAST_UNITS and comb(m + n, min(m, n, 20)) * level >= 2 * (1 + (m == n))
