"""Telling a table's format by its content, and reading it. Nothing is ever unpickled."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from dmmd_dash import config
from dmmd_dash.data.tables.delimited import decoded, split_cells
from dmmd_dash.data.tables.grid import check_width, find_columns
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.vector_columns import LEAST_LENGTH
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, checked_rows

_NUMPY, _PARQUET, _ZIP, _OLD_EXCEL = b"\x93NUMPY", b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_GAP = r"(?:[\s,\[\]]|(?:#|//)[^\n]*+)*+"


def read_table_file(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            start = file.read(len(_NUMPY))
        size, sidecar = path.stat().st_size, path.with_suffix(".names")
        if size > config.BYTES_PER_FILE and not start.startswith((_NUMPY, _PARQUET, _ZIP)):
            raise InputError(f"{path} is larger than the limit of {config.BYTES_PER_FILE // 10**6} MB. Use Parquet.")
        content = path if start == _NUMPY else path.read_bytes()
        table = read_table(path.name, content, sidecar.read_bytes() if sidecar.is_file() else b"")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    return replace(table, folder=path.resolve().parent.as_posix())


def read_table(name: str, content: bytes | Path, names_file: bytes = b"") -> Table:
    """A `Path` is an .npy file, to be mapped. `names_file` names the columns in the manner of C4.5."""
    try:
        if isinstance(content, Path) or content.startswith(_NUMPY):
            array = np.load(content, mmap_mode="r") if isinstance(content, Path) else np.load(io.BytesIO(content))
            return Table(name, {}, checked_rows(array, name))
        if content.startswith(_PARQUET):
            return _parquet(name, content)
        if content.startswith((_ZIP, _OLD_EXCEL)):
            return _npz(name, content) if _is_npz(name, content) else _workbook(name, content)
    except InputError:
        raise
    except Exception as error:  # Each library has errors of its own.
        pickled = "pickle" in str(error) or "Python objects" in str(error)
        cause = (
            "it holds Python objects, which are unsafe to load. Save numbers, and text as dtype=str"
            if pickled
            else error
        )
        raise InputError(f"{name} cannot be read: {cause}.") from error
    if content.startswith(b"\x1f\x8b"):
        raise InputError(f"{name} is compressed with gzip. Unpack it first.")
    text, notes = decoded(name, content)
    if re.match(_JSON_GAP + r'\{\s*"', text):
        return replace(_of_values(name, _json_columns(name, text)), notes=notes)
    grid, delimiter = split_cells(name, text)
    columns, more = find_columns(name, grid, _column_names(names_file))
    return Table(name, columns, decimal_mark=";" if delimiter == ";" else None, notes=notes + more)


def _is_npz(name: str, content: bytes) -> bool:
    if not content.startswith(_ZIP):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_unpacked(name, sum(member.file_size for member in archive.infolist()))
        return all(member.endswith(".npy") for member in archive.namelist())


def _check_unpacked(name: str, size: int) -> None:
    if size > config.BYTES_PER_TABLE:
        raise InputError(f"{name} unpacks to more than the limit of {config.BYTES_PER_TABLE // 10**9} GB. Use .npy.")


def _npz(name: str, content: bytes) -> Table:
    """One array of vectors, and any others of the same length as columns."""
    with np.load(io.BytesIO(content)) as archive:
        arrays = dict(archive)
    blocks = [key for key, array in arrays.items() if array.ndim > 1]
    if len(blocks) != 1:
        raise InputError(f"{name} must hold exactly one array of vectors, but has {len(blocks)}: {', '.join(blocks)}.")
    vectors = checked_rows(arrays[blocks[0]], name)
    columns = {key: array.tolist() for key, array in arrays.items() if array.shape == (len(vectors),)}
    return _of_values(name, columns, vectors)


def _parquet(name: str, content: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
    check_width(name, file.metadata.num_columns)
    _check_unpacked(name, sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    table, columns = file.read(), {}
    for title, column in zip(table.column_names, table.columns, strict=True):
        if pyarrow.types.is_struct(column.type) and "bytes" in [field.name for field in column.type]:
            raise InputError(f"{name} holds images inside its column “{title}”. Save them as files in a folder first.")
        is_list = hasattr(column.type, "value_field") and pyarrow.types.is_floating(column.type.value_type)
        # As arrays, a million vectors do not become half a billion Python numbers.
        columns[title] = list(column.to_numpy()) if is_list else column.to_pylist()
    return _of_values(name, columns)


def _workbook(name: str, content: bytes) -> Table:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        sheet = max(map(book.get_sheet_by_name, book.sheet_names), key=lambda each: each.height * each.width)
        grid = [(line, [_text(cell) for cell in row]) for line, row in enumerate(sheet.to_python(False), 1)]
        columns, notes = find_columns(name, grid)
        notes += [f"{name} has several sheets; the largest, “{sheet.name}”, was read."] * (len(book.sheet_names) > 1)
    return Table(name, columns, decimal_mark=".", notes=notes)


def _json_columns(name: str, text: str) -> dict[str, list[Any]]:
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    records = list(_json_records(name, text))
    if len(records) == 1 and all(isinstance(column, dict) for column in records[0].values()):
        # pandas writes one object of columns, each by row.
        rows = dict.fromkeys(row for column in records[0].values() for row in column)
        return {key: [column.get(row) for row in rows] for key, column in records[0].items()}
    for row, record in enumerate(records):
        for key, value in _flattened(record):
            columns[key][row] = value
        check_width(name, len(columns))
    return {key: [values.get(row) for row in range(len(records))] for key, values in columns.items()}


def _json_records(name: str, text: str) -> Iterator[dict[str, Any]]:
    """One object after another, however they are laid out: a line each, indented, or in a list."""
    decoder, between, at = json.JSONDecoder(), re.compile(_JSON_GAP), 0
    while (gap := between.match(text, at)) and gap.end() < len(text):
        try:
            record, at = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise InputError(f"{name} is not valid JSON at line {error.lineno}: {error.msg}.") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{name} holds JSON that is nested too deeply, or a number that is too long.") from error
        if not isinstance(record, dict):
            raise InputError(f"{name} must hold one JSON object for each row, not {str(record)[:40]}.")
        yield record


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _of_values(name: str, columns: Mapping[str, Sequence[Any]], vectors: Array | None = None) -> Table:
    """From typed values. The longest column of lists of numbers holds the vectors."""
    lists = {
        title: len(values[0])
        for title, values in columns.items()
        if len(values) and _is_vector(values[0]) and any(each % 1 for each in values[0])
    }
    block = max(lists, key=lambda title: lists[title]) if lists and vectors is None else None
    if block is not None:
        if odd := [
            row for row, each in enumerate(columns[block], 1) if not _is_vector(each) or len(each) != lists[block]
        ]:
            raise InputError(f"Row {odd[0]} of {name} lacks the {lists[block]} numbers that “{block}” should hold.")
        vectors = checked_rows(columns[block], name)
    texts = {title: [_text(value) for value in values] for title, values in columns.items() if title != block}
    if vectors is None and not any(texts.values()):
        raise InputError(f"{name} has no rows.")
    notes = [f"{name}: the numbers in “{block}” were taken for vectors, and are compared as they are."] * bool(block)
    return Table(name, texts, vectors, decimal_mark=".", notes=notes)


def _is_vector(value: Any) -> bool:
    """Boxes, key points and tags are lists of numbers too, but short ones."""
    if not isinstance(value, list | np.ndarray) or len(value) < LEAST_LENGTH:
        return False
    return all(isinstance(each, int | float | np.floating) for each in value) if isinstance(value, list) else True


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, np.ndarray):
        return str(value.tolist())
    if isinstance(value, bytes):
        return value[:1000].decode("utf-8", "replace")
    return "" if value is None else value.isoformat() if isinstance(value, date) else str(value).strip()


def _column_names(names_file: bytes) -> list[str]:
    """Lines such as `age: continuous.` name the attributes; the class comes last."""
    found = re.findall(r"^([^|:\n]+):.*\.\s*$", names_file.decode("utf-8", "replace"), re.MULTILINE)
    return [*map(str.strip, found), "class"] if found else []
