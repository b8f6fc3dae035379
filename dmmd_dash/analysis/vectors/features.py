"""The rows of plain tables as vectors: numbers standardised on the pooled rows, and categories one-hot."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dmmd_dash.analysis.inputs.grouping import parse_group_by
from dmmd_dash.analysis.result import Feature
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.items import Dataset, shared_columns
from dmmd_dash.data.tables.columns import DATES, NUMBERS, Column
from dmmd_dash.data.tables.table import column_key, named_like_id
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array

_MOST_CATEGORIES = 50


def choose_features(datasets: Sequence[Dataset], settings: Settings) -> list[Feature]:
    """Every column, with how it is encoded or why it is left out."""
    features = _features(datasets, shared_columns(datasets), settings)
    if all(feature.left_out for feature in features):
        why = "; ".join(f"{feature.name}: {feature.left_out}" for feature in features[:8])
        raise InputError(f"No column is left to compare ({why}). The tables need columns of the same names.")
    return features


def categories_of(datasets: Sequence[Dataset], settings: Settings) -> list[Feature]:
    """The columns of images' metadata that sort them into kinds."""
    if not all(dataset.item(0).digest for dataset in datasets):
        return []
    columns = {key: column for key, column in shared_columns(datasets).items() if column.kind == "category"}
    return [each for each in _features(datasets, columns, settings) if not each.left_out]


def _features(datasets: Sequence[Dataset], columns: Mapping[str, Column], settings: Settings) -> list[Feature]:
    wanted = set(map(column_key, settings.columns))
    # Groups differ in the column that made them by construction.
    used_up = {column_key(each) for each in (parse_group_by(settings.group_by or "")[0], settings.test_groups) if each}
    features = []
    for key, column in columns.items():
        values = [item.fields.get(key, "") for dataset in datasets for item in dataset.items]
        if (wanted and key not in wanted) or column.kind == "ignore":
            reason: str | None = "not chosen"
        elif key in used_up:
            reason = "it forms the groups"
        elif lacking := [dataset.name for dataset in datasets if key not in dataset.columns]:
            reason = f"not in {lacking[0]}"
        else:
            reason = _unfit(column, values, insisted=column.chosen or key in wanted)
        features.append(Feature(name=column.name, left_out=reason) if reason else _feature(column.settled(), values))
    return features


def encoded(dataset: Dataset, features: Sequence[Feature]) -> Array:
    parts = []
    for feature in (each for each in features if not each.left_out):
        key = column_key(feature.name)
        if key not in dataset.columns:
            raise InputError(f"“{dataset.name}” lacks the column “{feature.name}”, which the comparison uses.")
        values = [item.fields.get(key, "") for item in dataset.items]
        if feature.shares is None:
            if dataset.columns[key].settled().kind not in NUMBERS and any(values):
                raise InputError(
                    f"“{feature.name}” holds numbers elsewhere, but not in “{dataset.name}”. Set its type."
                )
            scores = (as_numbers(values) - feature.mean) / feature.deviation
            # A missing number sits at the mean, and is marked in a column of its own.
            parts += [np.nan_to_num(scores)[:, None], np.isnan(scores)[:, None]]
        else:
            parts.append(np.eye(len(feature.shares) + 1, dtype=bool)[as_codes(values, feature.shares)])
    return np.hstack(parts, dtype=np.float32)


def positions_of(features: Sequence[Feature], columns: Sequence[str]) -> Array:
    """Which entries of an `encoded` row come from these columns."""
    used, keys = [each for each in features if not each.left_out], set(map(column_key, columns))
    widths = [2 if each.shares is None else len(each.shares) + 1 for each in used]
    return np.repeat([column_key(each.name) in keys for each in used], widths)


def _unfit(column: Column, values: Sequence[str], insisted: bool) -> str | None:
    if column.kind in DATES or column.kind == "path":
        return "a path" if column.kind == "path" else "a date"
    present = [value for value in values if value]
    distinct = set(present)
    if not present:
        return "empty"
    if insisted:
        return None
    if column.kind in NUMBERS:
        counts_rows = (
            len(distinct) > 20
            and len(distinct) >= len(present) / 2
            and np.mean(np.diff(as_numbers(present)) == 1) > 0.9
        )
        return "an id" if counts_rows or named_like_id(column.name) else None
    mostly_distinct = len(distinct) > max(20, len(present) / 2) or len(distinct) == len(present) > 8
    return "an id or free text" if mostly_distinct else "an id" if named_like_id(column.name) else None


def _feature(column: Column, values: Sequence[str]) -> Feature:
    if column.kind in NUMBERS:
        numbers = as_numbers(values)
        return Feature(name=column.name, mean=float(np.nanmean(numbers)), deviation=float(np.nanstd(numbers)) or 1)
    commonest = sorted(Counter(values).items(), key=lambda each: (-each[1], each[0]))[:_MOST_CATEGORIES]
    return Feature(name=column.name, shares={value: count / len(values) for value, count in commonest})


def as_numbers(values: Sequence[str]) -> Array:
    return np.array([value or "nan" for value in values], float)


def as_codes(values: Sequence[str], categories: Iterable[str]) -> Array:
    """Positions among `categories`; any other value comes just after them."""
    places = {value: place for place, value in enumerate(categories)}
    return np.array([places.get(value, len(places)) for value in values], np.intp)
