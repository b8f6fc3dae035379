"""Keeping training honest: related items stay together, and what is to be predicted stays out of the inputs."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import groups_of
from dmmd_dash.analysis.vectors.features import entries_of
from dmmd_dash.errors import InputError
from dmmd_dash.stats.near_copies import linked, ties
from dmmd_dash.stats.rows import Array, Indices, equal_means_copied, fingerprints


def units(items: ItemTable, column: str | None, datasets: Sequence[int]) -> Indices:
    """Number the items so that those which must stay on one side of a split share a number.

    These are copies and near-copies anywhere, and the rows of a group in `datasets`.
    """
    links = [np.empty((2, 0), np.intp)]
    if equal_means_copied(items.datasets[datasets[0]].rows):
        links.append(ties(np.concatenate([fingerprints(dataset.rows) for dataset in items.datasets])))
    links += [ties(family) for family in (items.family, items.near_copies) if family is not None]
    if named := [own for t in datasets if (own := groups_of(items.datasets[t], column)) is not None]:
        groups = np.concatenate(named)
        links.append(np.concatenate([items.numbers(t) for t in datasets])[ties(groups)])
    return linked(np.hstack(links), len(items))


def inputs_without(result: Result, items: ItemTable, answers: Sequence[str]) -> Array:
    """Select the entries of the vectors that do not encode the `answers`.

    In a plain table, those are among the compared columns.
    """
    features = result.method.features
    if not features or not (telling := entries_of(features, answers)).any():
        return np.ones(items.datasets[0].rows.shape[1], bool)
    if result.method.derivation:
        raise InputError("These features were learnt from the column to predict. Use the comparison they came from.")
    if telling.all():
        raise InputError("There is no column to learn from besides the one to predict.")
    return ~telling
