"""Work that the pipeline need not do twice. The store provides the real one."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from dmmd_dash.stats.rows import Array


class Cache(Protocol):
    def vectors(self, encoding: str, digests: Iterable[str]) -> dict[str, Array]: ...
    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None: ...
    def remembered(self, key: Callable[[], str], compute: Callable[[], list[float]]) -> list[float]: ...


class NoCache:
    def vectors(self, encoding: str, digests: Iterable[str]) -> dict[str, Array]:
        return {}

    def keep_vectors(self, encoding: str, vectors: Mapping[str, Array]) -> None:
        pass

    def remembered(self, key: Callable[[], str], compute: Callable[[], list[float]]) -> list[float]:
        return compute()
