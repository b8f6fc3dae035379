"""NumPy's .npy, which is one array of vectors, and .npz, whose other arrays of the same length are columns."""

import re
import zipfile

import numpy as np

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.tables.limits import check_size
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import checked_rows

_NPY = b"\x93NUMPY"
NPZ = re.compile(rb"PK\x03\x04.{26}[^\0]{1,300}\.npy", re.DOTALL)
"""A zip file whose first member is an array."""


def _read(file: File) -> Table:
    try:
        return _read_npy(file) if file.head(len(_NPY)) == _NPY else _read_npz(file)
    except ValueError as error:
        if "pickle" not in str(error) and "Python objects" not in str(error):
            raise
        advice = "Save numbers, and text as dtype=str."
        raise InputError(f"{file.name} holds Python objects, which are unsafe to load. {advice}") from error


def _read_npy(file: File) -> Table:
    with file.open() as stream:
        array = np.load(file.local_path, mmap_mode="r") if file.local_path else np.load(stream)
    return Table.of_vectors(file.name, checked_rows(array, file.name))


def _read_npz(file: File) -> Table:
    with file.open() as stream:
        check_size(file.name, size=sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        arrays = dict(np.load(stream))
    blocks = [name for name, array in arrays.items() if array.ndim > 1]
    if len(blocks) != 1:
        raise InputError(
            f"{file.name} must hold exactly one array of vectors, but has {len(blocks)}: {', '.join(blocks)}."
        )
    vectors = checked_rows(arrays[blocks[0]], file.name)
    columns = {name: array.tolist() for name, array in arrays.items() if array.shape == (len(vectors),)}
    return Table.of_values(file.name, columns, vectors)


FORMAT = TableFormat(
    suffixes=(".npy", ".npz"), recognises=lambda head: head.startswith(_NPY) or bool(NPZ.match(head)), read=_read
)
