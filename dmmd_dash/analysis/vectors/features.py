"""The rows of plain tables as vectors: numbers standardised on the pooled rows, and categories one-hot."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from dmmd_dash.analysis.inputs.grouping import parse_group_by
from dmmd_dash.analysis.result import Feature
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset, stacked_columns
from dmmd_dash.data.tables.columns import DATES, NUMBERS, Column, Columns
from dmmd_dash.data.tables.table import column_key, named_like_id
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array

TIMES = {"year", "decade", "month", "week", "day", "time", "timestamp"}
_MOST_CATEGORIES = 50
_WILD_SHARE, _WILD_WIDTHS = 0.01, 10


def choose_features(datasets: Sequence[Dataset], settings: Settings) -> list[Feature]:
    """Decide for every column how it is encoded, or why it is left out."""
    features = _features(datasets, stacked_columns(datasets), settings)
    if all(feature.left_out for feature in features):
        why = "; ".join(f"{feature.name}: {feature.left_out}" for feature in features[:8])
        raise InputError(f"No column is left to compare ({why}). The tables need columns of the same names.")
    return features


def categories_of(datasets: Sequence[Dataset], settings: Settings) -> list[Feature]:
    """Return the columns of images' metadata that sort them into kinds."""
    if not all(dataset.has_images for dataset in datasets):
        return []
    columns = {key: column for key, column in stacked_columns(datasets).items() if column.type == "category"}
    return [feature for feature in _features(datasets, columns, settings) if not feature.left_out]


def describing_columns(datasets: Sequence[Dataset], settings: Settings) -> list[Column]:
    """Return the columns of metadata that say something of an item, unlike its id, its date or its label."""
    used_up = _used_up(settings) | {"label"} | TIMES
    return [
        column
        for key, column in stacked_columns(datasets).items()
        if key not in used_up
        and column.type != "ignore"
        and not (column.question or _why_unfit(column, insisted=column.chosen) or _numbers_its_rows(column))
    ]


def encode_rows(dataset: Dataset, features: Sequence[Feature]) -> Array:
    """Return the (rows, entries) vectors of a plain table."""
    parts = []
    for feature in (feature for feature in features if not feature.left_out):
        column = dataset.columns.get(column_key(feature.name))
        if column is None:
            raise InputError(f"“{dataset.name}” lacks the column “{feature.name}”, which the comparison uses.")
        if feature.shares is None:
            numbers = column.settled().numbers()
            scores = ((numbers.clip(*feature.bounds) if feature.bounds else numbers) - feature.mean) / feature.deviation
            if np.isnan(scores).sum() > column.values.null_count:
                raise InputError(
                    f"“{feature.name}” holds numbers elsewhere, but not in “{dataset.name}”. Set its type."
                )
            # A missing number sits at the mean, and is marked in a column of its own.
            parts += [np.nan_to_num(scores)[:, None], np.isnan(scores)[:, None]]
        else:
            parts.append(np.eye(len(feature.shares) + 1, dtype=bool)[category_codes(column, feature.shares)])
    return np.hstack(parts, dtype=np.float32)


def entries_of(features: Sequence[Feature], columns: Sequence[str]) -> Array:
    """Mark the entries of an encoded row that come from these columns."""
    used, keys = [feature for feature in features if not feature.left_out], set(map(column_key, columns))
    widths = [2 if feature.shares is None else len(feature.shares) + 1 for feature in used]
    return np.repeat([column_key(feature.name) in keys for feature in used], widths)


def category_codes(column: Column, categories: Iterable[str]) -> Array:
    """Return each value's position among `categories`. Any other value comes just after them."""
    places = {value: place for place, value in enumerate(categories)}
    return np.array([places.get(value, len(places)) for value in column.texts], np.intp)


def _features(datasets: Sequence[Dataset], columns: Columns, settings: Settings) -> list[Feature]:
    wanted, used_up = set(map(column_key, settings.columns)), _used_up(settings)
    features = []
    for key, column in columns.items():
        if (wanted and key not in wanted) or column.type == "ignore":
            reason: str | None = "not chosen"
        elif key in used_up:
            reason = "it forms the groups"
        elif lacking := [dataset.name for dataset in datasets if key not in dataset.columns]:
            reason = f"not in {lacking[0]}"
        else:
            reason = _why_unfit(column, insisted=column.chosen or key in wanted)
        features.append(Feature(name=column.name, left_out=reason) if reason else _feature(column.settled()))
    return features


def _used_up(settings: Settings) -> set[str]:
    """Groups differ in the column that made them by construction."""
    return {column_key(name) for name in (parse_group_by(settings.group_by or "")[0], settings.test_groups) if name}


def _numbers_its_rows(column: Column) -> bool:
    numbers = column.numbers() if column.type in NUMBERS else np.empty(0)
    numbers = numbers[~np.isnan(numbers)]
    return len(np.unique(numbers)) == len(numbers) > 20 and bool((numbers % 1 == 0).all())


def _why_unfit(column: Column, insisted: bool) -> str | None:
    if column.type in DATES or column.type == "path":
        return "a path" if column.type == "path" else "a date"
    if column.is_empty:
        return "empty"
    if insisted:
        return None
    present = column.values.drop_null()
    distinct = len(present.unique())
    if column.type in NUMBERS:
        numbers = column.numbers()
        steps = np.diff(numbers[~np.isnan(numbers)])
        counts_rows = distinct > 20 and distinct >= len(present) / 2 and (steps == 1).sum() > 0.9 * len(steps)
        return "an id" if counts_rows or named_like_id(column.name) else None
    mostly_distinct = distinct > max(20, len(present) / 2) or distinct == len(present) > 8
    return "an id or free text" if mostly_distinct else "an id" if named_like_id(column.name) else None


def _feature(column: Column) -> Feature:
    if column.type in NUMBERS:
        numbers = column.numbers()
        if bounds := _bounds(numbers[~np.isnan(numbers)]):
            numbers = numbers.clip(*bounds)
        mean, deviation = float(np.nanmean(numbers)), float(np.nanstd(numbers)) or 1.0
        return Feature(name=column.name, mean=mean, deviation=deviation, bounds=bounds)
    commonest = sorted(Counter(column.texts).items(), key=lambda entry: (-entry[1], entry[0]))[:_MOST_CATEGORIES]
    return Feature(name=column.name, shares={value: count / len(column.texts) for value, count in commonest})


def _bounds(numbers: Array) -> tuple[float, float] | None:
    """Where a few values lie wildly far from the rest, and would set the scale, return the limits to clip them to."""
    low, high = (
        np.quantile(numbers, _WILD_SHARE, method="higher"),
        np.quantile(numbers, 1 - _WILD_SHARE, method="lower"),
    )
    width = high - low
    if width <= 0 or (low - _WILD_WIDTHS * width <= numbers.min() and numbers.max() <= high + _WILD_WIDTHS * width):
        return None
    return float(low - width), float(high + width)


def wild_value_notes(features: Sequence[Feature]) -> list[str]:
    return [
        f"“{feature.name}” has values very far from the rest. Lest they hide other changes, those outside "
        f"{feature.bounds[0]:,.6g} to {feature.bounds[1]:,.6g} count as lying at those limits."
        for feature in features
        if feature.bounds
    ]
