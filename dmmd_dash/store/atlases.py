"""An atlas on disk. Items and vectors are read only when asked for, so that a page costs the same at any size."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from dmmd_dash.analysis.findings.profiles import Profile
from dmmd_dash.analysis.item_table import ItemTable
from dmmd_dash.atomic import atomic_write
from dmmd_dash.data.items import Dataset, Item, Read
from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.store.documents import read_document, write_document

_INDEX, _ITEMS, _VECTORS = "atlas.json", "items.jsonl", "vectors.npy"
ATLAS_FILES = (_INDEX, "atlas.npz", _ITEMS, _VECTORS)

_ITEM = TypeAdapter(Item)


def write_atlas(folder: Path, atlas: ItemTable) -> None:
    sources = []
    with atomic_write(folder / _ITEMS) as file:
        for source in atlas.sources:
            start = file.tell()
            lengths = [file.write(_ITEM.dump_json(item, exclude_defaults=True) + b"\n") for item in source.items]
            offsets = np.cumsum([start, *lengths])
            sources.append({"name": source.name, "folder": source.folder, "size": source.size, "offsets": offsets})
    write_vectors(folder / _VECTORS, [source.rows for source in atlas.sources])
    content = {each.name: getattr(atlas, each.name) for each in fields(atlas)}
    content |= {"format": 1, "sources": sources, "profiles": [asdict(each) for each in atlas.profiles]}
    write_document(folder / _INDEX, content)


def write_vectors(path: Path, arrays: Sequence[Array]) -> None:
    """As one .npy file, without stacking them in memory."""
    dtype, shape = np.result_type(*arrays), (sum(map(len, arrays)), arrays[0].shape[1])
    with atomic_write(path) as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        for rows in arrays:
            for part in slices(len(rows), 4096):
                file.write(rows[part].astype(dtype, copy=False).tobytes())


def read_atlas(folder: Path, read: Read) -> ItemTable:
    content = dict(read_document(folder / _INDEX))
    del content["format"]
    vectors, sources = np.load(folder / _VECTORS, mmap_mode="r"), []
    for each in content["sources"]:
        items = _Lines(folder / _ITEMS, each["offsets"])
        sources.append(Dataset(each["name"], items, vectors[: each["size"]], read=read, folder=each["folder"]))
        vectors = vectors[each["size"] :]
    content.update(sources=sources, profiles=[Profile(**each) for each in content["profiles"]])
    return ItemTable(**content)


class _Lines(Sequence[Item]):
    def __init__(self, path: Path, offsets: Array) -> None:
        self._path, self._offsets = path, offsets

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: Any) -> Any:
        with self._path.open("rb") as file:
            file.seek(self._offsets[range(len(self))[row]])
            return _ITEM.validate_json(file.readline())

    def __iter__(self) -> Iterator[Item]:
        with self._path.open("rb") as file:
            file.seek(self._offsets[0])
            yield from (_ITEM.validate_json(file.readline()) for _ in range(len(self)))
