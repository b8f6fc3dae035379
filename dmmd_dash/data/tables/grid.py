"""Finding the table in a grid of cells, among titles, blanks and footnotes."""

import math
import re
from collections.abc import Sequence

import pyarrow as pa

from dmmd_dash.data.paths import named_like_image
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.data.tables.cells import looks_numeric, number
from dmmd_dash.data.tables.header import Row, extent, filled, first_row, holds_units, is_header
from dmmd_dash.data.tables.limits import check_density, check_width
from dmmd_dash.data.tables.table import Table, column_names
from dmmd_dash.errors import EmptyTableError, InputError

Grid = list[tuple[int, list[str]]]
"""Rows of cells, each with its line number."""

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_LONGEST_FOOTER, _ROWS_ALIKE = 5, 1000


def table_in_grid(
    name: str, grid: Grid, notes: Sequence[str], *, decimal_mark: str | None, names: Sequence[str] = ()
) -> Table:
    """Find the header and the rows, adding to `notes` what was left out. `names` are for a table with no header."""
    rows = [(line, cells) for line, cells in grid if any(cells)]
    if not rows:
        raise EmptyTableError(f"{name} is empty.")
    check_width(name, max(len(cells) for _, cells in rows))
    notes = list(notes)
    start = first_row([cells for _, cells in rows[:1000]])
    if any(not cells[0].startswith(("#", "|", "//")) for _, cells in rows[:start]):
        notes.append(f"{name}: the text above line {rows[start][0]} was taken for a title and left out.")
    header, rows = _split_header(name, rows[start:], notes)
    width = len(header or rows[0][1])
    columns = _columns(name, _without_footer(name, rows, width, notes), width, notes)

    titled = zip(header or [""] * width, columns, strict=True)
    titles, columns = map(
        list, zip(*((title, column) for title, column in titled if title or any(column)), strict=True)
    )
    if header:
        titles[0] = titles[0] or "index"  # As pandas and R leave it.
    else:
        if all(cell.endswith(".") for cell in columns[-1]):
            columns[-1] = [cell[:-1] for cell in columns[-1]]  # In C4.5's format, a full stop may end a record.
        if len(names) == len(columns):
            titles = list(names)
        else:
            notes.append(f"{name} seems to have no header, so its columns are numbered.")
    titles = column_names([" ".join(title.lstrip("#").split()) for title in titles])
    return Table(name, pa.table(list(map(text_array, columns)), names=titles), decimal_mark=decimal_mark, notes=notes)


def _split_header(name: str, rows: Grid, notes: list[str]) -> tuple[list[str] | None, Grid]:
    first, below = rows[0][1], [cells for _, cells in rows[1:200]]
    if len(below) > 1 and all(extent(cells) == len(first) + 1 for cells in below):
        first = ["", *first]  # R gives its row names no header cell.
    if not is_header(first, below):
        return None, rows
    body = [(line, cells) for line, cells in rows[1:] if cells != first]
    if len(body) > 1 and holds_units(body[0][1], body[1][1]):
        notes.append(f"{name}: line {body.pop(0)[0]} was taken for the columns’ units and left out.")
    if not body:
        raise EmptyTableError(f"{name} has a header but no rows.")
    return first, body


def _without_footer(name: str, rows: Grid, width: int, notes: list[str]) -> Grid:
    end = len(rows)
    while end > max(1, len(rows) - _LONGEST_FOOTER) and _is_footer(rows, end - 1, width):
        end -= 1
    if end < len(rows):
        notes.append(f"{name}: from line {rows[end][0]} on, the text was taken for a footer and left out.")
    return rows[:end]


def _is_footer(rows: Grid, place: int, width: int) -> bool:
    """Tell whether a row is a total of those above it, or a remark that is like none of their names."""
    (line, cells), above = rows[place], [cells for _, cells in rows[:place]]
    if named_like_image(cells[0]) or looks_numeric(cells[0]):
        return False
    is_set_apart = line > rows[place - 1][0] + 1 and rows[1][0] == rows[0][0] + 1
    if total := _TOTAL.fullmatch(cells[0]):
        return is_set_apart or bool(total[1]) or filled(cells) == 1 or _sums_up(cells, above)
    if width > 1 and filled(cells) == 1 and " " in cells[0]:
        shapes = {_DIGITS.sub("0", other[0]) for other in above[-_ROWS_ALIKE:]}
        return is_set_apart or len(cells) < width or _DIGITS.sub("0", cells[0]) not in shapes
    return False


def _sums_up(cells: Row, above: Sequence[Row]) -> bool:
    """Tell whether a row holds the sum of some column, or leaves out words that all the others have."""
    for i, cell in list(enumerate(cells))[1:]:
        column = [row[i] for row in above if i < len(row)]
        if not cell and column and all(column):
            return True
        for mark in ".," if looks_numeric(cell) else "":
            total, *parts = (float(number(text, mark) or 0) for text in (cell, *column))
            if total and math.isclose(total, sum(parts), rel_tol=0.01):
                return True
    return False


def _columns(name: str, rows: Grid, width: int, notes: list[str]) -> list[list[str]]:
    for line, cells in rows:
        if extent(cells) > width:
            raise InputError(
                f"{name} has {extent(cells)} cells in line {line}, but {width} columns. "
                "Put quotes around any value that holds the delimiter."
            )
    check_density(name, len(rows), width, sum(len(cells) for _, cells in rows))
    used = max(extent(cells) for _, cells in rows)
    if short := [line for line, cells in rows if len(cells) < used]:
        notes.append(f"{name}: cells that rows lack count as missing ({len(short):,} rows, first in line {short[0]}).")
    padded = (cells[:width] + [""] * (width - len(cells)) for _, cells in rows)
    return [list(column) for column in zip(*padded, strict=True)]
