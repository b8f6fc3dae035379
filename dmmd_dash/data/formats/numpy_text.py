"""Rows of numbers between spaces, as `numpy.savetxt` writes them."""

import re

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.tables.grid import table_in_grid
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.text import decode_text, read_text

# The first row may be longer than what is looked at.
_FIRST_ROW = re.compile(r"(#.*\n)*( *[-+]?[0-9]*\.[0-9eE+-]+(?= |\r?\n)){2,} *(\r?\n|[-+0-9.eE]*\Z)")


def _read(file: File) -> Table:
    text, notes = read_text(file)
    grid = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1) if not line.startswith("#")]
    return table_in_grid(file.name, grid, notes, decimal_mark=".")


FORMAT = TableFormat(suffixes=(), recognises=lambda head: bool(_FIRST_ROW.match(decode_text(head)[0])), read=_read)
