"""A comparison as CSV files."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dmmd_dash.analysis.findings.evidence import confirmations
from dmmd_dash.analysis.models.predictions import Predictions
from dmmd_dash.analysis.result import Result
from dmmd_dash.atomic import output_file
from dmmd_dash.data.items import Item
from dmmd_dash.data.tables.cells import number as parsed_number
from dmmd_dash.errors import InputError
from dmmd_dash.render.presenter import Presenter
from dmmd_dash.stats.rows import Array, Indices, slices

Rows = Iterator[Sequence[Any]]
_ROWS_AT_ONCE = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def as_csv(rows: Iterable[Sequence[Any]], *, for_excel: bool = True) -> Iterator[bytes]:
    """Encode rows as CSV, with all text in quotes. Excel misreads UTF-8 without a byte-order mark, and scripts with."""
    yield "\ufeff".encode() * for_excel
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in some)
        yield text.getvalue().encode()


def exemplars(presenter: Presenter, pair: tuple[int, int] | None) -> Rows:
    """List the exemplars. The ratio is the second of `pair` over the first, if the first has any weight."""
    result, sure = presenter.result, confirmations(presenter.result)
    per_dataset = [f"{what} {name}" for name in result.names for what in ("weight", "low", "high")]
    of_pair = [f"ratio {result.names[pair[1]]} / {result.names[pair[0]]}", "confirmed"] if pair else []
    suggested = ["suggested name"] if result.settings.describe else []
    yield ["exemplar", "name", "dataset", *_titles(presenter), *per_dataset, *of_pair, *suggested]
    for i, exemplar in enumerate(result.exemplars):
        row = [i, presenter.exemplar_names.get(i), exemplar.dataset, *_described(presenter, exemplar)]
        for name in result.names:
            row += [exemplar.weights[name], *((exemplar.intervals or {}).get(name) or (None, None))]
        if pair:
            a, b = result.weights[list(pair), i].tolist()
            row += [b / a if a else None, "yes" if sure[pair][i] or sure[pair[::-1]][i] else "no"]
        yield [*row, exemplar.suggested_name] if suggested else row


def criticisms(presenter: Presenter) -> Rows:
    yield ["kind", "dataset", *_titles(presenter), "witness", "nearest exemplar", "exemplar name"]
    for dataset in presenter.result.datasets:
        for kind, found in (("under-covered", dataset.criticisms), ("outlier", dataset.outliers)):
            for criticism in found:
                nearest = criticism.nearest, presenter.exemplar_names.get(criticism.nearest)
                yield [kind, dataset.name, *_described(presenter, criticism), criticism.witness, *nearest]


def skipped(result: Result) -> Rows:
    yield ["dataset", "path", "reason"]
    for dataset in result.datasets:
        yield from ([dataset.name, file.path, file.reason] for file in dataset.skipped)


def items(
    presenter: Presenter, models: Collection[Predictions], numbers: Indices, extra: Mapping[str, Array] | None = None
) -> Rows:
    """List some items, with what each model predicts. `extra` columns have a value for each of `numbers`."""
    table, extra = presenter.items, extra or {}
    predicted = [f"predicted by {model.name}" for model in models]
    yield ["dataset", *_titles(presenter), *extra, "nearest exemplar", "exemplar name", *predicted]
    for part in slices(len(numbers), _ROWS_AT_ONCE):
        some = numbers[part]
        for place, number, owner, item in zip(count(part.start), some, table.owners(some), table.items_at(some)):
            # An item with no label of its own may have got one with a model's predictions.
            given = (model.classes[model.truth[number]] for model in models if model.truth[number] >= 0)
            guesses = [model.classes[guess] if (guess := model.guesses[number, 0]) >= 0 else None for model in models]
            nearest = int(table.nearest[number])
            yield [
                table.datasets[owner].name,
                *_described(presenter, replace(item, label=item.label or next(given, None))),
                *(str(values[place]) if values.dtype == object else float(values[place]) for values in extra.values()),
                nearest,
                presenter.exemplar_names.get(nearest),
                *guesses,
            ]


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path} must end in .csv or .parquet.")


def write_table(table: pa.Table, path: Path) -> None:
    check_table_name(path)
    with output_file(path) as file:
        if path.suffix.lower() == ".csv":
            file.writelines(as_csv(table_rows(table), for_excel=False))
        else:
            pq.write_table(table, file)


def table_rows(table: pa.Table) -> Rows:
    """List any table's rows. A list becomes its entries with spaces between."""
    yield table.column_names
    for batch in table.to_batches(_ROWS_AT_ONCE):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            yield [" ".join(value) if isinstance(value, list) else value for value in row]


def _columns(presenter: Presenter) -> list[str]:
    return [key for key in presenter.result.method.columns if key not in ("label", "path", "dataset")]


def _titles(presenter: Presenter) -> list[str]:
    return ["path", "label", *map(presenter.column_name, _columns(presenter))]


def _described(presenter: Presenter, item: Item) -> list[Any]:
    return [
        item.path,
        item.label,
        *(item.path if key in presenter.path_columns else item.fields.get(key) for key in _columns(presenter)),
    ]


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}")
    runs = (
        isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) and parsed_number(value, ".") != value
    )
    return f"'{value}" if runs else value
