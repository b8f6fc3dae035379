"""The registry of file formats. To add one, write a module here that defines `FORMAT`."""

import gzip
import lzma
import pkgutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from dmmd_dash import config
from dmmd_dash.data.files import TOO_LARGE, File
from dmmd_dash.data.formats.base import ArchiveFormat, TableFormat
from dmmd_dash.data.formats.delimited import FORMAT as DELIMITED
from dmmd_dash.data.formats.tar import FORMAT as TAR
from dmmd_dash.data.paths import DistinctPaths, clean_path
from dmmd_dash.data.tables.table import Table
from dmmd_dash.errors import InputError, UnreadableError

_FORMATS = [
    import_module(f"{__name__}.{module.name}").FORMAT
    for module in pkgutil.iter_modules(__path__)
    if module.name != "base"
]
TABLE_FORMATS = [format_ for format_ in _FORMATS if isinstance(format_, TableFormat)]
ARCHIVE_FORMATS = [format_ for format_ in _FORMATS if isinstance(format_, ArchiveFormat)]
TABLE_SUFFIXES = tuple(suffix for format_ in TABLE_FORMATS for suffix in format_.suffixes)
ARCHIVE_SUFFIXES = tuple(suffix for format_ in ARCHIVE_FORMATS for suffix in format_.suffixes)

_HEAD = 4096


def named_like_table(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)


def named_like_archive(path: str) -> bool:
    return path.lower().endswith(ARCHIVE_SUFFIXES)


def may_have_spans(path: str) -> bool:
    """Tell whether it is named like an archive whose members can be read one by one."""
    return path.lower().endswith((".tar", ".zip"))


def archive_stem(name: str) -> str:
    """Strip an archive's suffix, such as .tar.gz, from a name."""
    return min((name[: -len(suffix)] for suffix in ARCHIVE_SUFFIXES if name.lower().endswith(suffix)), default=name)


def read_table(file: File) -> Table:
    """Parse a table of any format, told by its content or else by its name. Nothing is ever unpickled."""
    try:
        if file.head(2) == b"\x1f\x8b":
            file = _gunzipped(file)
        return _table_format(file).read(file)
    except InputError:
        raise
    except UnreadableError as error:
        raise InputError(f"{file.name}: {error}.") from error
    except MemoryError as error:
        raise InputError(f"{file.name} needs more memory than there is. Take a sample of it.") from error
    except Exception as error:  # Each library has errors of its own.
        raise InputError(f"{file.name} cannot be read: {str(error) or type(error).__name__}.") from error


def unpack(archive: File, folder: str) -> Iterator[File]:
    """Yield an archive's files as if they lay in `folder`. A name that repeats is numbered, so that none is lost."""
    paths = DistinctPaths()
    try:
        with archive.open() as stream:
            # Old tars have no signature to be recognised by.
            format_ = next((format_ for format_ in ARCHIVE_FORMATS if format_.recognises(stream)), TAR)
            stream.seek(0)
            for member in format_.members(stream, archive.name):
                if path := clean_path(member.path):
                    yield replace(member, path=f"{folder}/{paths.add(path)}")
    except PermissionError as error:
        raise InputError(f"{archive.name} cannot be read: permission is denied.") from error
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        OSError,
        NotImplementedError,
        UnicodeError,
    ) as error:
        raise InputError(f"{archive.name} is not a whole archive; it may be cut short. Make it again.") from error


def _gunzipped(file: File) -> File:
    with file.open() as stream, gzip.open(stream) as unpacked:
        content = unpacked.read(config.BYTES_PER_FILE + 1)
    if len(content) > config.BYTES_PER_FILE:
        raise UnreadableError(f"unpacked, it is {TOO_LARGE}")
    return replace(File.of_bytes(file.path.removesuffix(".gz"), content), names_file=file.names_file)


def _table_format(file: File) -> TableFormat:
    head = file.head(_HEAD)
    by_content = (format_ for format_ in TABLE_FORMATS if format_.recognises and format_.recognises(head))
    unsigned = (format_ for format_ in TABLE_FORMATS if not format_.recognises)
    by_name = (format_ for format_ in unsigned if file.name.lower().endswith(format_.suffixes))
    return next(by_content, None) or next(by_name, DELIMITED)
