"""Work that the pipeline need not do twice. The store provides the real one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol, TypeVar

import numpy as np

from dmmd_dash.data.files import Span, Spool
from dmmd_dash.stats.rows import Array

Json = TypeVar("Json")
"""Lists and dicts of numbers and strings, which come back from JSON as they went in."""


class Cache(Protocol):
    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]: ...
    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None: ...
    def remembered(self, key: Callable[[], str], compute: Callable[[], Json]) -> Json: ...


class RunCache:
    """Keeps rows for the later steps of one run, and nothing after it. In memory, they would lie there twice."""

    def __init__(self) -> None:
        self._spans: defaultdict[str, dict[str, Span]] = defaultdict(dict)
        self._spool = Spool()

    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]:
        spans = self._spans[encoding]
        return {own: np.frombuffer(self._spool.read(spans[own]), np.float32) for own in pictures if own in spans}

    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None:
        for picture, row in vectors.items():
            self._spans[encoding][picture] = self._spool.write(np.asarray(row, np.float32).tobytes())

    def remembered(self, key: Callable[[], str], compute: Callable[[], Json]) -> Json:
        return compute()


def no_cache() -> AbstractContextManager[Cache]:
    return nullcontext(RunCache())
