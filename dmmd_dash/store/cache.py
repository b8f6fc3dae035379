"""Vectors and p-values that need not be computed again."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from sqlalchemy import select

from dmmd_dash.encoders.base import Encoding
from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.store.catalogue import BATCH, Catalogue
from dmmd_dash.store.schema import outcomes, vectors


class StoredCache:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def vectors(self, encoding: str, digests: Iterable[str]) -> dict[str, Array]:
        wanted = list(digests)
        query = select(vectors.c.digest, vectors.c.vector).where(vectors.c.encoding == encoding)
        return {
            digest: np.frombuffer(vector, "<f4")
            for part in slices(len(wanted), BATCH)
            for digest, vector in self._catalogue.rows(query.where(vectors.c.digest.in_(wanted[part])))
        }

    def keep_vectors(self, encoding: str, computed: Mapping[str, Array]) -> None:
        rows = [{"digest": d, "encoding": encoding, "vector": v.astype("<f4").tobytes()} for d, v in computed.items()]
        if rows:
            with self._catalogue.transaction() as connection:
                connection.execute(self._catalogue.insert_new(vectors), rows)

    def share(self, encoding: Encoding, digests: Sequence[str]) -> Iterable[str]:
        return digests

    def remembered(self, key: Callable[[], str], compute: Callable[[], list[float]]) -> list[float]:
        name = key()
        for row in self._catalogue.rows(select(outcomes).where(outcomes.c.key == name)):
            return row.numbers
        self._catalogue.change(self._catalogue.insert_new(outcomes).values(key=name, numbers=(found := compute())))
        return found
