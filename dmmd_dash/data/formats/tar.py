"""Tar archives, plain or compressed."""

import tarfile
from collections.abc import Iterator
from typing import IO

from dmmd_dash import config
from dmmd_dash.data.files import TOO_LARGE, File, check_totals
from dmmd_dash.data.formats.base import ArchiveFormat


def _recognises(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(262).endswith(b"ustar")


def _members(stream: IO[bytes], name: str) -> Iterator[File]:
    size = 0
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        for count, member in enumerate(archive, 1):
            check_totals(name, count, size := size + member.size)
            if member.size > config.BYTES_PER_FILE:
                yield File.unreadable(member.name, TOO_LARGE)
            elif member.isfile() and (content := archive.extractfile(member)):
                yield File.of_bytes(member.name, content.read())
            elif not member.isdir():
                yield File.unreadable(member.name, "a link")
        # A tar that is cut between two members would otherwise just seem shorter.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError


FORMAT = ArchiveFormat(
    suffixes=(".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz"),
    recognises=_recognises,
    members=_members,
)
