"""The test itself. Every statistic is computed on the same relabellings, and the rarest decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array, vstack

from dmmd_dash.stats.near_copies import families_of_rows, one_of_each
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, slices, take
from dmmd_dash.stats.two_sample.base import Outcome, Run, TwoSampleMethod
from dmmd_dash.stats.two_sample.binned import ROWS_PERMUTED, across_scales, grams_of, in_bins
from dmmd_dash.stats.two_sample.permutation import relabellings, standardised, sums, unbiased_mmd2
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.two_sample.scan.views import Read, View, of_vectors
from dmmd_dash.stats.two_sample.scan.windows import NEIGHBOURS, Tail, neighbourhoods, normalised, random_walk, tails

MOST_ROWS = 20_000
_MMD_SHARE = 0.58
"""Of the level. The views share the rest."""
_LINEAR_PENALTY = 0.5
_RELABELLINGS_AT_ONCE = 128
_FIRST_LOOKS = ((127, 0.1), (999, 0.01))
"""Numbers of relabellings, each with the p-value above which many more would not reject."""
LEAST_MOVED = 400
_TIE = 1e-4
_DENSE_FROM = 0.05
"""The share of nonzero weights from which a dense product is the faster."""


@dataclass(frozen=True)
class Scanned:
    """One view of the scanned rows. Its windows are the neighbourhoods, and then the `tails`."""

    view: View
    place: Read | None
    points: Array | None
    walk: csr_array | None
    windows: csr_array
    tails: list[Tail]

    @property
    def prior(self) -> Array:
        """Each window's weight in the statistic. Neighbourhoods together weigh as much as tails."""
        counts = [count for count in (self.windows.shape[0] - len(self.tails), len(self.tails)) if count]
        return np.repeat([1 / count / len(counts) for count in counts], counts)


@dataclass(frozen=True)
class Scan:
    """A finished test, with what is needed to say which rows made it reject."""

    outcome: Outcome
    numbers: Indices
    """Of the items that were scanned."""
    in_y: Array
    unit: Indices
    views: list[Scanned]
    statistics: Array
    """(1 + views, 1 + permutations): MMD's and each view's, for the real labels first."""

    def p_value(self, view: int, statistic: float) -> float:
        """Return the p-value of the whole test, had this view alone given this statistic."""
        rarity = (1 + np.sum(self.statistics[1 + view, 1:] >= statistic - _TIE)) / self.statistics.shape[1]
        rarest = -self.outcome.null
        return float((1 + np.sum(rarest <= rarity / _shares(len(self.views))[1 + view])) / (1 + len(rarest)))

    def least_group(self, level: float) -> tuple[int, int]:
        """Estimate the rows of x, or of y, from which a distinct group is found at this level; 0 if none would do."""
        # A mean of likelihood ratios exceeds t with a chance that falls as 1/t, which reaches past few relabellings.
        needed = np.quantile(self.statistics[1, 1:], 0.95) + np.log(0.05 / (level * _shares(len(self.views))[1]))
        found = []
        for side, tested in zip((~self.in_y, self.in_y), self.outcome.rows_used, strict=True):
            share, sizes = np.clip(side.mean(), 1e-6, 1 - 1e-6), np.arange(1, side.sum() + 1)
            # A group's own windows hold it, and enough others to fill them.
            window = np.maximum(sizes, min(1.25 * NEIGHBOURS, len(side) / 3))
            ratios = np.minimum(window, 2 * NEIGHBOURS) * _divergence(share + (1 - share) * sizes / window, share)
            enough = sizes[ratios + np.log(sizes / len(side)) >= needed + 1]
            found.append(int(np.ceil(enough[0] * tested / side.sum())) if enough.size else 0)
        return found[0], found[1]


def scan(
    run: Run,
    views: Sequence[View],
    numbers: Indices | None = None,
    most_rows: int = MOST_ROWS,
    *,
    hasty: bool = False,
    least_units: int = LEAST_MOVED,
    enough: float | None = None,
) -> Scan:
    """Run the combined test. `numbers` are those that the views know the rows of x's array by, and then y's.

    If `hasty`, it stops after a few relabellings where these show that it will not reject. That only lowers the
    chance of a false alarm. If MMD alone shows the p-value to be at most `enough`, that bound is returned, and no view.
    """
    # The more relabellings there are, the fewer units each may move.
    units = int(np.clip(ROWS_PERMUTED * 999 // run.permutations, least_units, ROWS_PERMUTED))
    binned = len(run.x.rows) + len(run.y.rows) > units
    samples = in_bins(run.x, run.y, run.rng, max(units * 2 // 5, least_units), units) if binned else [run.x, run.y]
    pool, grams = grams_of(samples, run, binned=binned)
    # In random order, so that ties between neighbours cannot favour a sample.
    chosen = run.rng.permutation(len(pool))[:most_rows]
    scanned, unit = pool.stacked[chosen] if numbers is None else numbers[pool.stacked[chosen]], pool.unit[chosen]
    # Views that may be skipped draw apart, so that the relabellings are the same with and without them.
    content, later_rng = _look(views[0], scanned, run.rng), run.rng if enough is None else run.rng.spawn(1)[0]

    @cache
    def looked_at() -> list[Scanned]:
        return [content, *(found for view in views[1:] if (found := _look(view, scanned, later_rng)).windows.shape[0])]

    def tested(permutations: int, enough: float) -> Scan:
        in_x = relabellings(pool.sample_of_unit == 0, permutations, run.rng)
        mmd2 = unbiased_mmd2(sums(grams, in_x, run.progress), pool.unit_sizes, in_x)
        broad = np.max([across_scales(mmd2), *_mean_shifts(content, unit, in_x)], axis=0)
        # The shares add up to 1, so no view could raise the p-value above this.
        if (bound := (alone := Outcome.of(broad, mmd2[0, 0], pool)).p_value / _MMD_SHARE) <= enough:
            return Scan(replace(alone, p_value=bound), scanned, ~in_x[unit, 0], unit, [], broad[None])
        statistics = np.array([broad, *(_statistics(view, unit, in_x) for view in looked_at())])
        rarities = np.array([np.searchsorted(np.sort(-row), -row, "right") for row in statistics]) / (1 + permutations)
        outcome = Outcome.of(-(rarities / _shares(len(looked_at()))[:, None]).min(axis=0), mmd2[0, 0], pool)
        return Scan(outcome, scanned, ~in_x[unit, 0], unit, looked_at(), statistics)

    if enough is None:
        looked_at()
    for permutations, hopeless in _FIRST_LOOKS if hasty else ():
        if 7 * permutations < run.permutations and (first := tested(permutations, hopeless)).outcome.p_value > hopeless:
            return first
    return tested(run.permutations, enough or 0)


class Ratios:
    """Each window's log-likelihood ratio for holding another mix of the two samples than all the rows do."""

    def __init__(self, windows: csr_array, unit: Indices, units: int) -> None:
        self._weights = normalised(windows @ _by_unit(unit, units))
        self._whole = np.bincount(unit, minlength=units) / len(unit)
        # Rows of a unit move together, so a window is as large as the units in it.
        spread = self._weights.power(2).sum(axis=1) - 2 * self._weights @ self._whole + self._whole @ self._whole
        self._sizes = np.where(spread > 1e-9, 1 / np.maximum(spread, 1e-9), 0).astype(np.float32)
        if self._weights.nnz > _DENSE_FROM * np.prod(self._weights.shape):
            self._weights = self._weights.toarray()

    def __call__(self, labels: Array) -> tuple[Array, Array]:
        """Return the (windows, R) ratios for (units, R) labels, and whether the labelled units are in excess."""
        labels = labels.astype(np.float32)
        shares, usual = self._weights @ labels, (self._whole @ labels).astype(np.float32)
        return self._sizes[:, None] * _divergence(shares, np.clip(usual, 1e-6, 1 - 1e-6)), shares > usual


def log_mean(ratios: Array, prior: Array) -> Array:
    """Return the log of the windows' mean likelihood ratio, to which many near misses add, unlike to the largest."""
    top = ratios.max(axis=0)
    return top + np.log(prior.astype(np.float32) @ np.exp(np.maximum(ratios - top, -60)))


def _divergence(share: Array, usual: Array | float) -> Array:
    share = np.clip(share, 1e-6, 1 - 1e-6)
    return share * np.log(share / usual) + (1 - share) * np.log((1 - share) / (1 - usual))


def _shares(views: int) -> Array:
    return np.array([_MMD_SHARE, *[(1 - _MMD_SHARE) / max(views, 1)] * views])


def _look(view: View, numbers: Indices, rng: np.random.Generator) -> Scanned:
    place = points = walk = None
    windows, described = [], list[Tail]()
    if view.features:
        place = view.fit(numbers, rng)
        walk = random_walk(points := place(numbers))
        # Equal rows have no neighbourhoods but the whole.
        is_varied = np.ptp(points, axis=0).any()
        windows.append(neighbourhoods(walk, rng) if is_varied else csr_array(np.ones((1, len(points)), np.float32)))
    if view.measures:
        columns = [measure.read(numbers) for measure in view.measures]
        by_value, described = tails(columns, [measure.categories is not None for measure in view.measures])
        windows.append(by_value)
    return Scanned(view, place, points, walk, vstack(windows, "csr"), described)


def _mean_shifts(view: Scanned, unit: Indices, labels: Array) -> Array:
    """Return the MMD² of two linear kernels: on a view's points, and on their neighbourhoods' means.

    They see shallow shifts in directions of little variance, and in the shares of clusters, before a Gaussian does.
    """
    assert view.points is not None and view.walk is not None
    both = (points - points.mean(axis=0) for points in (view.points, view.walk @ (view.walk @ view.points)))
    totals = np.hstack([_by_unit(unit, len(labels)).T @ points for points in both]).T.astype(float)
    gaps = (totals @ labels[:, part] for part in slices(labels.shape[1], 4 * _RELABELLINGS_AT_ONCE))
    lengths = np.hstack([(gap**2).reshape(2, -1, gap.shape[1]).sum(axis=1) for gap in gaps])
    lengths /= lengths.max(axis=1, keepdims=True) + 1e-20
    return standardised(np.where(np.abs(lengths - lengths[:, :1]) <= _TIE, lengths[:, :1], lengths)) - _LINEAR_PENALTY


def _by_unit(unit: Indices, units: int) -> csr_array:
    """Return the (rows, units) matrix that sums rows by their unit."""
    return csr_array((np.ones(len(unit), np.float32), unit, np.arange(len(unit) + 1)), shape=(len(unit), units))


def _statistics(view: Scanned, unit: Indices, labels: Array) -> Array:
    ratios, prior = Ratios(view.windows, unit, len(labels)), view.prior
    parts = slices(labels.shape[1], _RELABELLINGS_AT_ONCE)
    found = np.concatenate(list(in_parallel(lambda part: log_mean(ratios(labels[:, part])[0], prior), parts)))
    return np.where(np.abs(found - found[0]) <= _TIE, found[0], found)


def _scan_vectors(run: Run) -> Outcome:
    arrays = [run.x.array, run.y.array]
    if all(side.units == len(side.rows) == len(side.array) for side in (run.x, run.y)):
        kept = one_of_each(families_of_rows(arrays, run.rng), run.rng)
        x, y = np.split(kept, [np.searchsorted(kept, len(arrays[0]))])
        if min(len(x), len(y)) >= 2:
            run = replace(run, x=Sample.of(arrays[0], rows=x), y=Sample.of(arrays[1], rows=y - len(arrays[0])))
    return scan(run, [View("content", [of_vectors(lambda numbers: take(arrays, numbers))])]).outcome


METHODS = {"scan": TwoSampleMethod("Combined test", "MMD, and a scan for small groups", _scan_vectors)}
