"""Keeping training honest: related items stay together, and what is to be predicted stays out of the inputs."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.findings.duplicates import linked
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.sampling import groups_of
from dmmd_dash.analysis.vectors.features import entries_of
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices, equal_means_copied, fingerprints


def units(items: ItemTable, column: str | None, datasets: Sequence[int]) -> Indices:
    """Number the items so that those which must stay on one side of a split share a number.

    These are copies and near-copies anywhere, and the rows of a group in `datasets`.
    """
    ties = [np.empty((2, 0), np.intp)]
    if equal_means_copied(items.datasets[datasets[0]].rows):
        ties.append(
            _ties(np.arange(len(items)), np.concatenate([fingerprints(dataset.rows) for dataset in items.datasets]))
        )
    if items.family is not None:
        ties.append(_ties(np.arange(len(items.family)), items.family))
    if column:
        groups = np.concatenate([groups_of(items.datasets[t], column) for t in datasets])
        ties.append(_ties(np.concatenate([items.numbers(t) for t in datasets]), groups))
    return linked(np.hstack(ties), len(items))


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


def _ties(numbers: Indices, kinds: Array) -> Indices:
    _, first, which = np.unique(kinds, return_index=True, return_inverse=True)
    return np.array([numbers, numbers[first[which]]])
