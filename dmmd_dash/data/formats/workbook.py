"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections import Counter
from datetime import date
from typing import IO, Any

from dmmd_dash.apart import call_apart, within_memory
from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.formats.numpy_arrays import NPZ
from dmmd_dash.data.tables.grid import table_in_grid
from dmmd_dash.data.tables.limits import check_density, check_size
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import CrashError, InputError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ROOM, _GROWTH = 300_000_000, 60
"""The bytes that a reader may take: so many, and so many times the unpacked file."""
_SHEET = re.compile(r"xl/worksheets/.*\.xml")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,200}?\br="([A-Z]{1,3})(\d{1,9})"[^>/]{0,200}>')


def _read(file: File) -> Table:
    """Read the largest visible sheet. It has titles and footers like a CSV file, and so goes through a grid of text.

    The library lays a sheet out in full, from its first cell to its last, however few lie between.
    """
    content = file.read()
    package = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(_ZIP) else None
    size = sum(member.file_size for member in package.infolist()) if package else len(content)
    check_size(file.name, size=size)
    sheets = [name for name in (package.namelist() if package else []) if _SHEET.fullmatch(name)]
    if package and sheets:
        for member in sheets:
            with package.open(member) as sheet:
                check_density(file.name, *_extent(sheet))
        grid, notes = _largest_sheet(file.name, content)
    else:  # The rarer formats are not worth a parser each.
        try:
            grid, notes = call_apart(within_memory, _ROOM + _GROWTH * size, _largest_sheet, file.name, content)
        except CrashError as error:
            problem = f"{file.name} spans far more cells than it holds. Remove any stray cells far from the rest."
            raise InputError(problem) from error
    return table_in_grid(file.name, grid, notes, decimal_mark=".")


def _largest_sheet(name: str, content: bytes) -> tuple[list[tuple[int, list[str]]], list[str]]:
    """Return the rows that hold anything, with their numbers; and any note on the choice of sheet."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheet = max(map(book.get_sheet_by_name, visible or book.sheet_names), key=lambda own: own.height * own.width)
        rows = enumerate(sheet.iter_rows(), 1)
        grid = [(line, list(map(_text, row))) for line, row in rows if row.count("") < len(row)]
        note = f"{name} has several sheets; the largest that is visible, “{sheet.name}”, was read."
        return grid, [note] if len(book.sheet_names) > 1 else []


def _extent(sheet: IO[bytes]) -> tuple[int, int, int]:
    """Return a sheet's last row and column, and how many cells are filled."""
    last_row, columns, rest = 0, Counter[bytes](), b""
    while piece := sheet.read(2**20):
        whole, mark, rest = (rest[-1000:] + piece).rpartition(b">")
        cells = _FILLED_CELL.findall(whole + mark)
        last_row = max([last_row, *(int(row) for _, row in cells)])
        columns.update(column for column, _ in cells)
    numbers = (sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in columns)
    return last_row, max(numbers, default=0), columns.total()


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell).strip()


FORMAT = TableFormat(
    suffixes=(".xls", ".xlsx", ".xlsm", ".xlsb", ".ods"),
    recognises=lambda head: head.startswith((_ZIP, _OLD_EXCEL)) and not NPZ.match(head),
    read=_read,
)
