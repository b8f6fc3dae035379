"""Whether two datasets differ within a class: items are permuted among those with the same label, or value."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.analysis.findings.columns import Attribute
from dmmd_dash.analysis.findings.finding import Among
from dmmd_dash.analysis.findings.groups import Rejection
from dmmd_dash.analysis.result import Within
from dmmd_dash.analysis.sampling import DisjointSamples, matched
from dmmd_dash.analysis.survey import Survey
from dmmd_dash.analysis.verdicts import LEAST_UNITS, ContrastTest, capped
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Indices
from dmmd_dash.stats.two_sample.samples import Sample

_TESTS, _TESTS_IF_ASKED, _LEAST_PER_PAIR = 300, 2_000, 5
"""In all pairs together. The largest classes come first."""
_ROWS, _LEAST_ROWS, _MOST_ROWS = 60_000, 500, 5_000
"""In all the classes together, and then a side in one."""
_SCREENING, _PROMISING = 199, 0.03
_CONFIRMED_PER_PAIR, _CONFIRMED = 6, 16
_GENERAL, _TOGETHER = 0.8, 0.2


@dataclass(frozen=True)
class Classes:
    """The tests within the classes of one pair."""

    contrast: Contrast
    p_values: dict[int, float]
    """By code, from few permutations."""
    combined: float
    """The p-value of all those together."""
    untested: int
    """The items that are in no tested class."""
    p_adjusted: float = 1
    confirmed: list[Rejection] = field(default_factory=list)

    @property
    def promising(self) -> list[int]:
        return sorted((code for code, p in self.p_values.items() if p <= _PROMISING), key=self.p_values.__getitem__)

    @property
    def is_general(self) -> bool:
        """Whether so many of the classes differ that to name one would mislead."""
        return len(self.promising) >= max(2, _GENERAL * len(self.p_values))

    def summary(self, column: str, alpha: float) -> Within:
        differs = self.p_adjusted <= alpha
        return Within(column, len(self.p_values), self.untested, self.p_adjusted, differs, differs and self.is_general)


class _ClassTest(ContrastTest):
    """The verdict test, on some of a pair's rows."""

    def __init__(
        self, survey: Survey, contrast: Contrast, level: float, cache: Cache, rows: tuple[DisjointSamples, Indices]
    ) -> None:
        super().__init__(survey, contrast, level, 1, cache)
        self._rows = rows

    @cached_property
    def _matched(self) -> tuple[DisjointSamples, Indices]:
        return self._rows


def within_classes(
    survey: Survey, classes: Attribute, pairs: Sequence[Contrast], share: float, cache: Cache, progress: Progress
) -> list[Classes]:
    """Screen every class of every pair, and test the promising ones in full. Together they use this share of α.

    Most of it goes to single classes, and the rest to each pair's classes taken together.
    """
    most = (_TESTS_IF_ASKED if survey.settings.within else _TESTS) // max(len(pairs), 1)
    if not survey.settings.within and most < min(_LEAST_PER_PAIR, len(classes.values)):
        return []
    rows = {pair: _by_class(survey, classes, pair, most, len(pairs)) for pair in pairs}
    tasks, screened = (
        [(pair, code) for pair in pairs for code in rows[pair]],
        {pair: dict[int, float]() for pair in pairs},
    )

    def screen(task: tuple[Contrast, int]) -> float:
        test = _ClassTest(survey, task[0], _PROMISING, cache, rows[task[0]][task[1]])
        test.permutations = _SCREENING
        return test.run().p_value

    for done, p_value in enumerate(in_parallel(screen, tasks, most_threads=2)):
        screened[tasks[done][0]][tasks[done][1]] = p_value
        progress("Testing within classes", done, len(tasks))

    alpha, factor, left, outcomes = survey.settings.alpha, len(tasks) / share / (1 - _TOGETHER), _CONFIRMED, []
    for pair, p_values in screened.items():
        untested = np.isin(survey.owners, pair.datasets) & ~np.isin(classes.codes, list(p_values))
        outcome = Classes(pair, p_values, _combined(survey, list(p_values.values())), int(untested.sum()))
        least, confirmed = outcome.combined * len(pairs) / share / _TOGETHER, []
        wanted = outcome.promising[: int(least > alpha) if outcome.is_general else _CONFIRMED_PER_PAIR]
        for code in wanted[:left]:
            progress("Testing within classes", len(tasks), len(tasks))
            test, left = _ClassTest(survey, pair, alpha / factor, cache, rows[pair][code]), left - 1
            if test.can_reject and (p_adjusted := factor * test.run().p_value) <= alpha:
                among = Among(classes.name, classes.values[code], np.flatnonzero(classes.codes == code))
                confirmed.append(Rejection(test, p_adjusted, among))
        least = min([1, least, *(rejection.p_adjusted for rejection in confirmed)])
        outcomes.append(replace(outcome, p_adjusted=least, confirmed=[] if outcome.is_general else confirmed))
    return outcomes


def _by_class(
    survey: Survey, classes: Attribute, pair: Contrast, most: int, pairs: int
) -> dict[int, tuple[DisjointSamples, Indices]]:
    """Split a pair's rows by class, for the largest classes that have enough on both sides."""
    sides, seed = [survey.sides[t] for t in pair.datasets], survey.settings.seed
    both, numbers = matched(sides[0], sides[1], seed), np.concatenate([side.numbers for side in sides])
    samples = both.a, both.b
    codes = [classes.codes[side.numbers[own.rows]] for side, own in zip(sides, samples, strict=True)]
    sizes = np.minimum(*(np.bincount(own + 1, minlength=len(classes.values) + 1)[1:] for own in codes))
    largest = np.argsort(-sizes, kind="stable")[: min(most, np.sum(sizes >= LEAST_UNITS))].tolist()
    rows = int(np.clip(_ROWS // (2 * pairs * max(len(largest), 1)), _LEAST_ROWS, _MOST_ROWS))

    def part(own: Sample, inside: Indices) -> Sample:
        return capped(
            Sample(own.array, own.rows[inside], np.unique(own.unit[inside], return_inverse=True)[1]), rows, seed
        )

    split = {code: [part(own, of == code) for own, of in zip(samples, codes, strict=True)] for code in largest}
    return {
        code: (replace(both, a=a, b=b), numbers)
        for code, (a, b) in split.items()
        if min(a.units, b.units) >= LEAST_UNITS
    }


def _combined(survey: Survey, p_values: Sequence[float]) -> float:
    """Join p-values by Fisher's method; or where groups span classes, by a rule that allows any dependence.

    That is e times their geometric mean (Vovk and Wang, 2020).
    """
    if not p_values:
        return 1
    logs = np.log(p_values)
    if survey.sides[0].groups is not None:
        return float(min(1, np.exp(1 + logs.mean())))
    return float(chdtrc(2 * len(logs), -2 * logs.sum()))
