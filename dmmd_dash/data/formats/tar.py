"""Tar archives, plain or compressed."""

import tarfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from dmmd_dash import config
from dmmd_dash.data.files import TOO_LARGE, File, Span, check_totals
from dmmd_dash.data.formats.base import ArchiveFormat


def _recognises(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(262).endswith(b"ustar")


def _members(stream: IO[bytes], name: str) -> Iterator[File]:
    count, size, targets, links = 0, 0, dict[str, tarfile.TarInfo](), list[tuple[str, tarfile.TarInfo]]()
    # Not as a stream ("r|*"), which ends after the first part that pbzip2 or bgzip wrote.
    with tarfile.open(fileobj=stream, mode="r:*") as first:
        is_plain = first.fileobj is stream
        for member in _headers(first):
            target = targets.get(member.linkname) if member.islnk() else None
            check_totals(name, count := count + 1, size := size + (target or member).size)
            if target:
                links.append((member.name, target))
            elif member.isfile():
                targets[member.name] = member
                yield _file(first, member.name, member, is_plain)
            elif not member.isdir():
                yield File.unreadable(member.name, "a link")
        # Last and in order, since each step back unpacks a compressed archive from its start.
        last, file = None, File.unreadable("", "")
        for path, target in sorted(links, key=lambda link: link[1].offset):
            last, file = target, file if target is last else _file(first, path, target, is_plain)
            yield replace(file, path=path)


def _headers(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    """Yield the members of an archive, and of any that were appended to it."""
    unpacked: Any = archive.fileobj
    while True:
        yield from archive
        # A tar that is cut between two members, or has a damaged header, would otherwise just seem shorter.
        unpacked.seek(archive.offset)
        if (block := unpacked.read(tarfile.BLOCKSIZE)) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        while block and not any(block):
            block = unpacked.read(tarfile.BLOCKSIZE)
        if block[257:262] != b"ustar":
            return
        unpacked.seek(unpacked.tell() - len(block))
        archive = tarfile.TarFile(fileobj=unpacked)


def _file(archive: tarfile.TarFile, path: str, member: tarfile.TarInfo, is_plain: bool) -> File:
    if member.size > config.BYTES_PER_FILE or not (content := archive.extractfile(member)):
        return File.unreadable(path, TOO_LARGE)
    span = Span(member.offset_data, member.size) if is_plain and not member.issparse() else None
    return File.of_bytes(path, content.read(), span)


FORMAT = ArchiveFormat(
    suffixes=(".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz"),
    recognises=_recognises,
    members=_members,
)
