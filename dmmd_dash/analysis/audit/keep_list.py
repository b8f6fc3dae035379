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
from dmmd_dash.stats.rows import Indices


def kept_items(result: Result, items: ItemTable) -> Indices:
    """Keep one image of each family of copies: in the earliest dataset that has one, and there the largest."""
    if items.family is None or items.properties is None or "leak" not in result.audited:
        raise InputError(
            "This comparison was made before leaks were looked for. Start a new one to get a keep-list."
            if result.has_images
            else "A keep-list leaves out copies of images, and these datasets hold no images."
        )
    numbers, places = np.arange(len(items.family)), np.argsort(in_precedence(result.datasets, result.settings))
    sizes = items.properties[:, list(PROPERTIES).index("size")]
    order = np.lexsort((items.labels[numbers] < 0, -sizes, places[items.owners(numbers)]))
    return np.sort(order[np.unique(items.family[order], return_index=True)[1]])


def keep_list(result: Result, items: ItemTable) -> pa.Table:
    numbers = kept_items(result, items)
    own = stacked_items(items.datasets).take(numbers)
    dataset = text_array(result.names).take(items.owners(numbers))
    return pa.table({"dataset": dataset, "path": own["path"], "label": own["label"].cast(TEXT)})
