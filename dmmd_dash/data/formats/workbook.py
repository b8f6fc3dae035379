"""Excel and OpenDocument workbooks."""

import zipfile
from datetime import date
from typing import Any

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat, check_unpacked_size
from dmmd_dash.data.formats.numpy_arrays import NPZ
from dmmd_dash.data.tables.grid import table_in_grid
from dmmd_dash.data.tables.table import Table

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def _read(file: File) -> Table:
    """Read the largest sheet. It has titles and footers like a CSV file, and so goes through a grid of text."""
    from python_calamine import CalamineWorkbook

    with file.open() as stream:
        if stream.read(len(_ZIP)) == _ZIP:
            check_unpacked_size(file.name, sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            sheet = max(map(book.get_sheet_by_name, book.sheet_names), key=lambda sheet: sheet.height * sheet.width)
            grid = [(line, [_text(cell) for cell in row]) for line, row in enumerate(sheet.to_python(False), 1)]
            note = f"{file.name} has several sheets; the largest, “{sheet.name}”, was read."
            return table_in_grid(file.name, grid, [note] if len(book.sheet_names) > 1 else [], decimal_mark=".")


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell).strip()


FORMAT = TableFormat(
    suffixes=(".xls", ".xlsx", ".xlsm", ".xlsb", ".ods"),
    recognises=lambda head: head.startswith((_ZIP, _OLD_EXCEL)) and not NPZ.match(head),
    read=_read,
)
