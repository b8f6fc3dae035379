"""Arrow IPC files, also called Feather. The store keeps every table in this form, with all that was read of it."""

import json
import struct
from typing import IO, Any

import flatbuffers
import numpy as np
import pyarrow as pa

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.tables.limits import check_size
from dmmd_dash.data.tables.table import Table
from dmmd_dash.stats.rows import checked_rows

_STREAM, _FILE = b"\xff" * 4, b"ARROW1\0\0"
_HEADER, _DATA, _LENGTH, _BUFFERS, _COMPRESSION = 8, 6, 4, 8, 10
"""The slots of a message, a dictionary batch, and a record batch."""
_ABOUT = b"dmmd-dash table 1"
"""The key, in a stored table's schema, of what the columns alone do not say."""


def write_table(table: Table, stream: IO[bytes]) -> None:
    """Write a table so that it reads back the same. Its vectors become the last column, in one piece."""
    names, arrays = table.columns.column_names, table.columns.columns
    if table.vectors is not None:
        flat = np.ascontiguousarray(table.vectors, table.vectors.dtype.newbyteorder("=")).reshape(-1)
        names, arrays = [*names, ""], [*arrays, pa.FixedSizeListArray.from_arrays(flat, table.vectors.shape[1])]
    about = {
        "vectors": table.vectors is not None,
        "decimal_mark": table.decimal_mark,
        "has_schema": table.has_schema,
        "notes": list(table.notes),
        "made_from": table.made_from,
    }
    stored = pa.table(arrays, names=names, metadata={_ABOUT: json.dumps(about)}).combine_chunks()
    with pa.ipc.new_file(stream, stored.schema, options=pa.ipc.IpcWriteOptions(allow_64bit=True)) as writer:
        writer.write_table(stored)


def _read(file: File) -> Table:
    with pa.memory_map(str(file.local_path)) if file.local_path else file.open() as stream:
        stored = _checked(file, stream)
    if _ABOUT not in (stored.schema.metadata or {}):
        return Table.of_arrow(file.name, stored)
    about, vectors = json.loads(stored.schema.metadata[_ABOUT]), None
    if about["vectors"]:
        flat = stored.columns[-1].chunk(0).flatten().to_numpy(zero_copy_only=False)
        vectors = checked_rows(flat.reshape(len(stored), -1), file.name)
        stored = stored.remove_column(stored.num_columns - 1)
    columns = stored.replace_schema_metadata()
    return Table(
        file.name,
        columns,
        vectors,
        decimal_mark=about["decimal_mark"],
        has_schema=about["has_schema"],
        notes=about["notes"],
        made_from=about.get("made_from", ""),
    )


def _checked(file: File, stream: Any) -> pa.Table:
    """Add up what the batches say of themselves before any is unpacked, since compressed ones may grow without end."""
    is_stream = file.head(len(_STREAM)) == _STREAM
    reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(stream)
    if is_stream or _ABOUT not in (reader.schema.metadata or {}):
        stream.seek(0 if is_stream else len(_FILE))
        rows = size = 0
        for message in pa.ipc.MessageReader.open_stream(stream):
            if message.type != "schema":
                length, unpacked = _declared(message)
                rows, size = rows + length * (message.type != "dictionary"), size + unpacked
                check_size(file.name, rows, rows * len(reader.schema), size)
        stream.seek(0)
    return (pa.ipc.open_stream(stream) if is_stream else reader).read_all()


def _declared(message: pa.ipc.Message) -> tuple[int, int]:
    """Return a batch's rows and unpacked bytes. PyArrow shows neither; Arrow's Message.fbs gives the layout."""
    metadata, body = message.metadata.to_pybytes(), memoryview(message.body or b"")

    def field(table: flatbuffers.Table, slot: int) -> flatbuffers.Table:
        return flatbuffers.Table(metadata, table.Indirect(table.Pos + table.Offset(slot)))

    batch = field(flatbuffers.Table(metadata, int.from_bytes(metadata[:4], "little")), _HEADER)
    batch = field(batch, _DATA) if message.type == "dictionary" else batch
    rows = batch.GetSlot(_LENGTH, 0, flatbuffers.number_types.Int64Flags)
    if not batch.Offset(_COMPRESSION):
        return rows, len(body)
    listed = batch.Offset(_BUFFERS)
    buffers = np.frombuffer(metadata, "<i8", 2 * batch.VectorLen(listed), batch.Vector(listed)).reshape(-1, 2).tolist()
    # Each starts with its unpacked length, or with −1 if it was left as it is.
    return rows, sum(max(struct.unpack_from("<q", body, start)[0], length) for start, length in buffers if length)


def is_stored_table(file: File) -> bool:
    """Tell whether a file is Arrow, as all tables are that have been stored since format 2."""
    return file.head(6) == b"ARROW1"


FORMAT = TableFormat(
    suffixes=(".arrow", ".feather"), recognises=lambda head: head.startswith((_FILE, _STREAM)), read=_read
)
