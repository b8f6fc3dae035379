"""Lines of an image's path and its label, as Caffe's lists have them."""

import re

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.splits import labelled_paths
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.text import decode_text, read_text
from dmmd_dash.errors import InputError


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _recognises(head: bytes) -> bool:
    text = decode_text(head)[0]
    return not re.search("[,;|\t]", text) and bool(labelled_paths(_lines(text)[:-1]))


def _read(file: File) -> Table:
    if not (pairs := labelled_paths(_lines(read_text(file)[0]))):
        raise InputError(f"Some lines of {file.name} hold an image’s path and a label, and others do not.")
    return Table.of_values(file.name, dict(zip(("path", "label"), zip(*pairs, strict=True), strict=True)))


FORMAT = TableFormat(suffixes=(), recognises=_recognises, read=_read)
