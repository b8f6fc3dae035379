"""Fair features of a finished comparison's items, over a range of fairness weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from dmmd_dash.analysis.inputs.metadata import LABEL_COLUMNS
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.analysis.leakage import inputs_without, units
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks.base import Context, Task
from dmmd_dash.data.tables.cells import looks_numeric
from dmmd_dash.data.tables.table import column_key, named_like_id
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.fairness.interface import (
    METHODS,
    MOST_ROWS,
    DetectionPower,
    FairnessExperiment,
    FairRepresentation,
)
from dmmd_dash.stats.learning.network import Network
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.rows import Array, Indices, sample, slices

MULTIPLES = (0, 0.5, 1, 2.5, 10)
"""The weights of a sweep, as multiples of its method's usual one."""
_WELL_HIDDEN = 0.2
_POWER_NOISE = 0.1
"""A power from 60 batches moves by this much on its own."""
_OFTEN_SENSITIVE = ("sex", "gender", "race", "ethnicity")
# No column's key holds a space.
DATASET = "the dataset"


@dataclass(frozen=True)
class FairnessParameters:
    target: int
    """A position among `variables`, as the sensitive ones are."""
    sensitive: tuple[int, ...]
    method: str = "mmd-b-fair"
    criterion: Literal["parity", "equalised-odds"] = "parity"


@dataclass(frozen=True)
class Sweep:
    representations: list[FairRepresentation]
    inputs: Array
    """Which entries of the items' vectors they read."""
    unseen: Array
    """For each item, whether neither it nor anything tied to it was trained on."""

    @property
    def suggested(self) -> int:
        """Return the position of the least weight that hides the attributes well, or else of the one that does best."""
        powers = [
            max(_WELL_HIDDEN, *(attribute.after for attribute in found.sensitive)) for found in self.representations
        ]
        return powers.index(min(powers))

    def features(self, items: ItemTable, level: int, numbers: Indices) -> Array:
        parts = (items.vectors(numbers[part])[:, self.inputs] for part in slices(len(numbers), 4096))
        return np.vstack([self.representations[level].transform(rows) for rows in parts])


def variables(result: Result) -> dict[str, str]:
    """Return the names, by key, of what can be a target or an attribute."""
    unfit = {
        column_key(feature.name)
        for feature in result.method.features or ()
        if (feature.left_out or "").startswith("an id")
    }
    present = {key for exemplar in result.exemplars for key in exemplar.fields} - unfit
    columns = {key: name for key, name in result.method.columns.items() if key in present and not named_like_id(name)}
    by_folder = any(exemplar.label for exemplar in result.exemplars) and not present.intersection(LABEL_COLUMNS)
    return {
        **({DATASET: "dataset"} if len(result.datasets) > 1 else {}),
        **({"label": "label"} if by_folder else {}),
        **columns,
    }


def default_target(result: Result) -> int:
    """Suggest a target: the label; or else a column of words that is more than another name for the datasets."""

    def is_telling(key: str) -> bool:
        cells = {(exemplar.dataset, exemplar.fields[key]) for exemplar in result.exemplars if key in exemplar.fields}
        return len(cells) > len(dict(cells)) and not any(looks_numeric(value) for _, value in cells)

    keys = list(variables(result))
    telling = (key for key in keys if key not in _OFTEN_SENSITIVE and is_telling(key))
    return next(keys.index(key) for key in (*LABEL_COLUMNS, *telling, *keys) if key in keys)


def default_sensitive(result: Result, target: int) -> int:
    keys = list(variables(result))
    return next(keys.index(key) for key in (*_OFTEN_SENSITIVE, *keys) if key in keys and key != keys[target])


def hiding_outcome(power: DetectionPower) -> tuple[Literal["faint", "harder", "unchanged", "easier"], bool]:
    """Judge what the features did to an attribute, and whether a trained auditor can still recover it."""
    recoverable = (power.fine_tuned or 0) > max(_WELL_HIDDEN, power.after + _POWER_NOISE)
    if max(power.before, power.after) <= _WELL_HIDDEN:
        return "faint", recoverable
    if power.after < power.before - _POWER_NOISE:
        return "harder", recoverable
    return "easier" if power.after > power.before + _POWER_NOISE else "unchanged", False


def least_hidden(fair: FairRepresentation) -> DetectionPower:
    return max(fair.sensitive, key=lambda power: (max(power.after, power.fine_tuned or 0), power.after))


def _checked(result: Result, parameters: FairnessParameters) -> FairnessParameters:
    if parameters.target in parameters.sensitive:
        raise InputError("The target cannot be one of the sensitive columns.")
    if not {parameters.target, *parameters.sensitive} <= set(range(len(variables(result)))):
        raise InputError(f"Choose columns by their positions in: {', '.join(variables(result).values())}.")
    if parameters.method not in METHODS:
        raise InputError(f"There is no method {parameters.method!r}. Choose one of: {', '.join(METHODS)}.")
    return replace(parameters, sensitive=tuple(sorted(set(parameters.sensitive))))


def sweep_weights(context: Context[Sweep], parameters: FairnessParameters) -> Sweep:
    result, items, progress = context.result, context.items, context.progress
    progress("Reading the columns", 0, 1)
    rng, names, count = np.random.default_rng(result.settings.seed), variables(result), len(result.datasets)
    target, *sensitive = (list(names)[position] for position in (parameters.target, *parameters.sensitive))
    method, criterion = parameters.method, parameters.criterion
    columns = _columns(items, count, [target, *sensitive])
    complete = np.flatnonzero((columns != "").all(axis=0))
    numbers = complete[sample(len(complete), 2 * MOST_ROWS, rng)]
    if not len(numbers):
        raise InputError("No item has a value in all of these columns.")
    unit = units(items, result.settings.test_groups, range(count))
    trains = (rng.permutation(unit.max() + 1) % 2 == 0)[unit[numbers]]
    inputs = inputs_without(result, items, [target])
    named = [
        (f"“{names[key]}”", _typed(column[numbers])) for key, column in zip([target, *sensitive], columns, strict=True)
    ]
    study = FairnessExperiment(
        items.vectors(numbers)[:, inputs], named[0], dict(named[1:]), np.flatnonzero(trains), np.flatnonzero(~trains)
    )

    def report(level: int, stage: str, done: float, total: float) -> None:
        progress(stage, level + done / total, len(MULTIPLES))

    weights = [float(f"{METHODS[method].weight * multiple:.2g}") for multiple in MULTIPLES]
    found = [
        study.learn(method, criterion, weight, result.settings.seed, partial(report, i))
        for i, weight in enumerate(weights)
    ]
    return Sweep(found, inputs, ~np.isin(unit, unit[numbers[trains]]))


def _columns(items: ItemTable, datasets: int, keys: Sequence[str]) -> Array:
    """Return the (keys, items) values as text."""
    parts = [
        [[dataset.name] * dataset.size if key == DATASET else dataset.values(key) for key in keys]
        for dataset in items.datasets[:datasets]
    ]
    return np.hstack([np.array(part, object) for part in parts])


def _typed(cells: Array) -> Array:
    with suppress(ValueError):
        if np.isfinite(numbers := cells.astype(float)).all():
            return numbers
    return cells


_KEYS = {
    Sweep: "representations inputs unseen",
    FairRepresentation: "method weight accuracy target sensitive warnings classes frame encoder head",
    DetectionPower: "name before after fine_tuned parity_gap odds_gap",
    InputScaler: "centre axes",
    Network: "parameters activation",
}
TASK = Task(
    name="fairness",
    parameters=Schema(FairnessParameters, {FairnessParameters: "target sensitive method criterion"}),
    artifact=Schema(Sweep, _KEYS),
    run=sweep_weights,
    is_long=lambda _: True,
    normalise=_checked,
)
