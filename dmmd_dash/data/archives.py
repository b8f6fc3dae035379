"""Zip and tar archives, read member by member. Nothing is unpacked under its own name."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dmmd_dash import config
from dmmd_dash.data.paths import clean_path
from dmmd_dash.errors import InputError

TOO_LARGE = f"larger than the limit of {config.BYTES_PER_FILE // 10**6} MB"
_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)

Entry = tuple[str, bytes | str]
"""A path with its content, or with the reason why there is none."""


def named_like_archive(name: str) -> bool:
    return bool(_SUFFIX.search(name))


def archive_stem(name: str) -> str:
    return _SUFFIX.sub("", name)


def members(archive: Path, name: str) -> Iterator[Entry]:
    try:
        yield from (_of_zip if zipfile.is_zipfile(archive) and not _is_tar(archive) else _of_tar)(archive, name)
    except _DAMAGE as error:
        raise InputError(f"{name} is not a whole zip or tar archive; it may be cut short. Make it again.") from error


def check_totals(name: str, files: int, size: int = 0) -> None:
    if files > config.FILES:
        raise InputError(f"{name} holds more than the limit of {config.FILES:,} files. Take it in parts.")
    if size > config.BYTES_PER_ARCHIVE:
        raise InputError(f"{name} unpacks to more than the limit of {config.BYTES_PER_ARCHIVE // 10**9} GB.")


def _is_tar(archive: Path) -> bool:
    """A tar that ends with a zip file inside it passes for a zip."""
    with archive.open("rb") as file:
        return file.read(262).endswith(b"ustar")


def _of_zip(archive: Path, name: str) -> Iterator[Entry]:
    with zipfile.ZipFile(archive) as opened:
        listed = [member for member in opened.infolist() if not member.filename.endswith(("/", "\\"))]
        check_totals(name, len(listed), sum(member.file_size for member in listed))
        for member in listed:
            if path := clean_path(_zip_name(member).replace("\\", "/")):
                yield path, _zip_content(opened, member)


def _zip_name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()  # macOS writes UTF-8 without saying so.
    return member.filename


def _zip_content(opened: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes | str:
    if member.file_size > config.BYTES_PER_FILE:
        return TOO_LARGE
    if member.flag_bits & 1:
        return "protected by a password"
    try:
        with opened.open(member) as file:
            return file.read(member.file_size + 1)
    except NotImplementedError:
        return "compressed by a method that cannot be read; unpack the archive first"
    except _DAMAGE:
        return "damaged in the archive"


def _of_tar(archive: Path, name: str) -> Iterator[Entry]:
    size = 0
    with tarfile.open(archive, "r|*") as opened:
        for count, member in enumerate(opened, 1):
            check_totals(name, count, size := size + member.size)
            if member.isdir() or not (path := clean_path(member.name)):
                continue
            file = opened.extractfile(member) if member.isfile() else None
            yield path, "a link" if file is None else TOO_LARGE if member.size > config.BYTES_PER_FILE else file.read()
        # A tar that is cut between two members would otherwise just seem shorter.
        if opened.fileobj.tell() < opened.offset + tarfile.BLOCKSIZE:
            raise EOFError
