"""A test that the user picks, on one pair of a finished comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.pair_tests import LEAST_UNITS
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import EligibleRows, matched
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Indices, fingerprints, sample
from dmmd_dash.stats.two_sample.base import Learned, MetaKernels, Related, RelatedTask, TwoSampleMethod
from dmmd_dash.stats.two_sample.interface import find_method, run_test
from dmmd_dash.stats.two_sample.permutation import holm
from dmmd_dash.stats.two_sample.samples import Sample
from dmmd_dash.stats.two_sample.witness import most_typical

_TYPICAL = 12
_BARS = 40
_MOST_CLASSES, _TASK_ROWS = 14, 1_000


@dataclass(frozen=True)
class Question:
    a: int
    b: int
    method: str
    tasks: str = ""
    """For a meta-test: "labels" or "datasets", pairs of which are the related tasks."""
    related: tuple[int, ...] = ()
    """The other datasets that the tasks come from. With none, labels are taken from the pair's training rows."""

    @staticmethod
    def of(result: Result, a: int, b: int, method: str, tasks: str, related: Sequence[int]) -> "Question":
        """In one spelling, so that the same test is never run or counted twice."""
        a, b = sorted((a, b))
        if find_method(method).family != "meta":
            return Question(a, b, method)
        others = [t for t in range(len(result.datasets)) if t not in (a, b)]
        chosen = [t for t in others if t in related]
        return Question(a, b, method, tasks, tuple(chosen or (others if tasks == "datasets" else ())))

    @property
    def parameters(self) -> dict[str, str]:
        """As a job's, or as an address holds them."""
        return {
            name: ",".join(map(str, each)) if isinstance(each, tuple) else str(each)
            for name, each in vars(self).items()
        }


@dataclass(frozen=True, kw_only=True)
class PairTest:
    question: Question
    p_value: float
    statistic: float
    effect: float
    rows_used: tuple[int, ...]
    null_counts: list[int]
    null_edges: list[float]
    typical: list[list[int]]
    """Held-out rows of A, and of B."""
    learned: Learned | None = field(default=None, repr=False)
    kernels: MetaKernels | None = field(default=None, repr=False)
    reused: bool = False
    """Whether those kernels came from an earlier test."""


def examine(
    result: Result, atlas: ItemTable, question: Question, earlier: Sequence[PairTest], progress: Progress
) -> PairTest:
    settings, pair = result.settings, [atlas.sources[t] for t in (question.a, question.b)]
    both = matched(
        EligibleRows.of(pair[0], settings.test_groups), EligibleRows.of(pair[1], settings.test_groups), settings.seed
    )
    method = find_method(question.method)
    least = max(LEAST_UNITS, method.least_units)
    for dataset, each in zip(pair, (both.a, both.b), strict=True):
        if each.units < least:
            raise InputError(
                f"This test needs at least {least} distinct {'groups' if settings.test_groups else 'items'} that the "
                f"other dataset lacks, but “{dataset.name}” has {each.units}."
            )
    x, y = _within_reach(both.a, both.b, method, least, settings.seed)
    kept = _kept_kernels(atlas, question, earlier)
    outcome = run_test(question.method, x, y, settings.seed, progress=progress, related=kept or _tasks(atlas, question))
    if found := outcome.learned:
        typical = [
            rows[np.argsort(sign * scores)[:_TYPICAL]]
            for rows, scores, sign in zip(found.held_out, found.witness, (-1, 1), strict=True)
        ]
    else:
        typical = list(most_typical(x, y, _TYPICAL, np.random.default_rng(settings.seed)))
    counts, edges = np.histogram(outcome.null, _BARS)
    return PairTest(
        question=question,
        p_value=outcome.p_value,
        statistic=outcome.statistic,
        effect=outcome.effect,
        rows_used=outcome.rows_used,
        null_counts=counts.tolist(),
        null_edges=edges.tolist(),
        typical=[each.tolist() for each in typical],
        learned=outcome.learned,
        kernels=outcome.kernels,
        reused=kept is not None,
    )


def adjusted(result: Result, tests: Sequence[PairTest], a: int, b: int) -> dict[Question | None, tuple[float, float]]:
    """Every test of a pair with its p-value, plain and allowing for their number. None stands for the verdict."""
    verdict = result.pair(a, b)
    found: dict[Question | None, float] = {None: verdict.p_value} if verdict.p_value and not verdict.problem else {}
    found |= {each.question: each.p_value for each in tests if {each.question.a, each.question.b} == {a, b}}
    return dict(zip(found, zip(found.values(), holm(list(found.values())), strict=True), strict=True))


def _within_reach(x: Sample, y: Sample, method: TwoSampleMethod, least: int, seed: int) -> list[Sample]:
    """Whole units at random, up to as many rows as the method takes and as evenly as can be."""
    if not method.is_outgrown(len(x.rows) + len(y.rows)):
        return [x, y]
    rng, most = np.random.default_rng(seed), method.most_rows or 0
    room, shuffled = most - min(len(x.rows), len(y.rows), most // 2), (each.shuffled(rng) for each in (x, y))
    drawn = [each if len(each.rows) <= room else each.part(0, each.unit[room]) for each in shuffled]
    # Where groups are too large to choose among, the test refuses them all, and names one that would not.
    return drawn if min(each.units for each in drawn) >= least else [x, y]


def _kept_kernels(atlas: ItemTable, question: Question, earlier: Sequence[PairTest]) -> MetaKernels | None:
    """Those that another pair's test learnt from the same other datasets."""
    for test in earlier if question.related else ():
        if test.kernels and replace(test.question, a=question.a, b=question.b) == question:
            own = np.concatenate([fingerprints(atlas.sources[t].rows) for t in (question.a, question.b)])
            return None if np.isin(own, test.kernels.seen).any() else test.kernels
    return None


def _tasks(atlas: ItemTable, question: Question) -> Related:
    def tasks(x: Sample, y: Sample) -> Sequence[RelatedTask]:
        groups: list[Indices] = [atlas.numbers(t) for t in question.related]
        if question.tasks == "labels":
            numbers = np.concatenate(groups or [atlas.starts[question.a] + x.rows, atlas.starts[question.b] + y.rows])
            labels = atlas.labels[numbers]
            common = np.argsort(-np.bincount(labels[labels >= 0], minlength=1), kind="stable")[:_MOST_CLASSES]
            groups = [numbers[labels == each] for each in common]
        rng = np.random.default_rng(0)
        return list(combinations([atlas.vectors(each[sample(len(each), _TASK_ROWS, rng)]) for each in groups], 2))

    return tasks
