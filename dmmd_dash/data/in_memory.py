"""Data that a Python caller holds: data frames, arrays, and sequences of images or of their paths."""

import io
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image, ImageOps

from dmmd_dash.data.datasets import Dataset, dataset_of_files
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.files import File, Spool
from dmmd_dash.data.image_tables import arrow_file, holds_bytes, holds_images
from dmmd_dash.data.paths import DistinctPaths, printable
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, checked_rows

_LABELS = ("label", "labels", "fine_label", "class", "target")


def of_object(name: str, data: Any, prepare: Callable[[list[File]], list[File]]) -> list[Dataset | Table]:
    """Read a data frame as its file would be, a sequence of pictures as images, and anything else as vectors.

    `prepare` is applied to the files of pictures, before any that it does not put off are hashed.
    """
    if hasattr(data, "to_list") and hasattr(data, "dtype"):  # A column of a frame.
        data = data.to_list()
    elif hasattr(data, "collect_schema") and hasattr(data, "collect"):  # A lazy frame.
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__"):
        return _of_frame(name, data, pa.table)
    is_sequence = hasattr(data, "__len__") and hasattr(data, "__getitem__") and not isinstance(data, Mapping)
    if is_sequence and getattr(data, "ndim", 1) in (1, 3, 4) and len(data):
        if _parts(first := next(iter(data)))[0] is not None:
            return [_of_pictures(name, data, prepare)]
        if isinstance(first, Mapping):
            return _of_frame(name, list(data), pa.Table.from_pylist)
    return [Table.of_vectors(name, checked_rows(data, f"dataset {name!r}"))]


def _of_frame(name: str, data: Any, to_arrow: Callable[[Any], pa.Table]) -> list[Dataset | Table]:
    try:
        table = to_arrow(data)
    except (pa.ArrowException, TypeError, ValueError) as error:
        if not hasattr(data, "to_dict"):
            raise InputError(f"The table {name!r} cannot be read: {error}") from error
        # A column of pandas may mix numbers and words, as one of a CSV file may.
        return [Table.of_values(name, {str(title): values for title, values in data.to_dict("list").items()})]
    if any(map(holds_bytes, table.schema.types)) and holds_images(file := arrow_file("rows.arrow", table)):
        return discover([file], parent=name, whole=True)
    return [Table.of_arrow(name, table)]


def _is_picture(value: Any) -> bool:
    is_pixels = hasattr(value, "__array__") and getattr(value, "ndim", 0) in (2, 3)
    return is_pixels or isinstance(value, Image.Image | str | os.PathLike)


def _parts(entry: Any) -> tuple[Any, Any]:
    """Return an entry's picture, or None, and its label. It may be a picture, a pair, or a row by column names."""
    if isinstance(entry, Mapping):
        pictures = (value for value in entry.values() if _is_picture(value) and not isinstance(value, str))
        entry = next(pictures, None), next((entry[key] for key in _LABELS if key in entry), None)
    picture, label = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
    is_scalar = getattr(label, "ndim", None) == 0  # As a label from NumPy or PyTorch is.
    return picture if _is_picture(picture) else None, np.asarray(label).item() if is_scalar else label


def _of_pictures(name: str, data: Any, prepare: Callable[[list[File]], list[File]]) -> Dataset:
    """Pictures go by their position, and files by their path from the folder that holds them all."""
    files, labels, on_disk, spool, paths = dict[str, File](), {}, [], Spool(), DistinctPaths()
    features = [own for key in _LABELS if (own := (getattr(data, "features", None) or {}).get(key))]
    class_names = getattr(features[0], "names", []) if features else list(getattr(data, "classes", []))
    for position in range(len(data)):
        picture, label = _parts(data[position])
        if isinstance(picture, str | os.PathLike):
            place = Path(os.path.abspath(Path(picture).expanduser()))  # noqa: PTH100  Links keep their names.
            file = File.unreadable(place.as_posix(), "there is no such file")
            if place.is_file():
                file = File.on_disk(file.path, place, place.stat().st_size)
            on_disk.append(place.parent)
        else:
            file = spool.keep(_encoded(str(position), picture))
        files[path := paths.add(printable(file.path))] = file
        is_code = class_names and isinstance(label, int | np.integer)
        labels[path] = dict(enumerate(class_names)).get(label) if is_code and label is not None else label
    folder = printable(Path(os.path.commonpath(on_disk)).as_posix()).rstrip("/") + "/" if on_disk else ""
    prepared = (file if file.is_put_off else file.hashed() for file in prepare(list(files.values())))
    own = {path.removeprefix(folder): file for path, file in zip(files, prepared, strict=True)}
    dataset = dataset_of_files(name, own, folder.rstrip("/"))
    if given := {path.removeprefix(folder): str(label) for path, label in labels.items() if label is not None}:
        dataset = dataset.with_given_labels(given)
    return dataset


def _encoded(stem: str, picture: Any) -> File:
    """Write a picture without loss."""
    if picture is None:
        return File.unreadable(stem, "not an image")
    content = io.BytesIO()
    try:
        if not isinstance(picture, Image.Image):
            values = _channels_last(np.asarray(picture))
            if values.dtype not in (np.uint8, bool) or values.shape[2:] not in ((), (3,), (4,)):
                return File.of_bytes(f"{stem}.tiff", _as_tiff(values))
            picture = Image.fromarray(values)
        kind = "tiff" if picture.mode in ("CMYK", "F", "I", "YCbCr", "LAB") else "png"
        ImageOps.exif_transpose(picture).save(content, kind, compress_level=1)
    except (OSError, KeyError, TypeError, ValueError) as error:
        return File.unreadable(stem, f"not an image of shape (height, width) or (height, width, bands): {error}")
    return File.of_bytes(f"{stem}.{kind}", content.getvalue())


def _channels_last(values: Array) -> Array:
    """PyTorch puts the bands first. They are fewer than the pixels of a side."""
    if values.ndim == 3 and values.shape[0] < min(values.shape[1:]) and values.shape[2] > 4:
        values = np.moveaxis(values, 0, 2)
    return values[..., 0] if values.shape[2:] == (1,) else values


def _as_tiff(values: Array) -> bytes:
    import tifffile

    kind = "rgb" if values.shape[2:] == (3,) else "minisblack"
    tifffile.imwrite(
        content := io.BytesIO(), values, photometric=kind, planarconfig="contig" if values.ndim == 3 else None
    )
    return content.getvalue()
