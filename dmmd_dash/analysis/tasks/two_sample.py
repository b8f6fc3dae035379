"""A test that the user picks, on one pair of a finished comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import matched
from dmmd_dash.analysis.tasks.base import (
    Context,
    DatasetPosition,
    PairParameters,
    Task,
    distinct_pair,
)
from dmmd_dash.analysis.verdicts import LEAST_UNITS
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.learning.kernels import DeepKernel
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.scaler import InputScaler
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
class TwoSampleParameters:
    a: DatasetPosition
    b: DatasetPosition
    method: str
    tasks: Literal["", "labels", "datasets"] = ""
    """For a meta-test: what is paired to make the related tasks."""
    related: tuple[DatasetPosition, ...] = ()
    """The other datasets that the tasks come from. With none, labels are taken from the pair's training rows."""

    def normalised(self, result: Result) -> "TwoSampleParameters":
        """Bring them to one spelling, so that the same test is never run or counted twice."""
        a, b = sorted((self.a, self.b))
        if find_method(self.method).family != "meta":
            return TwoSampleParameters(a, b, self.method)
        others = [t for t in range(len(result.datasets)) if t not in (a, b)]
        chosen = [t for t in others if t in self.related] or (others if self.tasks == "datasets" else [])
        return TwoSampleParameters(a, b, self.method, self.tasks or "labels", tuple(chosen))


@dataclass(frozen=True, kw_only=True)
class PairTest:
    parameters: TwoSampleParameters
    p_value: float
    statistic: float
    effect: float
    rows_used: tuple[int, ...]
    null_counts: list[int]
    null_edges: list[float]
    typical: list[list[int]]
    """The held-out rows that are most typical of A, and of B."""
    learned: Learned | None = field(default=None, repr=False)
    kernels: MetaKernels | None = field(default=None, repr=False)
    reused: bool = False
    """Whether those kernels came from an earlier test."""


@dataclass(frozen=True)
class PValue:
    plain: float
    adjusted: float
    significant: bool


def run_two_sample_test(context: Context[PairTest], parameters: TwoSampleParameters) -> PairTest:
    items, settings = context.items, context.result.settings
    pair = [items.datasets[t] for t in (parameters.a, parameters.b)]
    sides = items.sides(settings.test_groups, (parameters.a, parameters.b))
    both = matched(sides[0], sides[1], settings.seed)
    method = find_method(parameters.method)
    least = max(LEAST_UNITS, method.least_units)
    for dataset, side in zip(pair, (both.a, both.b), strict=True):
        if side.units < least:
            raise InputError(
                f"This test needs at least {least} distinct {'groups' if settings.test_groups else 'items'} that the "
                f"other dataset lacks, but “{dataset.name}” has {side.units}."
            )
    x, y = _subsampled(both.a, both.b, method, least, settings.seed)
    kept = _kept_kernels(items, parameters, context.earlier())
    related = kept or _related_tasks(items, parameters)
    outcome = run_test(parameters.method, x, y, settings.seed, progress=context.progress, related=related)
    if found := outcome.learned:
        typical = [
            rows[np.argsort(sign * scores)[:_TYPICAL]]
            for rows, scores, sign in zip(found.held_out, found.witness, (-1, 1), strict=True)
        ]
    else:
        typical = list(most_typical(x, y, _TYPICAL, np.random.default_rng(settings.seed)))
    counts, edges = np.histogram(outcome.null, _BARS)
    return PairTest(
        parameters=parameters,
        p_value=outcome.p_value,
        statistic=outcome.statistic,
        effect=outcome.effect,
        rows_used=outcome.rows_used,
        null_counts=counts.tolist(),
        null_edges=edges.tolist(),
        typical=[numbers.tolist() for numbers in typical],
        learned=outcome.learned,
        kernels=outcome.kernels,
        reused=kept is not None,
    )


def p_values(result: Result, tests: Sequence[PairTest], a: int, b: int) -> dict[TwoSampleParameters | None, PValue]:
    """Adjust the p-values of all the tests of a pair for their number. None stands for the verdict."""
    verdict, plain = result.pair(a, b), dict[TwoSampleParameters | None, float]()
    if verdict.p_value and not verdict.problem:
        plain[None] = verdict.p_value
    plain |= {test.parameters: test.p_value for test in tests if {test.parameters.a, test.parameters.b} == {a, b}}
    found = {
        test: PValue(p_value, adjusted, adjusted <= result.settings.alpha)
        for (test, p_value), adjusted in zip(plain.items(), holm(list(plain.values())), strict=True)
    }
    # The verdict was planned, and is adjusted for the other pairs instead. Later tests cannot change it.
    return found | ({None: PValue(plain[None], verdict.p_adjusted or 1, verdict.differs)} if None in plain else {})


def _checked(result: Result, parameters: TwoSampleParameters) -> TwoSampleParameters:
    distinct_pair(result, PairParameters(parameters.a, parameters.b))
    return parameters.normalised(result)


def _subsampled(x: Sample, y: Sample, method: TwoSampleMethod, least: int, seed: int) -> list[Sample]:
    """Draw whole units at random, up to as many rows as the method takes and as evenly as can be."""
    if not method.is_outgrown(len(x.rows) + len(y.rows)):
        return [x, y]
    rng, most = np.random.default_rng(seed), method.most_rows or 0
    room, shuffled = most - min(len(x.rows), len(y.rows), most // 2), (side.shuffled(rng) for side in (x, y))
    drawn = [side if len(side.rows) <= room else side.part(0, side.unit[room]) for side in shuffled]
    # Where groups are too large to choose among, the test refuses them all, and names one that would not.
    return drawn if min(side.units for side in drawn) >= least else [x, y]


def _kept_kernels(items: ItemTable, parameters: TwoSampleParameters, earlier: Sequence[PairTest]) -> MetaKernels | None:
    """Find the kernels that another pair's test learnt from the same other datasets."""
    for test in earlier if parameters.related else ():
        if test.kernels and replace(test.parameters, a=parameters.a, b=parameters.b) == parameters:
            own = np.concatenate([fingerprints(items.datasets[t].rows) for t in (parameters.a, parameters.b)])
            return None if np.isin(own, test.kernels.seen).any() else test.kernels
    return None


def _related_tasks(items: ItemTable, parameters: TwoSampleParameters) -> Related:
    def tasks(x: Sample, y: Sample) -> Sequence[RelatedTask]:
        groups: list[Indices] = [items.numbers(t) for t in parameters.related]
        if parameters.tasks == "labels":
            numbers = np.concatenate(
                groups or [items.starts[parameters.a] + x.rows, items.starts[parameters.b] + y.rows]
            )
            labels = items.labels[numbers]
            common = np.argsort(-np.bincount(labels[labels >= 0], minlength=1), kind="stable")[:_MOST_CLASSES]
            groups = [numbers[labels == label] for label in common]
        rng = np.random.default_rng(0)
        return list(combinations([items.vectors(group[sample(len(group), _TASK_ROWS, rng)]) for group in groups], 2))

    return tasks


_KEYS = {
    TwoSampleParameters: "a b method tasks related",
    PairTest: "question=parameters p_value statistic effect rows_used null_counts null_edges typical learned kernels "
    "reused",
    Learned: "curve held_out witness nearest kernel",
    MetaKernels: "method frame kernels curve seen tasks",
    InputScaler: "centre axes",
    DeepKernel: "network settings",
    Network: "parameters activation",
}
TASK = Task(
    name="test",
    parameters=Schema(TwoSampleParameters, _KEYS),
    artifact=Schema(PairTest, _KEYS),
    run=run_two_sample_test,
    is_long=lambda parameters: bool(parameters.tasks),
    normalise=_checked,
)
