"""Splitting the items anew, by a column or by date."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.inputs.matching import examples
from dmmd_dash.data.dates import UNITS, Period, dataset_period, parse_period, period_of_value, rounded
from dmmd_dash.data.images import UnreadableError, date_taken
from dmmd_dash.data.items import Dataset, Item, readers_of, shared_columns
from dmmd_dash.data.paths import distinct_names, natural_order
from dmmd_dash.data.tables.columns import DATES
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import take

_TINY = 5


def parse_group_by(text: str) -> tuple[str, str | None]:
    """`COLUMN` or `COLUMN:UNIT`."""
    column, _, unit = text.rpartition(":")
    return (column, unit.lower()) if column and unit.lower() in UNITS else (text, None)


def regrouped(datasets: Sequence[Dataset], group_by: str, notes: list[str]) -> list[Dataset]:
    whole = _merged(datasets)
    name, unit = parse_group_by(group_by)
    items, periods = list(whole.items), {}
    if unit:
        date_of = _dating(whole, name)
        items = [replace(item, date=date_of(item)) for item in items]
        spans = [rounded(item.date, unit) if item.date else None for item in items]
        periods = {span.label: span for span in spans if span}
        keys = [span.label if span else None for span in spans]
    else:
        if column_key(name) != "label":
            _check_column(whole, name)
        keys = [item.column(name) for item in items]
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    missing = rows.pop(None, [])
    _check_groups(len(rows), bool(missing), name, unit)

    order = sorted(rows, key=lambda key: _order(str(key)))
    titles = distinct_names([*(str(key)[: config.NAME_LENGTH] for key in order), "undated" if unit else f"no {name}"])
    groups = []
    for title, own in zip(titles, [*map(rows.__getitem__, order), missing], strict=True):
        members = [items[row] for row in own]
        # “Smith, 1873-1955” is an artist, and no date of the group's.
        named = parse_period(title)
        period = periods.get(title) or dataset_period(
            title if named and named.label == title else "", [i.date for i in members]
        )
        vectors = None if whole.vectors is None else whole.vectors[own]
        groups.append(replace(whole, name=title, items=members, vectors=vectors, period=period, skipped=()))
    if missing:
        lack = f"no date that is precise to the {unit}" if unit else f"no value in “{name}”"
        notes.append(f"The group “{titles[-1]}” holds the items with {lack}: {len(missing):,} of {len(items):,}.")
    groups = [group for group in groups if group.items]
    if tiny := [group.name for group in groups if len(group.items) < _TINY]:
        notes.append(
            f"Groups of fewer than {_TINY} items cannot be tested ({len(tiny)} of {len(groups)}): {examples(tiny)}."
        )
    return [replace(groups[0], skipped=whole.skipped), *groups[1:]]


def _merged(datasets: Sequence[Dataset]) -> Dataset:
    if len(datasets) == 1:
        return replace(datasets[0], items=datasets[0].all_items())
    readers = readers_of(datasets)
    arrays = [dataset.vectors for dataset in datasets if dataset.vectors is not None]
    if arrays and (len(arrays) < len(datasets) or len({each.shape[1] for each in arrays}) > 1):
        raise InputError("To be split into groups, the datasets must all be images, or all vectors of one length.")
    return Dataset(
        "",
        [replace(item, path=f"{each.name}/{item.path}") for each in datasets for item in each.all_items()],
        take(arrays, np.arange(sum(map(len, arrays)))) if arrays else None,
        [replace(file, path=f"{each.name}/{file.path}") for each in datasets for file in each.skipped],
        read=lambda digest: readers[digest](digest),
        columns=shared_columns(datasets),
    )


def _dating(whole: Dataset, name: str) -> Callable[[Item], Period | None]:
    """`date` means the first of: a date column, EXIF, the name. `exif` means that alone."""
    key = column_key(name)
    if key in whole.columns or key not in ("date", "exif"):
        _check_column(whole, name)
        return lambda item: period_of_value(item.column(name) or "")
    dated = [each for each, column in whole.columns.items() if column.kind in DATES or each == "year"]
    listed = [column_key(whole.columns[each].settled().name) for each in dated[:1] if key == "date"]

    def date_of(item: Item) -> Period | None:
        found = next((period_of_value(item.fields.get(each, "")) for each in listed), None)
        if found is None and item.digest:
            with suppress(UnreadableError, OSError):
                found = period_of_value(date_taken(whole.read(item.digest)))
        return found or (None if key == "exif" else item.date)

    return date_of


def _check_column(whole: Dataset, name: str) -> None:
    if column_key(name) not in whole.columns:
        known = ", ".join([*(column.name for column in whole.columns.values()), "label", "date:UNIT"])
        raise InputError(
            f"There is no column “{name}” to group by. Choose from: {known}. The units: {', '.join(UNITS)}."
        )
    whole.columns[column_key(name)].settled()


def _check_groups(count: int, missing: bool, name: str, unit: str | None) -> None:
    if count == 0:
        lack = f"a date in “{name}” that is precise to the {unit}" if unit else f"a value in “{name}”"
        raise InputError(f"No item has {lack}, so there is nothing to group by.")
    if count + missing > config.DATASETS_PER_COMPARISON:
        raise InputError(
            f"Grouping by “{name}” gives {count + missing:,} groups, more than the limit of "
            f"{config.DATASETS_PER_COMPARISON}. Choose a column with fewer values, or a longer unit of time."
        )


def _order(key: str) -> tuple[float, object]:
    try:
        return np.nan_to_num(float(key)), natural_order(key)
    except ValueError:
        return np.inf, natural_order(key)
