"""Where a model will fail, and what to label next. An exemplar's *slice* is the items that are nearest to it."""

import heapq
from dataclasses import dataclass

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.stats.rows import Array, Indices

LEAST_SUPPORT = 5
_NOVEL = 3


@dataclass(frozen=True)
class ErrorSlice:
    exemplar: int
    share: float
    """Of B's items."""
    scored: int
    wrong: int
    judged_on: int | None
    """B where it has enough labels here, and otherwise A; None if neither has."""

    @property
    def error(self) -> float:
        return self.wrong / max(self.scored, 1)

    @property
    def cost(self) -> float:
        """The share of all of B that is expected to be got wrong here."""
        return self.share * self.error


def error_slices(items: ItemTable, model: Predictions, a: int, b: int) -> list[ErrorSlice]:
    """List the slices that hold any of B, costliest first; then the unknown ones, largest first."""
    sizes = _per_slice(items, b)
    tallies = {t: (_per_slice(items, t, model.scored), _per_slice(items, t, model.wrong)) for t in (b, a)}
    found = []
    for i in np.flatnonzero(sizes).tolist():
        t = next((t for t, (scored, _) in tallies.items() if scored[i] >= LEAST_SUPPORT), None)
        scored, wrong = (0, 0) if t is None else (int(tally[i]) for tally in tallies[t])
        found.append(ErrorSlice(i, float(sizes[i] / sizes.sum()), scored, wrong, t))
    return sorted(found, key=lambda errors: (errors.judged_on is None, -errors.cost, -errors.share))


def has_label(items: ItemTable, model: Predictions | None) -> Array:
    return (items.labels if model is None else model.truth) >= 0


def label_next(items: ItemTable, novelty: Array, model: Predictions | None, a: int, b: int, count: int) -> Indices:
    """Rank B's unlabelled items by how useful a label would be; if all have one, rank all, errors first.

    Items of high `novelty` come first, since no label so far says anything of them, but they get only two places in
    three. Each other goes to the slice where one more label most lowers the variance of B's estimated error rate: one
    that is large in B, has few labels, and where the model errs. Within a slice, the model's least sure come first.
    """
    labelled = has_label(items, model)
    in_b = items.numbers(b)
    if labelled[in_b].all():
        labelled[in_b] = False
    open_ = np.random.default_rng(0).permutation(in_b[~labelled[in_b]])
    if items.family is not None:
        open_ = open_[~np.isin(items.family[open_], items.family[labelled[: len(items.family)]])]
        open_ = open_[np.sort(np.unique(items.family[open_], return_index=True)[1])]
    wrong = model.wrong if model else np.zeros_like(labelled)
    if model is not None:
        open_ = open_[np.lexsort([model.probabilities[open_, 0], ~wrong[open_]])]

    def in_both(chosen: Array) -> Array:
        return sum((_per_slice(items, t, chosen) for t in {a, b}), np.zeros(()))

    support = in_both(labelled)
    error = (in_both(wrong) + 1) / (in_both(model.scored if model else wrong) + 2)
    error = np.minimum(error, 0.5)  # A slice that is nearly always wrong needs labels no less.
    stakes = _per_slice(items, b) ** 2 * error * (1 - error)
    queues = [
        [
            (not wrong[number], -stakes[i] / ((n + 1) * (n + 2)), number)
            for n, number in enumerate(own[:count].tolist(), int(support[i]))
        ]
        for i in range(len(stakes))
        if len(own := open_[items.nearest[open_] == i])
    ]
    useful = [number for *_, number in heapq.merge(*queues)]
    novel = open_[np.argsort(-novelty[open_], kind="stable")][: count - count // 3]
    ranked = np.array([*dict.fromkeys([*novel[novelty[novel] >= _NOVEL].tolist(), *useful])], np.intp)
    return ranked[np.argsort(~wrong[ranked], kind="stable")][:count]


def _per_slice(items: ItemTable, dataset: int, chosen: Array | None = None) -> Array:
    nearest = items.nearest[items.span(dataset)]
    counted = nearest if chosen is None else nearest[chosen[items.span(dataset)]]
    return np.bincount(counted, minlength=int(items.nearest.max()) + 1)
