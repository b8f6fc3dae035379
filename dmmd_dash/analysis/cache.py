"""Work that the pipeline need not do twice. The store provides the real one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol, TypeVar

from dmmd_dash.stats.rows import Array

Json = TypeVar("Json")
"""Lists and dicts of numbers and strings, which come back from JSON as they went in."""


class Cache(Protocol):
    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]: ...
    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None: ...
    def remembered(self, key: Callable[[], str], compute: Callable[[], Json]) -> Json: ...


class RunCache:
    """Keeps rows for the later steps of one run, and nothing after it."""

    def __init__(self) -> None:
        self._rows: defaultdict[str, dict[str, Array]] = defaultdict(dict)

    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]:
        rows = self._rows[encoding]
        return {picture: rows[picture] for picture in pictures if picture in rows}

    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None:
        self._rows[encoding].update(vectors)

    def remembered(self, key: Callable[[], str], compute: Callable[[], Json]) -> Json:
        return compute()


def no_cache() -> AbstractContextManager[Cache]:
    return nullcontext(RunCache())
