"""Work that the pipeline need not do twice. The store provides the real one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from dmmd_dash.encoders.base import Encoding
from dmmd_dash.stats.rows import Array


class Cache(Protocol):
    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]: ...
    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None: ...
    def remembered(self, key: Callable[[], str], compute: Callable[[], list[float]]) -> list[float]: ...

    def share(self, encoding: Encoding, pictures: Sequence[str]) -> Iterable[str]:
        """Return the pictures to embed here, in order. Others may embed the rest meanwhile, and keep their vectors."""


class NoCache:
    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]:
        return {}

    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None:
        pass

    def remembered(self, key: Callable[[], str], compute: Callable[[], list[float]]) -> list[float]:
        return compute()

    def share(self, encoding: Encoding, pictures: Sequence[str]) -> Iterable[str]:
        return pictures


def no_cache() -> AbstractContextManager[Cache]:
    return nullcontext(NoCache())
