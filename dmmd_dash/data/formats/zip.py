"""Zip archives."""

import io
import lzma
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO

from charset_normalizer import from_bytes

from dmmd_dash import config
from dmmd_dash.data.files import TOO_LARGE, File, Span, check_totals
from dmmd_dash.data.formats.base import ArchiveFormat
from dmmd_dash.errors import InputError

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_END, _END_64, _LONGEST_END = b"PK\5\6", b"PK\6\6", 66_000
_LATIN = re.compile(r"(?:[\0-\x7f]|[À-ÿ]{1,2}(?![\x80-\uffff]))*+")
_CODE_PAGES = ["utf_8", "cp437", "cp932", "gbk", "cp949", "cp866"]


def _members(stream: IO[bytes], name: str) -> Iterator[File]:
    _check_end(_tail(stream), name)
    with zipfile.ZipFile(stream) as archive:
        named = zip(archive.infolist(), _names(archive.infolist()), strict=True)
        listed = [(member, path.replace("\\", "/")) for member, path in named if not path.endswith(("/", "\\"))]
        check_totals(name, len(listed), sum(member.file_size for member, _ in listed))
        yield from (_file(archive, stream, member, path) for member, path in listed)


def _tail(stream: IO[bytes]) -> bytes:
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - _LONGEST_END))
    return stream.read()


def _check_end(tail: bytes, name: str) -> None:
    """Read what the end record says (APPNOTE 4.3.14 and 4.3.16), before the library lists every member."""
    before, _, end = tail.rpartition(_END)
    if 0 < int.from_bytes(end[:2], "little") < 0xFFFF and before:
        raise InputError(f"{name} is the last part of a split archive. Join the parts first: zip -s 0 IN --out OUT.")
    if (record := before[-76:]).startswith(_END_64):
        check_totals(name, int.from_bytes(record[32:40], "little"))


def _names(members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in its own code page, and macOS in UTF-8, and neither says so."""
    raw = {own: own.orig_filename.encode("cp437") for own in members if not own.flag_bits & _UTF8_NAME}
    foreign = b"\n".join(dict.fromkeys(name for name in raw.values() if not name.isascii()))
    # A name or two is too little to guess from, so the format's own code page stands wherever it gives Latin words.
    pages = _CODE_PAGES[:2] if _LATIN.fullmatch(foreign.decode("cp437")) else _CODE_PAGES
    matches = from_bytes(foreign, cp_isolation=pages, threshold=2.0)
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    return [raw[own].decode(match.encoding, "replace") if match and own in raw else own.filename for own in members]


def _file(archive: zipfile.ZipFile, whole: IO[bytes], member: zipfile.ZipInfo, path: str) -> File:
    if member.file_size > config.BYTES_PER_FILE:
        return File.unreadable(path, TOO_LARGE)
    if member.flag_bits & _ENCRYPTED:
        return File.unreadable(path, "protected by a password")
    try:
        with archive.open(member) as stream:
            return File.of_bytes(path, stream.read(member.file_size + 1), _span(whole, member))
    except NotImplementedError:
        return File.unreadable(path, "compressed by a method that cannot be read; unpack the archive first")
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
        return File.unreadable(path, "damaged in the archive")


def _span(whole: IO[bytes], member: zipfile.ZipInfo) -> Span | None:
    """The data follows a header of 30 bytes, which ends with the lengths of two more fields (APPNOTE 4.3.7)."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return None
    whole.seek(member.header_offset + 26)
    start = member.header_offset + 30 + sum(struct.unpack("<HH", whole.read(4)))
    return Span(start, member.compress_size, member.compress_type == zipfile.ZIP_DEFLATED)


FORMAT = ArchiveFormat(suffixes=(".zip",), recognises=zipfile.is_zipfile, members=_members)
