"""Vectors and outcomes that need not be computed again. Past a size, the least recently used are dropped."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Table, Text, cast, delete, func, select, tuple_, update

from dmmd_dash.analysis.cache import Json
from dmmd_dash.stats.rows import Array, slices
from dmmd_dash.store.catalogue import BATCH, Catalogue
from dmmd_dash.store.schema import outcomes, vectors

_DAY = 86_400
_BYTES_PER_ROW = 250
"""Roughly what a row's keys and index take."""


class StoredCache:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.has_grown = False

    def vectors(self, encoding: str, pictures: Iterable[str]) -> dict[str, Array]:
        wanted, cached, now = set(pictures), dict[str, bytes](), time.time()
        digests = sorted({picture.partition("@")[0] for picture in wanted})
        is_chosen = vectors.c.encoding == encoding
        if len(wanted) > len(wanted.intersection(digests)):  # Some are regions.
            is_chosen |= vectors.c.encoding.startswith(f"{encoding}@", autoescape=True)
        for part in slices(len(digests), BATCH):
            chosen = vectors.c.digest.in_(digests[part]), is_chosen
            rows = self._catalogue.rows(select(*vectors.c["digest", "encoding", "vector", "used"]).where(*chosen))
            cached |= {digest + own.removeprefix(encoding): vector for digest, own, vector, _ in rows}
            if any(used < now - _DAY for *_, used in rows):  # To the day is close enough, and spares most writes.
                self._catalogue.change(update(vectors).where(*chosen).values(used=now))
        return {picture: np.frombuffer(vector, "<f4") for picture, vector in cached.items() if picture in wanted}

    def keep_vectors(self, encoding: str, computed: Mapping[str, Array]) -> None:
        # A region goes with the encoding, so that all of a file's vectors are found, and deleted, by its digest.
        rows = [
            {"digest": digest, "encoding": encoding + at + region, "vector": vector.astype("<f4").tobytes()}
            for picture, vector in computed.items()
            for digest, at, region in [picture.partition("@")]
        ]
        if rows:
            with self._catalogue.transaction() as connection:
                connection.execute(self._catalogue.insert_new(vectors).values(used=time.time()), rows)
            self.has_grown = True

    def remembered(self, key: Callable[[], str], compute: Callable[[], Json]) -> Json:
        name = key()
        for row in self._catalogue.rows(select(outcomes).where(outcomes.c.key == name)):
            return row.numbers
        numbers = compute()
        self._catalogue.change(self._catalogue.insert_new(outcomes).values(key=name, numbers=numbers, used=time.time()))
        self.has_grown = True
        return numbers

    def prune(self, most_bytes: int) -> None:
        """Drop the oldest rows until the rest fit. Outcomes get a hundredth of the room."""
        self._prune(vectors, func.length(vectors.c.vector) + _BYTES_PER_ROW, most_bytes - most_bytes // 100)
        self._prune(outcomes, func.length(cast(outcomes.c.numbers, Text)) + _BYTES_PER_ROW, most_bytes // 100)

    def _prune(self, table: Table, size: ColumnElement[Any], most_bytes: int) -> None:
        key = list(table.primary_key)  # It breaks ties: all the rows of format 1 count as equally old.
        newer = select(*key, func.sum(size).over(order_by=[table.c.used.desc(), *key]).label("bytes")).subquery()
        surplus = select(*(newer.c[column.name] for column in key)).where(newer.c.bytes > most_bytes)
        if self._catalogue.rows(surplus.limit(1)):  # Mostly there is none, and then no writer need wait.
            self._catalogue.change(delete(table).where(tuple_(*key).in_(surplus)))
