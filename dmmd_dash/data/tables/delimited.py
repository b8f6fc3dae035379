"""Bytes to text, and CSV or TSV text to a grid of cells."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from contextlib import suppress
from itertools import islice

from dmmd_dash.data.paths import named_like_image
from dmmd_dash.errors import InputError

Grid = list[tuple[int, list[str]]]
"""Rows of cells, each with its line number."""

_DELIMITERS = ",;\t|"
_SPACED_NUMBERS = re.compile(r"(#.*\n)*( *[-+]?[0-9]*\.[0-9eE+-]+(?= |\r?\n)){2,} *\r?\n")  # As numpy.savetxt writes.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}

csv.field_size_limit(2**24)


def decoded(name: str, content: bytes) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be assumed."""
    head = content[:2000]
    encoding = next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), None)
    if encoding is None and head.count(0) > len(head) / 4:
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    notes = []
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding or re.search(rb"[\xc3][\x80-\xbf]", content):
            line = content[: error.start].count(b"\n") + 1
            raise InputError(
                f"{name} is damaged or mixes encodings, at line {line}. Save it again as UTF-8."
            ) from error
        text = content.decode("cp1252", "replace")
        notes = [f"{name} is not UTF-8, and was read as Windows-1252. If its letters look wrong, save it as UTF-8."]
    if "\0" in text.rstrip("\0"):
        raise InputError(
            f"{name} holds zero bytes: it is damaged, or no CSV, TSV, Excel, Parquet, JSON Lines or NumPy file."
        )
    text = text.replace("\ufeff", "").rstrip("\0\x1a")
    # Text that was pasted from a chat comes in a fence. Its lines stay, so that line numbers are right.
    return re.sub(r"(?m)^```\w*(?=\s*$)", "", text) if text.lstrip().startswith("```") else text, notes


def split_cells(name: str, text: str) -> tuple[Grid, str]:
    """Also returns the delimiter."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE):
        text, delimiter = text[declared.end() - 1 :], declared[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _regularity(text[:200_000], each))
        if _SPACED_NUMBERS.match(text):
            text, delimiter = re.sub(r"(?m)^#.*| +$", "", text), " "
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        grid = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{name} cannot be read at line {reader.line_num}: {error}.") from error
    if not _is_strict_csv(text, delimiter):
        _check_quotes(name, grid, delimiter)
    return grid, delimiter


def _regularity(sample: str, delimiter: str) -> tuple[int, bool, bool, int]:
    """How many rows agree on a number of cells. Ties go to what cuts out paths, and against decimal commas."""
    with suppress(csv.Error):
        rows = list(
            islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True), 300)
        )
        cuts_paths = any(named_like_image(cell) for row in rows[:5] for cell in row[:-1])
        widths = Counter(len(row) for row in rows if any(row))
        count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
        if 2 * count >= widths.total() or (count > 1 and widths.total() < 12):
            return count, cuts_paths, delimiter != ",", width
    return 0, False, delimiter == ",", 0


def _is_strict_csv(text: str, delimiter: str) -> bool:
    try:
        deque(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True), 0)
    except csv.Error:
        return False
    return True


def _check_quotes(name: str, grid: Grid, delimiter: str) -> None:
    """A quote that is never closed swallows the rows after it."""
    width = max((len(cells) for _, cells in grid[:50]), default=0)
    for (before, _), (line, cells) in zip([(0, []), *grid], grid, strict=False):
        if line - before > 1 and width > 1:
            inner = [part for cell in cells for part in cell.splitlines()[1:]]
            if inner and all(part.count(delimiter) >= width - 1 for part in inner[:-1] or inner):
                raise InputError(f"{name} has a quote in line {before + 1} that is not closed. Close or remove it.")
