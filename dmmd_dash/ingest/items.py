"""Datasets and their items, as every later stage sees them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from dmmd_dash.ingest.dates import Period, dataset_period, item_periods
from dmmd_dash.ingest.paths import natural_order
from dmmd_dash.stats.rows import Array


@dataclass(frozen=True, kw_only=True)
class Item:
    """An image, or with no `digest` a bare vector, whose path is its row number."""

    path: str
    digest: str | None = None
    label: str | None = None
    date: Period | None = None

    def column(self, name: str) -> str | None:
        return self.label if name == "label" else None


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
    read: Callable[[str], bytes] = field(default=_no_content, repr=False)
    """The content of an item, by its digest."""

    @property
    def rows(self) -> Array:
        assert self.vectors is not None, "the dataset is not embedded yet"
        return self.vectors

    def item(self, row: int) -> Item:
        return self.items[row] if self.items else Item(path=str(row))


def image_dataset(name: str, files: Iterable[File], read: Callable[[str], bytes]) -> Dataset:
    """Order, label and date the files, in the same way wherever they came from."""
    ordered = sorted(files, key=lambda file: natural_order(file.path))
    usable = [file for file in ordered if file.problem is None]
    dates = item_periods(name, [file.path for file in usable])
    items = [
        Item(path=file.path, digest=file.digest, label=_label(file.path), date=date)
        for file, date in zip(usable, dates, strict=True)
    ]
    skipped = [Skipped(file.path, file.problem) for file in ordered if file.problem is not None]
    return Dataset(name, items, None, skipped, dataset_period(name, dates), read)


def _label(path: str) -> str | None:
    return path.partition("/")[0] if "/" in path else None
