"""Formats 2 and 3, the current one: the files in a comparison's folder under results/.

| File | Holds |
|---|---|
| result.json | The public JSON; see `result_format` |
| items.arrow | A row per item, in `ITEM_SCHEMA` |
| metadata.arrow | The same rows, with a typed column per key |
| items.json, items.npz | The datasets' names and sizes, and `FACTS` |
| vectors.npy, means.npz | The items' vectors, and `MEANS` |
| <job>.json, <job>.npz | A task's artifact, in that task's schema and with its version |

Items and vectors are memory-mapped, so that a page costs the same at any size.
"""

import json
from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from dmmd_dash.analysis.findings.profiles import Profile
from dmmd_dash.analysis.item_table import ItemFacts, ItemTable
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.result_format import dump_result, load_result
from dmmd_dash.atomic import atomic_write
from dmmd_dash.data.datasets import Dataset, Read, stacked_columns, stacked_items
from dmmd_dash.data.tables.columns import as_arrow
from dmmd_dash.serialisation import Schema, Value
from dmmd_dash.stats.kernels.means import KernelMeans
from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.store.formats.documents import read_document, write_document

RESULT, ITEMS_INDEX = "result.json", "items.json"
_ITEMS, _METADATA, _VECTORS, _MEANS = "items.arrow", "metadata.arrow", "vectors.npy", "means.npz"
ANALYSIS_FILES = (RESULT, ITEMS_INDEX, "items.npz", _ITEMS, _METADATA, _VECTORS, _MEANS)

FACTS = Schema(
    ItemFacts,
    {
        ItemFacts: "notes classes labels nearest similarity family properties profiles near_copies novelty members",
        Profile: "name counts edges categories noticeable in_metadata",
    },
)
MEANS = Schema(KernelMeans, {KernelMeans: "candidates at_candidates at_own_rows self_similarity standard_error"})


def write_analysis(folder: Path, analysis: Analysis) -> None:
    items = analysis.items
    facts = ItemFacts(**{field.name: getattr(items, field.name) for field in fields(ItemFacts)})
    write_items(folder, items.datasets, facts)
    _write_vectors(folder / _VECTORS, [dataset.rows for dataset in items.datasets])
    with atomic_write(folder / _MEANS) as file:
        np.savez(file, **MEANS.dump(analysis.load_means()))
    write_document(folder / RESULT, dump_result(analysis.result))


def read_analysis(folder: Path, read: Read) -> Analysis:
    return Analysis(read_result(folder), _read_items(folder, read), partial(_read_means, folder))


@lru_cache(32)
def read_result(folder: Path) -> Result:
    return load_result(json.loads((folder / RESULT).read_bytes()))


def write_artifact(folder: Path, job: str, schema: Schema[Value], artifact: Value) -> None:
    write_document(folder / f"{job}.json", {"format": schema.version, "content": schema.dump(artifact)})


def read_artifact(folder: Path, job: str, schema: Schema[Value]) -> Value:
    document = read_document(folder / f"{job}.json")
    return schema.load(document["content"], document["format"])


def write_items(folder: Path, datasets: Sequence[Dataset], facts: ItemFacts) -> None:
    """Write the index last, so that its presence shows that the rest is whole."""
    for name, table in ((_ITEMS, stacked_items(datasets)), (_METADATA, as_arrow(stacked_columns(datasets)))):
        with atomic_write(folder / name) as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table.combine_chunks())
    listed = [{"name": dataset.name, "folder": dataset.folder, "size": dataset.size} for dataset in datasets]
    write_document(folder / ITEMS_INDEX, {"format": 2, "datasets": listed, "facts": FACTS.dump(facts)})


def _read_items(folder: Path, read: Read) -> ItemTable:
    index, vectors = read_document(folder / ITEMS_INDEX), np.load(folder / _VECTORS, mmap_mode="r")
    items, metadata, datasets, start = _mapped(folder / _ITEMS), _mapped(folder / _METADATA), [], 0
    if "levels" not in items.column_names:
        items = items.append_column("levels", pa.nulls(len(items)))
    for entry in index["datasets"]:
        own = slice(start, start := start + entry["size"])
        datasets.append(
            Dataset(entry["name"], items[own], metadata[own], vectors[own], read=read, folder=entry["folder"])
        )
    return ItemTable(datasets=datasets, **vars(FACTS.load(index["facts"])))


def _mapped(path: Path) -> pa.Table:
    with pa.memory_map(str(path)) as source:
        return pa.ipc.open_file(source).read_all()


def _read_means(folder: Path) -> KernelMeans:
    with np.load(folder / _MEANS, allow_pickle=False) as arrays:
        return MEANS.load(dict(arrays))


def _write_vectors(path: Path, arrays: Sequence[Array]) -> None:
    """Write arrays as one .npy file, without stacking them in memory."""
    dtype, shape = np.result_type(*arrays), (sum(map(len, arrays)), arrays[0].shape[1])
    with atomic_write(path) as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        for rows in arrays:
            for part in slices(len(rows), 4096):
                file.write(rows[part].astype(dtype, copy=False).tobytes())
