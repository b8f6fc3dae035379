"""Measuring the pictures that the encoder's look did not, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from dmmd_dash.data.datasets import Contents, Read
from dmmd_dash.data.pictures import Picture
from dmmd_dash.errors import UnreadableError
from dmmd_dash.stats.parallel import anywhere
from dmmd_dash.stats.rows import Array, slices

Measure = Callable[[bytes, Picture], Array]
"""Returns a picture's row, from its file's content. It must be fit to be pickled."""


def in_batches(
    measure: Measure, pictures: Sequence[str], contents: Contents, size: int, at_once: int
) -> Iterator[dict[str, Array]]:
    """Yield the rows of `size` pictures at a time. One that cannot be read gets none; the encoder says why."""
    batches = ((pictures[part], contents.of(pictures[part])) for part in slices(len(pictures), size))
    return anywhere(partial(_rows, measure), batches, at_once)


def _rows(measure: Measure, batch: tuple[Sequence[str], Read]) -> dict[str, Array]:
    (keys, read), rows = batch, {}
    for key, picture in zip(keys, map(Picture.of_key, keys), strict=True):
        with suppress(UnreadableError):
            rows[key] = measure(read(picture.digest), picture)
    return rows
