"""Which workers are alive."""

import os

from sqlalchemy import delete, insert, select

from dmmd_dash.errors import InputError
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import workers


def patience() -> float:
    """The seconds of silence after which a worker counts as dead, and its jobs go to others."""
    text = os.environ.get("DMMD_WORKER_TIMEOUT") or "15"
    if not text.isdecimal() or int(text) < 2:
        raise InputError(f"DMMD_WORKER_TIMEOUT must be a whole number of seconds from 2 up, not {text!r}.")
    return int(text)


class Workers:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def beat(self, name: str) -> None:
        now = self._catalogue.now()
        with self._catalogue.transaction() as connection:
            connection.execute(delete(workers).where((workers.c.name == name) | (workers.c.heartbeat < now - 3600)))
            connection.execute(insert(workers).values(name=name, heartbeat=now))

    def leave(self, name: str) -> None:
        self._catalogue.change(delete(workers).where(workers.c.name == name))

    def alive(self) -> int:
        return len(
            self._catalogue.rows(select(workers).where(workers.c.heartbeat > self._catalogue.now() - patience()))
        )
