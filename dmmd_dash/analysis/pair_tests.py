"""Which pairs of datasets differ, by how much, and in which exemplars."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, count
from math import comb

import numpy as np

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import Contrast, Plan
from dmmd_dash.analysis.mean_embeddings import MeanEmbeddings
from dmmd_dash.analysis.result import Pair
from dmmd_dash.analysis.sampling import DisjointSamples, matched
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.verdicts import LEAST_UNITS, ROWS_PER_SIDE, ContrastTest, can_reject, capped
from dmmd_dash.progress import Progress
from dmmd_dash.stats.kernels.means import unbiased_distances
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, locate
from dmmd_dash.stats.two_sample.noise import distance, least_detectable, noise_per_unit
from dmmd_dash.stats.two_sample.permutation import holm
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.weight_tests import WeightTests

_ROWS_CONFIRMING = 20_000


class PairTests:
    """Two-sample tests between datasets that have a coreset. `exemplars` index their stacked rows."""

    def __init__(
        self, embeddings: MeanEmbeddings, exemplars: Indices, weights: Array, survey: Survey, cache: Cache
    ) -> None:
        self._embeddings, self._exemplars, self._weights = embeddings, exemplars, weights
        self._survey, self._settings, self._cache = survey, survey.settings, cache
        self._weight_tests = WeightTests(embeddings.space, embeddings.points(exemplars))
        self._sides, self._names = survey.sides, [dataset.name for dataset in survey.datasets]
        self._similarities = [self._weight_tests.similarities(side.vectors) for side in self._sides]

    def intervals(self) -> Array | None:
        """Return the (datasets, exemplars, 2) ranges of the weights.

        Plain DMMD's weights are not the best for its exemplars, so the method does not fit them.
        """
        if self._settings.algorithm == "dmmd":
            return None

        def of_dataset(t: int) -> Array:
            if (sample := self._sides[t].sample()).units < LEAST_UNITS:
                return np.full((len(self._exemplars), 2), np.nan)
            return self._weight_tests.intervals(self._similarity_sample(t, sample), self._weights[t], self._rng())

        return np.array(list(in_parallel(of_dataset, range(len(self._sides)))))

    def nearest_exemplars(self) -> tuple[Array, Array]:
        """Return each row's most similar exemplar, and that similarity."""
        pool = self._embeddings.with_pool[len(self._sides) :]
        found = [*self._similarities, *(self._weight_tests.similarities(dataset.rows) for dataset in pool)]
        nearest = np.concatenate([similarities.argmax(axis=1) for similarities in found]).astype(np.int16)
        return nearest, np.concatenate([similarities.max(axis=1) for similarities in found])

    def pairs(self, plan: Plan, earlier: Sequence[Pair], progress: Progress) -> tuple[list[Pair], list[ContrastTest]]:
        """Measure every pair, and test those in the plan, unless that was done `earlier`. Also returns the tests."""
        alpha, found = self._settings.alpha * plan.pairs_share, {}
        known = {(pair.a, pair.b): pair for pair in earlier}

        def tested(test: ContrastTest) -> Pair:
            pair = known.get((self._names[test.contrast.a[0]], self._names[test.contrast.b[0]]))
            if pair is None or test.needs_more_than(pair):
                return self._tested(test)
            return replace(pair, p_adjusted=None, differs=False, confirmed=[], mmd2_before=None, within=None)

        tests = {
            (*contrast.a, *contrast.b): ContrastTest(self._survey, contrast, alpha, len(plan.pairs), self._cache)
            for contrast in plan.pairs
        }
        progress("Testing the differences", 0, len(tests))
        # Parts of a test use one core only, so two run side by side.
        for key, pair in zip(tests, in_parallel(tested, tests.values(), most_threads=2), strict=True):
            found[key] = pair
            progress("Testing the differences", len(found), len(tests))
        judged = [key for key, pair in found.items() if pair.problem is None]
        adjusted = dict(zip(judged, holm([found[key].p_value or 1 for key in judged]), strict=True))

        def concluded(key: tuple[int, ...]) -> Pair:
            return self._concluded(found[key], tests[key], min(1, adjusted[key] / plan.pairs_share))

        found |= dict(zip(judged, in_parallel(concluded, judged, most_threads=2), strict=True))
        every = combinations(range(len(self._sides)), 2)
        return [found.get(key) or self._measured_only(*key) for key in every], list(tests.values())

    def test_later_pair(self, a: int, b: int) -> Pair:
        """Test a pair that was picked after seeing the distances, adjusting as for all the pairs there are."""
        family = comb(len(self._sides), 2)
        test = ContrastTest(self._survey, Contrast((a,), (b,)), self._settings.alpha, family, self._cache)
        pair = self._tested(test)
        return pair if pair.problem else self._concluded(pair, test, min(1, family * (pair.p_value or 1)))

    def _measured_only(self, a: int, b: int) -> Pair:
        mmd2, _ = self._distance(a, b, self._matched(a, b))
        return Pair(a=self._names[a], b=self._names[b], mmd2=mmd2)

    def _distance(self, a: int, b: int, both: DisjointSamples) -> tuple[float, float]:
        """Return the MMD² between the rows that a test may use, and 1/m + 1/n for their units."""
        plain = all(self._sides[t].is_much_like(sample) for t, sample in ((a, both.a), (b, both.b)))
        if plain or min(both.a.units, both.b.units) < 2:
            distances, sizes = self._distances
            return float(distances[a, b]), 1 / sizes[a] + 1 / sizes[b]
        x, y = (capped(side, ROWS_PER_SIDE * 2, self._settings.seed) for side in (both.a, both.b))
        return distance(self._embeddings.space, x, y), 1 / x.units + 1 / y.units

    def _tested(self, test: ContrastTest) -> Pair:
        (a,), (b,), both = test.contrast.a, test.contrast.b, test.both
        mmd2, rarity, noise = test.remembered(
            lambda: f"distance {a} {b} {self._embeddings.key}",
            lambda: [*self._distance(a, b, both), max(self._noise[a], self._noise[b])],
        )
        pair = Pair(a=self._names[a], b=self._names[b], mmd2=mmd2)
        pair = replace(pair, shared_files=both.shared_files, shared_groups=both.shared_groups)
        if not test.can_reject:
            sides = self._sides[a], self._sides[b]
            same = all(len(side.rows) == both.shared_files for side in sides) and sides[0].copies == sides[1].copies
            test.release()
            needed = next(n for n in count(LEAST_UNITS) if can_reject(n, n, test.level))
            return replace(
                pair, p_value=1.0, p_adjusted=1.0, needed=needed, problem="same files" if same else "too little data"
            )
        detectable = least_detectable(noise * sum(1 / side.units for side in test.samples), test.level)
        return replace(pair, noise=float(noise * rarity), detectable=detectable, **vars(test.run()))

    def _concluded(self, pair: Pair, test: ContrastTest, adjusted: float) -> Pair:
        if adjusted > self._settings.alpha:
            return replace(pair, p_adjusted=adjusted)
        (a,), (b,) = test.contrast.a, test.contrast.b
        sure = test.remembered(
            lambda: f"confirmed {a} {b} {self._embeddings.key} {self._exemplars.tolist()} {self._settings.alpha}",
            lambda: self._sure_signs(a, b),
        )
        test.release()
        # The test and the weights can disagree where a weight is held at zero; confirm only what is shown.
        confirmed = np.flatnonzero(np.array(sure) * (self._weights[b] - self._weights[a]) > 0).tolist()
        return replace(pair, p_adjusted=adjusted, differs=True, confirmed=confirmed)

    def _sure_signs(self, a: int, b: int) -> list[float]:
        both, (owners, rows) = (
            self._matched(a, b),
            locate([len(dataset.rows) for dataset in self._embeddings.with_pool], self._exemplars),
        )
        # An exemplar would add to its own weight, and so favour whichever dataset it came from.
        x, y = (
            self._similarity_sample(t, capped(side.without(rows[owners == t]), _ROWS_CONFIRMING, self._settings.seed))
            for t, side in ((a, both.a), (b, both.b))
        )
        if not (x.units and y.units):
            return [0] * len(self._exemplars)
        return list(map(float, self._weight_tests.confirmed(x, y, self._settings.alpha, self._rng())))

    def _matched(self, a: int, b: int) -> DisjointSamples:
        return matched(self._sides[a], self._sides[b], self._settings.seed)

    def _similarity_sample(self, t: int, sample: Sample) -> Sample:
        return replace(sample, array=self._similarities[t])

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._settings.seed)

    @cached_property
    def _noise(self) -> list[float]:
        return [noise_per_unit(self._embeddings.space, side.sample(), self._rng()) for side in self._sides]

    @cached_property
    def _distances(self) -> tuple[Array, Array]:
        rows = [side.vectors for side in self._sides]
        return unbiased_distances(self._embeddings.space, rows, self._embeddings.means, self._rng())
