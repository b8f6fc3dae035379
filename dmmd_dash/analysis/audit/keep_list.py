"""The images to keep, so that none is there twice."""

import numpy as np
import pyarrow as pa

from dmmd_dash.analysis.contrasts import in_precedence
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.vectors.properties import PROPERTIES
from dmmd_dash.data.datasets import stacked_items
from dmmd_dash.data.tables.arrays import TEXT, text_array
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, Indices


def kept_items(result: Result, items: ItemTable) -> Indices:
    """Keep one image of each family of copies: in the earliest dataset that has one, and there the largest.

    Of copies with different labels, the one that is more like the rest of its class is kept.
    """
    if items.family is None or items.properties is None or "leak" not in result.audited:
        raise InputError(
            "This comparison was made before leaks were looked for. Start a new one to get a keep-list."
            if result.has_images
            else "A keep-list leaves out copies of images, and these datasets hold no images."
        )
    numbers, places = np.arange(len(items.family)), np.argsort(in_precedence(result.datasets, result.settings))
    sizes = items.properties[:, list(PROPERTIES).index("size")]
    order = np.lexsort(
        (items.labels[numbers] < 0, -sizes, _misfits(items, items.family), places[items.owners(numbers)])
    )
    return np.sort(order[np.unique(items.family[order], return_index=True)[1]])


def keep_list(result: Result, items: ItemTable) -> pa.Table:
    numbers = kept_items(result, items)
    own = stacked_items(items.datasets).take(numbers)
    dataset = text_array(result.names).take(items.owners(numbers))
    return pa.table({"dataset": dataset, "path": own["path"], "label": own["label"].cast(TEXT)})


def _misfits(items: ItemTable, family: Array) -> Array:
    """Return how far each picture with several labels lies from the mean of each label's images; 0 for the others."""
    labels, found = items.labels[: len(family)], np.zeros(len(family))
    of_labels = np.unique(np.array([family, labels])[:, labels >= 0], axis=1)[0]
    is_mixed = np.isin(family, of_labels[1:][np.diff(of_labels) == 0])
    found[is_mixed] = np.inf
    for label in np.unique(labels[is_mixed & (labels >= 0)]):
        own, rest = (np.flatnonzero((labels == label) & side) for side in (is_mixed, ~is_mixed))
        if rest.size:
            mean = items.vectors(rest[:: 1 + len(rest) // 500]).mean(axis=0)
            found[own] = np.linalg.norm(items.vectors(family[own]) - mean, axis=1)
    return found
