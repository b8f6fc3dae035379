"""Arrow IPC files, also called Feather. The store keeps every table in this form, with all that was read of it."""

import json
from typing import IO, Any

import numpy as np
import pyarrow as pa

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.tables.limits import check_size
from dmmd_dash.data.tables.table import Table
from dmmd_dash.stats.rows import checked_rows

_STREAM = b"\xff" * 4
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
    """Read batch by batch, since compressed ones may grow without end."""
    if file.head(len(_STREAM)) == _STREAM:
        schema = (batches := pa.ipc.open_stream(stream)).schema
    else:
        reader = pa.ipc.open_file(stream)
        if _ABOUT in (reader.schema.metadata or {}):
            return reader.read_all()
        from pyarrow.dataset import IpcFileFormat  # It can count rows without unpacking them.

        rows = IpcFileFormat().make_fragment(stream).count_rows()
        check_size(file.name, rows, rows * len(reader.schema))
        schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    kept, rows, size = [], 0, 0
    for batch in batches:
        check_size(file.name, rows := rows + len(batch), size=(size := size + batch.nbytes))
        kept.append(batch)
    return pa.Table.from_batches(kept, schema)


def is_stored_table(file: File) -> bool:
    """Tell whether a file is Arrow, as all tables are that have been stored since format 2."""
    return file.head(6) == b"ARROW1"


FORMAT = TableFormat(
    suffixes=(".arrow", ".feather"), recognises=lambda head: head.startswith((b"ARROW1\0\0", _STREAM)), read=_read
)
