"""Fair features of a finished comparison's items, over a range of fairness weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from dmmd_dash.analysis.inputs.metadata import LABEL_COLUMNS
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.leakage import inputs_without, units
from dmmd_dash.analysis.result import Result
from dmmd_dash.data.tables.table import column_key, named_like_id
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.fairness.interface import METHODS, MOST_ROWS, FairnessExperiment, FairRepresentation
from dmmd_dash.stats.rows import Array, Indices, sample, slices

MULTIPLES = (0, 0.5, 1, 2.5, 10)
"""Of a method's usual weight."""
WELL_HIDDEN = 0.2
# No column's key holds a space.
DATASET = "the dataset"


@dataclass(frozen=True)
class Sweep:
    representations: list[FairRepresentation]
    inputs: Array
    """Which entries of the items' vectors they read."""
    unseen: Array
    """For each item, whether neither it nor anything tied to it was trained on."""

    @property
    def suggested(self) -> int:
        """The level of the least weight that hides the attributes well, or else of the one that hides them best."""
        powers = [max(WELL_HIDDEN, *(each.after for each in found.sensitive)) for found in self.representations]
        return powers.index(min(powers))

    def features(self, atlas: ItemTable, level: int, numbers: Indices) -> Array:
        parts = (atlas.vectors(numbers[part])[:, self.inputs] for part in slices(len(numbers), 4096))
        return np.vstack([self.representations[level].transform(rows) for rows in parts])


def variables(result: Result) -> dict[str, str]:
    """What can be a target or an attribute: names by key."""
    unfit = {
        column_key(each.name) for each in result.method.features or () if (each.left_out or "").startswith("an id")
    }
    present = {key for each in result.exemplars for key in each.fields} - unfit
    columns = {key: name for key, name in result.method.columns.items() if key in present and not named_like_id(name)}
    by_folder = any(each.label for each in result.exemplars) and not present.intersection(LABEL_COLUMNS)
    return {
        **({DATASET: "dataset"} if len(result.datasets) > 1 else {}),
        **({"label": "label"} if by_folder else {}),
        **columns,
    }


def sweep(
    result: Result,
    atlas: ItemTable,
    target: str,
    sensitive: Sequence[str],
    method: str,
    criterion: str,
    progress: Progress,
) -> Sweep:
    if target in sensitive:
        raise InputError("The target cannot be one of the sensitive columns.")
    progress("Reading the columns", 0, 1)
    rng, names, count = np.random.default_rng(result.settings.seed), variables(result), len(result.datasets)
    columns = _columns(atlas, count, [target, *sensitive])
    complete = np.flatnonzero((columns != "").all(axis=0))
    numbers = complete[sample(len(complete), 2 * MOST_ROWS, rng)]
    if not len(numbers):
        raise InputError("No item has a value in all of these columns.")
    unit = units(atlas, result.settings.test_groups, range(count))
    trains = (rng.permutation(unit.max() + 1) % 2 == 0)[unit[numbers]]
    inputs = inputs_without(result, atlas, [target])
    named = [
        (f"“{names[key]}”", _typed(each[numbers])) for key, each in zip([target, *sensitive], columns, strict=True)
    ]
    study = FairnessExperiment(
        atlas.vectors(numbers)[:, inputs], named[0], dict(named[1:]), np.flatnonzero(trains), np.flatnonzero(~trains)
    )

    def report(level: int, stage: str, done: float, total: float) -> None:
        progress(stage, level + done / total, len(MULTIPLES))

    weights = [float(f"{METHODS[method].weight * each:.2g}") for each in MULTIPLES]
    found = [
        study.learn(method, criterion, each, result.settings.seed, partial(report, i)) for i, each in enumerate(weights)
    ]
    return Sweep(found, inputs, ~np.isin(unit, unit[numbers[trains]]))


def _columns(atlas: ItemTable, datasets: int, keys: Sequence[str]) -> Array:
    """(keys, items) of text."""
    cells = [
        [source.name if key == DATASET else item.column(key) or "" for key in keys]
        for source in atlas.sources[:datasets]
        for item in source.all_items()
    ]
    return np.array(cells, object).T


def _typed(cells: Array) -> Array:
    with suppress(ValueError):
        if np.isfinite(numbers := cells.astype(float)).all():
            return numbers
    return cells
