"""Unpacking archives and tables of images: here, or on a cluster, so that no image passes through this machine.

Workers read an image straight from a plain tar or a zip. What can only be read in order, one of them copies to a
`Scratch` folder.
"""

import io
import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import IO

import pyarrow as pa

from dmmd_dash import cluster
from dmmd_dash.data.downloads import Downloads
from dmmd_dash.data.files import File, Span
from dmmd_dash.data.formats import may_have_spans, named_like_archive, named_like_table, unpack
from dmmd_dash.data.image_tables import Rows, holds_images, table_rows
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.data.scratch import Scratch, shared, warn_if_lacking
from dmmd_dash.errors import ClusterError, InputError, UnreadableError
from dmmd_dash.progress import Progress

_SMALL = 100_000
"""Up to this size, a file that is no image, such as a label, comes back with the list."""


class Archives:
    """Has a cluster list those of `files` that it can, side by side."""

    def __init__(self, files: Sequence[File], progress: Progress) -> None:
        sent = [file for file in files if file.is_shared or file.is_left_for_workers] if cluster.is_used() else []
        scratch = shared() if sent else None
        sent = [file for file in sent if scratch or _is_read_in_place(file)]
        self._listed = dict[File, list[Rows]]()
        listings = cluster.on_workers(partial(_listed, scratch), map(File.shared, sent))
        for done, (file, listing) in enumerate(zip(sent, listings, strict=True), 1):
            if listing is not None:
                self._listed[file] = listing
            progress("Listing the archives", done, len(sent))
        self.files = [file if file in self._listed else _here(file) for file in files]
        """With a copy on this machine of each that no worker listed, or the reason why it cannot be had."""

    def holds_files(self, file: File) -> bool:
        """Tell whether one of `files` is what it seemed. A table's bytes may be something else than images."""
        return not file.problem and (file in self._listed or named_like_archive(file.path) or holds_images(file))

    def members(self, archive: File, folder: str) -> Iterator[File]:
        """Yield what is in one of `files`, as if it lay in `folder`."""
        if archive.problem:
            raise InputError(f"{archive.name} cannot be read: {archive.problem}.")
        if (listed := self._listed.pop(archive, None)) is None:
            warn_if_lacking()
            return unpack(archive, folder)
        return (replace(member, path=folder + member.path) for member in listed[0].files)

    def rows(self, table: File) -> Iterator[Rows]:
        """Yield the images of one of `files` that is a table."""
        if (listed := self._listed.pop(table, None)) is None:
            warn_if_lacking()
            return table_rows(table)
        return iter(listed)


def _is_read_in_place(archive: File) -> bool:
    return may_have_spans(archive.path) and not archive.is_left_for_workers


def _here(archive: File) -> File:
    with cluster.using(""):
        return Downloads().fetched([archive])[0]


class _NoScratchError(Exception):
    """An archive must be read in order, whatever its name says, and there is nowhere to copy it to."""


def _listed(scratch: Scratch | None, container: File) -> list[Rows] | None:
    """List and hash the files in one, on a worker. An archive's are rows without cells.

    One that is damaged, or holds no images after all, is the client's.
    """
    copy, name = _here(container), secrets.token_hex(8)  # A worker that was given up for dead may still be writing.
    if copy.problem or not (named_like_archive(copy.path) or holds_images(copy)):
        return None
    with scratch.writing(name) if scratch else nullcontext() as append:

        def place(member: File) -> Callable[[], IO[bytes]]:
            if member.span and not container.is_left_for_workers:
                return partial(_opened, container, member.span)
            if not (scratch and append):
                raise _NoScratchError
            return partial(scratch.opened, name, append(member.read()))

        try:
            if named_like_archive(copy.path):
                return [Rows([_left_behind(member, place) for member in unpack(copy, "")], pa.table({}))]
            return [Rows([_left_behind(own, place) for own in files], cells) for files, cells in table_rows(copy)]
        except ClusterError:
            raise
        except (InputError, _NoScratchError):
            return None


def _left_behind(member: File, place: Callable[[File], Callable[[], IO[bytes]]]) -> File:
    """Return it hashed, and unless it is small and no image, with a way to its content in place of the content."""
    member, is_archive = member.hashed(), named_like_archive(member.path)
    if member.size <= (0 if is_archive or named_like_image(member.path) else _SMALL):
        return member
    return replace(member, open=place(member), is_left_for_workers=not named_like_table(member.path))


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
