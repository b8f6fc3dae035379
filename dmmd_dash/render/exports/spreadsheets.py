"""A comparison as CSV files."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from dmmd_dash.data.items import Item
from dmmd_dash.data.tables.cells import number as parsed_number
from dmmd_dash.render.evidence import confirmations
from dmmd_dash.render.scene import Scene
from dmmd_dash.stats.rows import Array, Indices

Rows = Iterator[Sequence[Any]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def as_csv(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """With a byte-order mark, without which Excel misreads UTF-8; and all text in quotes."""
    yield "\ufeff".encode()
    remaining = iter(rows)
    while some := list(islice(remaining, 1000)):
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in some)
        yield text.getvalue().encode()


def exemplars(scene: Scene, pair: tuple[int, int] | None) -> Rows:
    """The ratio is the second of `pair` over the first, and is empty where the first has no weight."""
    result, sure = scene.result, confirmations(scene.result)
    per_dataset = [f"{what} {name}" for name in result.names for what in ("weight", "low", "high")]
    of_pair = [f"ratio {result.names[pair[1]]} / {result.names[pair[0]]}", "confirmed"] if pair else []
    yield ["exemplar", "name", "dataset", *_titles(scene), *per_dataset, *of_pair]
    for i, each in enumerate(result.exemplars):
        row = [i, scene.exemplar_names.get(i), each.dataset, *_described(scene, each)]
        for name in result.names:
            row += [each.weights[name], *((each.intervals or {}).get(name) or (None, None))]
        if pair:
            a, b = result.weights[list(pair), i].tolist()
            row += [b / a if a else None, "yes" if sure[pair][i] or sure[pair[::-1]][i] else "no"]
        yield row


def criticisms(scene: Scene) -> Rows:
    yield ["kind", "dataset", *_titles(scene), "witness", "nearest exemplar", "exemplar name"]
    for dataset in scene.result.datasets:
        for kind, found in (("under-covered", dataset.criticisms), ("outlier", dataset.outliers)):
            for each in found:
                nearest = each.nearest, scene.exemplar_names.get(each.nearest)
                yield [kind, dataset.name, *_described(scene, each), each.witness, *nearest]


def items(scene: Scene, numbers: Indices, extra: Mapping[str, Array] | None = None) -> Rows:
    """`extra` columns have a value for each of `numbers`."""
    atlas, extra = scene.atlas, extra or {}
    predicted = [f"predicted by {model.name}" for model in scene.models.values()]
    yield ["dataset", *_titles(scene), *extra, "nearest exemplar", "exemplar name", *predicted]
    for i, (number, owner) in enumerate(zip(numbers.tolist(), atlas.owners(numbers).tolist(), strict=True)):
        source, nearest = atlas.sources[owner], int(atlas.nearest[number])
        guesses = [
            each.classes[guess] if (guess := each.guesses[number, 0]) >= 0 else None for each in scene.models.values()
        ]
        item = replace(source.item(number - atlas.starts[owner]), label=scene.label(number))
        row = [source.name, *_described(scene, item)]
        yield [*row, *(float(each[i]) for each in extra.values()), nearest, scene.exemplar_names.get(nearest), *guesses]


def _columns(scene: Scene) -> list[str]:
    return [key for key in scene.result.method.columns if key not in ("label", "path", "dataset")]


def _titles(scene: Scene) -> list[str]:
    return ["path", "label", *map(scene.column_name, _columns(scene))]


def _described(scene: Scene, item: Item) -> list[Any]:
    return [item.path, item.label, *map(item.fields.get, _columns(scene))]


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}")
    runs = (
        isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) and parsed_number(value, ".") != value
    )
    return f"'{value}" if runs else value
