"""The first reading of files, which gives each its digest."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dmmd_dash import cluster
from dmmd_dash.data.files import File
from dmmd_dash.data.images import decode
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.errors import UnreadableError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import anywhere, in_turn

_PARCEL, _BYTES_HERE, _BYTES_ON_A_WORKER = 64, 4_000_000, 16_000_000
_SMALL = 50_000


class Outcome(NamedTuple):
    """A file's digest and its problem, of which it has one."""

    digest: str | None = None
    problem: str | None = None

    def on(self, file: File) -> File:
        return File.unreadable(file.path, self.problem) if self.problem else replace(file, digest=self.digest)


def inspected(files: Mapping[str, File], decode_all: bool, progress: Progress) -> dict[str, File]:
    """Give each file its digest, or the reason why it is no image. What is not named like one is always decoded."""
    unknown = {
        path: file
        for path, file in files.items()
        if not (file.problem or file.is_put_off or (file.digest and not _is_doubted(file, decode_all)))
    }
    parcels = anywhere(partial(_outcomes, decode_all), in_parcels(unknown), 4)
    done = dict(files)
    for count, (path, outcome) in enumerate(entry for parcel in parcels for entry in parcel.items()):
        if count % _PARCEL == 0:
            progress("Reading the files", count, len(unknown))
        done[path] = outcome.on(files[path])
    return done


def in_parcels(files: Mapping[str, File]) -> Iterator[dict[str, File]]:
    """Group files, in order, into tasks whose contents fit into memory many times over.

    The last ones are smaller, so that workers finish together.
    """
    parcel, size, enough = {}, 0, _BYTES_ON_A_WORKER if cluster.is_used() else _BYTES_HERE
    for done, (key, file) in enumerate(files.items()):
        parcel[key] = file.for_workers() if cluster.is_used() else file
        if (size := size + file.size) >= enough or len(parcel) >= min(_PARCEL, 8 + (len(files) - done) // 12):
            yield parcel
            parcel, size = {}, 0
    if parcel:
        yield parcel


def read_and_hashed(files: Mapping[str, File]) -> tuple[dict[str, Outcome], dict[str, bytes]]:
    """Also returns the contents, by digest."""
    outcomes, contents = {}, {}
    with in_turn(_are_small(files)):
        for key, file in files.items():
            try:
                content = file.read()
            except UnreadableError as error:
                outcomes[key] = Outcome(problem=str(error))
            else:
                contents[digest := hashlib.sha256(content).hexdigest()] = content
                outcomes[key] = Outcome(digest)
    return outcomes, contents


def _is_doubted(file: File, decode_all: bool) -> bool:
    return decode_all or not named_like_image(file.path)  # A README must not be counted as an image.


def _are_small(files: Mapping[str, File]) -> bool:
    return all(file.local_path and file.size < _SMALL for file in files.values())


def _outcomes(decode_all: bool, files: Mapping[str, File]) -> dict[str, Outcome]:
    def inspect(file: File) -> File:
        try:
            if _is_doubted(file, decode_all):
                decode(content := file.read(), 1)
                file = replace(File.of_bytes(file.path, content), digest=file.digest)
            return file.hashed()
        except UnreadableError as error:
            return File.unreadable(file.path, str(error))

    with in_turn(not decode_all and _are_small(files)):
        done = zip(files, map(inspect, files.values()), strict=True)
        return {key: Outcome(file.digest, file.problem) for key, file in done}
