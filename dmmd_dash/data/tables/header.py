"""Where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence

from dmmd_dash.data.paths import named_like_image
from dmmd_dash.data.tables.cells import is_missing, looks_numeric

Row = Sequence[str]

_UNIT = re.compile(r"[(\[].{1,12}[)\]]|[^\d]{1,4}")


def filled(cells: Row) -> int:
    return sum(map(bool, cells))


def extent(cells: Row) -> int:
    """Count a row's cells up to the last that holds something."""
    return len(cells) if cells[-1] else max(i + 1 for i, cell in enumerate(cells) if cell)


def first_row(rows: Sequence[Row]) -> int:
    """Find where the table begins. The titles and comments above it fill few of its columns."""
    widths = Counter(extent(cells) for cells in rows if filled(cells) > 1)
    if not widths:
        return 0
    width, margin = widths.most_common(1)[0][0], min(next(i for i, cell in enumerate(cells) if cell) for cells in rows)
    for i, cells in enumerate(rows[:100]):
        if cells[0].startswith(("#", "|", "//")) and extent(cells) != width:
            continue
        is_data = named_like_image(cells[margin]) or (
            len(cells) >= width and looks_numeric(cells[margin]) and filled(cells) > 1
        )
        all_but_index = filled(cells) == width - margin - 1 and (filled(cells) > 1 or not cells[margin])
        if is_data or all_but_index or (len(cells) >= width and filled(cells) >= max(2, 0.6 * (width - margin))):
            return i
    return 0


def is_header(first: Row, below: Sequence[Row]) -> bool:
    if any(map(named_like_image, first)):
        return False
    columns = [[cells[i] for cells in below if i < len(cells) and not is_missing(cells[i])] for i in range(len(first))]
    for cell, column in zip(first, columns, strict=True):
        typed = sum(looks_numeric(cell) or named_like_image(cell) for cell in column)
        if not is_missing(cell) and not looks_numeric(cell) and typed > 0.8 * len(column):
            return True
    if numbers := [cell for cell in first if looks_numeric(cell)]:
        return _number_the_columns(numbers, unnamed_index=not first[0], below=below)
    return list(first) in below or not any(cell in column for cell, column in zip(first, columns, strict=True))


def holds_units(cells: Row, below: Row) -> bool:
    """Tell whether a row holds units: short words, and nothing else, above numbers."""
    said = [(cell, under) for cell, under in zip(cells, below, strict=False) if not is_missing(cell)]
    return bool(said) and all(_UNIT.fullmatch(cell) and looks_numeric(under) for cell, under in said)


def _number_the_columns(numbers: Row, unnamed_index: bool, below: Sequence[Row]) -> bool:
    """Tell whether numbers are a header: 0, 1, 2 as pandas writes, or rising years above other values."""
    if not all(re.fullmatch("[0-9]{1,5}", cell) for cell in numbers):
        return False
    values, others = [int(cell) for cell in numbers], [cell for cells in below[:20] for cell in cells[-len(numbers) :]]
    if values == list(range(values[0], values[0] + len(values))):
        return len(values) > 2 or (values[0] == 0 and (unnamed_index or all("." in cell for cell in others)))
    is_year = re.compile("1[89][0-9]{2}|20[0-9]{2}").fullmatch
    return values == sorted(set(values)) and all(map(is_year, numbers)) and not any(map(is_year, others))
