"""What a file format is. Each module beside this one defines one, as `FORMAT`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from dmmd_dash.data.files import File
from dmmd_dash.data.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class TableFormat:
    """A kind of file that holds a table, vectors or both."""

    suffixes: tuple[str, ...]
    """In lower case, such as ".csv". In a folder, a file is taken for a table only if its name ends in one."""
    read: Callable[[File], Table]
    """Parses the file, usually ending in `Table.of_arrow`. Any error that it raises reaches the user."""
    recognises: Callable[[bytes], bool] | None = None
    """Tells from a file's first 4 kB whether it is of this format, whatever its name. Without it, suffixes tell."""


@dataclass(frozen=True, kw_only=True)
class ArchiveFormat:
    """A kind of file that stands for a folder."""

    suffixes: tuple[str, ...]
    recognises: Callable[[IO[bytes]], bool]
    members: Callable[[IO[bytes], str], Iterator[File]]
    """From the open archive and its name, the files in it, in order."""
