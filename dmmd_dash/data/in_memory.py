"""Data that a Python caller holds: data frames, arrays, and sequences of images or of their paths."""

import hashlib
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from dmmd_dash.data.datasets import Dataset, Skipped, image_dataset
from dmmd_dash.data.files import File, Spool
from dmmd_dash.data.items import Item
from dmmd_dash.data.paths import DistinctPaths, printable
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError, UnreadableError
from dmmd_dash.stats.rows import checked_rows


def of_object(name: str, data: Any) -> Dataset | Table:
    """Read a data frame as its file would be, a sequence of pictures as images, and anything else as vectors."""
    if hasattr(data, "__arrow_c_stream__"):
        try:
            return Table.of_arrow(name, pa.table(data))
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(f"The table {name!r} cannot be read: {error}") from error
    is_sequence = hasattr(data, "__len__") and hasattr(data, "__getitem__") and not isinstance(data, Mapping)
    if is_sequence and getattr(data, "ndim", 1) in (1, 3, 4) and len(data) and _parts(next(iter(data)))[0] is not None:
        return _of_pictures(name, data)
    return Table.of_vectors(name, checked_rows(data, f"dataset {name!r}"))


def _is_picture(value: Any) -> bool:
    is_pixels = isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim in (2, 3)
    return is_pixels or isinstance(value, Image.Image | str | os.PathLike)


def _parts(entry: Any) -> tuple[Any, Any]:
    """Return an entry's picture, or None, and its label. It may be a picture, a pair, or a row by column names."""
    if isinstance(entry, Mapping):
        return next((value for value in entry.values() if isinstance(value, Image.Image)), None), entry.get("label")
    picture, label = entry if isinstance(entry, tuple) and len(entry) == 2 else (entry, None)
    return picture if _is_picture(picture) else None, label


def _of_pictures(name: str, data: Any) -> Dataset:
    """Pictures go by their position, and files by their path from the folder that holds them all."""
    files, labels, skipped, spool, paths = dict[str, File](), {}, [], Spool(), DistinctPaths()
    class_names = getattr(getattr(data, "features", {}).get("label"), "names", None) or getattr(data, "classes", [])
    for position in range(len(data)):
        picture, label = _parts(data[position])
        if isinstance(picture, str | os.PathLike):
            place = Path(os.path.abspath(Path(picture).expanduser()))  # noqa: PTH100  Links keep their names.
            file = File.on_disk(place.as_posix(), place, 0)
        else:
            file = spool.keep(_encoded(str(position), picture))
        files[path := paths.add(printable(file.path))] = file
        is_code = class_names and isinstance(label, int | np.integer)
        labels[path] = dict(enumerate(class_names)).get(label) if is_code and label is not None else label
    on_disk = [os.path.dirname(path) for path, file in files.items() if file.local_path]  # noqa: PTH120
    folder = Path(os.path.commonpath(on_disk)).as_posix().rstrip("/") + "/" if on_disk else ""
    items, by_digest = [], {}
    for path, file in files.items():
        try:
            by_digest[digest := hashlib.sha256(file.read()).hexdigest()] = file
            items.append(Item(path=path.removeprefix(folder), digest=digest, label=labels[path]))
        except UnreadableError as error:
            skipped.append(Skipped(path.removeprefix(folder), str(error)))
    dataset = image_dataset(name, items, skipped, lambda digest: by_digest[digest].read(), folder.rstrip("/"))
    if given := {item.path: str(item.label) for item in items if item.label is not None}:
        dataset = dataset.with_items(label=text_array([given.get(path) for path in dataset.paths()]))
    return dataset


def _encoded(stem: str, picture: Any) -> File:
    """Write a picture without loss."""
    if picture is None:
        return File.unreadable(stem, "not an image")
    try:
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(np.squeeze(picture))
        kind = "tiff" if image.mode in ("CMYK", "F", "I", "YCbCr", "LAB") else "png"
        image.save(content := io.BytesIO(), kind, compress_level=1)
    except (OSError, TypeError, ValueError) as error:
        return File.unreadable(stem, f"not an image of shape (height, width) or (height, width, 3): {error}")
    return File.of_bytes(f"{stem}.{kind}", content.getvalue())
