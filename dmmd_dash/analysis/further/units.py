"""Items that must not be parted when some are trained on and others held out."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.atlas import Atlas
from dmmd_dash.analysis.causes.duplicates import linked
from dmmd_dash.analysis.sampling import groups_of
from dmmd_dash.stats.rows import Array, Indices, equal_means_copied, fingerprints


def units(atlas: Atlas, column: str | None, datasets: Sequence[int]) -> Indices:
    """A number per item, shared by copies and near-copies anywhere, and by the rows of a group in `datasets`."""
    ties = [np.empty((2, 0), np.intp)]
    if equal_means_copied(atlas.sources[datasets[0]].rows):
        ties.append(_ties(np.arange(len(atlas)), np.concatenate([fingerprints(each.rows) for each in atlas.sources])))
    if atlas.family is not None:
        ties.append(_ties(np.arange(len(atlas.family)), atlas.family))
    if column:
        groups = np.concatenate([groups_of(atlas.sources[t], column) for t in datasets])
        ties.append(_ties(np.concatenate([atlas.numbers(t) for t in datasets]), groups))
    return linked(np.hstack(ties), len(atlas))


def _ties(numbers: Indices, kinds: Array) -> Indices:
    _, first, which = np.unique(kinds, return_index=True, return_inverse=True)
    return np.array([numbers, numbers[first[which]]])
