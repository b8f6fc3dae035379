"""Splitting the items anew, by a column or by date."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmmd_dash import config
from dmmd_dash.analysis.inputs.matching import examples
from dmmd_dash.data.datasets import Dataset, stacked
from dmmd_dash.data.dates import UNITS, Period, dataset_period, parse_period, period_of_value, rounded
from dmmd_dash.data.headers import from_headers
from dmmd_dash.data.images import date_taken
from dmmd_dash.data.items import date_array
from dmmd_dash.data.paths import distinct_names, natural_order
from dmmd_dash.data.tables.columns import DATES
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.errors import InputError

_TINY = 5


def parse_group_by(text: str) -> tuple[str, str | None]:
    """Split `COLUMN` or `COLUMN:UNIT` into the column and the unit."""
    column, _, unit = text.rpartition(":")
    return (column, unit.lower()) if column and unit.lower() in UNITS else (text, None)


def regrouped(datasets: Sequence[Dataset], group_by: str, notes: list[str]) -> list[Dataset]:
    """Pool the items, and make a dataset of each group."""
    whole = _merged(datasets)
    name, unit = parse_group_by(group_by)
    dates, periods = whole.dates(), {}
    if unit:
        dates = _dates(whole, name)
        whole = whole.with_items(date=date_array(dates))
        spans = [rounded(date, unit) if date else None for date in dates]
        periods = {span.label: span for span in spans if span}
        keys = [span.label if span else "" for span in spans]
    else:
        if column_key(name) != "label":
            _check_column(whole, name)
        keys = whole.values(name)
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    missing = rows.pop("", [])
    _check_groups(len(rows), bool(missing), name, unit)

    order = sorted(rows, key=_order)
    titles = distinct_names([*(key[: config.NAME_LENGTH] for key in order), "undated" if unit else f"no {name}"])
    groups = []
    for title, own in zip(titles, [*map(rows.__getitem__, order), missing], strict=True):
        # “Smith, 1873-1955” is an artist, and no date of the group's.
        dated_title = title if (named := parse_period(title)) and named.label == title else ""
        period = periods.get(title) or dataset_period(dated_title, [dates[row] for row in own])
        if own:
            groups.append(replace(whole.take(np.array(own)), name=title, period=period, skipped=()))
    if missing:
        lack = f"no date that is precise to the {unit}" if unit else f"no value in “{name}”"
        notes.append(f"The group “{titles[-1]}” holds the items with {lack}: {len(missing):,} of {whole.size:,}.")
    if tiny := [group.name for group in groups if group.size < _TINY]:
        notes.append(
            f"Groups of fewer than {_TINY} items cannot be tested ({len(tiny)} of {len(groups)}): {examples(tiny)}."
        )
    return [replace(groups[0], skipped=whole.skipped), *groups[1:]]


def _merged(datasets: Sequence[Dataset]) -> Dataset:
    """Make one dataset of several, with each one's name in front of its paths."""
    if len(datasets) == 1:
        return datasets[0]
    arrays = [dataset.vectors for dataset in datasets if dataset.vectors is not None]
    if arrays and (len(arrays) < len(datasets) or len({array.shape[1] for array in arrays}) > 1):
        raise InputError("To be split into groups, the datasets must all be images, or all vectors of one length.")
    return stacked("", [dataset.under_its_name() for dataset in datasets])


def _dates(whole: Dataset, name: str) -> list[Period | None]:
    """Date the items by a column. `date` means the first of: a date column, EXIF, the name. `exif` means that alone."""
    key = column_key(name)
    if key in whole.columns or key not in ("date", "exif"):
        _check_column(whole, name)
        return [period_of_value(text) for text in whole.values(name)]
    dated = [column for own, column in whole.columns.items() if column.type in DATES or own == "year"]
    listed = dated[0].settled().texts if dated and key == "date" else [""] * whole.size
    named = whole.dates() if key == "date" else [None] * whole.size
    dates, digests = list(map(period_of_value, listed)), whole.items["digest"].to_pylist()
    undated = (digest for digest, date in zip(digests, dates, strict=True) if digest and not date)
    taken = {digest: own for digest, own in from_headers(date_taken, whole, undated).items() if isinstance(own, str)}
    return [
        date or period_of_value(taken.get(digest, "")) or own
        for date, digest, own in zip(dates, digests, named, strict=True)
    ]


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
