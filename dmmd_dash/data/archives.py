"""Unpacking archives: here, or on a cluster, whose workers then read each image straight from its archive."""

import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from dmmd_dash import cluster
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.data.files import File, Span
from dmmd_dash.data.formats import may_have_spans, named_like_archive, named_like_table, unpack
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.errors import ClusterError, InputError, UnreadableError
from dmmd_dash.progress import Progress

_SMALL = 100_000
"""Up to this size, a file that is no image, such as a label, comes back with the list."""


class Archives:
    """Has a cluster list those of `files` that it can, side by side."""

    def __init__(self, files: Sequence[File], progress: Progress) -> None:
        sent = [file for file in files if file.is_shared and may_have_spans(file.path)] if cluster.is_used() else []
        self._listed = dict[File, list[File] | None]()
        for file, members in zip(sent, cluster.on_workers(_listed, map(File.shared, sent)), strict=True):
            self._listed[file] = members
            progress("Listing the archives", len(self._listed), len(sent))
        self.files = [file if self._listed.get(file) is not None else _here(file) for file in files]
        """With a copy on this machine of each that no worker listed, or the reason why it cannot be had."""

    def members(self, archive: File, folder: str) -> Iterator[File]:
        """Yield what is in one of `files`, as if it lay in `folder`."""
        if archive.problem:
            raise InputError(f"{archive.name} cannot be read: {archive.problem}.")
        if (listed := self._listed.pop(archive, None)) is None:
            return unpack(archive, folder)
        return (replace(member, path=folder + member.path) for member in listed)


def _here(archive: File) -> File:
    with cluster.using(""):
        return Downloads().fetched([archive])[0]


def _listed(archive: File) -> list[File] | None:
    """List and hash an archive's files, on a worker. One that is damaged or must be read in order is the client's."""
    members, copy = [], _here(archive)
    if copy.problem:
        return None
    try:
        for member in unpack(copy, ""):
            if not (member.span or member.problem):
                return None
            member = member.hashed()
            if member.span and member.size > (0 if named_like_image(member.path) else _SMALL):
                is_for_client = named_like_archive(member.path) or named_like_table(member.path)
                member = replace(member, open=partial(_opened, archive, member.span), is_in_archive=not is_for_client)
            members.append(member)
    except ClusterError:
        raise
    except InputError:
        return None
    return members


def _opened(archive: File, span: Span) -> IO[bytes]:
    if archive.remote:
        content = archive.remote.part(span.start, span.size)
    else:
        with archive.open() as stream:
            stream.seek(span.start)
            content = stream.read(span.size)
    try:
        return io.BytesIO(zlib.decompress(content, -zlib.MAX_WBITS) if span.is_deflated else content)
    except zlib.error as error:
        raise UnreadableError("its archive has changed") from error
