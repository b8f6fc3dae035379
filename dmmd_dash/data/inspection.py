"""The first reading of files, which gives each its digest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from dmmd_dash import cluster
from dmmd_dash.data.files import File
from dmmd_dash.data.images import decode
from dmmd_dash.data.paths import named_like_image
from dmmd_dash.errors import UnreadableError
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import anywhere, in_turn
from dmmd_dash.stats.rows import slices

_BATCH, _BATCHES_A_PARCEL = 64, 4
_SMALL = 50_000


def inspected(files: Mapping[str, File], decode_all: bool, progress: Progress) -> dict[str, File]:
    """Give each file its digest, or the reason why it is no image. What is not named like one is always decoded."""
    done = dict(files)
    unknown = [
        path
        for path, file in files.items()
        if not (file.problem or (file.digest and not _is_doubted(file, decode_all)))
    ]
    batches = (
        [files[path].for_workers() if cluster.is_used() else files[path] for path in unknown[part]]
        for part in slices(len(unknown), _BATCH)
    )
    outcomes = anywhere(partial(_digests, decode_all), batches, _BATCHES_A_PARCEL)
    for part, batch in zip(slices(len(unknown), _BATCH), outcomes, strict=True):
        progress("Reading the files", part.start, len(unknown))
        for path, (digest, problem) in zip(unknown[part], batch, strict=True):
            file = files[path]
            done[path] = File.unreadable(file.path, problem) if problem else replace(file, digest=digest)
    return done


def _is_doubted(file: File, decode_all: bool) -> bool:
    return decode_all or not named_like_image(file.path)  # A README must not be counted as an image.


def _digests(decode_all: bool, files: Sequence[File]) -> list[tuple[str | None, str | None]]:
    """Return each file's digest and problem, of which it has one."""

    def inspect(file: File) -> File:
        try:
            if _is_doubted(file, decode_all):
                decode(content := file.read(), 1)
                file = replace(File.of_bytes(file.path, content), digest=file.digest)
            return file.hashed()
        except UnreadableError as error:
            return File.unreadable(file.path, str(error))

    with in_turn(not decode_all and all(file.local_path and file.size < _SMALL for file in files)):
        return [(file.digest, file.problem) for file in map(inspect, files)]
