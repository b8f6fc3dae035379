"""Finding the table in a grid of cells: its header, and the titles, blanks and footnotes around it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

from dmmd_dash import limits
from dmmd_dash.errors import InputError
from dmmd_dash.ingest.paths import distinct_names, named_like_image, printable
from dmmd_dash.ingest.tables.cells import is_missing, looks_numeric
from dmmd_dash.ingest.tables.delimited import Grid
from dmmd_dash.ingest.tables.table import column_key

_UNIT = re.compile(r"[(\[].{1,12}[)\]]|[^\d]{1,4}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)


def find_columns(name: str, grid: Grid, names: Sequence[str] = ()) -> tuple[dict[str, list[str]], list[str]]:
    """The columns, and notes on what was left out. `names` are for a table that has no header."""
    rows = [(line, cells) for line, cells in grid if any(cells)]
    if not rows:
        raise InputError(f"{name} is empty.")
    check_width(name, max(len(cells) for _, cells in rows))
    width = Counter(_extent(cells) for _, cells in rows[:1000] if _filled(cells) > 1).most_common(1)
    rows = rows[_start(rows, width[0][0]) :] if width else rows
    first, notes = rows[0][1], []
    if has_header := _is_header(first, [cells for _, cells in rows[1:200]]):
        rows = [(line, cells) for line, cells in rows[1:] if cells != first]
        if len(rows) > 1 and _holds_units(rows[0][1], rows[1][1]):
            notes.append(f"{name}: line {rows.pop(0)[0]} was taken for the columns’ units and left out.")
    body = rows
    while len(body) > 1 and _is_footer(body[-1][1], len(first)) and len(rows) - len(body) < 5:
        body = body[:-1]
    if len(body) < len(rows):
        notes.append(f"{name}: from line {rows[len(body)][0]} on, the text was taken for a footer and left out.")
    if not body:
        raise InputError(f"{name} has a header but no rows.")
    for line, cells in body:
        if _extent(cells) > len(first):
            raise InputError(
                f"{name} has {_extent(cells)} cells in line {line}, but {len(first)} columns. "
                "Put quotes around any value that holds the delimiter."
            )
    if short := [line for line, cells in body if len(cells) < _extent(first)]:
        notes.append(
            f"{name}: the last cells are lacking in {len(short):,} of its rows, first in line {short[0]}, and count as missing."
        )

    padded = (cells + [""] * (len(first) - len(cells)) for _, cells in body)
    columns = [list(column) for column in zip(*padded, strict=False)]
    titles = first if has_header else [""] * len(first)
    kept = [(title, column) for title, column in zip(titles, columns, strict=False) if title or any(column)]
    if not has_header and all(cell.endswith(".") for cell in kept[-1][1]):
        kept[-1][1][:] = (cell[:-1] for cell in kept[-1][1])  # In C4.5's format, a full stop may end a record.
    if not has_header and len(names) == len(kept):
        kept = [(title, column) for title, (_, column) in zip(names, kept, strict=True)]
    named = (
        " ".join(title.lstrip("#").split()) or f"column {i}" for i, (title, _) in zip(count(1), kept, strict=False)
    )
    return dict(
        zip(distinct_names(map(printable, named), column_key), (column for _, column in kept), strict=True)
    ), notes


def check_width(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"{name} has {columns:,} columns, more than the limit of {limits.COLUMNS:,}.")


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _extent(cells: Sequence[str]) -> int:
    return len(cells) if cells[-1] else max(i + 1 for i, cell in enumerate(cells) if cell)


def _start(rows: Grid, width: int) -> int:
    """Titles and comments fill few of the columns, or are followed by the real header."""
    margin = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in rows[:200])
    for i, (_, cells) in enumerate(rows[:100]):
        is_comment = cells[0].startswith(("#", "|", "//")) and _extent(cells) != width
        unnamed_index = not cells[margin] and _extent(cells) == width and _filled(cells) == width - margin - 1
        if not is_comment and (
            unnamed_index or (_filled(cells) >= max(2, 0.6 * (width - margin)) and len(cells) >= width)
        ):
            return i
    return 0


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    if any(map(named_like_image, first)):
        return False
    columns = [[cells[i] for cells in below if i < len(cells) and not is_missing(cells[i])] for i in range(len(first))]
    for cell, column in zip(first, columns, strict=True):
        is_word = not is_missing(cell) and not looks_numeric(cell)
        if is_word and sum(map(looks_numeric, column)) > 0.8 * len(column):
            return True
    if numbers := [cell for cell in first if looks_numeric(cell)]:
        # Columns may be numbered, as pandas writes them, or named after years.
        return len(numbers) > 2 and all(
            cell.isdigit() and int(cell) == int(numbers[0]) + i for i, cell in enumerate(numbers)
        )
    repeated = sum(column.count(cell) > 0 for cell, column in zip(first, columns, strict=True))
    return repeated == 0 or list(first) in below


def _holds_units(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Short words, and nothing else, above numbers."""
    said = [(cell, under) for cell, under in zip(cells, below, strict=False) if not is_missing(cell)]
    return bool(said) and all(_UNIT.fullmatch(cell) and looks_numeric(under) for cell, under in said)


def _is_footer(cells: Sequence[str], width: int) -> bool:
    if named_like_image(cells[0]) or looks_numeric(cells[0]):
        return False
    return bool(_TOTAL.fullmatch(cells[0])) or (width > 1 and _filled(cells) == 1 and " " in cells[0])
