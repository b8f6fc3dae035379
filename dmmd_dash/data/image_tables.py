"""Parquet and Arrow files with images in them, as Hugging Face publishes datasets."""

import json
import posixpath
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from typing import IO, Any, NamedTuple

import pyarrow as pa

from dmmd_dash.data.files import File
from dmmd_dash.data.images import file_format
from dmmd_dash.data.paths import clean_path, named_like_image
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.errors import InputError, UnreadableError

TABLES_OF_IMAGES = (".parquet", ".arrow", ".feather")
_ROWS_AT_ONCE = 64


class Rows(NamedTuple):
    """Some of a table's images, and for each the other cells of its row."""

    files: list[File]
    cells: pa.Table


def _named_like_one(file: File) -> bool:
    return not file.problem and file.path.lower().endswith(TABLES_OF_IMAGES)


def is_left_in_its_bucket(file: File) -> bool:
    """Tell whether it is a table that was not downloaded, since its column of bytes is a cluster's to read."""
    return bool(file.remote) and _named_like_one(file)


def may_hold_images(file: File) -> bool:
    """Tell whether a file is a table with a column of bytes, without reading any."""
    if _named_like_one(file):
        with suppress(pa.ArrowException, OSError), file.open() as stream:
            return any(map(holds_bytes, _opened(stream)[0].types))
    return False


def holds_images(file: File) -> bool:
    """Tell whether a file is a table whose first rows hold images. One that is damaged is left to the table readers."""
    if may_hold_images(file):
        with suppress(pa.ArrowException, OSError, StopIteration), closing(_batches(file)) as batches:
            return any(_suffix(content) for _, content, _ in _pictures(next(batches)))
    return False


def table_rows(file: File) -> Iterator[Rows]:
    """Yield a table's images, a few at a time. Their names may repeat."""
    stem, first = posixpath.splitext(file.name)[0], 0
    try:
        for batch in _batches(file):
            rows, files = [], []
            for row, content, given in _pictures(batch):
                # Its folders are those of the machine that wrote it, and are no labels.
                name = posixpath.basename(clean_path(given.replace("\\", "/")) or "") or f"{stem}_row_{first + row + 1}"
                name = name if named_like_image(name) else name + _suffix(content)
                files.append(
                    File.of_bytes(name, content) if content else File.unreadable(name, "its row holds no image")
                )
                rows.append(row)
            cells = _with_class_names(batch)
            kept = [field.name for field in cells.schema if not holds_bytes(field.type) and field.name != "file"]
            yield Rows(files, cells.select(kept).take(pa.array(rows, pa.int64())))
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name} cannot be read past its row {first:,}: {error}") from error


def arrow_file(path: str, table: pa.Table) -> File:
    with pa.ipc.new_file(written := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table.unify_dictionaries().combine_chunks())
    return File.of_bytes(path, written.getvalue().to_pybytes())


def _batches(file: File) -> Generator[pa.RecordBatch, None, None]:
    with file.open() as stream:
        schema, batches = _opened(stream)
        for batch in batches:
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                yield batch.slice(start, _ROWS_AT_ONCE).replace_schema_metadata(schema.metadata)


def _opened(stream: IO[bytes]) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    from pyarrow.parquet import ParquetFile  # Every job imports this module, and few need the library.

    head = stream.read(6)
    stream.seek(0)
    if head.startswith(b"PAR1"):
        parquet = ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        return parquet.schema_arrow, parquet.iter_batches(_ROWS_AT_ONCE)
    if head == b"ARROW1":
        reader = pa.ipc.open_file(stream)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    return (batches := pa.ipc.open_stream(stream)).schema, batches


def holds_bytes(type_: pa.DataType) -> bool:
    parts = (type_.field(i).type for i in range(type_.num_fields))
    return type_ in (pa.binary(), pa.large_binary(), pa.binary_view()) or any(map(holds_bytes, parts))


def _pictures(batch: pa.RecordBatch) -> Iterator[tuple[int, bytes, str]]:
    """Yield the row, content and given name of each picture. A row that has none is yielded without content."""
    columns = [field.name for field in batch.schema if holds_bytes(field.type)]
    # Beside the pictures there may be their masks, or depth maps.
    name = min(columns, key=lambda name: not any(word in name.lower() for word in ("image", "img", "jpg", "photo")))
    for row, cell in enumerate(batch[name].to_pylist()):
        yield from ((row, *picture) for picture in list(_within(cell)) or [(b"", "")])


def _within(cell: Any, name: str = "") -> Iterator[tuple[bytes, str]]:
    if isinstance(cell, bytes):
        yield cell, name
    elif isinstance(cell, dict):
        for part in cell.values():
            yield from _within(part, str(cell.get("path") or name))
    elif isinstance(cell, list):
        for part in cell:
            yield from _within(part, name)


def _suffix(content: bytes) -> str:
    try:
        return f".{file_format(content).lower()}"
    except UnreadableError:
        return ""


def _with_class_names(batch: pa.RecordBatch) -> pa.Table:
    """Replace the numbers of classes by the names that Hugging Face keeps in the schema. −1 means no label."""
    table, about = pa.table(batch), json.loads((batch.schema.metadata or {}).get(b"huggingface", "{}"))
    for name, feature in about.get("info", {}).get("features", {}).items():
        if isinstance(feature, dict) and "names" in feature and name in table.column_names:
            names = dict(enumerate(feature["names"]))
            labels = text_array([names.get(code) for code in table[name].to_pylist()])
            table = table.set_column(table.column_names.index(name), name, labels)
    return table.replace_schema_metadata()
