"""Parquet files."""

from dmmd_dash.data.files import File
from dmmd_dash.data.formats.base import TableFormat, check_unpacked_size
from dmmd_dash.data.tables.table import Table, check_width


def _read(file: File) -> Table:
    from pyarrow.parquet import ParquetFile  # Every job imports this module, and few need the library.

    with file.open() as stream:
        parquet = ParquetFile(stream)
        check_width(file.name, parquet.metadata.num_columns)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        check_unpacked_size(file.name, sum(group.total_byte_size for group in groups))
        return Table.of_arrow(file.name, parquet.read())


FORMAT = TableFormat(suffixes=(".parquet",), recognises=lambda head: head.startswith(b"PAR1"), read=_read)
