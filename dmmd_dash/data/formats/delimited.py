"""CSV, TSV and the like. Text that no other format recognises is read as this."""

import csv
import io
import re
from collections import Counter, deque
from typing import Any

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.data.tables.grid import Grid, table_in_grid
from dmmd_dash.data.tables.limits import check_size, check_width
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.text import decode_text, read_text
from dmmd_dash.errors import InputError

_SAMPLE, _MOST_DELIMITERS = 30_000, 1_000_000

csv.field_size_limit(2**24)


def _read(file: File) -> Table:
    text, notes = read_text(file)
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE):  # Excel's way of naming the delimiter.
        text, delimiter = text[declared.end() - 1 :], declared[1]
    else:
        delimiter = _delimiter(text[:_SAMPLE])
    names = _c45_names(decode_text(file.names_file.read())[0]) if file.names_file else []
    grid = _grid(file.name, text, delimiter)
    return table_in_grid(file.name, grid, notes, decimal_mark=";" if delimiter == ";" else None, names=names)


def _delimiter(sample: str) -> str:
    """Let CleverCSV choose among the delimiters that split the most rows evenly."""
    from clevercsv.detect_pattern import pattern_score  # Every job imports this module, and few need the library.
    from clevercsv.dialect import SimpleDialect

    # Offered them all, it would split at the commas of addresses and decimals, or at the bars of a list of tags.
    fits = {mark: _fit(sample, mark) for mark in "\t;|,"}
    best = max(*fits.values(), (max(2, len(sample.splitlines()) // 4), False))
    offered = [mark for mark, fit in fits.items() if fit == best]
    return max(offered, key=lambda mark: pattern_score(sample, SimpleDialect(mark, '"', "")), default=",")


def _fit(sample: str, delimiter: str) -> tuple[int, bool]:
    """Count the rows that split into the commonest number of cells, and tell whether an image's path comes free."""
    rows = [row for row in _reader(sample, delimiter) if len(row) > 1]
    cuts_out_paths = any(named_like_image(cell) for row in rows[:5] for cell in row[:-1])
    return max(Counter(map(len, rows)).values(), default=0), cuts_out_paths


def _reader(text: str, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _grid(name: str, text: str, delimiter: str) -> Grid:
    """Split text into cells. Arrow's own reader needs rows of one length, which titles and footers lack."""
    check_size(name, rows=text.count("\n"))
    if len(text) > _SAMPLE:  # Before a line of millions of cells is split. Quoted vectors may hold some thousands.
        most = max(line.count(delimiter) for line in text.splitlines())
        check_width(name, most if most > _MOST_DELIMITERS else 0)
    rows, grid = _reader(text, delimiter), []
    try:
        for row in rows:
            check_width(name, len(row))
            grid.append((rows.line_num, [cell.strip() for cell in row]))
    except csv.Error as error:
        raise InputError(f"{name} cannot be read at line {rows.line_num}: {error}.") from error
    try:
        deque(_reader(text, delimiter, strict=True), 0)
    except csv.Error:
        _check_quotes(name, grid, delimiter)
    return grid


def _check_quotes(name: str, grid: Grid, delimiter: str) -> None:
    """Refuse a quote that is never closed, since it swallows the rows after it."""
    width = max((len(cells) for _, cells in grid[:50]), default=0)
    for (before, _), (line, cells) in zip([(0, []), *grid], grid, strict=False):
        if line - before > 1 and width > 1:
            inner = [part for cell in cells for part in cell.splitlines()[1:]]
            if inner and all(part.count(delimiter) >= width - 1 for part in inner[:-1] or inner):
                raise InputError(f"{name} has a quote in line {before + 1} that is not closed. Close or remove it.")


def _c45_names(text: str) -> list[str]:
    """Read column names from lines such as `age: continuous.`. The class comes last."""
    attributes = re.findall(r"^([^|:\n]+):.*\.\s*$", text, re.MULTILINE)
    return [*map(str.strip, attributes), "class"] if attributes else []


FORMAT = TableFormat(suffixes=(".csv", ".tsv", ".tab", ".data", ".test"), read=_read)
