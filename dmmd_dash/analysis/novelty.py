"""How unlike the reference dataset each item is."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.stats.neighbours import distance_to
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import Array, Indices, sample, slices
from dmmd_dash.stats.two_sample.scan.views import View, of_vectors

_MOST_KNOWN, _WORK = 3_000, 10**9
"""Items of the reference that others are held against: fewer where there are very many others."""
_IN_A_NEW_GROUP = 3
_MAD_TO_DEVIATION = 1.4826


def scored_novelty(result: Result, items: ItemTable, views: Sequence[View]) -> Array:
    """Score each item by its distance to the reference, and raise it if it is in a group that the reference lacks.

    Without that, one look-alike in the reference would make a whole new group seem usual.
    """
    count, family = items.starts[len(result.datasets)], items.family if items.near_copies is None else items.near_copies
    scores = _distances(views, items.numbers(result.reference), count, family, result.settings.seed)
    raised = np.zeros_like(scores)
    for finding, members in zip(result.findings, items.members, strict=True):
        if finding.is_drift and finding.kind != "overall":
            shares = np.array([finding.counts[name] / max(finding.out_of[name], 1) for name in result.names])
            lack = np.maximum(1 - shares[result.reference] / np.maximum(shares, 1e-12), 0)
            raised[members] = np.maximum(raised[members], _IN_A_NEW_GROUP * lack[items.owners(members)])
    return scores + raised


def novelty_of(result: Result, items: ItemTable) -> Array:
    """Return the stored novelty; or of a comparison that was stored without, that of its vectors."""
    if items.novelty is not None:
        return items.novelty
    view = View("content", [of_vectors(items.vectors, embedding=not result.method.features)])
    return scored_novelty(result, items, [view])


def _distances(views: Sequence[View], reference: Indices, count: int, family: Indices | None, seed: int) -> Array:
    """Score the first `count` items by their distance to the reference's nearest, in the view where that is largest.

    The unit is the spread of the reference's own distances, and 0 is their median.
    """
    rng, numbers = np.random.default_rng(seed), np.arange(count)
    known = rng.permutation(reference)[: int(np.clip(_WORK // count, 500, _MOST_KNOWN))]
    family, is_reference = numbers if family is None else family, np.isin(numbers, reference)
    if len(np.unique(family[known])) < 3:
        return np.zeros(count, np.float32)

    def scores(view: View) -> Array:
        place = view.fit(sample(count, 3 * _MOST_KNOWN, rng), rng)
        points = place(known)

        def distances(part: slice) -> Array:
            # An item of the reference is not its own neighbour, but a copy of it elsewhere is nothing new.
            itself = (family[part, None] == family[known]) & is_reference[part, None]
            return distance_to(place(numbers[part]), points, itself)

        found = np.concatenate(list(in_parallel(distances, slices(count, 512))))
        usual = np.median(found[reference])
        spread = _MAD_TO_DEVIATION * np.median(np.abs(found[reference] - usual))
        return (found - usual) / (max(spread, 0.05 * usual) or found.mean() or 1)

    return np.max([scores(view) for view in views if view.features], axis=0).clip(-1e3, 1e3).astype(np.float32)
