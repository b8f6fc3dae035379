"""Claims that datasets differ, where no group of items accounts for it."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.contrasts import Contrast
from dmmd_dash.analysis.findings.finding import Claim
from dmmd_dash.analysis.findings.sentences import spread_of
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import EligibleRows, matched, pooled
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.phrases import listed, plural_of
from dmmd_dash.stats.rows import Indices
from dmmd_dash.stats.two_sample.witness import most_typical

MOST_OVERALL = 3
_EXAMPLES, _MOST_ROWS = 12, 4_000


def overall_claim(result: Result, items: ItemTable, contrast: Contrast, p_adjusted: float) -> Claim:
    """Show a broad difference by the items of the confirmed exemplars, or else by those most typical of each side."""
    datasets = items.datasets[: len(result.datasets)]
    claim = Claim(
        kind="overall",
        members=_of_confirmed_exemplars(result, items, contrast),
        contrast=contrast,
        p_adjusted=p_adjusted,
        topic="A broad difference",
        predicate="are of the kinds that changed most",
    )
    if spread_of(claim, datasets).evidence(contrast):
        return claim
    seed, column = result.settings.seed, result.settings.test_groups
    a, b = (pooled(items.sides(column, side), _MOST_ROWS, seed) for side in (contrast.a, contrast.b))
    return broad_claim(datasets, most_typical_items(a, b, seed), contrast, p_adjusted)


def broad_claim(datasets: Sequence[Dataset], members: Indices, contrast: Contrast, p_adjusted: float) -> Claim:
    """Claim a difference that no count shows. `members` are the items most typical of each side."""
    a, b = (listed([datasets[t].name for t in side]) for side in (contrast.a, contrast.b))
    noun = plural_of(datasets[0].noun)
    return Claim(
        kind="overall",
        members=members,
        contrast=contrast,
        p_adjusted=p_adjusted,
        topic=f"A broad difference between {a} and {b}" if contrast.is_pair else f"A broad difference in {b}",
        statement=f"no one group of {noun} accounts for it. Listed are those most typical of either side.",
    )


def _of_confirmed_exemplars(result: Result, items: ItemTable, contrast: Contrast) -> Indices:
    (a, *more_a), (b, *more_b) = contrast.a, contrast.b
    confirmed: Sequence[int] = [] if more_a or more_b else result.pair(a, b).confirmed
    risen = [i for i in confirmed if result.weights[b, i] > result.weights[a, i]]
    numbers = np.flatnonzero(np.isin(items.nearest[: items.starts[len(result.datasets)]], risen or confirmed))
    return numbers[np.argsort(-items.similarity[numbers], kind="stable")]


def most_typical_items(a: EligibleRows, b: EligibleRows, seed: int) -> Indices:
    both = matched(a, b, seed)
    in_a, in_b = most_typical(both.a, both.b, _EXAMPLES, np.random.default_rng(seed))
    return np.concatenate([b.numbers[in_b], a.numbers[in_a]])
