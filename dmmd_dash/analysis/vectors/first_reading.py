"""Hashing files and looking at the new ones, from one reading of each.

The cache goes by digest, and so do items' ids. Yet a fault in the inputs should not wait for the encoder, and a file
that is left out should not be looked at. So the inputs are assembled twice: as a rehearsal, and once they are hashed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.result import Representation
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors.embedding import fetch_if_needed, foresee_encoding, never_seen
from dmmd_dash.analysis.vectors.looking import Seen, first_looks, kept
from dmmd_dash.analysis.vectors.representation import check_inputs, encoding_for
from dmmd_dash.data.datasets import Contents, Dataset, UnhashedError, distinct_pictures
from dmmd_dash.data.files import File
from dmmd_dash.data.inspection import Outcome, in_parcels, inspected, read_and_hashed
from dmmd_dash.data.tables.table import Table
from dmmd_dash.encoders import find_encoder
from dmmd_dash.encoders.network import Network
from dmmd_dash.progress import Progress
from dmmd_dash.stats.parallel import anywhere_in_two_steps

Parts = Sequence[Dataset | Table]


def read_through(
    parts: Parts,
    assemble: Callable[[Parts], Inputs],
    settings: Settings,
    like: Representation | None,
    cache: Cache,
    progress: Progress,
) -> list[Dataset | Table]:
    """Return the parts with every file hashed. What is seen of the files on the way goes into the cache."""
    unhashed = (part.unhashed.files for part in parts if isinstance(part, Dataset) and part.unhashed)
    if not (files := {stand_in: file for own in unhashed for stand_in, file in own.items()}):
        return list(parts)
    rehearsal = None
    with suppress(UnhashedError):  # Boxes and EXIF dates come from the files themselves.
        rehearsal = assemble(parts)
    if rehearsal:
        check_inputs(rehearsal, settings, like, progress)
        datasets = rehearsal.with_pool
        wanted = {picture: files[picture] for picture in distinct_pictures(datasets) if picture in files}
        if any(dataset.vectors is not None for dataset in datasets):
            files |= _looked_at(wanted, None, cache, progress)
        elif network := _network(datasets, files, settings, like):
            files |= _looked_at(wanted, network, cache, progress)
    rest = {key: replace(file, is_put_off=False) for key, file in files.items() if not file.digest}
    files |= inspected(rest, False, progress)
    return [part.hashed(files) if isinstance(part, Dataset) else part for part in parts]


def _network(
    datasets: Sequence[Dataset], files: Mapping[str, File], settings: Settings, like: Representation | None
) -> Network | None:
    """Return the one that will be chosen, unless its input size is in doubt."""
    encoder, contents = find_encoder(settings.encoder), Contents(datasets)
    if like:
        return Network(encoder, encoding_for(datasets, encoder, settings, like))

    def read(key: str) -> bytes:
        return files[key].read() if key in files else contents(key)

    encoding = foresee_encoding(distinct_pictures(datasets), read, encoder, settings.fast, settings.precision)
    return Network(encoder, encoding) if encoding else None


def _looked_at(files: Mapping[str, File], network: Network | None, cache: Cache, progress: Progress) -> dict[str, File]:
    """Return the files with their digests or problems."""
    encoding = network.encoding if network else None
    hashed, taken, done = dict[str, File](), set[str](), 0

    def report(count: int) -> None:
        nonlocal done
        progress("Looking at the images", done := done + count, len(files))

    def looks(outcomes: Mapping[str, Outcome]) -> Iterator[Callable[[Mapping[str, bytes]], Seen]]:
        own = {key: outcome.on(files[key]) for key, outcome in outcomes.items()}
        hashed.update(own)
        by_digest = {file.digest: file for file in own.values() if file.digest and file.digest not in taken}
        taken.update(new := never_seen(list(by_digest), encoding, cache))
        if network and new:
            fetch_if_needed(network.encoder, new, lambda digest: by_digest[digest].read(), progress)
        report(len(own) - len(new))
        return first_looks(new, network)

    for seen in kept(anywhere_in_two_steps(read_and_hashed, in_parcels(files), looks), encoding, cache):
        report(seen.count)
    return hashed
