"""Datasets, as every later stage sees them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress, count
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa

from dmmd_dash import cluster
from dmmd_dash.data.dates import Period, dataset_period, item_periods
from dmmd_dash.data.files import File
from dmmd_dash.data.items import Item, item_ids, item_rows, period_of_record
from dmmd_dash.data.paths import named_like_image, natural_order
from dmmd_dash.data.pictures import Picture, picture_key
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.columns import Column, as_arrow, from_arrow, stack_columns
from dmmd_dash.data.tables.table import column_key
from dmmd_dash.stats.rows import Array, Indices, slices

_NO_LABELS = {"images", "imgs", "jpegimages"}
_SPLITS = {"train", "test", "val", "valid", "validation"}
_stand_ins = count()

Read = Callable[[str], bytes]
"""Returns a file's content, by its digest."""
Fetch = Callable[[], bytes]
"""Returns one file's content, and is fit to be pickled."""


@dataclass(frozen=True)
class Skipped:
    """A file that is left out, and why."""

    path: str
    reason: str


def skipped_note(skipped: Sequence[Skipped]) -> str:
    """Say in brackets what was skipped, if anything was."""
    return next((f" ({len(skipped):,} skipped, such as {file.path}: {file.reason})" for file in skipped), "")


def no_content(digest: str) -> bytes:
    raise FileNotFoundError(digest)


class UnhashedError(Exception):
    """The content of a dataset's file was asked for, before all of them are hashed."""


class Unhashed(NamedTuple):
    """What a dataset has left to hash. Meanwhile its items have stand-ins for their digests."""

    files: Mapping[str, File]
    """All of them, by stand-in."""
    name: str
    """The one that the items' ids follow from."""
    has_given_labels: bool = False
    """Whether the labels are the caller's, and do not follow from the paths."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A named set of items, with their metadata and, once they are embedded, their vectors."""

    name: str
    items: pa.Table
    """A row per item; see `ITEM_SCHEMA`."""
    metadata: pa.Table = field(default_factory=lambda: pa.table({}), repr=False)
    """A row per item and a typed column per `column_key`, as `as_arrow` makes it."""
    vectors: Array | None = field(default=None, repr=False)
    skipped: Sequence[Skipped] = ()
    period: Period | None = None
    read: Read = field(default=no_content, repr=False)
    folder: str = ""
    """Where it lay, since a table may name its images by longer paths."""
    fingerprint: str | None = None
    for_workers: Callable[[str], Fetch] | None = field(default=None, repr=False)
    """Says how a cluster's workers get a file, by its digest. Without it, they are sent the content."""
    unhashed: Unhashed | None = field(default=None, repr=False)

    @property
    def size(self) -> int:
        return len(self.items)

    @property
    def has_images(self) -> bool:
        return self.items["digest"].null_count < self.size

    @property
    def has_boxes(self) -> bool:
        return self.items["region"].null_count < self.size

    @property
    def noun(self) -> str:
        """What to call one of its items."""
        return "box" if self.has_boxes else "image" if self.has_images else "row"

    def count_files(self) -> int:
        """Count the items, with the boxes of one image as one."""
        return len(self.items["digest"].unique()) if self.has_boxes else self.size

    @property
    def is_plain_table(self) -> bool:
        return self.vectors is None and self.size > 0 and not self.has_images

    @property
    def rows(self) -> Array:
        """Its (items, features) vectors, which it must have by now."""
        assert self.vectors is not None, "the dataset is not embedded yet"
        return self.vectors

    @cached_property
    def columns(self) -> dict[str, Column]:
        return from_arrow(self.metadata)

    def with_fingerprint(self, *, of_vectors: bool, column: str | None) -> "Dataset":
        """Hash what its tests rest on: its images and regions, the user's own vectors, and a column of groups."""
        listed = [self.items[name].to_pylist() for name in ("digest", "region")] if self.has_images else []
        digest = hashlib.sha256(repr([listed, column and self.values(column)]).encode())
        for part in slices(self.size if of_vectors else 0, 4096):
            digest.update(np.ascontiguousarray(self.rows[part], np.float32).data)
        return replace(self, fingerprint=digest.hexdigest()[:16])

    def hashed(self, files: Mapping[str, File]) -> "Dataset":
        """Replace the stand-ins, by which `files` go. Those that have turned out to have a problem are skipped."""
        if not self.unhashed:
            return self
        own = {path: files[key] for path, key in zip(self.paths(), self.items["digest"].to_pylist(), strict=True)}
        if any(file.problem for file in own.values()):  # The others' labels and dates may depend on them.
            anew = dataset_of_files(self.unhashed.name, own, self.folder)
            if self.unhashed.has_given_labels:
                kept = compress(self.items["label"].to_pylist(), (not file.problem for file in own.values()))
                anew = anew.with_items(label=text_array(list(kept)))
            return replace(anew, name=self.name, skipped=in_path_order([*self.skipped, *anew.skipped]))
        digests, (read, for_workers) = [file.digest for file in own.values()], _readers(own.values())
        known = self.with_items(id=item_ids(self.unhashed.name, list(own), digests), digest=text_array(digests))
        return replace(known, read=read, for_workers=for_workers, unhashed=None)

    def paths(self) -> list[str]:
        return self.items["path"].to_pylist()

    def pictures(self) -> list[str]:
        """List each image's `picture_key`; or nothing, if the items are no images."""
        if not self.has_images:
            return []
        return list(map(picture_key, *(self.items[name].to_pylist() for name in ("digest", "region", "levels"))))

    def files(self, but: Container[str | None] = ()) -> Iterator[File]:
        """Yield each distinct file under its digest, `but` some."""
        for digest in self.items["digest"].unique().to_pylist():
            if digest not in but:
                yield File.of_bytes(digest, self.read(digest))

    def dates(self) -> list[Period | None]:
        return [period_of_record(record) for record in self.items["date"].to_pylist()]

    def values(self, column: str) -> list[str]:
        """List the items' labels, or a column of their metadata, as text. A missing value is empty."""
        if (key := column_key(column)) == "label":
            return [label or "" for label in self.items["label"].to_pylist()]
        return self.columns[key].texts if key in self.columns else [""] * self.size

    def item(self, row: int) -> Item:
        return self.items_at(np.array([row]))[0]

    def items_at(self, rows: Indices) -> list[Item]:
        texts = {key: column.take(rows).texts for key, column in self.columns.items()}
        return [
            Item.of_record(record, {key: values[position] for key, values in texts.items() if values[position]})
            for position, record in enumerate(self.items.take(rows).to_pylist())
        ]

    def take(self, rows: Indices) -> "Dataset":
        """Select items, with their metadata and vectors."""
        metadata = self.metadata.take(rows) if self.metadata.num_columns else self.metadata
        vectors = None if self.vectors is None else self.vectors[rows]
        return replace(self, items=self.items.take(rows), metadata=metadata, vectors=vectors)

    def under_its_name(self) -> "Dataset":
        """Put its name in front of its paths, which then stay apart from those of other datasets."""
        skipped = [replace(file, path=f"{self.name}/{file.path}") for file in self.skipped]
        paths = text_array([f"{self.name}/{path}" for path in self.paths()])
        return replace(self, skipped=skipped).with_items(path=paths)

    def with_given_labels(self, labels: Mapping[str, str]) -> "Dataset":
        """Label its items by their paths in `labels`, in place of their folders."""
        labelled = self.with_items(label=text_array([labels.get(path) for path in self.paths()]))
        return replace(labelled, unhashed=self.unhashed and self.unhashed._replace(has_given_labels=True))

    def with_items(self, **columns: pa.Array) -> "Dataset":
        """Replace columns of `items`, such as `label` or `date`."""
        return replace(self, items=pa.table({name: self.items[name] for name in self.items.column_names} | columns))


def image_dataset(
    name: str,
    images: Iterable[Item],
    skipped: Iterable[Skipped],
    read: Read,
    folder: str = "",
    for_workers: Callable[[str], Fetch] | None = None,
) -> Dataset:
    """Order, label and date images by their paths, in the same way wherever they came from."""
    ordered = sorted(images, key=lambda image: natural_order(image.path))
    paths = [image.path for image in ordered]
    dates = item_periods(name, paths)
    items = [
        replace(image, label=label, date=date)
        for image, label, date in zip(ordered, _labels(paths), dates, strict=True)
    ]
    return Dataset(
        name,
        item_rows(name, items),
        skipped=in_path_order(skipped),
        period=dataset_period(name, dates),
        read=read,
        folder=folder,
        for_workers=for_workers,
    )


def dataset_of_files(name: str, files: Mapping[str, File], folder: str) -> Dataset:
    """Make a dataset of files, by their paths within it. Those that have a problem are skipped."""
    images = {path: file for path, file in files.items() if file.problem is None}
    skipped = [Skipped(path, file.problem) for path, file in files.items() if file.problem is not None]
    if all(file.digest for file in images.values()):
        items = [Item(path=path, digest=file.digest) for path, file in images.items()]
        read, for_workers = _readers(images.values())
        return image_dataset(name, items, skipped, read, folder, for_workers)
    items = [Item(path=path, digest=f"?{next(_stand_ins)}") for path in images]
    by_stand_in = {str(item.digest): file for item, file in zip(items, images.values(), strict=True)}
    return replace(image_dataset(name, items, skipped, _too_early, folder), unhashed=Unhashed(by_stand_in, name))


def _readers(files: Iterable[File]) -> tuple[Read, Callable[[str], Fetch]]:
    by_digest = {file.digest: file for file in files}
    return (
        lambda digest: by_digest[digest].read_unchanged(),
        lambda digest: by_digest[digest].for_workers().read_unchanged,
    )


def _too_early(stand_in: str) -> NoReturn:
    raise UnhashedError(stand_in)


def rarest_first(skipped: Sequence[Skipped]) -> list[Skipped]:
    """Order skipped files so that a few damaged ones are not lost among thousands of masks."""
    counts = Counter(file.reason for file in skipped)
    return sorted(skipped, key=lambda file: counts[file.reason])


def in_path_order(skipped: Iterable[Skipped]) -> list[Skipped]:
    return sorted(skipped, key=lambda file: natural_order(file.path))


class Contents:
    """One `Read` for the files of several datasets."""

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._datasets = {
            digest: dataset
            for dataset in datasets
            if dataset.has_images
            for digest in dataset.items["digest"].to_pylist()
        }

    def __call__(self, digest: str) -> bytes:
        return self._datasets[digest].read(digest)

    def for_workers(self, digest: str) -> Fetch:
        dataset = self._datasets[digest]
        return dataset.for_workers(digest) if dataset.for_workers else partial(bytes, dataset.read(digest))

    def of(self, pictures: Iterable[str]) -> Read:
        """Return a `Read` for a few pictures' files, which may go to a cluster with their task."""
        if not cluster.is_used():
            return self
        digests = {Picture.of_key(picture).digest for picture in pictures}
        return partial(_fetched, {digest: self.for_workers(digest) for digest in digests})


def _fetched(fetches: Mapping[str, Fetch], digest: str) -> bytes:
    return fetches[digest]()


def distinct_pictures(datasets: Sequence[Dataset]) -> list[str]:
    return list(dict.fromkeys(picture for dataset in datasets for picture in dataset.pictures()))


def stacked_items(datasets: Sequence[Dataset]) -> pa.Table:
    return pa.concat_tables([dataset.items for dataset in datasets], promote_options="default")


def stacked_columns(datasets: Sequence[Dataset]) -> dict[str, Column]:
    return stack_columns([dataset.columns for dataset in datasets], [dataset.size for dataset in datasets])


def stacked(name: str, datasets: Sequence[Dataset]) -> Dataset:
    """Make one dataset of several. All must have vectors of one length, or none."""
    arrays = [dataset.vectors for dataset in datasets if dataset.vectors is not None]
    return Dataset(
        name,
        stacked_items(datasets),
        as_arrow(stacked_columns(datasets)),
        np.concatenate(arrays) if arrays else None,
        [file for dataset in datasets for file in dataset.skipped],
        read=(contents := Contents(datasets)),
        for_workers=contents.for_workers,
    )


def _labels(paths: Sequence[str]) -> list[str | None]:
    """Label each image by its first folder, not counting folders that only wrap the labelled ones or split them."""
    folders = [[name for name in path.split("/")[:-1] if name.lower() not in _NO_LABELS] for path in paths]
    folders = [own[1:] if len(own) > 1 and own[0].lower() in _SPLITS else own for own in folders]
    pictured = [own for own, path in zip(folders, paths, strict=True) if named_like_image(path)] or folders
    depth = 0
    while pictured and all(len(own) > depth + 1 and own[depth] == pictured[0][depth] for own in pictured):
        depth += 1
    return [own[depth] if len(own) > depth else None for own in folders]
