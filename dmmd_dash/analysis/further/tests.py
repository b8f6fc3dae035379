"""A test that the user picks, on one pair of a finished comparison."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.sampling import Testable, matched
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.verdicts import LEAST_UNITS
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.items import Dataset
from dmmd_dash.progress import Progress
from dmmd_dash.stats.two_sample.interface import run_test
from dmmd_dash.stats.two_sample.witness import most_typical

_TYPICAL = 12
_BARS = 40


@dataclass(frozen=True, kw_only=True)
class PairTest:
    a: str
    b: str
    method: str
    p_value: float
    statistic: float
    effect: float
    rows_used: tuple[int, ...]
    null_counts: list[int]
    null_edges: list[float]
    typical_of_a: list[int]
    typical_of_b: list[int]
    """Rows, like the above."""


def examine(a: Dataset, b: Dataset, method: str, settings: Settings, progress: Progress) -> PairTest:
    both = matched(Testable.of(a, settings.test_groups), Testable.of(b, settings.test_groups), settings.seed)
    for dataset, sample in ((a, both.a), (b, both.b)):
        if sample.units < LEAST_UNITS:
            noun = "groups" if settings.test_groups else "items"
            raise InputError(
                f"A test needs at least {LEAST_UNITS} distinct {noun} that the other dataset lacks, "
                f"but “{dataset.name}” has {sample.units}."
            )
    outcome = run_test(method, both.a, both.b, settings.seed, progress=progress)
    counts, edges = np.histogram(outcome.null, _BARS)
    rows_a, rows_b = most_typical(both.a, both.b, _TYPICAL, np.random.default_rng(settings.seed))
    return PairTest(
        a=a.name,
        b=b.name,
        method=method,
        p_value=outcome.p_value,
        statistic=outcome.statistic,
        effect=outcome.effect,
        rows_used=outcome.rows_used,
        null_counts=counts.tolist(),
        null_edges=edges.tolist(),
        typical_of_a=rows_a.tolist(),
        typical_of_b=rows_b.tolist(),
    )
