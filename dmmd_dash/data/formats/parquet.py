"""Parquet files."""

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat
from dmmd_dash.data.tables.limits import check_size, check_width
from dmmd_dash.data.tables.table import Table


def _read(file: File) -> Table:
    from pyarrow.parquet import ParquetFile  # Every job imports this module, and few need the library.

    with file.open() as stream:
        about = ParquetFile(stream).metadata
        check_width(file.name, about.num_columns)
        groups = [about.row_group(i) for i in range(about.num_row_groups)]
        cells = sum(group.column(i).num_values for group in groups for i in range(about.num_columns))
        check_size(file.name, about.num_rows, cells, sum(group.total_byte_size for group in groups))
        # Text stays a dictionary until its size is known, since one long value may stand in every row.
        texts = [
            column.path
            for column in about.schema
            if column.logical_type.type == "STRING" and column.path == column.name
        ]
        return Table.of_arrow(file.name, ParquetFile(stream, metadata=about, read_dictionary=texts).read())


FORMAT = TableFormat(suffixes=(".parquet",), recognises=lambda head: head.startswith(b"PAR1"), read=_read)
