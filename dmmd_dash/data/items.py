"""Datasets and their items, as every later stage sees them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from dmmd_dash.data.dates import Period, dataset_period, item_periods
from dmmd_dash.data.paths import named_like_image, natural_order
from dmmd_dash.data.tables.columns import Column
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.stats.rows import Array

Read = Callable[[str], bytes]
"""The content of an item, by its digest."""


@dataclass(frozen=True, kw_only=True)
class Item:
    """An image, or with no `digest` a table's row or a bare vector, whose path is its row number."""

    path: str
    digest: str | None = None
    label: str | None = None
    date: Period | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """Its cells in the tables, by `column_key`."""

    def column(self, name: str) -> str | None:
        return self.label if (key := column_key(name)) == "label" else self.fields.get(key)


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class File:
    """A file found in a dataset: either the SHA-256 of its content, or why it is of no use."""

    path: str
    digest: str | None = None
    problem: str | None = None


def _no_content(digest: str) -> bytes:
    raise FileNotFoundError(digest)


@dataclass(frozen=True)
class Dataset:
    name: str
    items: Sequence[Item] = ()
    """May be empty for an array, so that a million rows need not become a million objects."""
    vectors: Array | None = None
    skipped: Sequence[Skipped] = ()
    period: Period | None = None
    read: Read = field(default=_no_content, repr=False)
    folder: str = ""
    """Where it lay, since a table may name its images by longer paths."""
    columns: Mapping[str, Column] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> int:
        return len(self.items) if self.vectors is None else len(self.vectors)

    @property
    def is_plain_table(self) -> bool:
        return self.vectors is None and bool(self.items) and self.items[0].digest is None

    def all_items(self) -> Sequence[Item]:
        return self.items or [self.item(row) for row in range(self.size)]

    @property
    def rows(self) -> Array:
        assert self.vectors is not None, "the dataset is not embedded yet"
        return self.vectors

    def item(self, row: int) -> Item:
        return self.items[row] if self.items else Item(path=str(row))


def image_dataset(name: str, files: Iterable[File], read: Read, folder: str = "") -> Dataset:
    """Order, label and date the files, in the same way wherever they came from."""
    ordered = sorted(files, key=lambda file: natural_order(file.path))
    usable = [file for file in ordered if file.problem is None]
    dates = item_periods(name, [file.path for file in usable])
    items = [
        Item(path=file.path, digest=file.digest, label=label, date=date)
        for file, label, date in zip(usable, _labels([file.path for file in usable]), dates, strict=True)
    ]
    skipped = [Skipped(file.path, file.problem) for file in ordered if file.problem is not None]
    return Dataset(name, items, None, skipped, dataset_period(name, dates), read, folder)


def readers_of(datasets: Sequence[Dataset]) -> dict[str, Read]:
    return {item.digest: dataset.read for dataset in datasets for item in dataset.items if item.digest}


def shared_columns(datasets: Sequence[Dataset]) -> dict[str, Column]:
    """One description of each column. Of several, one that is in doubt counts most, and an empty one least."""
    found: dict[str, Column] = {}
    for key, column in (each for dataset in datasets for each in dataset.columns.items()):
        if key not in found or column.question or not any(found[key].values):
            found[key] = column
    return found


def _labels(paths: Sequence[str]) -> list[str | None]:
    """Each image's first folder, not counting folders that only wrap the labelled ones."""
    folders = [path.split("/")[:-1] for path in paths]
    pictures = [own for own, path in zip(folders, paths, strict=True) if named_like_image(path)] or folders
    depth = 0
    while pictures and all(len(own) > depth + 1 and own[depth] == pictures[0][depth] for own in pictures):
        depth += 1
    return [own[depth] if len(own) > depth else None for own in folders]
