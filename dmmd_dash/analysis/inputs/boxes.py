"""Tables with a row per box, and the boxes as items."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from dmmd_dash.data.accounting import NO_AREA, NO_BOXES
from dmmd_dash.data.datasets import Dataset, Skipped, in_path_order
from dmmd_dash.data.headers import from_headers
from dmmd_dash.data.images import dimensions
from dmmd_dash.data.items import Item, item_rows
from dmmd_dash.data.tables.columns import NUMBERS, Column, Columns
from dmmd_dash.errors import InputError, UnreadableError
from dmmd_dash.stats.rows import Array, Indices

_CORNERS = ("xmin ymin xmax ymax", "x1 y1 x2 y2", "left top right bottom")
_CORNER_AND_SIZE = ("bboxx bboxy bboxwidth bboxheight", "x y w h", "x y width height", "left top width height")
_NAMES_A_CLASS = re.compile("label|class|categor|type|^name$")


@dataclass(frozen=True)
class BoxRows:
    """The rows of a table of boxes."""

    corners: Array
    """(rows, 4): left, top, right and bottom; NaN in a row that holds no box."""
    columns: Columns
    """The other columns, with the class under "label"."""

    @staticmethod
    def of(columns: Columns) -> "BoxRows | None":
        """Return None unless four of the columns are a box's."""
        for layout in (*_CORNERS, *_CORNER_AND_SIZE):
            keys = layout.split()
            if all(key in columns and (columns[key].type in NUMBERS or columns[key].is_empty) for key in keys):
                corners = np.column_stack([columns[key].numbers() for key in keys])
                if layout in _CORNER_AND_SIZE:
                    corners[:, 2:] += corners[:, :2]
                others = {key: column for key, column in columns.items() if key not in keys}
                named = (own for key, own in others.items() if _NAMES_A_CLASS.search(key) and own.type != "path")
                if "label" not in others and (classes := next(named, None)):
                    others["label"] = replace(classes, name="label")
                return BoxRows(corners, others)
        return None

    @property
    def is_box(self) -> Array:
        return np.isnan(self.corners).sum(axis=1) < 4

    @property
    def areas(self) -> Array:
        return np.nan_to_num(np.prod(self.corners[:, 2:] - self.corners[:, :2], axis=1))

    @property
    def is_relative(self) -> bool:
        """Whether the corners are fractions of the image. Tools overshoot a little."""
        return bool(np.nanmax(self.corners, initial=0) <= 1.5)


def box_items(
    dataset: Dataset, boxes: Sequence[tuple[BoxRows, list[Indices]]], unread: Container[str]
) -> tuple[Dataset, list[Indices]]:
    """Make an item of each box, from the first table that has any for its image.

    `boxes` has each table's rows for each image, and `unread` the stems of annotations that could not be read.
    Also returns, for each table, every new item's row there, or −1.
    """
    tables = [(table.corners, table.is_box, table.is_relative, rows) for table, rows in boxes]
    items, places, skipped = [], [], list(dataset.skipped)
    digests = dataset.items["digest"].to_pylist()
    has_box = [any(is_box[rows[image]].any() for _, is_box, _, rows in tables) for image in range(dataset.size)]
    sizes = from_headers(dimensions, dataset, compress(digests, has_box))
    for image, (path, digest) in enumerate(zip(dataset.paths(), digests, strict=True)):
        having = (
            (t, own) for t, (_, is_box, _, rows) in enumerate(tables) if len(own := rows[image][is_box[rows[image]]])
        )
        if not (first := next(having, None)):
            skipped.append(
                Skipped(path, "its annotations cannot be read" if PurePosixPath(path).stem in unread else NO_BOXES)
            )
            continue
        if isinstance(sides := sizes[digest], UnreadableError):
            skipped.append(Skipped(path, str(sides)))
            continue
        size = np.tile(sides, 2)
        (table, rows), (corners, _, is_relative, _) = first, tables[first[0]]
        pixels = np.rint(corners[rows] * (size if is_relative else 1)).clip(0, size)
        regions = np.where(np.isnan(pixels).any(axis=1, keepdims=True), 0, pixels).astype(int).tolist()
        for number, (row, (left, top, right, bottom)) in enumerate(zip(rows, regions, strict=True), 1):
            if left < right and top < bottom:
                items.append(Item(path=f"{path}#{number}", digest=digest, region=(left, top, right, bottom)))
                places.append((image, table, row))
            else:
                skipped.append(Skipped(f"{path}#{number}", NO_AREA))
    if not items:
        raise InputError(
            f"No image of “{dataset.name}” has a box. Give a folder that holds COCO, YOLO or Pascal VOC annotations "
            "with the images, or a table with xmin, ymin, xmax and ymax; or compare whole images."
        )
    images, sources, rows = np.array(places).T
    own = item_rows(dataset.name, items)
    boxed = dataset.take(images).with_items(**{name: own[name] for name in ("id", "path", "region")})
    return replace(boxed, skipped=in_path_order(skipped)), [
        np.where(sources == t, rows, -1) for t in range(len(tables))
    ]


def box_measures(dataset: Dataset) -> dict[str, Column]:
    """Give each box its size, as the side of a square of its area."""
    corners = np.array(dataset.items["region"].to_pylist())
    sides = np.rint(np.sqrt(np.prod(corners[:, 2:] - corners[:, :2], axis=1))).astype(np.int64)
    return {"boxsize": Column("box size", "number", pa.array(sides))}
