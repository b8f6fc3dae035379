"""Vectors that need not be computed again."""

from collections.abc import Iterable, Mapping

import numpy as np
from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.store.catalogue import BATCH, Catalogue
from dmmd_dash.store.schema import vectors


class Vectors:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def get(self, key: str, digests: Iterable[str]) -> dict[str, Array]:
        wanted = list(digests)
        query = select(vectors.c.digest, vectors.c.vector).where(vectors.c.encoding == key)
        return {
            digest: np.frombuffer(vector, "<f4")
            for part in slices(len(wanted), BATCH)
            for digest, vector in self._catalogue.rows(query.where(vectors.c.digest.in_(wanted[part])))
        }

    def put(self, key: str, computed: Mapping[str, Array]) -> None:
        rows = [{"digest": d, "encoding": key, "vector": v.astype("<f4").tobytes()} for d, v in computed.items()]
        if rows:
            with self._catalogue.transaction() as connection:
                connection.execute(insert(vectors).on_conflict_do_nothing(), rows)
