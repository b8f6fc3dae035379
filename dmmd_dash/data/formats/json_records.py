"""JSON objects, one for each row: a line each, indented, or in a list."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from dmmd_dash.data.annotations.boxes import box_table
from dmmd_dash.data.annotations.coco import coco_boxes, is_coco
from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.tables.limits import check_density, check_width
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.text import decode_text, read_text
from dmmd_dash.errors import InputError

_BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]]|(?:#|//)[^\n]*+)*+")
_FIRST_RECORD = re.compile(_BETWEEN_RECORDS.pattern + r'\{\s*"')


def _read(file: File) -> Table:
    text, notes = read_text(file)
    records = list(_records(file.name, text))
    if len(records) == 1 and is_coco(records[0]):
        boxes, remarks = coco_boxes(file.name, records[0])
        table = replace(box_table(file.name, "COCO", boxes), notes=remarks)
    else:
        table = Table.of_values(file.name, _columns(file.name, records))
    return replace(table, notes=[*notes, *table.notes])


def _columns(name: str, records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    if len(records) == 1 and all(isinstance(column, dict) for column in records[0].values()):
        # pandas writes one object of columns, each by row.
        rows = dict.fromkeys(row for column in records[0].values() for row in column)
        check_density(name, len(rows), len(records[0]), sum(map(len, records[0].values())))
        return {key: [column.get(row) for row in rows] for key, column in records[0].items()}
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    for row, record in enumerate(records):
        for key, value in _flattened(record):
            columns[key][row] = value
        check_width(name, len(columns))
    check_density(name, len(records), len(columns), sum(map(len, columns.values())))
    return {key: [values.get(row) for row in range(len(records))] for key, values in columns.items()}


def _records(name: str, text: str) -> Iterator[dict[str, Any]]:
    decoder, at = json.JSONDecoder(), 0
    while (gap := _BETWEEN_RECORDS.match(text, at)) and gap.end() < len(text):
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


FORMAT = TableFormat(
    suffixes=(".jsonl", ".ndjson"), recognises=lambda head: bool(_FIRST_RECORD.match(decode_text(head)[0])), read=_read
)
