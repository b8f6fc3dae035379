"""Facts from the headers of many files, which are read side by side, or by a cluster's workers."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from dmmd_dash.data.datasets import Contents, Dataset, Read
from dmmd_dash.errors import UnreadableError
from dmmd_dash.stats.parallel import anywhere
from dmmd_dash.stats.rows import slices

Fact = TypeVar("Fact")

_BATCH = 64


def from_headers(
    fact: Callable[[bytes], Fact], dataset: Dataset, digests: Iterable[str]
) -> dict[str, Fact | UnreadableError]:
    """Return a fact of each file, or why it has none. `fact` must be fit to be pickled."""
    wanted = list(dict.fromkeys(digests))
    contents = Contents([dataset] if wanted else [])
    batches = ((wanted[part], contents.of(wanted[part])) for part in slices(len(wanted), _BATCH))
    return {digest: own for batch in anywhere(partial(_facts, fact), batches, 4) for digest, own in batch.items()}


def _facts(fact: Callable[[bytes], Fact], batch: tuple[Sequence[str], Read]) -> dict[str, Fact | UnreadableError]:
    (digests, read), found = batch, dict[str, Fact | UnreadableError]()
    for digest in digests:
        try:
            found[digest] = fact(read(digest))
        except UnreadableError as error:
            found[digest] = UnreadableError(str(error))  # Without the traceback, which holds the content.
    return found
