"""Format 1. It differs from format 2 in how a result's items are kept: as JSON lines, with an index in atlas.json."""

import json
import logging
import zipfile
from pathlib import Path
from typing import Any

from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.items import Item, item_rows, numbered_rows, period_of_record
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.columns import Column, as_arrow
from dmmd_dash.store.formats import v2
from dmmd_dash.store.formats.documents import read_document

log = logging.getLogger(__name__)

_INDEX = "atlas.json"
_REPLACED = ("items.jsonl", "atlas.npz", _INDEX)
"""In the order in which they are deleted: while the index is there, a folder's upgrade is not over."""


def upgrade(folder: Path) -> None:
    """Write each result's items anew, and only then delete their old files. A damaged result is left as it is."""
    for index in sorted((folder / "results").rglob(_INDEX)):
        try:
            if not (index.parent / v2.ITEMS_INDEX).exists():
                _convert(index.parent)
        except (FileNotFoundError, ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
            log.warning("The result in %s is damaged or unfinished, and was not upgraded: %r", index.parent, error)
        else:
            for name in _REPLACED:
                (index.parent / name).unlink(missing_ok=True)


def _convert(folder: Path) -> None:
    index = read_document.__wrapped__(folder / _INDEX)
    names = json.loads((folder / v2.RESULT).read_bytes())["method"]["columns"]
    with (folder / "items.jsonl").open("rb") as lines:
        datasets = [
            _dataset(source, [json.loads(next(lines, b"")) for _ in source["offsets"][1:]], names)
            for source in index["sources"]
        ]
    v2.write_items(folder, datasets, v2.FACTS.load(index | {"similarity": index["likeness"]}))


def _dataset(source: dict[str, Any], records: list[dict[str, Any]], names: dict[str, str]) -> Dataset:
    """Bare vectors had no lines. Metadata was kept as text, and stays so."""
    if not records:
        rows = numbered_rows(source["name"], source["size"], of_vectors=True)
        return Dataset(source["name"], rows, folder=source["folder"])
    items = [
        Item(
            path=line["path"],
            digest=line.get("digest"),
            label=line.get("label"),
            date=period_of_record(line.get("date")),
        )
        for line in records
    ]
    fields = [record.get("fields", {}) for record in records]
    columns = {
        key: Column(names.get(key, key), "category", text_array([own.get(key) for own in fields]))
        for key in dict.fromkeys([*names, *(key for own in fields for key in own)])
    }
    return Dataset(source["name"], item_rows(source["name"], items), as_arrow(columns), folder=source["folder"])
