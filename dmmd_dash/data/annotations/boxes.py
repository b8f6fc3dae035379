"""Boxes, and the table that holds them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.table import Table


class Box(NamedTuple):
    """In pixels, or in fractions of its image."""

    label: str | None
    xmin: float | None
    ymin: float | None
    xmax: float | None
    ymax: float | None


FORMATS = ("COCO", "YOLO", "Pascal VOC")
_NOTHING = Box(None, None, None, None, None)


def box_table(name: str, format_: str, boxes: Iterable[tuple[str, list[Box]]]) -> Table:
    """Tabulate the boxes of each image. An image that has none gets a row too, since that is worth knowing."""
    rows = [(image, *box) for image, own in boxes for box in own or [_NOTHING]]
    files, labels, *corners = zip(*rows, strict=True)
    arrays = [text_array(files), text_array(labels), *(pa.array(own, pa.float64()) for own in corners)]
    return replace(
        Table.of_arrow(name, pa.table(arrays, names=["file", *Box._fields])), has_schema=False, made_from=format_
    )
