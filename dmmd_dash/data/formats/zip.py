"""Zip archives."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from dmmd_dash import config
from dmmd_dash.data.files import TOO_LARGE, File, check_totals
from dmmd_dash.data.formats.base import ArchiveFormat

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def _members(stream: IO[bytes], name: str) -> Iterator[File]:
    with zipfile.ZipFile(stream) as archive:
        listed = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        check_totals(name, len(listed), sum(member.file_size for member in listed))
        for member in listed:
            yield _file(archive, member, _name(member).replace("\\", "/"))


def _name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()  # macOS writes UTF-8 without saying so.
    return member.filename


def _file(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str) -> File:
    if member.file_size > config.BYTES_PER_FILE:
        return File.unreadable(path, TOO_LARGE)
    if member.flag_bits & _ENCRYPTED:
        return File.unreadable(path, "protected by a password")
    try:
        with archive.open(member) as stream:
            return File.of_bytes(path, stream.read(member.file_size + 1))
    except NotImplementedError:
        return File.unreadable(path, "compressed by a method that cannot be read; unpack the archive first")
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError):
        return File.unreadable(path, "damaged in the archive")


FORMAT = ArchiveFormat(suffixes=(".zip",), recognises=zipfile.is_zipfile, members=_members)
