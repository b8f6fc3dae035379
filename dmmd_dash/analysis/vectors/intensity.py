"""One intensity range for all the deep images of a comparison. A range per image would hide a change of gain."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.vectors.measuring import in_batches
from dmmd_dash.data.datasets import Contents, Dataset
from dmmd_dash.data.images import DECODER_VERSION, raster_of
from dmmd_dash.data.items import ITEM_SCHEMA
from dmmd_dash.data.pictures import Levels, Picture
from dmmd_dash.data.rasters.raster import round_levels
from dmmd_dash.errors import UnreadableError
from dmmd_dash.phrases import counted, listed
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Array

CACHE_KEY, _BATCH = f"depth/1/{DECODER_VERSION}", 64
_USUAL, _REACH, _FAINT = 0.9, 2, 1 / 8


class _Depth(NamedTuple):
    """What a file holds beyond 8-bit colours. It is cached as a vector."""

    low: float = np.nan
    high: float = np.nan
    averaged_bands: float = 0
    unused_bands: float = 0
    frames: float = 1
    has_window: float = 0


def with_levels(
    datasets: Sequence[Dataset], levels: Levels | None, cache: Cache, progress: Progress
) -> tuple[list[Dataset], Levels | None, list[str]]:
    """Give the deep images their `levels`, choosing those if need be. Also returns the levels, and notes."""
    depths = _depths(datasets, cache, progress)
    digests = [dataset.items["digest"].to_pylist() for dataset in datasets]
    notes, deep = list(_notes(list(depths.values()))), {key for key, own in depths.items() if not np.isnan(own.low)}
    if not deep:
        return list(datasets), levels, notes
    extents = {
        dataset.name: _extent([depths[digest] for digest in deep.intersection(own)])
        for dataset, own in zip(datasets, digests, strict=True)
        if not deep.isdisjoint(own)
    }
    lows, highs = zip(*extents.values(), strict=True)
    is_mixed = any(digest not in deep for own in digests for digest in own)
    black, white = levels = levels or round_levels((min(lows), max(highs)), beside_eight_bits=is_mixed)
    note = (
        f"All {counted(len(deep), 'image')} of more than 8 bits share one range: {black:,g} is black, {white:,g} white."
    )
    if faint := [name for name, (low, high) in extents.items() if high - low < _FAINT * (white - black)]:
        note += f" The values of {listed(faint)} fill little of it, and may be on another scale."
    if beyond := sum(depths[digest].high > white + _FAINT * (white - black) for digest in deep):
        note += f" Far higher values in {counted(beyond, 'image')} count as white."
    type_ = ITEM_SCHEMA.field("levels").type
    ranged = [
        dataset.with_items(levels=pa.array([levels if digest in deep else None for digest in own], type_))
        for dataset, own in zip(datasets, digests, strict=True)
    ]
    return ranged, levels, [note, *notes]


def _extent(depths: Sequence[_Depth]) -> Levels:
    """Return the values that a dataset spans. A few wild images must not flatten the others."""
    lows, highs = np.array(depths)[:, :2].T
    low, high = np.quantile(lows, 1 - _USUAL, method="higher"), np.quantile(highs, _USUAL, method="lower")
    reach = _REACH * (high - low) or np.inf
    return float(lows[lows >= low - reach].min()), float(highs[highs <= high + reach].max())


def _depths(datasets: Sequence[Dataset], cache: Cache, progress: Progress) -> dict[str, _Depth]:
    read = Contents(datasets)
    digests = dict.fromkeys(digest for dataset in datasets for digest in dataset.items["digest"].to_pylist())
    known = cache.vectors(CACHE_KEY, digests)
    missing = [digest for digest in digests if digest not in known]
    for done, batch in enumerate(in_batches(_file_depth, missing, read, _BATCH, 4)):
        cache.keep_vectors(CACHE_KEY, batch)
        known |= batch
        progress("Measuring the intensity range", done * _BATCH, len(missing))
    return {digest: _Depth(*row.tolist()) for digest, row in known.items()}


def _file_depth(content: bytes, _: Picture) -> Array:
    return depth_of(content)


def depth_of(content: bytes) -> Array:
    """Return the row that is cached for a file."""
    return np.array(_depth(content), np.float32)


def needs_levels(depth: Array) -> bool:
    return not np.isnan(_Depth(*depth).low)


def _depth(content: bytes) -> _Depth:
    if (raster := raster_of(content)) is None:
        return _Depth()
    try:
        extent = None if raster.levels else raster.extent()
    except Exception as error:  # Decoders raise all sorts.
        raise UnreadableError(str(error)) from error
    return _Depth(
        *extent or (np.nan, np.nan),
        averaged_bands=raster.bands * (not raster.is_rgb and raster.bands not in (1, 3)),
        unused_bands=(raster.bands - 3) * raster.is_rgb,
        frames=raster.frames,
        has_window=raster.format == "DICOM" and not raster.is_rgb and raster.levels not in (None, (0, 255)),
    )


def _notes(depths: Sequence[_Depth]) -> Iterator[str]:
    if bands := [int(depth.averaged_bands) for depth in depths if depth.averaged_bands]:
        kinds = listed([str(count) for count in sorted(set(bands))])
        yield (
            f"In {counted(len(bands), 'image')} of {kinds} bands, all the bands are used: they are averaged, in their "
            "order, into red, green and blue."
        )
    if count := sum(depth.unused_bands > 0 for depth in depths):
        yield f"In {counted(count, 'colour image')} with further bands, only red, green and blue are used."
    if count := sum(depth.frames > 1 for depth in depths):
        yield f"Of {counted(count, 'file')} with several pages or frames, only the first is used."
    if count := sum(depth.has_window > 0 for depth in depths):
        yield f"The window that a DICOM file asks for was applied, to {counted(count, 'image')}."
